"""The kinds of argument that plugins share, and how a wrong one is reported."""

from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import TypeVar

from engine.base.errors import Problem
from engine.base.text_forms import quoted, text_form
from engine.base.values import Value, kind_of
from engine.language import decimals
from engine.language.numbers import parse_double, parse_whole
from engine.language.state import State

Converted = TypeVar("Converted")

MODIFIERS = ("ignoreCase", "ignoreType")  # of f:eq and f:ne

_NULL_FIX = (
    "Check the path, or map f:defaultValue(…) to a model key first. "
    "A bare literal or a nested f: call is null: write int(5), text(a) or boolean(true)."
)


def bad_argument(plugin: str, position: int, value: Value, complaint: str, fix: str) -> Problem:
    """`position` counts from 1, and `complaint` continues the sentence that shows the value."""
    message = f"Argument {position} of f:{plugin} is {quoted(value)}, {complaint}"
    return Problem("plugin-failed", message, _NULL_FIX if value is None else fix)


def wrong_kind(plugin: str, position: int, value: Value, wanted: str, fix: str) -> Problem:
    complaint = f"not {wanted}" if value is None else f"which is {kind_of(value)}, not {wanted}"
    return bad_argument(plugin, position, value, complaint, fix)


def as_boolean(plugin: str, position: int, value: Value) -> bool:
    if type(value) is bool:
        return value
    if type(value) is str:
        return value.lower() == "true"
    raise wrong_kind(plugin, position, value, "a boolean", "Test it first with f:eq, f:gt, f:isEmpty or f:notNull.")


def as_number(plugin: str, position: int, value: Value) -> int | float:
    if type(value) is int:
        return value
    if isinstance(value, float):
        return float(value)
    if type(value) is str:
        number = exact_whole(value)
        if number is not None:
            return number
        if (decimal := parse_double(value)) is not None:
            return decimal
    raise wrong_kind(plugin, position, value, "a number", "Pass a number, or text that holds only one, such as 12.5.")


def as_decimal(plugin: str, position: int, value: Value) -> Decimal:
    number = decimals.decimal_of(value)
    if number is None:
        fix = "Pass a finite number, or text such as -12.50 with no space, plus sign, exponent or leading zero."
        raise bad_argument(plugin, position, value, "not a decimal", fix)
    return number


def as_count(plugin: str, position: int, value: Value) -> int:
    number = as_decimal(plugin, position, value)
    if number != int(number):
        raise bad_argument(plugin, position, value, "not a whole number", "Round it first, or write it as in int(30).")
    return int(number)


def as_places(plugin: str, position: int, value: Value) -> Decimal:
    number = as_decimal(plugin, position, value)
    if decimals.whole_within(number, 0, decimals.MOST_PLACES) is None:
        complaint = f"not a whole number from 0 to {decimals.MOST_PLACES}"
        raise bad_argument(plugin, position, value, complaint, "Write the places as in int(2).")
    return number


def as_rounding_mode(plugin: str, position: int, value: Value) -> str:
    mode = decimals.rounding_mode(value) if type(value) is str else None
    if mode is None:
        fix = f"Write one of {', '.join(decimals.ROUNDING_MODES)}, as in text(HALF_UP)."
        raise bad_argument(plugin, position, value, "not a rounding mode", fix)
    return mode


def as_modifier(plugin: str, position: int, value: Value) -> str:
    if type(value) is str and value in MODIFIERS:
        return value
    fix = f"f:{plugin} compares two values. After them it takes only text(ignoreCase) and text(ignoreType)."
    raise bad_argument(plugin, position, value, "not a modifier", fix)


def exact_whole(text: str) -> int | None:
    """Unlike `long(…)`, this does not cut a fraction off."""
    return None if "." in text else parse_whole(text)


def rule_parts(rule: Value) -> list[str]:
    return [part for part in map(str.strip, text_form(rule).split(";")) if part]


def convert_within_limit(
    state: State, plugin: str, convert: Callable[[Value], Converted], values: Iterable[Value]
) -> list[Converted]:
    """Convert each value, stopping as soon as the text and bytes made are too much to store."""
    results, size = [], 0
    for value in values:
        result = convert(value)
        if isinstance(result, (str, bytes)):
            size += len(result)
            if size > state.limits.state_bytes:
                raise too_large(state, plugin)
        results.append(result)
    return results


def too_large(state: State, plugin: str) -> Problem:
    return state.limits.exceeded("state_bytes", f"f:{plugin} would build too much data")
