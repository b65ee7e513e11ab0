"""The language's values, and how they enter and leave the engine.

A value is None, bool, int (64 bits), float, Float32, str, bytes, list or dict, of exactly those types.
Values are never changed in place, so they are shared freely; only `State` mutates, and only what it owns.
"""

import json
import math
import re
import struct
from collections.abc import Iterable
from itertools import chain, repeat
from typing import Any, TypeAlias

from engine.base.limits import Limits
from engine.base.losses import Losses

Value: TypeAlias = Any

SMALLEST_WHOLE = -(2**63)
LARGEST_WHOLE = 2**63 - 1
ITEM_BYTES = 32  # roughly what one list item or map entry costs in memory

_SURROGATE = re.compile("[\ud800-\udfff]")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_FEW = 16
_WIDE = 2_000
_SAMPLED = 64
_READY = frozenset({str, bool, float, bytes})


class Float32(float):
    """A 32-bit float, held as the double that it widens to."""

    __slots__ = ()

    @classmethod
    def nearest(cls, number: float) -> "Float32":
        try:
            return cls(struct.unpack("f", struct.pack("f", number))[0])
        except OverflowError:
            return cls(math.copysign(math.inf, number))


def kind_of(value: Value) -> str:
    """The value's type in an author's words."""
    names = {bool: "a boolean", int: "a whole number", str: "text", bytes: "bytes", list: "a list", dict: "a map"}
    return "null" if value is None else names.get(type(value), "a decimal number")


def map_at(parent: Value, key: str) -> dict[str, Value]:
    """The map under that key; an empty one if there is anything else, or nothing."""
    value = parent.get(key) if type(parent) is dict else None
    return value if type(value) is dict else {}


def equal(left: Value, right: Value) -> bool:
    """Same type and value, deeply: 1, 1.0 and true all differ, and map order does not count."""
    kind = type(left)
    if kind is not type(right):
        return False
    if kind is dict:
        return left.keys() == right.keys() and all(equal(item, right[key]) for key, item in left.items())
    if kind is list:
        return len(left) == len(right) and all(map(equal, left, right))
    return bool(left == right)


def admit(value: Any, limits: Limits, depth: int = 0, losses: Losses | None = None) -> Value:
    """JSON from outside as a value: keys sorted, null map entries dropped, oversized wholes made doubles."""
    kind = type(value)
    if kind is dict:
        if depth >= limits.nesting:
            raise limits.exceeded("nesting", "A value is nested too deeply")
        admitted = {}
        for key in sorted(value):
            item = value[key]
            kind = type(item)
            if kind in _READY or (kind is int and SMALLEST_WHOLE <= item <= LARGEST_WHOLE):
                admitted[key] = item
            elif item is not None:
                admitted[key] = admit(item, limits, depth + 1, losses)
        if losses is not None and len(admitted) < len(value):
            losses.note_nulls(value, admitted)
        return admitted
    if kind is list:
        if depth >= limits.nesting:
            raise limits.exceeded("nesting", "A value is nested too deeply")
        if len(value) * ITEM_BYTES > limits.state_bytes:
            raise limits.exceeded("state_bytes", f"A list of {len(value):,} items is too large")
        if _are_ready(value):
            return value
        rows = _admit_table(value) if len(value) > _FEW and depth + 1 < limits.nesting else None
        return rows or [admit(item, limits, depth + 1, losses) for item in value]
    if kind is int and not SMALLEST_WHOLE <= value <= LARGEST_WHOLE:
        double = float(value) if value.bit_length() < 1024 else math.inf if value > 0 else -math.inf
        if losses is not None:
            losses.note_whole(value, double)
        return double
    return value


def _are_ready(items: list[Any]) -> bool:
    """Whether all are scalars that need no change."""
    kinds = set(map(type, items))
    if int not in kinds or not kinds - {int} <= _READY:
        return kinds <= _READY
    wholes = items if len(kinds) == 1 else [item for item in items if type(item) is int]
    return bool(min(wholes) >= SMALLEST_WHOLE and max(wholes) <= LARGEST_WHOLE)


def _admit_table(rows: list[Any]) -> list[Value] | None:
    """Most large bodies are flat rows with the same keys. Those are checked by column, and their keys sorted once."""
    if set(map(type, rows)) != {dict} or len(set(map(len, rows))) != 1:
        return None
    in_order = dict.fromkeys(sorted(rows[0]))
    if not all(_are_ready(list(map(dict.get, rows, repeat(key)))) for key in in_order):
        return None
    return list(map(in_order.__or__, rows))


