"""What happened in a run, as typed events. docs/replay.md lists them."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from engine.base.errors import Site
from engine.base.previews import preview
from engine.base.values import Value
from engine.language.mappings import first_key

TRACE_VERSION = 2
EVENT_TYPES = (
    *(
        "run.start",
        "run.end",
        "approval",
        "input.valid",
        "node.start",
        "node.end",
        "node.reset",
        "branch.stop",
        "join.wait",
    ),
    *("decision", "write", "delay", "call.start", "call.end", "exception", "loop.summary", "trace.gap"),
    "child.start",
    *("call.page", "call.retry", "call.wait"),
)
_REPEATS_KEPT = 5  # of one line's events within one visit to its node
_WRITERS_KEPT = 25_000  # paths, the latest written, whose writer is known

Event = dict[str, Any]
Witness = Callable[[str, str | None, Site, str, Value], None]  # kind, graph, site, path or target, whole value


@dataclass(slots=True)
class Coverage:
    """What the top-level graph reached. Unlike the events, this is never cut."""

    nodes: set[str] = field(default_factory=set)
    branches: set[tuple[str, str, bool]] = field(default_factory=set)  # node, IF statement, truth
    exceptions: set[str] = field(default_factory=set)  # nodes whose failure went to their handler


class TraceLog:
    """Keeps the first and the last events of a run, up to `capacity`."""

    def __init__(self, capacity: int, listener: Callable[[Event], None] | None = None) -> None:
        self.coverage = Coverage()
        self.last_writes: dict[str, Site] = {}  # by path, oldest first
        self.clock: Callable[[], float] = float
        self.witness: Witness | None = None  # told of every write and decision, with nothing summarised or cut
        self._listener = listener
        self._head_size = capacity // 2
        self._head: list[Event] = []
        self._tail: deque[Event] = deque(maxlen=capacity - self._head_size)
        self._count = 0

    def add(self, kind: str, fields: dict[str, Any]) -> None:
        self._count += 1
        event = {"seq": self._count, "type": kind, "ms": round(self.clock(), 3)}
        event.update((key, value) for key, value in fields.items() if value is not None)
        (self._head if len(self._head) < self._head_size else self._tail).append(event)
        if self._listener is not None:
            self._listener(event)

    def last_write(self, key: str) -> tuple[str, Site] | None:
        """The latest write to this path, to a part of it or to what holds it."""
        for path, site in reversed(self.last_writes.items()):
            short, long = sorted((path, key), key=len)
            if long.startswith(short) and long[len(short) : len(short) + 1] in ("", ".", "["):
                return path, site
        return None

    def close(self) -> list[Event]:
        """The events so far. The listener hears no more: what a leftover call does later is not part of the run."""
        self._listener = None
        omitted = self._count - len(self._head) - len(self._tail)
        if not omitted or not self._tail:
            return [*self._head, *self._tail]
        gap = {"seq": len(self._head) + 1, "type": "trace.gap", "ms": self._tail[0]["ms"], "omitted": omitted}
        return [*self._head, gap, *self._tail]


class Trace:
    """One graph's or flow's view of the log. `within` names it in its events, unless it is the top-level graph."""

    def __init__(self, log: TraceLog, within: str | None = None) -> None:
        self.log = log
        self._within = within
        self._repeats: dict[str, Counter[tuple[str, str]]] = {}

    def event(self, kind: str, /, **fields: Any) -> None:
        self.log.add(kind, {"graph": self._within, **fields})

    def node_start(self, node: str) -> None:
        if self._within is None:
            self.log.coverage.nodes.add(node)
        self.event("node.start", node=node)

    def node_end(self, node: str, **fields: Any) -> None:
        self.summarise(node)
        self.event("node.end", node=node, **fields)

    def summarise(self, node: str) -> None:
        """Account for the events of this node's loops that were left out."""
        for (kind, line), count in self._repeats.pop(node, Counter()).items():
            if count > _REPEATS_KEPT:
                self.event("loop.summary", node=node, event=kind, line=line, count=count, omitted=count - _REPEATS_KEPT)

    def summarise_all(self) -> None:
        for node in list(self._repeats):
            self.summarise(node)

    def write(self, site: Site, path: str, value: Value) -> None:
        if self.log.witness is not None:
            self.log.witness("write", self._within, site, path, value)
        if self._within is None and first_key(path) != "cache":
            writes = self.log.last_writes
            writes.pop(path, None)
            writes[path] = site
            if len(writes) > 2 * _WRITERS_KEPT:
                self.log.last_writes = dict(islice(writes.items(), _WRITERS_KEPT, None))
        if self.admits("write", site.node, site.line or path.partition("[")[0]):
            self.event("write", node=site.node, line=site.line or None, path=path, value=preview(value))

    def decision(self, site: Site, condition: bool, target: str) -> None:
        if self.log.witness is not None:
            self.log.witness("decision", self._within, site, target, None)
        if self._within is None:
            self.log.coverage.branches.add((site.node, site.line, condition))
        if self.admits("decision", site.node, site.line):
            self.event("decision", node=site.node, line=site.line, condition=condition, target=target)

    def exception(self, node: str, status: int, handler: str) -> None:
        if self._within is None:
            self.log.coverage.exceptions.add(node)
        self.event("exception", node=node, status=status, handler=handler)

    def admits(self, kind: str, node: str, line: str) -> bool:
        """Count one more of a repeating event, and say whether it is still among those kept."""
        counts = self._repeats.get(node)
        if counts is None:
            counts = self._repeats[node] = Counter()
        counts[kind, line] += 1
        return counts[kind, line] <= _REPEATS_KEPT
