"""What a store of workflows must do. The rules about turns, writes and decisions are in `engine.runs.workflows`.

A store holds three things for each workflow: the record that graph.suspend saved, a status, and notes on its writes.
Only the holder of the claim changes them, so each change names the claim and fails if another has taken it over.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

from engine.base.errors import Problem, clip
from engine.base.values import Value

RUNNING, WAITING, NEEDS_DECISION = "running", "waiting", "needs-decision"
FINISHED, CANCELLED, EXPIRED = "finished", "cancelled", "expired"
UNDER_WAY = (WAITING, RUNNING, NEEDS_DECISION)
ENDED = (FINISHED, CANCELLED, EXPIRED)

RUN_MARK = "~"  # before the graph in the key of a background run, which is kept like a workflow
STATUS_FORMAT = 1
LEASE_MS = 8_000  # a claim lapses this long after it was last renewed

Notes = Mapping[str, str]
Closed = Literal["closed", "claim-lost", "record-changed"]


class Key(NamedTuple):
    graph: str
    cid: str
    item: str = ""  # its index, for a graph that is called for each item of a list

    @property
    def text(self) -> str:
        """As Mercury spells it."""
        return f"graph:{self.graph}:{self.cid}" + (f":{self.item}" if self.item else "")

    def __str__(self) -> str:
        return f"workflow {clip(self.cid)} of {clip(self.graph)}" + (f" (item {clip(self.item)})" if self.item else "")


@dataclass(frozen=True, slots=True)
class Status:
    """Running and expired are never stored: they follow from the clock, so that they need no live process."""

    state: str
    since_ms: int
    node: str | None = None  # the pause point
    expires_ms: int | None = None  # when the record goes
    forget_ms: int | None = None  # when this status goes, with the notes
    details: dict[str, Any] = field(default_factory=dict)  # JSON, of no concern to the store
    wake_ms: int | None = None  # when it is to be woken


@dataclass(frozen=True, slots=True)
class Saved:
    """One workflow at one moment, by the store's clock."""

    key: Key
    now_ms: int
    state: str | None = None  # None if nothing is known of it
    status: Status | None = None
    record: bytes | None = None  # None once it has expired; a listing leaves it out
    version: Any = None  # whatever the backend needs to notice a change


class Filter(NamedTuple):
    graph: str | None = None
    cid: str | None = None
    # Needs-decision also finds those that wait with no expiry, since they may have a write in doubt.
    state: str | None = None
    of_runs: bool = False  # background runs, in place of workflows


class Page(NamedTuple):
    found: list[Saved]
    cursor: str | None  # of the next page
    total: int | None  # None where counting would mean reading everything


class Store(Protocol):
    """Every coroutine is atomic, and raises Problem if the backend fails."""

    @property
    def is_short_of_space(self) -> bool: ...

    def encode(self, record: dict[str, Value]) -> bytes: ...

    def decode(self, key: Key, encoded: bytes) -> dict[str, Value]:
        """Raises Problem if it cannot."""

    async def read(self, key: Key) -> Saved: ...

    async def notes(self, key: Key) -> Notes: ...

    async def claim(self, seen: Saved, status: Status) -> tuple[Saved, Notes] | None:
        """Take it for `LEASE_MS`, unless it has changed since it was seen. The notes of one that had ended go."""

    async def renew(self, held: Saved, notes: Notes, durable: bool = False) -> bool:
        """Extend the claim and add notes; false if it is lost. `durable` notes must outlive a power cut."""

    async def close(self, held: Saved, status: Status | None, record: bytes | None, notes: Notes) -> Closed:
        """Give up the claim, leaving just these. If another engine has changed the record, only the claim goes."""

    async def page(self, wanted: Filter, cursor: str | None, size: int) -> Page: ...

    async def count_by_pause_point(self, graph: str) -> dict[str, int]:
        """Of the graph's workflows that have a record."""

    async def due_wakeups(self, size: int) -> list[Saved]:
        """Those whose `wake_ms` has come and that no claim holds, oldest first, without records. Some may have expired.

        It is cheap enough to poll.
        """

    async def clear_wakeup(self, seen: Saved) -> None:
        """Unset `wake_ms`, if it is still the one seen. It needs no claim, and disturbs none.

        A claim that read the status earlier may save that time again, so a wake-up can be seen twice.
        """

    async def announce(self, process_id: str, fires_timers: bool, for_ms: int) -> None:
        """Say that a process is present for so long. With 0, it is not."""

    async def present(self) -> dict[str, bool]:
        """The ids of the processes that are present, and whether each fires timers."""


def store_failure(message: str, fix: str) -> Problem:
    return Problem("store-failed", message, fix, status=500)


def undecodable(key: Key) -> Problem:
    fix = "It was left as it is. To start this workflow afresh, cancel it with steer_workflow."
    return store_failure(f"The stored record {clip(key.text, 200)} cannot be decoded", fix)


def saved_by_newer(key: Key) -> Problem:
    return store_failure(f"The record {clip(key.text, 200)} was saved by a newer version", "Upgrade minigraph-mcp.")


def bad_cursor(cursor: str) -> Problem:
    return Problem("bad-argument", f"'{clip(cursor)}' is no cursor", "Give the one that the page before gave.")
