"""Matching a pattern in one pass over the text, with all work paid for in steps.

`re` and `regex` backtrack, so `(a+)+b` can take them years, and a timeout would make a run impossible to replay. Here
the pattern becomes an automaton, and the matcher follows every way through it at once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from engine.language.jsonpath.pattern_syntax import Anchor, Characters, Choice, Pattern, Repeat, parse_pattern

# These keep a step of matching about as long as a step of any other part of a query.
_CHARACTERS_PER_STEP = 10
_STEPS_TO_PARSE = 6  # one character of a pattern
_STEPS_TO_BUILD = 4  # one node
_STEPS_TO_TEST = 4  # one character against a small set

_ANYTHING = Repeat(Characters(negated=True), 0, None)
_ACCEPT = 0  # the node at which the pattern has matched


class _Node(NamedTuple):
    condition: Characters | Anchor | None  # what must be read, or hold, to go on
    following: list[int]


class _Position(dict[str, "_Position"]):
    """All the nodes that some text leads to. As a dict, it remembers where each next character has led."""

    __slots__ = ("accepts_at_end", "nodes")
    nodes: frozenset[int]
    accepts_at_end: bool


class Matcher:
    """A pattern that does not parse matches nothing, as RFC 9535 has it."""

    def __init__(self, text: str, whole: bool, spend: Callable[[int], None]) -> None:
        spend(len(text) * _STEPS_TO_PARSE)
        self._spend = spend
        self._nodes = [_Node(None, [])]
        self._positions: dict[frozenset[int], _Position] = {}
        pattern = parse_pattern(text)
        if pattern and not whole:
            pattern = Choice(((_ANYTHING, pattern, _ANYTHING),))
        entries = [self._build(pattern, _ACCEPT)] if pattern else []
        self._start = self._position(self._reached(entries, Anchor.START))
        self._matches_empty = _ACCEPT in self._reached(entries, Anchor.START, Anchor.END)

    def matches(self, text: str) -> bool:
        self._spend(1 + len(text) // _CHARACTERS_PER_STEP)
        position = self._start
        for character in text:
            try:
                position = position[character]
            except KeyError:
                position = self._advance(position, character)
        return position.accepts_at_end if text else self._matches_empty

    def _add(self, condition: Characters | Anchor | None, following: list[int]) -> int:
        self._spend(_STEPS_TO_BUILD)
        self._nodes.append(_Node(condition, following))
        return len(self._nodes) - 1

    def _build(self, pattern: Pattern, then: int) -> int:
        """Add the nodes that match the pattern and go on to `then`. Returns the first."""
        if isinstance(pattern, Choice):
            self._spend(len(pattern.branches))
            entries = []
            for branch in pattern.branches:
                entry = then
                for part in reversed(branch):
                    entry = self._build(part, entry)
                entries.append(entry)
            return self._add(None, entries)
        if not isinstance(pattern, Repeat):
            return self._add(pattern, [then])
        entry = self._add(None, [then])
        if pattern.most is None:
            self._nodes[entry].following.append(self._build(pattern.pattern, entry))
        else:
            for _ in range(pattern.most - pattern.least):
                entry = self._add(None, [then, self._build(pattern.pattern, entry)])
        for _ in range(pattern.least):
            entry = self._build(pattern.pattern, entry)
        return entry

    def _reached(self, entries: Iterable[int], *holding: Anchor) -> frozenset[int]:
        """These nodes, and all that follow from them without reading a character."""
        reached, pending = set(), list(entries)
        while pending:
            self._spend(1)
            if (number := pending.pop()) not in reached:
                reached.add(number)
                condition, following = self._nodes[number]
                if condition is None or (isinstance(condition, Anchor) and condition in holding):
                    pending += following
        return frozenset(reached)

    def _position(self, nodes: frozenset[int]) -> _Position:
        if (position := self._positions.get(nodes)) is None:
            position = self._positions[nodes] = _Position()
            position.nodes, position.accepts_at_end = nodes, _ACCEPT in self._reached(nodes, Anchor.END)
        return position

    def _advance(self, position: _Position, character: str) -> _Position:
        self._spend(_STEPS_TO_BUILD + len(position.nodes))
        entries = []
        for condition, following in map(self._nodes.__getitem__, position.nodes):
            if isinstance(condition, Characters):
                self._spend(_STEPS_TO_TEST * (1 + len(condition.subsets)) + len(condition.ranges))
                if character in condition:
                    entries += following
        position[character] = self._position(self._reached(entries))
        return position[character]
