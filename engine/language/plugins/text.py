"""Plugins that measure, join, cut and search text."""

from engine.base.text_forms import plain_form, text_form
from engine.base.values import Value, equal
from engine.language.plugins.arguments import bad_argument, too_large
from engine.language.plugins.conversions import whole_of
from engine.language.plugins.declaration import implements
from engine.language.state import State

_COUNTED = frozenset({list, str, bytes})


@implements("length")
def length(state: State, value: Value) -> int:
    if type(value) in _COUNTED:
        return len(value)
    return 0 if value is None else len(plain_form(value))


@implements("concat")
def concat(state: State, *values: Value) -> str:
    texts, size = [], 0
    for value in values:
        text = value if type(value) is str else text_form(value)
        size += len(text)
        if size > state.limits.state_bytes:
            raise too_large(state, "concat")
        texts.append(text)
    return "".join(texts)


@implements("substring")
def substring(state: State, value: Value, start: Value = -1, end: Value = -1, *ignored: Value) -> str:
    text = text_form(value)
    first, last = whole_of(start, 32), whole_of(end, 32)
    for position, index in ((2, first), (3, last)):
        if index > len(text):
            complaint = f"past the end of text of {len(text)} characters"
            raise bad_argument("substring", position, index, complaint, "Check f:length first, or leave the end out.")
    if first > last >= 0:
        raise bad_argument("substring", 2, first, f"after the end, {last}", "Give a start and an end, not a length.")
    if first >= 0 and last >= 0:
        return text[first:last]
    return text[first:] if 0 <= first < len(text) else text


@implements("startsWith")
def starts_with(state: State, *values: Value) -> bool:
    return len(values) == 2 and _lowered(values[0]).startswith(_lowered(values[1]))


@implements("endsWith")
def ends_with(state: State, *values: Value) -> bool:
    return len(values) == 2 and _lowered(values[0]).endswith(_lowered(values[1]))


@implements("includes")
def includes(state: State, *values: Value) -> bool:
    if len(values) != 2:
        return False
    whole, part = values
    if type(whole) is not list:
        return _lowered(part) in _lowered(whole)
    # Python's own search is looser than Equal (1 == 1.0 == True) for everything but text.
    return part in whole and (type(part) is str or any(equal(item, part) for item in whole))


def _lowered(value: Value) -> str:
    return text_form(value).lower()
