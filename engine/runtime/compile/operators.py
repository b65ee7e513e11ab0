"""Arithmetic and comparison as closures. Operands known to be numbers get ones that check nothing."""

import math
import operator
from collections.abc import Callable, Sequence

from engine.base.errors import Problem
from engine.base.values import Value
from engine.language.expressions.tokens import arithmetic_text, numeric_text
from engine.language.expressions.tree import EQUALITIES, Alone, Chain, Joined, String, Term
from engine.language.state import State
from engine.runtime.compile.arithmetic import OPERATIONS, concatenation_text, divide, power, remainder
from engine.runtime.compile.operands import BOOLEAN, NUMBER, TEXT, Evaluator, Operand, Scope, shown

_LONGEST_NESTED = 3  # longer chains become a loop, so that the stack stays shallow

_COMPARISONS: dict[str, Callable[[Value, Value], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_ON_NUMBERS: dict[str, Callable[[Evaluator, Evaluator], Evaluator]] = {
    "+": lambda left, right: lambda state: left(state) + right(state),
    "-": lambda left, right: lambda state: left(state) - right(state),
    "*": lambda left, right: lambda state: left(state) * right(state),
    "/": lambda left, right: lambda state: divide(left(state), right(state)),
    "%": lambda left, right: lambda state: remainder(left(state), right(state)),
    "<": lambda left, right: lambda state: left(state) < right(state),
    "<=": lambda left, right: lambda state: left(state) <= right(state),
    ">": lambda left, right: lambda state: left(state) > right(state),
    ">=": lambda left, right: lambda state: left(state) >= right(state),
}
_ON_A_CONSTANT: dict[str, Callable[[Evaluator, float], Evaluator]] = {
    "+": lambda left, right: lambda state: left(state) + right,
    "-": lambda left, right: lambda state: left(state) - right,
    "*": lambda left, right: lambda state: left(state) * right,
    "/": lambda left, right: (lambda state: left(state) / right) if right else lambda state: divide(left(state), right),
    "%": lambda left, right: lambda state: remainder(left(state), right),
    "<": lambda left, right: lambda state: left(state) < right,
    "<=": lambda left, right: lambda state: left(state) <= right,
    ">": lambda left, right: lambda state: left(state) > right,
    ">=": lambda left, right: lambda state: left(state) >= right,
}


def compile_operations(chain: Chain, operands: Sequence[Operand], scope: Scope) -> Operand:
    """Any chain but `&&` and `||`."""
    first = chain.operators[0]
    if first in _COMPARISONS:
        return Operand(chain, _comparisons(chain, operands, scope), BOOLEAN)
    if first == "**":
        return Operand(chain, _powers(operands, scope), NUMBER)
    if "+" in chain.operators and any(str in operand.kinds for operand in operands):
        return Operand(chain, _sum_or_text(chain, operands, scope), NUMBER | TEXT)
    return Operand(chain, _on_numbers(chain, operands, scope), NUMBER)


def _on_numbers(chain: Chain, operands: Sequence[Operand], scope: Scope) -> Evaluator:
    first = scope.number(operands[0])
    rest = list(zip(chain.operators, operands[1:], strict=True))
    if len(rest) <= _LONGEST_NESTED:
        for symbol, right in rest:
            if type(right.constant) is float:
                first = _ON_A_CONSTANT[symbol](first, right.constant)
            else:
                first = _ON_NUMBERS[symbol](first, scope.number(right))
        return first
    steps = [(OPERATIONS[symbol], scope.number(right)) for symbol, right in rest]

    def fold(state: State) -> Value:
        total = first(state)
        for apply, right in steps:
            total = apply(total, right(state))
        return total

    return fold


def _powers(operands: Sequence[Operand], scope: Scope) -> Evaluator:
    numbers = [*(_base(operand, scope) for operand in operands[:-1]), scope.number(operands[-1])]

    def raise_from_the_right(state: State) -> Value:
        *bases, exponent = [number(state) for number in numbers]
        for base in reversed(bases):
            exponent = power(base, exponent)
        return exponent

    return raise_from_the_right


def _base(operand: Operand, scope: Scope) -> Evaluator:
    term, number = operand.term, scope.number(operand)
    if not (isinstance(term, Alone | Joined) and scope.expression.text[term.end :].lstrip().startswith("**")):
        return number

    def unbracketed(state: State) -> Value:
        base = number(state)
        if math.copysign(1, base) < 0:
            message = f"{scope.describe(term, base)}, and Mercury fails on a negative value directly before **"
            state.host.warn("not-portable", scope.site, message, f"Put it in parentheses: ({scope.source(term)}) ** …")
        return base

    return unbracketed


def _sum_or_text(chain: Chain, operands: Sequence[Operand], scope: Scope) -> Evaluator:
    """Adds until text turns up, and concatenates from there."""
    first = operands[0].evaluate
    steps = [(index, symbol == "+", operands[index].evaluate) for index, symbol in enumerate(chain.operators, 1)]

    def add(state: State) -> Value:
        total = first(state)
        for index, adds, right in steps:
            value = right(state)
            if type(total) is str or type(value) is str:
                return concatenate(state, total, value, index)
            total = total + 0.0 if type(total) is bool else total
            total = total + value if adds else total - value
        return total

    def concatenate(state: State, left: Value, right: Value, index: int) -> str:
        term, text = (operands[0].term, left) if type(left) is str else (operands[index].term, right)
        if "-" in chain.operators[index - 1 :]:
            raise scope.not_a_number(term, text)
        if isinstance(term, Alone) and _is_numeric(left) and _is_numeric(right):
            scope.warn_of_text(state, term, text, f"so {shown(left)} + {shown(right)} joins them instead of adding")
        texts = [concatenation_text(left), concatenation_text(right)]
        length = len(texts[0]) + len(texts[1])
        for operand in operands[index + 1 :]:
            texts.append(concatenation_text(operand.evaluate(state)))
            length += len(texts[-1])
            if length > state.limits.state_bytes:
                break
        if length > state.limits.state_bytes:
            raise state.limits.exceeded("state_bytes", "The text has grown too large")
        return "".join(texts)

    return add


def _is_numeric(value: Value) -> bool:
    return numeric_text(value) is not None if type(value) is str else type(value) is float


def _comparisons(chain: Chain, operands: Sequence[Operand], scope: Scope) -> Evaluator:
    symbol, (left, right, *further) = chain.operators[0], operands
    if symbol in EQUALITIES:
        first = _equality(symbol, left, right, scope)
    elif str in left.kinds and str in right.kinds:
        first = _ordering(symbol, left, right, scope)
    elif type(right.constant) is float:
        first = _ON_A_CONSTANT[symbol](scope.number(left), right.constant)
    else:
        first = _ON_NUMBERS[symbol](scope.number(left), scope.number(right))
    return _further_comparisons(chain, first, further, scope) if further else first


def _further_comparisons(chain: Chain, first: Evaluator, further: Sequence[Operand], scope: Scope) -> Evaluator:
    """In `a < b < c`, what meets `c` is the boolean from `a < b`."""
    ordering = chain.operators[0] not in EQUALITIES
    steps = [
        (_COMPARISONS[symbol], operand.term, scope.number(operand) if ordering else operand.evaluate)
        for symbol, operand in zip(chain.operators[1:], further, strict=True)
    ]
    message = f"{scope.source(chain)} compares the true or false of its first comparison with the next value"
    fix = "Join two comparisons with &&, as in a < b && b < c."

    def compare(state: State) -> Value:
        outcome = first(state)
        if ordering:
            state.host.warn("chained-comparison", scope.site, message, fix)
        for holds, term, evaluate in steps:
            value = evaluate(state)
            if not ordering and type(value) is not bool:
                raise Problem("wrong-type", f"{message}, and {scope.describe(term, value)}", fix)
            outcome = holds(outcome, value)
        return outcome

    return compare


def _ordering(symbol: str, left: Operand, right: Operand, scope: Scope) -> Evaluator:
    holds, first, second = _COMPARISONS[symbol], left.evaluate, right.evaluate
    variable_is_left = isinstance(left.term, Alone)
    has_variable = variable_is_left or isinstance(right.term, Alone)

    def compare(state: State) -> bool:
        a, b = first(state), second(state)
        if type(a) is str or type(b) is str:
            if type(a) is not type(b):
                raise scope.not_a_number(left.term, a) if type(a) is str else scope.not_a_number(right.term, b)
            if has_variable and _is_numeric(a) and _is_numeric(b):
                term, text = (left.term, a) if variable_is_left else (right.term, b)
                scope.warn_of_text(state, term, text, "so it is ordered as text, in which '10' comes before '9'")
        return holds(a, b)

    return compare


def _equality(symbol: str, left: Operand, right: Operand, scope: Scope) -> Evaluator:
    holds, first, second = _COMPARISONS[symbol], left.evaluate, right.evaluate
    both_variables = isinstance(left.term, Alone) and isinstance(right.term, Alone)

    def compare(state: State) -> bool:
        a, b = first(state), second(state)
        if type(a) is not type(b):
            raise _mismatch(symbol, (left.term, a), (right.term, b), scope)
        if both_variables and type(a) is str and a != b and _is_numeric(a) and numeric_text(a) == numeric_text(b):
            scope.warn_of_text(state, left.term, a, f"which as text differs from {shown(b)}")
        return holds(a, b)

    return compare


def _mismatch(symbol: str, left: tuple[Term, Value], right: tuple[Term, Value], scope: Scope) -> Problem:
    sides = (left, right)
    facts = [scope.describe(term, value) for term, value in sides]
    fix = "Compare a boolean with true or false, a number with a number, and text with 'text'."
    for term, value in sides:
        if type(value) is str and isinstance(term, Alone | String) and arithmetic_text(value) is not None:
            fix = scope.conversion(term)
    return Problem("wrong-type", f"{symbol} needs two values of one type, but {facts[0]} and {facts[1]}", fix)
