"""Telling when a number has really lost digits, and the words for it."""

import re
from collections.abc import Callable

from engine.base.errors import clip
from engine.base.text_forms import quoted
from engine.base.values import Value

EXACT_UP_TO = 2**53  # a double holds every whole number up to here

USE_DECIMAL = "Calculate exactly with a DECIMAL statement, which needs mercury=4.12 on root (help decimals)."
SEND_AS_TEXT = (
    "Have it sent as text, in quotes. Text keeps every digit, and a DECIMAL statement (mercury=4.12) or a Python step "
    "can calculate with it."
)

_WHOLE = re.compile(r"\s*([+-]?[0-9]{1,300})\s*")
_TYPED_DIGITS = 14  # a double with more is taken to come from arithmetic
_NOISE = 1e-7


def spelt_whole(value: Value) -> int | None:
    if type(value) is str:
        return int(match[1]) if (match := _WHOLE.fullmatch(value)) else None
    return value if type(value) is int else None


def meant(number: float) -> float:
    """The short decimal that binary arithmetic has just missed, such as 1999 for 19.99 * 100. Else the number."""
    if float(f"{number:.{_TYPED_DIGITS}g}") == number or abs(number) >= 10.0**_TYPED_DIGITS:
        return number
    short = float(f"{number:.12g}")  # a subtraction can spoil several of the last digits
    return short if abs(short - number) < _NOISE else float(f"{number:.15g}")


def misrounding(name: str, number: float, result: float, rounded: Callable[[float], float]) -> str | None:
    """A sentence, if the rounding would have gone the other way but for the error in a double's last digits."""
    exact = meant(number)
    if exact == number or rounded(exact) == result:
        return None
    got, wanted = shown(result), shown(rounded(exact))
    return f"{name} gave {got}, not {wanted}: its argument is {number!r}, a double that just misses {shown(exact)}"


def changed_whole(whole: int, double: float) -> str:
    """As in `9007199254740993, which a double holds as 9007199254740992`."""
    if whole.bit_length() > 1_000:
        return "a whole number too large for a double"
    return f"{clip(str(whole))}, which a double holds as {clip(str(int(double)))}"


def shown(number: float) -> str:
    return quoted(number).removesuffix(".0")
