"""Expressions as closures. Mistakes in them are raised when they are evaluated, not here."""

from bisect import bisect_left
from collections.abc import Callable

from engine.base.errors import Problem, Site
from engine.base.limits import Limits
from engine.base.values import Value
from engine.language.expressions import Expression, parse_pasted
from engine.language.expressions.names import CONSTANTS, built_in, term_problem
from engine.language.expressions.tree import (
    CONNECTIVES,
    EQUALITIES,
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
from engine.language.formulas import find_formulas
from engine.language.model import Graph
from engine.language.paths import find
from engine.language.state import State
from engine.runtime.compile.arithmetic import FUNCTIONS, truth
from engine.runtime.compile.operands import BOOLEAN, NUMBER, Evaluator, Operand, Scope, constant, shown
from engine.runtime.compile.operators import compile_operations
from engine.runtime.compile.sources import failing
from engine.runtime.compile.variables import Check, compile_alone, compile_joined, compile_skipped, compile_string


def compile_condition(text: str, site: Site, graph: Graph, limits: Limits) -> Evaluator:
    """An IF's test, which gives a boolean."""
    return _compile(text, site, graph, limits, Scope.truth)


def compile_result(text: str, site: Site, graph: Graph, limits: Limits) -> Evaluator:
    """What a COMPUTE stores: a double, or a boolean if the expression has a logical operator."""
    return _compile(text, site, graph, limits, _stored)


def _compile(
    text: str, site: Site, graph: Graph, limits: Limits, finish: Callable[[Scope, Operand], Evaluator]
) -> Evaluator:
    def build(pasted: dict[str, str]) -> Evaluator:
        try:
            expression = parse_pasted(text, pasted, limits)
        except Problem as problem:
            return failing(problem)
        compiler = _Compiler(expression, site)
        return finish(compiler.scope, compiler.operand(expression.root))

    formulas = find_formulas(text, graph)
    usual = build(formulas)
    if not formulas:
        return usual

    def evaluate(state: State) -> Value:
        # No mapping can change a formula, but RESET can remove it.
        intact = {key: formula for key, formula in formulas.items() if find(state.root, key) == formula}
        return usual(state) if len(intact) == len(formulas) else build(intact)(state)

    return evaluate


def _stored(scope: Scope, operand: Operand) -> Evaluator:
    if not scope.expression.stores_truth:
        return scope.number(operand)
    if operand.kinds <= BOOLEAN:
        return operand.evaluate
    fix = f"COMPUTE the test alone first, then choose by it: {{{scope.site.node}.result.test}} ? 10 : 20."

    def as_boolean(state: State) -> bool:
        value = operand.evaluate(state)
        if type(value) is not bool:
            message = f"{shown(value)} is stored as {shown(truth(value))}: the expression has one of < > == != ! && ||"
            state.host.warn("compute-is-boolean", scope.site, message, fix)
        return truth(value)

    return as_boolean


class _Compiler:
    def __init__(self, expression: Expression, site: Site) -> None:
        self.scope = Scope(expression, site)
        self.starts = [binding.variable.start for binding in expression.bindings]
        self.checks: dict[int, Check] = {}

    def operand(self, term: Term) -> Operand:
        match term:
            case Number() | Boolean():
                return constant(term, term.value)
            case Alone():
                return compile_alone(term, self.scope)
            case Chain():
                return self.connective(term) if term.operators[0] in CONNECTIVES else self.operations(term)
            case String():
                return compile_string(term, self.scope)
            case Joined():
                return compile_joined(term, self.scope)
            case Unary():
                return self.unary(term)
            case Choice():
                return self.choice(term)
            case Name() if built_in(term) in CONSTANTS:
                return constant(term, CONSTANTS[built_in(term)])
        if problem := term_problem(term, self.scope.expression):
            return Operand(term, failing(problem), frozenset())
        assert isinstance(term, Call) and isinstance(term.callee, Name)
        return Operand(term, self.call(built_in(term.callee), term.arguments), NUMBER)

    def operations(self, chain: Chain) -> Operand:
        if chain.operators[0] in EQUALITIES and _apostrophes_are_harmless(chain.operands):
            strings = (term for term in chain.operands if isinstance(term, String))
            operands = [compile_string(term, self.scope, quotes_expected=True) for term in strings]
        else:
            operands = list(map(self.operand, chain.operands))
        return compile_operations(chain, operands, self.scope)

    def call(self, name: str, terms: tuple[Term, ...]) -> Evaluator:
        if name == "random":
            return lambda state: state.host.random()
        function = FUNCTIONS[name]
        arguments = list(map(self.scope.number, map(self.operand, terms)))
        if len(arguments) == 1:
            (only,) = arguments
            return lambda state: function(only(state))
        return lambda state: function(*[argument(state) for argument in arguments])

    def unary(self, term: Unary) -> Operand:
        operand = self.operand(term.operand)
        if "!" not in term.operators:
            sign = (-1.0) ** term.operators.count("-")
            if type(operand.constant) is float:
                return constant(term, sign * operand.constant)
            number = self.scope.number(operand)
            return Operand(term, lambda state: sign * number(state), NUMBER)
        # A sign never changes a truth, so only the signs outside the outermost ! count.
        test = self.scope.truth(operand if term.operators[-1] == "!" else self.signed(operand))
        negated = term.operators.count("!") % 2 == 1
        if term.operators[0] == "!":
            return Operand(term, (lambda state: not test(state)) if negated else test, BOOLEAN)
        sign = (-1.0) ** term.operators.partition("!")[0].count("-")
        return Operand(term, lambda state: sign * (test(state) is not negated), NUMBER)

    def signed(self, operand: Operand) -> Operand:
        return Operand(operand.term, self.scope.number(operand), NUMBER)

    def connective(self, chain: Chain) -> Operand:
        deciding = chain.operators[0] == "||"
        offset, checks = self.skippable(chain.operands[0].end, chain.end)
        steps = [(self.scope.truth(self.operand(term)), self.index(term.end) - offset) for term in chain.operands]

        def decide(state: State) -> Value:
            for test, evaluated in steps:
                if test(state) is deciding:
                    for check in checks[evaluated:]:
                        check(state)
                    return deciding
            return not deciding

        return Operand(chain, decide, BOOLEAN)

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
        if all(isinstance(part, str) for part in term.parts):
            return term.parts == ("null",) or any("'" in part for part in term.parts)
        return term.quote == '"'

    return all(map(allows_for_them, sides))
