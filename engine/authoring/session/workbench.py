"""The engine, opened on a workspace. Every way in starts here."""

from __future__ import annotations

import re
from collections import OrderedDict
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from engine.base.errors import Problem, clip
from engine.language.model import Graph
from engine.runs.runner import Runner
from engine.workspace.storage.authorship import UNKNOWN, Author
from engine.workspace.storage.drafts import Drafts
from engine.workspace.workspace import Workspace

if TYPE_CHECKING:
    from engine.authoring.session.session import Session
    from engine.runs.durable.service import DurableRuns
    from engine.workspace.adapters.outside.connections import Connect

DEFAULT_SESSION = "default"
_SESSION_NAME = re.compile(r"\w[\w.@ -]{0,99}")


class Workbench:
    def __init__(self, root: Path, connect: Connect | None = None, config_source: bytes | None = None) -> None:
        self.workspace = Workspace(root, connect, config_source)
        self.runner = Runner(self.workspace)
        self.drafts = Drafts(self.workspace.database, lambda: self.workspace.limits)
        self.open_sessions: OrderedDict[str, Session] = OrderedDict()
        self._heavy: dict[Session, int] = {}  # the bytes held by each that holds many, least recently used first

    @property
    def is_running(self) -> bool:
        """Whether a deployed call, a dry run or a child of one is under way."""
        instances = (session.instance for session in self.open_sessions.values())
        is_serving = self.runner.calls_running > 0 or len(self.runner.background) > 0
        return is_serving or any(each is not None and each.turn.locked() for each in instances)

    @cached_property
    def durable(self) -> DurableRuns:
        from engine.runs.durable.service import DurableRuns

        return DurableRuns(self.runner)

    def session(self, name: str) -> Session:
        """A new name starts an empty draft."""
        if session := self.open_sessions.get(name):
            self.open_sessions.move_to_end(name)
            return session
        if not _SESSION_NAME.fullmatch(name):
            fix = "Use up to 100 letters, digits, spaces and _ - . @, starting with a letter or digit."
            raise Problem("bad-name", f"'{clip(name)}' is not a session name", fix)
        from engine.authoring.session.session import Session  # a deployed call needs none

        self._close_oldest()
        session = self.open_sessions[name] = Session(name, self.drafts, self.runner, self.make_room)
        return session

    async def delete_session(self, name: str, author: Author = UNKNOWN) -> bool:
        session = self.open_sessions.get(name)
        drafts = session.drafts if session else self.drafts

        def delete() -> bool:
            if session is not None and session.sightings.has_seen(author):
                session.sightings.require_seen(author, session.graph, Graph())
            return drafts.delete(name)

        deleted = await drafts.in_turn(delete)
        if deleted:
            await self.runner.workflows.dry_store(name).clear()
        if session is not None:
            session.clear()
        return deleted

    def close_session(self, session: Session) -> None:
        self.open_sessions.pop(session.name, None)
        self._heavy.pop(session, None)

    async def aclose(self) -> None:
        if "durable" in vars(self):
            await self.durable.aclose(self.workspace.limits.async_stop_ms / 1000)
        await self.runner.aclose()
        await self.workspace.aclose()

    def _close_oldest(self) -> None:
        """Their drafts stay in the database; only their instances go. A watched session stays open."""
        excess = len(self.open_sessions) + 1 - self.workspace.limits.open_sessions
        unwatched = (session for session in self.open_sessions.values() if not session.listeners)
        for session in list(islice(unwatched, max(excess, 0))):
            self.close_session(session)

    def make_room(self, used: Session) -> None:
        """Drop the instances of other sessions while all of them together are too large."""
        limits, held = self.workspace.limits, used.held_bytes()
        used.crowded_out = used.crowded_out and used.instance is None
        self._heavy.pop(used, None)
        if held <= limits.idle_bytes // (10 * limits.open_sessions):  # all such together come to a tenth
            return
        while self._heavy and held + sum(self._heavy.values()) > limits.idle_bytes:
            oldest = next(iter(self._heavy))
            del self._heavy[oldest]
            oldest.crowded_out = oldest.instance is not None
            oldest.forget()
        self._heavy[used] = held
