"""Every session's draft and undo history. The database is the truth; memory is a cache of it."""

from __future__ import annotations

import json
import os
import sqlite3
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.values import scrub
from engine.language.model import Graph
from engine.workspace.storage.authorship import (
    UNKNOWN,
    Author,
    Origin,
    Origins,
    editors_since,
    read_origins,
    with_editor,
)
from engine.workspace.storage.database import Database
from engine.workspace.storage.draft_rows import Change, changes_between, read_part, with_parts
from engine.workspace.storage.problems import damaged

T = TypeVar("T")


class Draft(NamedTuple):
    graph: Graph
    revision: int


@dataclass(frozen=True, slots=True)
class Edit:
    before: Graph
    after: Graph
    revision: int
    changed: bool
    summary: list[str]  # one line for each node and connection: "added node a"
    labels: list[str] = field(default_factory=list)  # of the steps that an undo crossed
    authors: list[str] = field(default_factory=list)  # of those steps; empty text if that was not recorded


class DraftSummary(NamedTuple):
    session: str
    revision: int
    nodes: int
    purpose: str
    updated_ms: int


class _Stored(NamedTuple):
    graph: Graph
    revision: int
    stamp: int
    step: int
    size: int  # of its records
    editors: str = "[]"
    origins: str = "{}"


_NOTHING = _Stored(Graph(), 0, 0, 0, 0)
_ORIGINS_KEPT = 20
_COMPILED_GROWTH = 16  # roughly how much larger a draft is in memory, parsed and checked, than as JSON
# One statement, so that the session's row and its parts come from one moment.
_WHOLE_DRAFT = """
    SELECT revision, stamp, step, editors, origins, key, record
    FROM sessions LEFT JOIN parts ON session = name WHERE name = ?"""
_SAVE_SESSION = """
    INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (name) DO UPDATE SET
    revision = excluded.revision, stamp = excluded.stamp, step = excluded.step,
    editors = excluded.editors, origins = excluded.origins,
    nodes = excluded.nodes, purpose = excluded.purpose, updated_ms = excluded.updated_ms"""
_STEPS = "SELECT step, label, author, origins, records FROM history WHERE session = ?"
_STEPS_BACK = f"{_STEPS} AND step <= ? ORDER BY step DESC LIMIT ?"
_STEPS_FORWARD = f"{_STEPS} AND step > ? ORDER BY step LIMIT ?"


