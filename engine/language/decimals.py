"""Exact decimals, for DECIMAL statements and the decimal plugins.

A number is a `Decimal` whose scale (its count of fraction digits) is never below 0. The operations here use their own
contexts, never the thread's, and raise `ArithmeticError`; `reason` puts one in an author's words.
"""

import decimal
import math
import re
from decimal import Context, Decimal

from engine.base.text_forms import positional
from engine.base.values import Value

LONGEST_TEXT = 1_000  # characters of text that is taken for a number; also a literal's digits and scale
MOST_DIGITS = 10_000  # of any step
MOST_PLACES = 1_000
LARGEST_POWER = 999

ROUNDING_MODES = {
    "HALF_UP": decimal.ROUND_HALF_UP,
    "HALF_DOWN": decimal.ROUND_HALF_DOWN,
    "HALF_EVEN": decimal.ROUND_HALF_EVEN,
    "UP": decimal.ROUND_UP,
    "DOWN": decimal.ROUND_DOWN,
    "CEILING": decimal.ROUND_CEILING,
    "FLOOR": decimal.ROUND_FLOOR,
}

_CANONICAL = re.compile(r"-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?")
_ONE = Decimal(1)
_POWERS_OF_FIVE = (5**512, 5**24, 5)
_SMALLEST_EXPONENT = -100_000  # a step's digits do not count its leading zeros, so those need a bound of their own

_ALWAYS_TRAPPED: list[type[decimal.DecimalException]] = [
    decimal.InvalidOperation,
    decimal.Overflow,
    decimal.Subnormal,
    decimal.Clamped,
]


def _context(digits: int, *traps: type[decimal.DecimalException]) -> Context:
    return Context(digits, decimal.ROUND_HALF_EVEN, _SMALLEST_EXPONENT, 999_999, 1, 0, [], [*_ALWAYS_TRAPPED, *traps])


_EXACT = _context(MOST_DIGITS, decimal.Rounded)
_ROUNDING = _context(MOST_DIGITS)
_ENDLESS_QUOTIENT = _context(34)
_WHOLE_QUOTIENT = _context(3 * MOST_DIGITS)

add, subtract, multiply = _EXACT.add, _EXACT.subtract, _EXACT.multiply


class OutOfRange(ArithmeticError):
    """An exponent or a count of places that is not allowed. Its text is a clause for the author."""


def reason(error: ArithmeticError) -> tuple[str, str]:
    """A clause that says why a step failed, and the fix."""
    if isinstance(error, ZeroDivisionError):
        return "the divisor is zero", "Rule out a zero divisor first, with an IF."
    if isinstance(error, OutOfRange):
        return str(error), "Give a whole number in that range."
    return f"a step would need more than {MOST_DIGITS:,} digits", "Round the operands first, or use a smaller power."


def canonical(text: str) -> Decimal | None:
    """The number, if the text is a decimal in its one plain spelling: no plus, exponent, space or leading zero."""
    return Decimal(text) if len(text) <= LONGEST_TEXT and _CANONICAL.fullmatch(text) else None


def decimal_of(value: Value) -> Decimal | None:
    """A whole, a finite double by its shortest digits, or canonical text. None for anything else."""
    kind = type(value)
    if kind is str:
        return canonical(value)
    if kind is int or kind is Decimal:
        return Decimal(value)
    return Decimal(positional(value)) if isinstance(value, float) and math.isfinite(value) else None


def literal(text: str) -> Decimal | None:
    """The value of a number as expressions write it, or None if it has too many digits or too large a scale."""
    try:
        number = Decimal(text, _EXACT)
    except decimal.InvalidOperation:
        return None
    if len(text) < LONGEST_TEXT and "e" not in text and "E" not in text:
        return number
    _, digits, exponent = number.as_tuple()
    return _unscaled(number) if len(digits) <= LONGEST_TEXT and abs(int(exponent)) <= LONGEST_TEXT else None


def rounding_mode(name: str) -> str | None:
    return ROUNDING_MODES.get(name.upper()) if name.isascii() else None


def whole_within(number: Decimal, least: int, most: int) -> int | None:
    return int(number) if least <= number <= most and number == int(number) else None


def plain_text(number: Decimal, most_places: int | None = None) -> str:
    """The number with its scale, rounded if that is above `most_places`. Any zero is 0."""
    if most_places is not None and scale_of(number) > most_places:
        number = number.quantize(_unit(most_places), decimal.ROUND_HALF_UP, _ROUNDING)
    return format(number, "f") if number else "0"


def divide(dividend: Decimal, divisor: Decimal) -> Decimal:
    if not divisor:
        raise ZeroDivisionError
    if _digits_of(dividend) % _without_twos_and_fives(_digits_of(divisor)):
        return _unscaled(_ENDLESS_QUOTIENT.divide(dividend, divisor))
    # The library works out every digit that it is allowed. This many are enough even if the divisor is a power of two.
    enough = len(str(dividend)) + 4 * len(str(divisor))
    return _unscaled(_context(min(enough, MOST_DIGITS), decimal.Rounded).divide(dividend, divisor))


def remainder(dividend: Decimal, divisor: Decimal) -> Decimal:
    if not divisor:
        raise ZeroDivisionError
    return _EXACT.plus(_WHOLE_QUOTIENT.remainder(dividend, divisor))


def power(base: Decimal, exponent: Decimal) -> Decimal:
    count = whole_within(exponent, -LARGEST_POWER, LARGEST_POWER)
    if count is None:
        raise OutOfRange(f"the exponent must be whole, from -{LARGEST_POWER} to {LARGEST_POWER}")
    result = _ONE
    for bit in f"{abs(count):b}":  # by multiplying, because the library's own power drops the scale of a zero
        result = multiply(result, result)
        if bit == "1":
            result = multiply(result, base)
    return divide(_ONE, result) if count < 0 else result


def rounded(number: Decimal, places: Decimal, mode: str) -> Decimal:
    """Pads or rounds to that many places; to tens and above if they are negative."""
    count = whole_within(places, -MOST_PLACES, MOST_PLACES)
    if count is None:
        raise OutOfRange(f"the places must be whole, from -{MOST_PLACES} to {MOST_PLACES}")
    return _unscaled(number.quantize(_unit(count), mode, _ROUNDING))


def floor(number: Decimal) -> Decimal:
    return number.quantize(_ONE, decimal.ROUND_FLOOR, _ROUNDING)


def ceiling(number: Decimal) -> Decimal:
    return number.quantize(_ONE, decimal.ROUND_CEILING, _ROUNDING)


def scale_of(number: Decimal) -> int:
    return -int(number.as_tuple().exponent)


def _digits_of(number: Decimal) -> int:
    return int(number.scaleb(scale_of(number), _EXACT))


def _without_twos_and_fives(whole: int) -> int:
    """A quotient ends only if this much of the divisor divides the dividend."""
    whole //= whole & -whole
    for fives in _POWERS_OF_FIVE:
        while whole % fives == 0:
            whole //= fives
    return whole


def _unit(places: int) -> Decimal:
    return _ONE.scaleb(-places, _EXACT)


def _unscaled(number: Decimal) -> Decimal:
    """The same number with a scale of 0 or more, if it has no more digits than a step may."""
    return _EXACT.quantize(number, _ONE) if scale_of(number) < 0 else _EXACT.plus(number)
