"""Plugins that calculate: in wholes that wrap at 64 bits, or in doubles throughout if any argument is a decimal."""

import math
import operator
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal

from engine.base.errors import Problem
from engine.base.values import LARGEST_WHOLE, SMALLEST_WHOLE, Value
from engine.language.digits import EXACT_UP_TO, USE_DECIMAL, misrounding
from engine.language.plugins.arguments import as_number, bad_argument
from engine.language.plugins.declaration import implements
from engine.language.plugins.lost_digits import check_widened, note_overflow
from engine.language.state import State

Number = int | float

_MOST_BITS = 1_000  # wrapping once at the end gives the same result, but a long product must not grow without limit
_ROUNDING = Context(rounding=ROUND_HALF_UP)


def _left_to_right(plugin: str, combine: Callable[[Value, Value], Number]) -> Callable[..., Number]:
    def calculate(state: State, first: Value, second: Value, *more: Value) -> Number:
        kind = type(first)
        if kind is type(second) and (kind is int or kind is float) and not more:
            result = combine(first, second)
            if kind is float or SMALLEST_WHOLE <= result <= LARGEST_WHOLE:
                return result
        result, *others = _operands(state, plugin, first, second, *more)
        for other in others:
            result = combine(result, other)
            if type(result) is int and result.bit_length() > _MOST_BITS:
                result = _wrapped(state, plugin, result)
        return _wrapped(state, plugin, result)

    return calculate


implements("add")(_left_to_right("add", operator.add))
implements("subtract")(_left_to_right("subtract", operator.sub))
implements("multiply")(_left_to_right("multiply", operator.mul))


@implements("div")
def divide(state: State, *values: Value) -> Number:
    result, *divisors = _operands(state, "div", *values)
    for position, divisor in enumerate(divisors, 2):
        _check_divisor("div", position, result, divisor)
        if type(result) is float:
            result /= divisor
        else:
            quotient = abs(result) // abs(divisor)
            result = quotient if (result < 0) == (divisor < 0) else -quotient
    return result


@implements("mod")
def remainder(state: State, first: Value, second: Value) -> Number:
    dividend, divisor = _operands(state, "mod", first, second)
    _check_divisor("mod", 2, dividend, divisor)
    if type(dividend) is float:
        return math.fmod(dividend, divisor) if math.isfinite(dividend) else math.nan
    return dividend % abs(divisor) if dividend >= 0 else -(-dividend % abs(divisor))


@implements("increment")
def increment(state: State, value: Value) -> Number:
    if type(value) is int and value < LARGEST_WHOLE:
        return value + 1
    return _wrapped(state, "increment", _operands(state, "increment", value)[0] + 1)


@implements("decrement")
def decrement(state: State, value: Value) -> Number:
    if type(value) is int and value > SMALLEST_WHOLE:
        return value - 1
    return _wrapped(state, "decrement", _operands(state, "decrement", value)[0] - 1)


@implements("gt")
def greater(state: State, first: Value, second: Value) -> bool:
    if type(first) is not int or type(second) is not int:
        first, second = _operands(state, "gt", first, second)
    return bool(first > second)


@implements("lt")
def less(state: State, first: Value, second: Value) -> bool:
    if type(first) is not int or type(second) is not int:
        first, second = _operands(state, "lt", first, second)
    return bool(first < second)


@implements("round")
def round_half_away(state: State, value: Value, places: Value = 0) -> Number:
    number, kept = as_number("round", 1, value), as_number("round", 2, places)
    if type(kept) is not int or kept < 0:
        raise bad_argument("round", 2, places, "not a whole number from 0 up", "Write the places as in int(2).")
    if type(number) is int or not math.isfinite(number):
        return number
    result = _rounded(number, kept)
    is_near_a_half = kept < 15 and abs(number - result) * 10**kept > 0.4999
    if is_near_a_half and (message := misrounding("f:round", number, result, lambda each: _rounded(each, kept))):
        state.notice("digits-lost", message, USE_DECIMAL)
    return result


def _rounded(number: float, kept: int) -> float:
    digits = Decimal(repr(number))
    if -int(digits.as_tuple().exponent) <= kept:
        return number
    return float(_ROUNDING.quantize(digits, Decimal(f"1e-{kept}"))) + 0.0  # adding zero drops the sign of -0.0


def _operands(state: State, plugin: str, *values: Value) -> list[Number]:
    numbers = [as_number(plugin, position, value) for position, value in enumerate(values, 1)]
    if float not in map(type, numbers):
        return numbers
    for value, number in zip(values, numbers, strict=True):
        if abs(number) >= EXACT_UP_TO:
            check_widened(state, plugin, value, float(number))
    return list(map(float, numbers))


def _wrapped(state: State, plugin: str, number: Number) -> Number:
    if type(number) is not int or SMALLEST_WHOLE <= number <= LARGEST_WHOLE:
        return number
    wrapped = (number - SMALLEST_WHOLE) % 2**64 + SMALLEST_WHOLE
    note_overflow(state, plugin, number, wrapped)
    return wrapped


def _check_divisor(plugin: str, position: int, dividend: Number, divisor: Number) -> None:
    if divisor == 0:
        raise _bad_divisor(plugin, position, divisor, "which cannot be divided by")
    if divisor == -1 and dividend == SMALLEST_WHOLE and type(dividend) is int:
        raise _bad_divisor(plugin, position, divisor, f"and {dividend} divided by it does not fit in 64 bits")


def _bad_divisor(plugin: str, position: int, divisor: Number, complaint: str) -> Problem:
    return bad_argument(plugin, position, divisor, complaint, "Branch on the divisor before this node.")
