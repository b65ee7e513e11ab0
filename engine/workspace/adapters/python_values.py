"""Values on their way to and from a user's Python function."""

import dataclasses
import datetime
import enum
import numbers
from collections import deque
from collections.abc import Iterator, Mapping, Set, ValuesView
from decimal import Decimal
from pathlib import PurePath
from typing import Any
from uuid import UUID

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.losses import Losses
from engine.base.text_forms import text_form
from engine.base.values import ITEM_BYTES, LARGEST_WHOLE, SMALLEST_WHOLE, Float32, Value, admit, scrub


def to_python(value: Value) -> Any:
    """A copy that a function may change: built-in types only, and no null map entries."""
    kind = type(value)
    if kind is dict:
        return {key: to_python(item) for key, item in value.items() if item is not None}
    if kind is list:
        return [to_python(item) for item in value]
    return float(value) if kind is Float32 else value


def from_python(result: Any, limits: Limits, losses: Losses | None = None) -> Value:
    """A copy as a value, with no null map entries. Raises Problem for what has no such form or is too large."""
    return _Conversion(limits, losses).value(result, 0)


class _Conversion:
    def __init__(self, limits: Limits, losses: Losses | None) -> None:
        self._losses = losses
        self._limits = limits
        self._room = limits.state_bytes

    def value(self, item: Any, depth: int) -> Value:
        kind = type(item)
        if kind is float or (kind is int and SMALLEST_WHOLE <= item <= LARGEST_WHOLE):
            self._room -= ITEM_BYTES  # the most common items skip the slow tests below
            if self._room >= 0:
                return item
        elif kind is str and item.isascii():
            self._room -= ITEM_BYTES + len(item)
            if self._room >= 0:
                return item
        elif isinstance(item, enum.Enum):
            item = item.value
        self._room -= ITEM_BYTES + (len(item) if isinstance(item, str | bytes | bytearray) else 0)
        if self._room < 0:
            raise self._limits.exceeded("state_bytes", "The result is too large")
        if item is None or type(item) is bool:
            return item
        if kind is dict or kind is list:
            return self._structure(item, depth + 1)
        if isinstance(item, str):
            return scrub(str.__str__(item))
        if isinstance(item, int | numbers.Integral):
            return admit(int(item), self._limits, losses=self._losses)
        if isinstance(item, float | Decimal | numbers.Real):
            return float(item)
        if isinstance(item, bytes | bytearray | memoryview):
            return bytes(item)
        if isinstance(item, datetime.date | datetime.time):
            return item.isoformat()
        if isinstance(item, datetime.timedelta):
            return item.total_seconds()
        return scrub(str(item)) if isinstance(item, UUID | PurePath) else self._structure(item, depth + 1)

    def _structure(self, item: Any, depth: int) -> Value:
        if depth > self._limits.nesting:
            raise self._limits.exceeded("nesting", "The result is nested too deeply, or holds itself")
        if isinstance(item, Mapping):
            entries = [(text_form(self.value(key, depth)), self.value(inner, depth)) for key, inner in item.items()]
            kept = {key: inner for key, inner in entries if inner is not None}
            if self._losses is not None and len(kept) < len(entries):
                self._losses.note_nulls(dict(entries), dict.fromkeys(sorted(kept)))
            return kept
        if isinstance(item, list | tuple | range | deque | Iterator | ValuesView | Set):
            items = [self.value(inner, depth) for inner in item]
            return _sorted(items) if isinstance(item, set | frozenset) else items
        if hasattr(item, "model_dump"):
            return self.value(item.model_dump(by_alias=True), depth - 1)
        if dataclasses.is_dataclass(item) and not isinstance(item, type):
            return self.value({each.name: getattr(item, each.name) for each in dataclasses.fields(item)}, depth - 1)
        if type(item).__module__.startswith("pydantic"):  # a model's URL or secret field
            return scrub(str(item))
        fix = "Return maps, lists, text, numbers, booleans, bytes, dates, dataclasses or pydantic models."
        raise Problem("bad-result", f"The result holds an object of type {type(item).__name__}", fix)


def _sorted(items: list[Value]) -> list[Value]:
    """A set's items in the same order on every run."""
    try:
        return sorted(items)
    except TypeError:
        return sorted(items, key=text_form)
