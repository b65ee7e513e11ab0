"""A compiled term, and how its value is taken as a number or as a truth."""

from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from engine.base.errors import Problem, Site, clip
from engine.base.text_forms import quoted
from engine.base.values import Value
from engine.language.decimals import canonical
from engine.language.dialects import Dialect
from engine.language.expressions.tokens import arithmetic_text, numeric_text
from engine.language.expressions.tree import Alone, Expression, Term
from engine.language.state import State
from engine.runtime.compile.arithmetic import concatenation_text, truth

Evaluator = Callable[[State], Value]  # gives a number, a bool or a str; a number is a float or, in a DECIMAL, a Decimal

TEXT_STAYS_TEXT = "In an expression with any of < > == != ! && ||, text stays text."
_TEXT_STAYS_TEXT_IN_TESTS = "In a CONDITION, and in a test with any of < > == != ! && ||, text stays text."


class Operand(NamedTuple):
    term: Term
    evaluate: Evaluator
    kinds: frozenset[type]  # the types that its value can have
    constant: Value = None  # its value, if that is known when compiling
    as_number: Evaluator | None = None  # a quicker way than converting what `evaluate` gives
    unchecked: Evaluator | None = None  # `evaluate` without its last test for a finite number


NUMBER: frozenset[type] = frozenset({float})
BOOLEAN: frozenset[type] = frozenset({bool})
TEXT: frozenset[type] = frozenset({str})


def constant(term: Term, value: Value) -> Operand:
    return Operand(term, lambda state: value, NUMBER if type(value) is Decimal else frozenset({type(value)}), value)


class Scope(NamedTuple):
    """The expression being compiled, and where it is written."""

    expression: Expression
    site: Site

    @property
    def dialect(self) -> Dialect:
        return self.expression.dialect

    def number(self, operand: Operand) -> Evaluator:
        term, evaluate = operand.term, operand.evaluate
        if operand.kinds <= NUMBER:
            return evaluate
        if operand.as_number is not None:
            return operand.as_number
        exact, strict = self.expression.exact, self.dialect.strict_booleans

        def as_number(state: State) -> Value:
            value = evaluate(state)
            if type(value) is str:
                if exact and (number := canonical(value)) is not None:
                    return number
                raise self.not_a_number(term, value)
            if type(value) is not bool:
                return value
            if strict:
                raise self.not_a_number(term, value)
            return float(value)

        return as_number

    def calculated(self, term: Term, evaluate: Evaluator) -> Operand:
        """The result of a sign, an operator or a function, which a dialect may require to be finite."""
        if not self.dialect.finite_arithmetic:
            return Operand(term, evaluate, NUMBER)

        def finite(state: State) -> Value:
            value = evaluate(state)
            if value - value:  # NaN for NaN and the infinities, else zero
                raise self.not_finite(term, value)
            return value

        return Operand(term, finite, NUMBER, unchecked=evaluate)

    def truth(self, operand: Operand) -> Evaluator:
        term, evaluate = operand.term, operand.evaluate
        if operand.kinds <= BOOLEAN:
            return evaluate

        def as_truth(state: State) -> bool:
            value = evaluate(state)
            if type(value) is bool:
                return value
            if type(value) is str and isinstance(term, Alone) and arithmetic_text(value) == 0:
                self.warn_of_text(state, term, value, "which counts as true, like all text that is not empty")
            return truth(value)

        return as_truth

    def source(self, term: Term) -> str:
        return clip(self.expression.source(term))

    def describe(self, term: Term, value: Value) -> str:
        """As in `{a} is the text '9'`."""
        if type(value) is str:
            return f"{self.source(term)} is the text {quoted_text(value)}"
        return f"{self.source(term)} is the {'boolean' if type(value) is bool else 'number'} {shown(value)}"

    def not_a_number(self, term: Term, value: str | bool) -> Problem:
        fix = "Expressions calculate numbers and booleans only. Make text with MAPPING: and text(…) or f:concat."
        if isinstance(value, bool):
            fix = f"Store a test with CONDITION, or choose a number by it: ({self.source(term)} ? 1 : 0)."
        elif arithmetic_text(value) is not None:
            fix = self.conversion(term)
        elif isinstance(term, Alone):
            fix = "Give it a number, or compare it with quoted text."
        return Problem("wrong-type", f"{self.describe(term, value)}, where a number is needed", fix)

    def not_finite(self, term: Term, value: float) -> Problem:
        message = f"{self.source(term)} gives {shown(value)}, and every step must give a finite number"
        return Problem(
            "not-finite", message, "Rule out the overflow or the bad argument first, with an IF or a ternary."
        )

    def zero_divisor(self, term: Term) -> Problem:
        fix = f"Rule it out first, with an IF or a ternary: {self.source(term)} == 0 ? … : …"
        return Problem("not-finite", f"The divisor {self.source(term)} is zero", fix)

    def conversion(self, term: Term) -> str:
        """The fix for text that reads as a number or a boolean."""
        if not isinstance(term, Alone):
            return "Write numbers and booleans without quotes."
        converted = f"{{{self.site.node}.result.value}}"
        rule = _TEXT_STAYS_TEXT_IN_TESTS if self.dialect.typed_statements else TEXT_STAYS_TEXT
        return f"{rule} Convert it first with COMPUTE: value -> {self.source(term)}, then use {converted}."

    def warn_of_text(self, state: State, term: Term, text: str, consequence: str) -> None:
        message = f"{self.describe(term, text)}, {consequence}"
        state.host.warn("text-comparison", self.site, message, self.conversion(term))


def is_numeric(value: Value) -> bool:
    return numeric_text(value) is not None if type(value) is str else type(value) is float


def quoted_text(text: str) -> str:
    return f"'{clip(text)}'"


def shown(value: Value) -> str:
    """An expression's value as an author would write it."""
    if type(value) is str:
        return quoted_text(value)
    if type(value) is Decimal:
        return clip(format(value, "f"))
    return concatenation_text(value) if value and 1e-6 < abs(value) < 1e16 else quoted(value).removesuffix(".0")
