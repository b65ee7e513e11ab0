"""What one session holds: a draft, its instance and its listeners. The command handlers work on this."""

import time
from collections.abc import Callable
from typing import NamedTuple

from engine.authoring.session.instance import Instance
from engine.authoring.session.reply import SessionEvent
from engine.authoring.session.sightings import Sightings
from engine.authoring.session.transcript import Transcript
from engine.base.errors import Problem
from engine.language.model import Graph
from engine.runs.record import RunRecord
from engine.runs.runner import Runner
from engine.workspace.storage.authorship import Author
from engine.workspace.storage.drafts import Draft, Drafts

Listener = Callable[[SessionEvent], None]  # must neither wait nor raise


class Described(NamedTuple):
    """The draft as the link that `describe graph` prints gives it."""

    graph: Graph
    at: float  # on the monotonic clock


class SessionState:
    def __init__(self, name: str, drafts: Drafts, runner: Runner) -> None:
        self.name = name
        self.drafts = drafts
        self.runner = runner
        self.workspace = runner.workspace
        self.started_ms = time.time_ns() // 1_000_000
        self.instance: Instance | None = None
        self.last_run: RunRecord | None = None
        self.settings: dict[str, str] = {}  # what f:setConfig has stored
        self.listeners: list[Listener] = []
        self.transcript = Transcript()
        self.subscribed_to: str | None = None  # only a Playground console can subscribe
        self.subscribers: list[str] = []
        self.described: Described | None = None
        self.crowded_out = False
        self.sightings = Sightings(name, drafts, self.workspace)

    @property
    def draft(self) -> Draft:
        return self.drafts.load(self.name)

    @property
    def graph(self) -> Graph:
        return self.draft.graph

    def emit(self, event: SessionEvent) -> None:
        self.transcript.note(event)
        if self.listeners:
            masked = SessionEvent(event.kind, self.workspace.masker.mask(event.data), event.tone)
            for listener in list(self.listeners):
                listener(masked)

    def saw(self, author: Author, draft: Draft) -> None:
        """This client has been shown the draft, and so may now overwrite anything in it."""
        self.sightings.saw(author, draft)

    def describe(self, graph: Graph) -> None:
        self.described = Described(graph, time.monotonic())

    def require_instance(self) -> Instance:
        if self.instance is None:
            fix = "Use `instantiate graph` (the tool instantiate_graph, or run with a body) first."
            why = ": it was dropped to make room for newer ones ([limits] idle_bytes)" if self.crowded_out else ""
            raise Problem("no-instance", f"This session has no graph instance{why}", fix)
        return self.instance

    def drop_instance(self) -> None:
        if self.instance is not None:
            self.instance.cancel_leftovers()
        self.instance = None

    def held_bytes(self) -> int:
        """Roughly what `forget` would free."""
        held = sum(map(len, self.settings)) + sum(map(len, self.settings.values()))
        if self.instance or self.described or self.sightings.hold_graphs:
            held += self.drafts.held_bytes(self.name)
        if self.instance:
            return held + self.instance.held_bytes
        return held + (self.last_run.written_bytes if self.last_run else 0)

    def forget(self) -> None:
        """Keep only the draft."""
        self.instance, self.last_run, self.described, self.settings = None, None, None, {}
        self.sightings.pack()

    def clear(self) -> None:
        """Forget what belonged to a draft that has been deleted."""
        self.drop_instance()
        self.sightings.clear()
        self.forget()
        self.emit(SessionEvent("draft", 0))
