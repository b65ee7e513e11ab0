"""Plugins that calculate with exact decimals, and give the result as text."""

from collections.abc import Callable, Sequence
from decimal import Decimal

from engine.base.errors import Problem
from engine.base.values import Value
from engine.language import decimals
from engine.language.plugins.arguments import as_decimal, as_places, as_rounding_mode, bad_argument
from engine.language.plugins.declaration import implements
from engine.language.state import State


@implements("decimalAdd")
def add(state: State, *values: Value) -> str:
    return _left_to_right("decimalAdd", decimals.add, values)


@implements("decimalSubtract")
def subtract(state: State, *values: Value) -> str:
    return _left_to_right("decimalSubtract", decimals.subtract, values)


@implements("decimalMultiply")
def multiply(state: State, *values: Value) -> str:
    return _left_to_right("decimalMultiply", decimals.multiply, values)


@implements("decimalDiv")
def divide(state: State, *values: Value) -> str:
    return _left_to_right("decimalDiv", decimals.divide, values)


@implements("decimalMod")
def remainder(state: State, *values: Value) -> str:
    return _left_to_right("decimalMod", decimals.remainder, values)


@implements("decimalRound")
def round_to_places(state: State, value: Value, places: Value, mode: Value) -> str:
    number, count = as_decimal("decimalRound", 1, value), as_places("decimalRound", 2, places)
    return decimals.plain_text(decimals.rounded(number, count, as_rounding_mode("decimalRound", 3, mode)))


@implements("decimalCompare")
def compare(state: State, first: Value, second: Value) -> int:
    left, right = as_decimal("decimalCompare", 1, first), as_decimal("decimalCompare", 2, second)
    return (left > right) - (left < right)


def _left_to_right(plugin: str, combine: Callable[[Decimal, Decimal], Decimal], values: Sequence[Value]) -> str:
    result = as_decimal(plugin, 1, values[0])
    for position, value in enumerate(values[1:], 2):
        try:
            result = combine(result, as_decimal(plugin, position, value))
        except ZeroDivisionError:
            fix = "Branch on the divisor before this node."
            raise bad_argument(plugin, position, value, "which cannot be divided by", fix) from None
        except ArithmeticError as error:
            why, fix = decimals.reason(error)
            raise Problem("plugin-failed", f"f:{plugin} fails at argument {position}: {why}", fix) from None
    return decimals.plain_text(result)