class Drafts:
    def __init__(self, database: Database, limits: Callable[[], Limits]) -> None:
        self._database = database
        self._limits = limits
        self._cache: OrderedDict[str, _Stored] = OrderedDict()
        self._cached_size = 0
        self._cache_lock = threading.Lock()

    async def ready(self) -> None:
        """A coroutine awaits this before it reads drafts. Reading then never waits."""
        await self._database.ready()

    async def in_turn(self, change: Callable[[], T]) -> T:
        """How a coroutine calls `edit`, `undo` or `delete`, which would otherwise wait for the lock on the loop."""
        return await self._database.transact_promptly(lambda _: change())

    def load(self, session: str) -> Draft:
        """The latest draft. A session that was never edited is empty, at revision 0."""
        stored = self._latest(scrub(session))
        return Draft(stored.graph, stored.revision)

    def edit(
        self,
        session: str,
        change: Callable[[Graph], Graph],
        label: str,
        if_revision: int | None = None,
        author: Author = UNKNOWN,
        new_origins: Callable[[Origins], Origins] | None = None,
    ) -> Edit:
        """Apply `change`, once, to the latest draft while no other process can write. It is one undo step."""
        session, limits = scrub(session), self._limits()
        with self._database.write() as connection:
            stored = self._expected(session, if_revision)
            changes = changes_between(stored.graph, change(stored.graph))
            origins = json.dumps(new_origins(read_origins(stored.origins))) if new_origins else stored.origins
            if not changes:
                self._set_origins(connection, session, stored, origins)
                return Edit(stored.graph, stored.graph, stored.revision, False, [])
            if (
                stored.revision == 0
                and connection.execute("SELECT * FROM session_count").fetchone()[0] >= limits.sessions
            ):
                raise _too_many_sessions(session, limits)
            if _size(stored, changes) > max(stored.size, limits.file_bytes):
                raise limits.exceeded("file_bytes", "The draft would be too large for a graph file")
            step = stored.step + 1
            forget = "DELETE FROM history WHERE session = ? AND step "
            connection.execute(forget + ">= ?", (session, step))
            old_origins = None if origins == stored.origins else stored.origins
            row = (session, step, clip(scrub(label), 200), _way_back(changes), author.name, old_origins)
            connection.execute("INSERT INTO history VALUES (?, ?, ?, ?, ?, ?)", row)
            connection.execute(forget + "<= ?", (session, step - limits.undo_steps))
            return self._save(connection, session, stored._replace(origins=origins), changes, step, author)

    def undo(
        self,
        session: str,
        steps: int,
        if_revision: int | None = None,
        author: Author = UNKNOWN,
        permit: Callable[[Graph, Graph], None] = lambda before, after: None,
    ) -> Edit:
        """Go back this many edits, or as many as are kept. A negative number goes forward again.

        `permit` may refuse, once it is known what the draft would become.
        """
        session = scrub(session)
        with self._database.write() as connection:
            stored = self._expected(session, if_revision)
            query = _STEPS_BACK if steps > 0 else _STEPS_FORWARD
            crossed = connection.execute(query, (session, stored.step, min(abs(steps), 2**31))).fetchall()
            if not crossed:
                raise _nothing_to_undo(session, steps, self._limits())
            graph, origins = stored.graph, stored.origins
            for step, _, _, other_origins, records in crossed:
                graph, previous = self._with_records(graph, records), graph
                way_back = _way_back(changes_between(previous, graph))
                if other_origins is not None:
                    origins, other_origins = other_origins, origins
                update = "UPDATE history SET records = ?, origins = ? WHERE session = ? AND step = ?"
                connection.execute(update, (way_back, other_origins, session, step))
            permit(stored.graph, graph)
            step = stored.step - len(crossed) if steps > 0 else stored.step + len(crossed)
            changes = changes_between(stored.graph, graph)
            edit = self._save(connection, session, stored._replace(origins=origins), changes, step, author)
            edit.labels.extend(row[1] for row in crossed)
            edit.authors.extend(row[2] for row in crossed)
            return edit

    def editors_since(self, session: str, revision: int) -> list[Author]:
        return editors_since(self._latest(scrub(session)).editors, revision)

    def origins(self, session: str) -> Origins:
        return read_origins(self._latest(scrub(session)).origins)

    def note_origin(self, session: str, graph_id: str, origin: Origin) -> None:
        """The draft has just been deployed. That is no edit, and no undo step."""
        session = scrub(session)
        with self._database.write() as connection:
            stored = self._latest(session)
            others = [each for each in read_origins(stored.origins).items() if each[0] != graph_id]
            origins = dict([*others, (graph_id, origin)][-_ORIGINS_KEPT:])
            self._set_origins(connection, session, stored, json.dumps(origins))

    def _set_origins(self, connection: sqlite3.Connection, session: str, stored: _Stored, origins: str) -> None:
        if origins != stored.origins and stored is not _NOTHING:
            new = stored._replace(origins=origins, stamp=_new_stamp())
            connection.execute(
                "UPDATE sessions SET origins = ?, stamp = ? WHERE name = ?", (origins, new.stamp, session)
            )
            self._remember(session, new)

    def delete(self, session: str) -> bool:
        """Remove the draft, its history and its runs. Returns whether there was a draft."""
        session = scrub(session)
        with self._database.write() as connection:
            for table in ("parts", "history", "runs"):
                connection.execute(f"DELETE FROM {table} WHERE session = ?", (session,))
            self._remember(session, _NOTHING)
            return connection.execute("DELETE FROM sessions WHERE name = ?", (session,)).rowcount > 0

    def _expected(self, session: str, revision: int | None) -> _Stored:
        stored = self._latest(session)
        if revision is not None and revision != stored.revision:
            raise Problem(
                "stale-revision",
                f"Session '{clip(session)}' is at revision {stored.revision}, not {revision}",
                f"Look at the draft with describe_graph, then repeat the edit with if_revision={stored.revision}.",
                status=409,
                revision=stored.revision,
            )
        return stored

    def _latest(self, session: str) -> _Stored:
        stored = self._cache.get(session, _NOTHING)
        stamps = self._database.read("SELECT stamp FROM sessions WHERE name = ?", (session,))
        if stamps != [(stored.stamp,)]:
            stored = self._read(session, stored.graph) if stamps else _NOTHING
        self._remember(session, stored)
        return stored

    def _read(self, session: str, known: Graph) -> _Stored:
        """The stored draft, sharing with `known` the parts that are the same, and so all that was derived from them."""
        rows = self._database.read(_WHOLE_DRAFT, (session,))
        if not rows:
            return _NOTHING
        graph = self._with_records(Graph(), ((key, record) for *_, key, record in rows if key))
        if known.nodes:
            graph = _applied(known, changes_between(known, graph))
        revision, stamp, step, editors, origins = rows[0][:5]
        return _Stored(graph, revision, stamp, step, sum(len(record or "") for *_, record in rows), editors, origins)

    def _with_records(self, graph: Graph, records: str | Iterable[tuple[str, str]]) -> Graph:
        try:
            pairs = json.loads(records).items() if isinstance(records, str) else records
            return with_parts(graph, {key: read_part(record) for key, record in pairs})
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise damaged(self._database.path, f"a stored draft does not decode ({error!r})") from error

    def _save(
        self,
        connection: sqlite3.Connection,
        session: str,
        old: _Stored,
        changes: Sequence[Change],
        step: int,
        author: Author,
    ) -> Edit:
        graph = _applied(old.graph, changes)
        revision = old.revision + bool(changes)
        editors = with_editor(old.editors, author, revision) if changes else old.editors
        new = _Stored(graph, revision, _new_stamp(), step, _size(old, changes), editors, old.origins)
        written = [(session, change.key, change.new_record) for change in changes if change.new]
        removed = [(session, change.key) for change in changes if not change.new]
        connection.executemany("INSERT OR REPLACE INTO parts VALUES (?, ?, ?)", written)
        connection.executemany("DELETE FROM parts WHERE session = ? AND key = ?", removed)
        purpose, now_ms = clip(scrub(graph.root_text("purpose")), 300), time.time_ns() // 1_000_000
        row = (session, revision, new.stamp, step, len(graph.nodes), purpose, now_ms, editors, new.origins)
        connection.execute(_SAVE_SESSION, row)
        self._remember(session, new)  # if the commit fails, no stored stamp will match this one
        return Edit(old.graph, graph, new.revision, bool(changes), [change.describe() for change in changes])

    def _remember(self, session: str, stored: _Stored) -> None:
        with self._cache_lock:
            self._cached_size += stored.size - self._cache.pop(session, _NOTHING).size
            if stored is not _NOTHING:
                self._cache[session] = stored
            limits = self._limits()
            while len(self._cache) > max(limits.open_sessions, 0) or (
                len(self._cache) > 1 and self._cached_size * _COMPILED_GROWTH > limits.idle_bytes
            ):
                self._cached_size -= self._cache.popitem(last=False)[1].size

    def held_bytes(self, session: str) -> int:
        """Roughly what the draft takes in memory."""
        return self._cache.get(session, _NOTHING).size * _COMPILED_GROWTH

    def list(self) -> list[DraftSummary]:
        """Every stored draft, the most recently edited first."""
        query = "SELECT name, revision, nodes, purpose, updated_ms FROM sessions ORDER BY updated_ms DESC, name"
        return [DraftSummary(*row) for row in self._database.read(query)]


