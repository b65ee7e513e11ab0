"""Each kind of term as a closure, with doubles for numbers."""

import math
from bisect import bisect_left

from engine.base.errors import Site
from engine.base.values import Value
from engine.language.digits import EXACT_UP_TO, spelt_whole
from engine.language.expressions import Expression
from engine.language.expressions.names import CONSTANTS, built_in, term_problem
from engine.language.expressions.tree import (
    CONNECTIVES,
    EQUALITIES,
    ORDERINGS,
    Alone,
    Boolean,
    Call,
    Chain,
    Choice,
    Joined,
    Name,
    Number,
    String,
    Term,
    Unary,
)
from engine.language.state import State
from engine.runtime.compile.arithmetic import FUNCTIONS, round_half_away
from engine.runtime.compile.comparisons import compile_comparisons
from engine.runtime.compile.lost_digits import ROUNDINGS, check_operand, watched_rounding
from engine.runtime.compile.operands import BOOLEAN, NUMBER, Operand, Scope, constant
from engine.runtime.compile.operators import compile_operations
from engine.runtime.compile.sources import failing
from engine.runtime.compile.variables import Check, compile_alone, compile_joined, compile_skipped, compile_string


class TermCompiler:
    def __init__(self, expression: Expression, site: Site) -> None:
        self.scope = Scope(expression, site)
        self.starts = [binding.variable.start for binding in expression.bindings]
        self.checks: dict[int, Check] = {}

    def whole(self) -> Operand:
        return self.operand(self.scope.expression.root)

    def operand(self, term: Term) -> Operand:
        match term:
            case Number():
                return self.literal(term)
            case Boolean():
                return constant(term, term.value)
            case Alone():
                return compile_alone(term, self.scope)
            case Chain():
                return self.chain(term)
            case String():
                return compile_string(term, self.scope)
            case Joined():
                return compile_joined(term, self.scope)
            case Unary():
                return self.unary(term)
            case Choice():
                return self.choice(term)
        if problem := term_problem(term, self.scope.expression):
            return Operand(term, failing(problem), frozenset())
        if isinstance(term, Name):
            return constant(term, CONSTANTS[built_in(term)])
        assert isinstance(term, Call) and isinstance(term.callee, Name)
        return self.call(term, built_in(term.callee))

    def literal(self, term: Number) -> Operand:
        scope, value = self.scope, term.value
        if value < EXACT_UP_TO or spelt_whole(scope.expression.source(term)) in (None, value):
            return constant(term, value)

        def rounded(state: State) -> float:
            check_operand(state, scope, term, scope.expression.source(term), value)
            return value

        return Operand(term, rounded, NUMBER)

    def chain(self, chain: Chain) -> Operand:
        first = chain.operators[0]
        if first in CONNECTIVES:
            return self.connective(chain)
        if first in EQUALITIES and _apostrophes_are_harmless(chain.operands):
            strings = (term for term in chain.operands if isinstance(term, String))
            operands = [compile_string(term, self.scope, quotes_expected=True) for term in strings]
        else:
            operands = list(map(self.operand, chain.operands))
        if first in EQUALITIES or first in ORDERINGS:
            return compile_comparisons(chain, operands, self.scope)
        return self.operations(chain, operands)

    def operations(self, chain: Chain, operands: list[Operand]) -> Operand:
        return compile_operations(chain, operands, self.scope)

    def call(self, term: Call, name: str) -> Operand:
        if name == "random":
            return Operand(term, lambda state: state.host.random(), NUMBER)
        function = round_half_away if name == "round" and self.scope.dialect.round_half_away else FUNCTIONS[name]
        arguments = list(map(self.scope.number, map(self.operand, term.arguments)))
        if name in ROUNDINGS:
            return self.scope.calculated(term, watched_rounding(name, function, arguments[0], self.scope.site))
        if len(arguments) == 1:
            (only,) = arguments
            return self.scope.calculated(term, lambda state: function(only(state)))
        return self.scope.calculated(term, lambda state: function(*[argument(state) for argument in arguments]))

    def unary(self, term: Unary) -> Operand:
        """A run of signs and !, of any length, as at most three steps."""
        operand = self.operand(term.operand)
        outer, negation, inner = term.operators.rpartition("!")
        if inner:
            operand = self.signed(term, operand, inner.count("-") % 2 == 1)
        if not negation:
            return operand
        test = self.scope.truth(operand)
        operand = Operand(term, test if outer.count("!") % 2 else lambda state: not test(state), BOOLEAN)
        # A sign never changes a truth, so only the signs outside the outermost ! count, unless a boolean can have none.
        signs = outer.replace("!", "") if self.scope.dialect.strict_booleans else outer.partition("!")[0]
        if not signs:
            return operand
        return self.signed(term, operand, signs.count("-") % 2 == 1)

    def signed(self, term: Unary, operand: Operand, negative: bool) -> Operand:
        sign = -1.0 if negative else 1.0
        if type(operand.constant) is float and math.isfinite(operand.constant):
            return constant(term, sign * operand.constant)
        number = self.scope.number(operand)
        return self.scope.calculated(term, lambda state: sign * number(state))

    def connective(self, chain: Chain) -> Operand:
        deciding = chain.operators[0] == "||"
        offset, checks = self.skippable(chain.operands[0].end, chain.end)
        steps = [(self.scope.truth(self.operand(term)), self.index(term.end) - offset) for term in chain.operands]
        first, second = steps[0][0], steps[1][0]

        def decide_of_two(state: State) -> Value:
            if first(state) is not deciding:
                return second(state)
            for check in checks:
                check(state)
            return deciding

        def decide(state: State) -> Value:
            for test, evaluated in steps:
                if test(state) is deciding:
                    for check in checks[evaluated:]:
                        check(state)
                    return deciding
            return not deciding

        return Operand(chain, decide_of_two if len(steps) == 2 else decide, BOOLEAN)

    def choice(self, term: Choice) -> Operand:
        offset, checks = self.skippable(term.branches[0][0].end, term.end)
        otherwise = self.operand(term.otherwise)
        kinds, steps = otherwise.kinds, []
        for test, branch in term.branches:
            value = self.operand(branch)
            kinds |= value.kinds
            own = slice(self.index(branch.start) - offset, self.index(branch.end) - offset)
            steps.append((self.scope.truth(self.operand(test)), value.evaluate, checks[own], own.stop))

        def choose(state: State) -> Value:
            for holds, evaluate, own_checks, evaluated in steps:
                if holds(state):
                    for check in checks[evaluated:]:
                        check(state)
                    return evaluate(state)
                for check in own_checks:
                    check(state)
            return otherwise.evaluate(state)

        return Operand(term, choose, kinds)

    def index(self, position: int) -> int:
        """How many variables stand before this place in the text."""
        return bisect_left(self.starts, position)

    def skippable(self, start: int, end: int) -> tuple[int, list[Check]]:
        """The index of the first variable in this stretch of the text, and a check for each one there."""
        indexes = range(self.index(start), self.index(end))
        for index in indexes:
            if index not in self.checks:
                self.checks[index] = compile_skipped(self.scope.expression.bindings[index], self.scope)
        return indexes.start, [self.checks[index] for index in indexes]


def _apostrophes_are_harmless(sides: tuple[Term, ...]) -> bool:
    """Whether strings are compared as in `"{a}" == "null"`, `"{a}" == "'x'"` or `"{a}" == "{b}"`."""

    def allows_for_them(term: Term) -> bool:
        if not isinstance(term, String):
            return False
        texts = [part for part in term.parts if isinstance(part, str)]
        if len(texts) == len(term.parts):
            return texts == ["null"] or any("'" in text for text in texts)
        return term.quote == '"'

    return all(map(allows_for_them, sides))