def without_nulls(value: Value) -> Value:
    """A body as it crosses to or from a function: no null map entries, and the order kept."""
    kind = type(value)
    if kind is dict:
        for item in value.values():
            if item is None or type(item) is dict or type(item) is list:
                return {key: without_nulls(item) for key, item in value.items() if item is not None}
        return value.copy()  # as most rows of a table are
    return list(map(without_nulls, value)) if kind is list else value


def publish(value: Value) -> Any:
    """A value as plain JSON: no null map entries, bytes as numbers, NaN and infinity as a null that stays."""
    kind = type(value)
    if kind is dict:
        return {key: publish(item) for key, item in value.items() if item is not None}
    if kind is list:
        return [publish(item) for item in value]
    if kind is float or kind is Float32:
        return float(value) if math.isfinite(value) else None
    return list(value) if kind is bytes else value


def weigh(value: Value, limits: Limits, depth: int = 0) -> int:
    """The bytes a value would take with nothing shared. Refuses one that is too large or, at `depth`, too deep."""
    kind = type(value)
    if kind is not dict and kind is not list and depth <= limits.nesting:
        weight = ITEM_BYTES + (len(value) if kind is str or kind is bytes else 0)
        if weight <= limits.state_bytes:
            return weight
    weight, level, top = ITEM_BYTES, [value], depth
    while level:
        if len(level) > _WIDE and _repeats_itself(level):
            return _weigh_shared(value, limits, top, {})
        if depth > limits.nesting:
            raise limits.exceeded("nesting", "A value is nested too deeply")
        maps, lists, text_length = _split_by_kind(level)
        if maps or lists:
            weight += ITEM_BYTES * (sum(map(len, maps)) + sum(map(len, lists)))
        weight += text_length
        if weight <= limits.state_bytes and maps:  # only now is it known that there are not too many keys to visit
            weight += sum(map(len, chain.from_iterable(maps)))
        if weight > limits.state_bytes:
            raise limits.exceeded("state_bytes", "The data has grown too large")
        level = [*chain.from_iterable(map(dict.values, maps)), *chain.from_iterable(lists)] if maps or lists else []
        depth += 1
    return weight


def _repeats_itself(items: list[Value]) -> bool:
    """Whether a sample is mostly the same few containers, as it is in a value that was doubled again and again."""
    sample = [id(item) for item in items[:: len(items) // _SAMPLED] if type(item) in (dict, list)]
    return len(set(sample)) * 2 < len(sample)


def _weigh_shared(value: Value, limits: Limits, depth: int, known: dict[tuple[int, int], int]) -> int:
    """The same weight, visiting each container once for each depth at which it occurs."""
    if weight := known.get((id(value), depth)):
        return weight
    if value and depth >= limits.nesting:
        raise limits.exceeded("nesting", "A value is nested too deeply")
    maps, lists, weight = _split_by_kind(value.values() if type(value) is dict else value)
    weight += ITEM_BYTES * (1 + len(value) - len(maps) - len(lists))
    weight += sum(map(len, value)) if type(value) is dict else 0
    for inner in chain(maps, lists):
        if weight > limits.state_bytes:
            break
        weight += _weigh_shared(inner, limits, depth + 1, known)
    if weight > limits.state_bytes:
        raise limits.exceeded("state_bytes", "The data has grown too large")
    known[id(value), depth] = weight
    return weight


def _split_by_kind(items: Iterable[Value]) -> tuple[list[Value], list[Value], int]:
    """The maps and the lists among the items, and the length of their texts."""
    maps, lists, text_length = [], [], 0
    for item in items:
        kind = type(item)
        if kind is str:
            text_length += len(item)
        elif kind is dict:
            maps.append(item)
        elif kind is list:
            lists.append(item)
        elif kind is bytes:
            text_length += len(item)
    return maps, lists, text_length


def parse_json(text: str, limits: Limits) -> Any:
    """Strict JSON with no lone surrogates. Raises ValueError if the text is not JSON."""
    try:
        parsed = _STRICT_JSON.decode(text)
        if _SURROGATE_ESCAPE.search(text):
            return json.loads(scrub(json.dumps(parsed, ensure_ascii=False)))
    except RecursionError:
        raise limits.exceeded("nesting", "The JSON is nested too deeply") from None
    return parsed


def parse_structure(text: str, limits: Limits, losses: Losses | None = None) -> Value:
    """The map or list that the text holds as JSON, or None if it holds anything else."""
    text = text.strip()
    if not text.startswith(("{", "[")):
        return None
    try:
        return admit(parse_json(text, limits), limits, losses=losses)
    except ValueError:
        return None


def scrub(text: str) -> str:
    """Text that can be written as UTF-8."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


_STRICT_JSON = json.JSONDecoder(parse_constant=_refuse_constant)  # json.loads would make one for each call
