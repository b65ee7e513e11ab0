"""Arithmetic on doubles as C does it. Where Python would raise, the answer is NaN or an infinity."""

import math
import operator
from collections.abc import Callable
from math import inf, nan

from engine.base.text_forms import positional

_ROUND_LIMIT = 2.0**63


def divide(dividend: float, divisor: float) -> float:
    if divisor:
        return dividend / divisor
    return dividend * math.copysign(inf, divisor)  # NaN if the dividend is 0 or NaN


def remainder(dividend: float, divisor: float) -> float:
    try:
        return math.fmod(dividend, divisor)
    except ValueError:
        return nan


def power(base: float, exponent: float) -> float:
    try:
        return math.pow(base, exponent)
    except ValueError:
        if base:
            return nan
    except OverflowError:
        pass
    return math.copysign(inf, base) if exponent % 2 == 1 else inf


def truth(value: float | str) -> bool:
    return bool(value) and value == value  # NaN is false


def concatenation_text(value: float | str) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if math.isfinite(value):
        return positional(value) if value else "0"
    return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"


def _total(function: Callable[[float], float], at_zero: float = nan) -> Callable[[float], float]:
    def apply(number: float) -> float:
        try:
            return function(number)
        except ValueError:
            return nan if number else at_zero
        except OverflowError:
            return inf

    return apply


def _whole(function: Callable[[float], int]) -> Callable[[float], float]:
    return lambda number: math.copysign(function(number), number) if math.isfinite(number) else number


def _round(number: float) -> float:
    if math.isnan(number):
        return 0.0
    return float(math.floor(min(max(number + 0.5, -_ROUND_LIMIT), _ROUND_LIMIT)))


def round_half_away(number: float) -> float:
    if not math.isfinite(number):
        return number
    fraction, whole = math.modf(abs(number))
    return math.copysign(whole + (fraction >= 0.5), number) + 0.0  # adding zero drops the sign of -0.0


OPERATIONS: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": divide,
    "%": remainder,
    "**": power,
}

# All but random(), which asks the host.
FUNCTIONS: dict[str, Callable[..., float]] = {
    **{name: _total(getattr(math, name)) for name in ("sqrt", "exp", "sin", "cos", "tan", "asin", "acos", "atan")},
    "abs": abs,
    "log": _total(math.log, at_zero=-inf),
    "log10": _total(math.log10, at_zero=-inf),
    "floor": _whole(math.floor),
    "ceil": _whole(math.ceil),
    "round": _round,
    "pow": power,
    # No comparison with NaN holds, so the leading infinity both skips NaN and answers for no arguments.
    "min": lambda *numbers: min((inf, *numbers)),
    "max": lambda *numbers: max((-inf, *numbers)),
}
