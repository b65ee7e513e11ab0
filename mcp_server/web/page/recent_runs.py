"""The runs that a person can open: those of the session, and the calls of the deployed graph of the draft's name."""

import asyncio
from contextlib import suppress
from typing import Any

from engine.authoring.surface.building import digest_of
from engine.authoring.surface.runs import RunRecord, run_unblocking
from engine.authoring.surface.sessions import Instance, Session
from engine.authoring.surface.values import Problem
from mcp_server.web.page.run_view import verdict_of

_LISTED = 25


async def find_run(session: Session, run_id: str) -> RunRecord:
    if session.last_run is not None and session.last_run.run_id == run_id:
        return session.last_run
    return await session.runner.history.traced(run_id)


async def latest_run(session: Session) -> RunRecord | None:
    """The draft's own last run, even if an earlier server made it. Those of tests are passed over."""
    history = session.runner.history
    for run_id in await history.recent(session.name, "", _LISTED):
        with suppress(Problem):
            record = await asyncio.to_thread(history.get, run_id)
            if record.launch.kind in ("dry", "execute"):
                return record
    return None


async def draft_digest(session: Session) -> str:
    """Of the draft with its settings filled in, which is how a run's record has it."""
    try:
        graph = Instance(session.graph, session.workspace, session.settings).program.graph
    except Problem:
        graph = session.graph
    return await run_unblocking(graph, lambda: digest_of(graph))


async def is_of_other_version(session: Session, record: RunRecord) -> bool:
    graph = record.launch.program.graph
    return await run_unblocking(graph, lambda: digest_of(graph)) != await draft_digest(session)


class RecentRuns:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._known: dict[str, tuple[dict[str, Any], str]] = {}  # with its graph's digest; reading a run is costly

    async def rows(self) -> list[dict[str, Any]]:
        session, known = self._session, {}
        for run_id in await session.runner.history.recent(session.name, session.graph.root_text("name"), _LISTED):
            with suppress(Problem):  # it has just been pushed out, or cannot be read
                known[run_id] = self._known.get(run_id) or await asyncio.to_thread(self._read, run_id)
        self._known = known
        current = await draft_digest(session) if known else ""
        return [row | {"stale": digest != current} for row, digest in known.values()]

    def _read(self, run_id: str) -> tuple[dict[str, Any], str]:
        record = self._session.runner.history.get(run_id)
        return verdict_of(record), digest_of(record.launch.program.graph)
