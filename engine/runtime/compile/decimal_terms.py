"""The terms of a DECIMAL as closures. Tests and choices are the same as with doubles; the arithmetic is exact."""

from collections.abc import Callable
from decimal import Decimal
from functools import partial

from engine.base.errors import Problem, Site
from engine.base.values import Value
from engine.language import decimals
from engine.language.expressions.names import unknown_mode
from engine.language.expressions.tree import Call, Chain, Expression, Name, Number, Term, Unary
from engine.language.state import State
from engine.runtime.compile.decimal_work import COSTLY_OPERATORS, Operation, meter_for
from engine.runtime.compile.operands import NUMBER, Evaluator, Operand, constant
from engine.runtime.compile.operators import power_base
from engine.runtime.compile.terms import TermCompiler

_OPERATIONS: dict[str, Operation] = {
    "+": decimals.add,
    "-": decimals.subtract,
    "*": decimals.multiply,
    "/": decimals.divide,
    "%": decimals.remainder,
    "**": decimals.power,
}
_FUNCTIONS: dict[str, Callable[..., Decimal]] = {
    "abs": Decimal.copy_abs,
    "floor": decimals.floor,
    "ceil": decimals.ceiling,
    "round": decimals.rounded,
    "min": lambda *numbers: min(numbers),
    "max": lambda *numbers: max(numbers),
}


class DecimalCompiler(TermCompiler):
    def __init__(self, expression: Expression, site: Site) -> None:
        super().__init__(expression, site)
        self.meter = meter_for(expression)

    def whole(self) -> Operand:
        operand, meter = super().whole(), self.meter
        if meter is None:
            return operand

        def metered(state: State) -> Value:
            meter.restart()
            return operand.evaluate(state)

        return Operand(operand.term, metered, operand.kinds)

    def operation(self, operator: str) -> Operation:
        operation = _OPERATIONS[operator]
        return self.meter.charged(operation) if self.meter and operator in COSTLY_OPERATORS else operation

    def literal(self, term: Number) -> Operand:
        return constant(term, decimals.literal(self.scope.expression.source(term)))

    def signed(self, term: Unary, operand: Operand, negative: bool) -> Operand:
        number = self.scope.number(operand)
        return Operand(term, (lambda state: number(state).copy_negate()) if negative else number, NUMBER)

    def operations(self, chain: Chain, operands: list[Operand]) -> Operand:
        if chain.operators[0] == "**":
            bases = [power_base(operand, self.scope) for operand in operands[:-1]]
            raised = partial(_raise_from_the_right, self.operation("**"))
            return self.applied(chain, raised, [*bases, self.scope.number(operands[-1])])
        first, *others = map(self.scope.number, operands)
        steps = list(zip(map(self.operation, chain.operators), others, chain.operands[1:], strict=True))

        def fold(state: State) -> Value:
            total = first(state)
            for apply, right, term in steps:
                try:
                    total = apply(total, right(state))
                except ZeroDivisionError:
                    raise self.scope.zero_divisor(term) from None
                except ArithmeticError as error:
                    raise self.failure(chain, error) from None
            return total

        return Operand(chain, fold, NUMBER)

    def call(self, term: Call, name: str) -> Operand:
        numbers = term.arguments[:2] if name == "round" else term.arguments
        arguments = list(map(self.scope.number, map(self.operand, numbers)))
        if name == "round":
            arguments.append(self.rounding_mode(term.arguments[2]))
        return self.applied(term, self.operation("**") if name == "pow" else _FUNCTIONS[name], arguments)

    def rounding_mode(self, term: Term) -> Evaluator:
        if isinstance(term, Name):
            fixed = decimals.rounding_mode(term.name)
            return lambda state: fixed
        spell = self.operand(term).evaluate

        def read(state: State) -> str:
            word = spell(state)
            if mode := decimals.rounding_mode(word):
                return mode
            raise unknown_mode(word)

        return read

    def applied(self, term: Term, function: Callable[..., Decimal], arguments: list[Evaluator]) -> Operand:
        def apply(state: State) -> Value:
            try:
                return function(*[argument(state) for argument in arguments])
            except ArithmeticError as error:
                raise self.failure(term, error) from None

        return Operand(term, apply, NUMBER)

    def failure(self, term: Term, error: ArithmeticError) -> Problem:
        why, fix = decimals.reason(error)
        code = "wrong-type" if isinstance(error, decimals.OutOfRange) else "not-finite"
        return Problem(code, f"{self.scope.source(term)} has no result: {why}", fix)


def _raise_from_the_right(power: Operation, *numbers: Decimal) -> Decimal:
    *bases, exponent = numbers
    for base in reversed(bases):
        exponent = power(base, exponent)
    return exponent
