"""Copying a long list and appending to the copy, in constant time.

A graph filters by doing that once for each row: it copies the list so far, appends the row, and keeps one of the two.
Weighing and copying the list each time would be quadratic. So a long list's weight is remembered, and each has a twin:
the list that it was copied from, or to. The two start with the same items. Once nothing else refers to the twin,
mending its last few items makes it the next copy.

Whether anything else refers to a list is read from its reference count. A list that a trace, a snapshot or a loop still
holds is therefore never changed.
"""

from __future__ import annotations

from sys import getrefcount

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.values import Value, weigh
from engine.language.paths import Step

LONG = 32  # shorter lists cost less to weigh and copy than to keep track of
DEEPEST_PATH = 8  # a remembered list is within the limit on nesting at any path of up to this many steps
_MOST_PAIRS = 8


class _Version:
    __slots__ = ("items", "weight")

    def __init__(self, items: list[Value], weight: int) -> None:
        self.items = items
        self.weight = weight

    def references(self) -> int:
        return getrefcount(self.items)


_UNUSED = _Version([], 0).references()  # the count of a list that only its version refers to


class _Pair:
    __slots__ = ("common", "last_used", "twin")

    def __init__(self, version: _Version) -> None:
        self.last_used = version
        self.twin = _Version([], 0)
        self.common = 0  # how many items, from the start, are the same in both

    def is_in_use(self) -> bool:
        return max(self.last_used.references(), self.twin.references()) > _UNUSED

    def copy(self) -> None:
        """Make `last_used` a copy of itself, and the original its twin."""
        original, spare = self.last_used, self.twin
        if spare.references() > _UNUSED:
            spare.items = original.items.copy()
        else:
            spare.items[self.common :] = original.items[self.common :]
        spare.weight, self.common = original.weight, len(original.items)
        self.last_used, self.twin = spare, original


class LongLists:
    """Those that one state has lately been given."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._pairs: list[_Pair] = []  # the one used last comes first

    def known_weight(self, value: Value) -> int:
        """0 if it is not remembered."""
        pair = self._pair_of(value)
        return pair.last_used.weight if pair else 0

    def remember(self, items: list[Value]) -> int:
        """Returns the list's weight, or 0 if it is too large or too deep to be remembered."""
        if weight := self.known_weight(items):
            return weight
        if weight := self._weight_at(items, DEEPEST_PATH):
            in_use = [pair for pair in self._pairs if pair.is_in_use()]
            self._pairs = [_Pair(_Version(items, weight)), *in_use[: _MOST_PAIRS - 1]]
        return weight

    def append(self, parent: Value, step: Step, item: Value) -> bool:
        """Append to the list at `parent[step]`, if it is remembered. `parent` must be the caller's to change."""
        pair = self._pair_of(parent.get(step) if type(step) is str else parent[step])
        if pair is None or not (weight := self._weight_at(item, DEEPEST_PATH + 1)):
            return False
        if pair.last_used.references() > _UNUSED + 1:  # something besides the parent refers to it
            pair.copy()
            parent[step] = pair.last_used.items
        pair.last_used.items.append(item)
        pair.last_used.weight += weight
        return True

    def _pair_of(self, value: Value) -> _Pair | None:
        """The pair that has this very list, which becomes its `last_used`."""
        for position, pair in enumerate(self._pairs):
            if pair.twin.items is value:
                pair.last_used, pair.twin = pair.twin, pair.last_used
            if pair.last_used.items is value:
                self._pairs.insert(0, self._pairs.pop(position))
                return pair
        return None

    def _weight_at(self, value: Value, depth: int) -> int:
        try:
            return weigh(value, self._limits, depth)
        except Problem:
            return 0
