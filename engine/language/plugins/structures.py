"""Plugins that read JSON text, and that respell the keys of maps."""

import math
import re
from collections.abc import Callable
from itertools import pairwise

from engine.base.limits import Limits
from engine.base.losses import Losses
from engine.base.text_forms import variable_form
from engine.base.values import ITEM_BYTES, Value, admit, parse_json, weigh
from engine.language.digits import SEND_AS_TEXT, changed_whole
from engine.language.plugins.arguments import bad_argument, wrong_kind
from engine.language.plugins.declaration import implements
from engine.language.state import State

_SEPARATORS = re.compile(r"[_.-]")
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


@implements("json")
def from_json(state: State, value: Value) -> Value:
    losses = Losses()
    structure = spelt_in_json(value, state.limits, losses)
    for whole in losses.wholes[:1]:
        state.notice("digits-lost", f"f:json read {changed_whole(whole, float(whole))}", SEND_AS_TEXT)
    return structure


def spelt_in_json(value: Value, limits: Limits, losses: Losses | None = None) -> Value:
    if type(value) not in (str, bytes):
        raise wrong_kind("json", 1, value, "text or bytes", "A map or a list needs no f:json: map it as it is.")
    try:
        return read_structure(variable_form(value).strip() or "{}", limits, losses)
    except ValueError as error:
        fix = "Pass strict JSON: names and text in double quotes, and no trailing comma."
        raise bad_argument("json", 1, value, f"which is not a JSON object or array: {error}", fix) from None


def read_structure(text: str, limits: Limits, losses: Losses | None = None) -> Value:
    """The map or list that the text spells, with sorted keys. Unlike a request's, its null entries stay."""
    text = text.strip()
    if not text.startswith(("{", "[")):
        raise ValueError("it starts with neither { nor [")
    if sum(map(text.count, ",[{")) * ITEM_BYTES > limits.state_bytes:
        raise limits.exceeded("state_bytes", "The JSON text has too many items")
    parsed = parse_json(text, limits)
    weigh(parsed, limits)  # refuses what is nested too deeply to walk
    return _as_value(parsed, limits, losses)


def _as_value(parsed: Value, limits: Limits, losses: Losses | None) -> Value:
    if type(parsed) is dict:
        return {key: _as_value(parsed[key], limits, losses) for key in sorted(parsed)}
    if type(parsed) is list:
        return [_as_value(item, limits, losses) for item in parsed]
    scalar = admit(parsed, limits, losses=losses)
    if type(scalar) is float and math.isinf(scalar):
        raise ValueError("a number is too large")
    return scalar


@implements("camelCase")
def camel_case(state: State, value: Value) -> Value:
    return _respelt("camelCase", value, lambda words: words[0] + "".join(w[0].upper() + w[1:] for w in words[1:]))


@implements("snakeCase")
def snake_case(state: State, value: Value) -> Value:
    return _respelt("snakeCase", value, "_".join)


def as_structure(plugin: str, position: int, value: Value) -> Value:
    if type(value) not in (dict, list):
        raise wrong_kind(plugin, position, value, "a map or a list", "It renames keys, so pass the map that has them.")
    return value


def _respelt(plugin: str, value: Value, join: Callable[[list[str]], str]) -> Value:
    spellings: dict[str, str] = {}  # the rows of a list repeat their keys

    def spell(key: str) -> str:
        if key not in spellings:
            words = _words(key)
            spellings[key] = join(words) if words else key
        return spellings[key]

    def rename(item: Value) -> Value:
        if type(item) is dict:
            return {spell(key): rename(inner) for key, inner in item.items()}
        return list(map(rename, item)) if type(item) is list else item

    return rename(as_structure(plugin, 1, value))


def _words(key: str) -> list[str]:
    words = []
    for piece in filter(None, _SEPARATORS.split(key)):
        shape = piece if piece.isascii() else piece.translate({ord(each): _stand_in(each) for each in set(piece)})
        cuts = [0, *(start.start() for start in _WORD_START.finditer(shape)), len(piece)]
        words += [piece[start:end].lower() for start, end in pairwise(cuts)]
    return words


def _stand_in(character: str) -> str:
    """An ASCII character of the same class: `re` has no class for the capitals of other alphabets."""
    return "A" if character.isupper() else "a" if character.islower() else "0" if character.isdigit() else " "
