"""A bound on the work of one DECIMAL. A statement runs with no pause, so a long one would hold up every other call.

Multiplying and dividing take time by the square of the digits, and so that is what a step is charged.
"""

from collections.abc import Callable
from decimal import Decimal

from engine.base.errors import Problem
from engine.language import decimals
from engine.language.expressions.names import built_in
from engine.language.expressions.tree import Call, Chain, Expression, Name, Term

Operation = Callable[[Decimal, Decimal], Decimal]

COSTLY_OPERATORS = frozenset({"*", "/", "%", "**"})
_LARGEST_STEPS = 10  # how many steps of the most digits one statement may take
_ALLOWANCE = _LARGEST_STEPS * decimals.MOST_DIGITS**2


class WorkMeter:
    """One serves every run of a compiled statement: an evaluation ends before the next begins."""

    def __init__(self) -> None:
        self._spent = 0

    def restart(self) -> None:
        self._spent = 0

    def charged(self, operation: Operation) -> Operation:
        size_of = _size_of_power if operation is decimals.power else _size_of_step

        def step(left: Decimal, right: Decimal) -> Decimal:
            self._spent += min(size_of(left, right), decimals.MOST_DIGITS) ** 2
            if self._spent > _ALLOWANCE:
                message = "The DECIMAL multiplies or divides very long numbers too many times for one statement"
                raise Problem("limit-exceeded", message, "Round the operands first, or split it into several DECIMALs.")
            return operation(left, right)

        return step


def meter_for(expression: Expression) -> WorkMeter | None:
    """None for nearly every expression, which has too few steps to pass the bound."""
    return WorkMeter() if sum(map(_costly_steps, expression.walk())) > _LARGEST_STEPS else None


def _costly_steps(term: Term) -> int:
    if type(term) is Chain:
        return sum(operator in COSTLY_OPERATORS for operator in term.operators)
    return type(term) is Call and type(term.callee) is Name and built_in(term.callee) == "pow"


def _size_of_step(left: Decimal, right: Decimal) -> int:
    return max(_length(left), _length(right))


def _size_of_power(base: Decimal, exponent: Decimal) -> int:
    return _length(base) * int(min(exponent.copy_abs(), Decimal(decimals.LARGEST_POWER)))


def _length(number: Decimal) -> int:
    """Of its plain text, near enough. `str` shortens the leading zeros of a tiny number."""
    return max(len(str(number)), abs(number.adjusted()))