def _new_stamp() -> int:
    return int.from_bytes(os.urandom(7)) + 1


def _size(old: _Stored, changes: Sequence[Change]) -> int:
    return old.size + sum(len(change.new_record or "") - len(change.old_record or "") for change in changes)


def _applied(graph: Graph, changes: Sequence[Change]) -> Graph:
    return with_parts(graph, {change.key: change.new for change in changes}) if changes else graph


def _way_back(changes: Sequence[Change]) -> str:
    return json.dumps({change.key: change.old_record for change in changes})


def _too_many_sessions(session: str, limits: Limits) -> Problem:
    problem = limits.exceeded("sessions", f"Session '{clip(session)}' would be one too many")
    problem.fix = "Remove old sessions with delete_graph, or raise sessions under [limits] in minigraph.toml."
    return problem


def _nothing_to_undo(session: str, steps: int, limits: Limits) -> Problem:
    if steps == 0:
        return Problem("nothing-to-undo", "steps is 0", "Give 1 or more to undo, or -1 or less to redo.")
    if steps < 0:
        fix = "Only edits that were undone, with no new edit since, can be redone."
        return Problem("nothing-to-undo", f"Session '{clip(session)}' has nothing to redo", fix)
    fix = f"Check the session's name. Each keeps its last {limits.undo_steps} edits."
    return Problem("nothing-to-undo", f"Session '{clip(session)}' has nothing to undo", fix)
