"""The writes that attempts at one step of a workflow have made, and how a new attempt's calls are matched with them.

A call is matched by what it asks for, not by its turn, since parallel branches may come in any order. An entry is
matched at most once in an attempt, so two identical payments stay two.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from engine.runs.workflows.writes import REFUSED, SUCCEEDED, UNKNOWN
from engine.workspace.stores.store import Notes

OPEN = "open"  # a child with no answer to reuse: it runs again, and the entries within it decide
KEPT = "kept"  # no write: something else that a background run needs again, under the name in its fingerprint
NO_PAUSE = ""  # in place of the pause of a write that a person has said is in no other write's way
ANY_REQUEST = "*"  # the fingerprint of a write that a person has vouched for


@dataclass(eq=False)
class Entry:
    """A write, or a call to a graph or a flow (a child)."""

    number: int
    parent: int  # the child that it was made within, or 0
    node: str
    pause: str | None  # the pause point that its attempt began at
    is_child: bool
    fingerprint: str = ""
    call: str = ""  # for people
    body: str = ""  # likewise: its start, which tells one item of a batch from another
    outcome: str = REFUSED
    status: int = 0  # of its answer, if it got one
    order: int = 0  # rises with each sending
    is_repeatable: bool = False
    answer: dict[str, Any] | None = None
    drawn: dict[str, Any] = field(default_factory=dict)  # times, ids and random numbers since the write before
    followed_at: int | None = None  # for a refusal that a handler dealt with: the order of the next write
    wrote: bool = False  # a child that made a write
    by_wakeup: bool = False  # its attempt was the workflow's wake-up
    moved: bool = False  # a child that took a workflow of its own a step on

    @property
    def needs_decision(self) -> bool:
        """Only a background run keeps an answer such as 500. It is given again, so nothing has to be sent."""
        return self.outcome == UNKNOWN and not self.is_repeatable and self.answer is None

    def shown(self) -> dict[str, Any]:
        shown = {"write": self.number, "node": self.node, "call": self.call, "outcome": self.outcome}
        return shown | {name: part for name, part in (("body", self.body), ("status", self.status)) if part}


class Match(NamedTuple):
    entry: Entry | None = None  # the earlier attempt's call that this one repeats or corrects
    displaced: Entry | None = None  # a call that took effect, in whose place this one would be made


class Ledger:
    def __init__(self, notes: Notes) -> None:
        loaded = sorted((Entry(**json.loads(note)) for note in notes.values()), key=lambda entry: entry.number)
        self.entries = {entry.number: entry for entry in loaded}
        self.drawn = {name: value for entry in loaded for name, value in entry.drawn.items()}
        self._last_number = max(self.entries, default=0)
        self._last_order = max((entry.order for entry in loaded), default=0)
        acted = [entry for entry in loaded if has_acted(entry)]
        self._last_acted = max((entry.order for entry in acted), default=0)
        # A refusal that led to another write, such as a payment by other means, is not tried again: it would pay twice.
        settled = [entry for entry in loaded if entry.outcome == REFUSED and self.has_answer(entry)]
        self._binding = {each for entry in (*acted, *settled) for each in self.chain(entry)}
        self._unused: defaultdict[int, dict[int, Entry]] = defaultdict(dict)  # by parent, in order
        self._alike: defaultdict[tuple[int, str], list[Entry]] = defaultdict(list)
        for entry in (each for each in loaded if each.outcome != KEPT):
            self._unused[entry.parent][entry.number] = entry
            self._alike[entry.parent, entry.fingerprint].append(entry)

    def has_answer(self, entry: Entry) -> bool:
        """Whether a repeat of this call is to get the recorded answer."""
        if entry.outcome == REFUSED:
            return entry.followed_at is not None and entry.followed_at <= self._last_acted
        # A child that only read is asked again, unless a write may have been built on what it said.
        return entry.outcome == SUCCEEDED and (has_acted(entry) or entry.order < self._last_acted)

    def match(self, parent: int, node: str, fingerprint: str, pause: str | None, is_alone: bool) -> Match:
        """`is_alone` says that no other branch is left to repeat the earlier attempt's other calls."""
        if alike := self._alike[parent, fingerprint]:
            return Match(self._use(min(alike, key=lambda entry: (entry not in self._binding, entry.node != node))))
        unused = self._unused[parent].values()
        entry = next((each for each in unused if each.node == node), None)
        if entry is None:
            binding = (each for each in unused if each in self._binding and each.pause == pause)
            return Match(displaced=next(binding, None) if is_alone else None)
        if entry.fingerprint == ANY_REQUEST or (entry.is_child and not entry.moved):
            return Match(self._use(entry))
        twins = self._alike[parent, entry.fingerprint]  # it may have been refused once, and then got through
        if displaced := next((each for each in twins if each in self._binding), None):
            return Match(displaced=displaced)
        return Match(self._use(entry))

    def add(self, parent: int, node: str, pause: str | None, is_child: bool) -> Entry:
        self._last_number += 1
        entry = self.entries[self._last_number] = Entry(self._last_number, parent, node, pause, is_child)
        return entry

    def next_order(self) -> int:
        self._last_order += 1
        return self._last_order

    def use_all_within(self, child: Entry) -> None:
        for entry in list(self._unused[child.number].values()):
            self.use_all_within(self._use(entry))

    def chain(self, entry: Entry | None) -> Iterator[Entry]:
        """The entry, then each child that it lies within."""
        while entry is not None:
            yield entry
            entry = self.entries.get(entry.parent)

    def left_behind(self) -> list[Entry]:
        """What earlier attempts did and this one has not repeated, with the children that it lies within."""
        left = [entry for unused in self._unused.values() for entry in unused.values() if has_acted(entry)]
        kept = {each.number: each for entry in left for each in self.chain(entry)}
        return [
            entry if entry.number in self._unused[entry.parent] else replace(entry, outcome=OPEN, answer=None)
            for _, entry in sorted(kept.items())
        ]

    def _use(self, entry: Entry) -> Entry:
        del self._unused[entry.parent][entry.number]
        self._alike[entry.parent, entry.fingerprint].remove(entry)
        return entry


def notes_of(entries: Iterable[Entry]) -> dict[str, str]:
    return {str(entry.number): json.dumps(vars(entry), separators=(",", ":")) for entry in entries}


def writes_among(entries: Iterable[Entry]) -> list[Entry]:
    """Without the children whose own writes are listed."""
    calls = (entry for entry in entries if entry.outcome != KEPT)
    return [entry for entry in calls if not entry.is_child or (entry.moved and entry.outcome != OPEN)]


def has_acted(entry: Entry) -> bool:
    """Whether the world may be different for it."""
    return entry.outcome in (SUCCEEDED, UNKNOWN) and (not entry.is_child or entry.wrote or entry.moved)
