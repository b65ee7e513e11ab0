"""The three ways a value becomes text. They differ only for maps and lists."""

import math
from collections.abc import Callable
from decimal import Decimal
from json.encoder import encode_basestring

from engine.base.errors import clip
from engine.base.values import Float32, Value

_NUMERALS = {separator: [f"{byte}{separator}" for byte in range(256)] for separator in (",", ", ")}


def variable_form(value: Value) -> str:
    """What `{path}` inserts: maps and lists as compact JSON."""
    kind = type(value)
    if kind is str:
        return value  # type: ignore[no-any-return]
    return json_text(value) if kind is dict or kind is list else _scalar(value)


def text_form(value: Value) -> str:
    """What plugins see: a map as JSON, a list as `[1, x]`."""
    return _loose(value) if type(value) is list else variable_form(value)


def plain_form(value: Value) -> str:
    """What conversions parse, `f:length` counts and calls send: `{"a": 1}` and `[1, "x", nil]`, in stored order."""
    kind = type(value)
    if kind is dict:
        return "{" + ", ".join(f"{encode_basestring(key)}: {_plain_item(item)}" for key, item in value.items()) + "}"
    if kind is list:
        return "[" + ", ".join(map(_plain_item, value)) + "]"
    return _scalar(value)


def json_text(value: Value) -> str:
    """Compact JSON with sorted keys and raw non-ASCII."""
    pieces: list[str] = []  # joined once: joining at each level would copy a long text as often as it is deep
    _add_json(value, pieces.append)
    return "".join(pieces)


def quoted(value: Value, length: int = 80) -> str:
    """A value as a message shows it."""
    return clip(_scalar(value) if isinstance(value, float) else json_text(value), length)


def shortest_digits(number: float) -> str:
    """The fewest digits that read back as this finite number, at its own width."""
    if type(number) is not Float32:
        return repr(number)
    candidates = (f"{number:.{places}e}" for places in range(9))
    return repr(float(next(text for text in candidates if Float32.nearest(float(text)) == number)))


def positional(number: float) -> str:
    """A finite number's shortest digits, with no exponent and no trailing `.0`."""
    return format(Decimal(shortest_digits(number)), "f").removesuffix(".0")


def _bytes_as_numbers(raw: bytes, separator: str) -> str:
    """Bytes as a list of numbers, with no object made for each."""
    return f"[{raw.decode('latin-1').translate(_NUMERALS[separator]).removesuffix(separator)}]"


def _add_json(value: Value, add: Callable[[str], None]) -> None:
    kind = type(value)
    if kind is dict:
        add("{")
        for index, key in enumerate(sorted(value)):
            add(f"{',' if index else ''}{encode_basestring(key)}:")
            _add_json(value[key], add)
        add("}")
    elif kind is list:
        add("[")
        for index, item in enumerate(value):
            if index:
                add(",")
            _add_json(item, add)
        add("]")
    elif kind is str:
        add(encode_basestring(value))
    elif kind is bytes:
        add(_bytes_as_numbers(value, ","))
    elif kind is float or kind is Float32:
        add(_number(float(value), smallest_plain=-5) if math.isfinite(value) else "null")
    else:
        add(_scalar(value))


def _scalar(value: Value) -> str:
    kind = type(value)
    if kind is bool:
        return "true" if value else "false"
    if kind is float or kind is Float32:
        return _number(value, smallest_plain=-4)
    if kind is bytes:
        return str(value, "utf-8", "replace")
    return "null" if value is None else str(value)


def _number(number: float, smallest_plain: int) -> str:
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "inf" if number > 0 else "-inf"
    digits, _, exponent = shortest_digits(number).partition("e")
    if not exponent:
        return digits
    return positional(number) if smallest_plain <= int(exponent) < 0 else f"{digits}e{int(exponent)}"


def _loose(value: Value) -> str:
    kind = type(value)
    if kind is list:
        return "[" + ", ".join(map(_loose, value)) + "]"
    if kind is dict:
        return "{" + ", ".join(f"{key}={_loose(item)}" for key, item in value.items()) + "}"
    return _scalar(value)


def _plain_item(value: Value) -> str:
    kind = type(value)
    if kind is str:
        return encode_basestring(value)
    if kind is bytes:
        return _bytes_as_numbers(value, ", ")
    if (kind is float or kind is Float32) and math.isfinite(value):
        return positional(value)
    return "nil" if value is None else plain_form(value)
