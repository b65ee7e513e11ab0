"""Plugins that change a value's type. Given several arguments, each gives a list of results."""

from base64 import b64decode, b64encode
from contextlib import suppress

from engine.base.text_forms import plain_form, text_form
from engine.base.values import Float32, Value
from engine.language.digits import EXACT_UP_TO
from engine.language.numbers import read_double, read_whole
from engine.language.plugins.arguments import as_boolean, bad_argument, convert_within_limit
from engine.language.plugins.declaration import implements
from engine.language.plugins.lost_digits import check_cut, check_widened
from engine.language.state import State


@implements("text")
def to_text(state: State, value: Value, *more: Value) -> Value:
    return convert_within_limit(state, "text", text_form, (value, *more)) if more else text_form(value)


@implements("int")
def to_int(state: State, value: Value, *more: Value) -> Value:
    return [_cut(state, "int", item) for item in (value, *more)] if more else _cut(state, "int", value)


@implements("long")
def to_long(state: State, value: Value, *more: Value) -> Value:
    return [_cut(state, "long", item) for item in (value, *more)] if more else _cut(state, "long", value)


@implements("double")
def to_double(state: State, value: Value, *more: Value) -> Value:
    return [_widened(state, item) for item in (value, *more)] if more else _widened(state, value)


@implements("float")
def to_float(state: State, *values: Value) -> Value:
    return _one_or_all([Float32.nearest(_double_of(value)) for value in values])


@implements("boolean")
def to_boolean(state: State, *values: Value) -> Value:
    return _one_or_all([as_boolean("boolean", position, value) for position, value in enumerate(values, 1)])


@implements("binary")
def to_binary(state: State, *values: Value) -> Value:
    return _one_or_all(convert_within_limit(state, "binary", _bytes_of, values))


@implements("b64")
def switch_base64(state: State, *values: Value) -> Value:
    return _one_or_all(convert_within_limit(state, "b64", lambda pair: _switched(*pair), enumerate(values, 1)))


def whole_of(value: Value, bits: int) -> int:
    return value if type(value) is int else read_whole(_numeral(value), bits)


def _cut(state: State, plugin: str, value: Value) -> int:
    if type(value) is int:
        return value
    result = whole_of(value, 32 if plugin == "int" else 64)
    if result == -1 or not (value.isdigit() if type(value) is str else value == result):
        check_cut(state, plugin, value, result)
    return result


def _widened(state: State, value: Value) -> float:
    double = _double_of(value)
    if abs(double) >= EXACT_UP_TO:
        check_widened(state, "double", value, double)
    return double


def _double_of(value: Value) -> float:
    return float(value) if type(value) in (int, float, Float32) else read_double(_numeral(value))


def _numeral(value: Value) -> str:
    """The plain form, unless it is a map's or a list's: those can be long, and never read as a number."""
    return "" if type(value) in (dict, list) else plain_form(value)


def _bytes_of(value: Value) -> bytes:
    return value if type(value) is bytes else text_form(value).encode("utf-8", "replace")


def _switched(position: int, value: Value) -> Value:
    if type(value) is bytes:
        return b64encode(value).decode("ascii")
    if type(value) is not str:
        return value
    with suppress(ValueError):
        decoded = b64decode(value)
        # Only the canonical spelling survives the round trip: no spaces, exact padding, no stray low bits.
        if b64encode(decoded).decode("ascii") == value:
            return decoded
    fix = "f:b64 decodes text and encodes bytes. To encode text, map it through f:binary first."
    raise bad_argument("b64", position, value, "which is not padded standard Base64", fix)


def _one_or_all(results: list[Value]) -> Value:
    return results[0] if len(results) == 1 else results
