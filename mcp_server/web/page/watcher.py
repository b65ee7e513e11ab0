"""Keeping one page up to date with one session, at no cost to whoever works in it."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

from engine.authoring.surface.graphs import Graph
from engine.authoring.surface.runs import Event, RunRecord
from engine.authoring.surface.sessions import PAGE, Session, SessionEvent
from engine.authoring.surface.values import Problem
from mcp_server.web.page.advice import for_page
from mcp_server.web.page.recent_runs import is_of_other_version, latest_run
from mcp_server.web.page.run_view import finished_view, running_view
from mcp_server.web.page.scene import renames_between, scene_of
from mcp_server.web.page.shown import shown

_LULL_S = 0.04
_LONGEST_BURST_S = 1.0
_POLL_S = 0.5  # for edits by other processes
_REST = 4  # after drawing, wait this many times as long as it took
_LIVE_EVENTS = 5_000
_LIGHTING = frozenset({"node.start", "node.end", "exception"})


class Watcher:
    def __init__(self, session: Session, send: Callable[[dict[str, Any]], None], lines_seen: int) -> None:
        """`send` masks and queues. `lines_seen` counts the console lines that the page has from an earlier socket."""
        self._session = session
        self._send = send
        self._lines_seen = lines_seen
        self._stirred = asyncio.Event()
        self._live: deque[Event] = deque(maxlen=_LIVE_EVENTS)
        self._drawn: tuple[object, ...] = ()  # what the page's scene was made from
        self._graph = Graph()  # that scene's
        self._lit: tuple[object, ...] = ()  # what the page's run was made from
        self._trouble = ""
        self._record: RunRecord | None = None  # the last run that this page has seen, which outlasts its instance
        self._staleness: dict[tuple[str, int], bool] = {}

    async def watch(self) -> NoReturn:
        self._session.listeners.append(self._hear)
        try:
            while True:
                await self._update()
                with suppress(TimeoutError):
                    async with asyncio.timeout(_POLL_S):
                        await self._stirred.wait()
                await self._wait_for_pause()
        finally:
            self._session.listeners.remove(self._hear)

    async def _wait_for_pause(self) -> None:
        """Drawing competes with the agent for the processor, so it waits for a pause in the events."""
        deadline = time.monotonic() + _LONGEST_BURST_S
        while self._stirred.is_set() and time.monotonic() < deadline:
            self._stirred.clear()
            await asyncio.sleep(_LULL_S)

    def _hear(self, event: SessionEvent) -> None:
        """Note an event. This is the only method that runs inside the agent's calls, so it must stay cheap."""
        self._stirred.set()
        if event.kind == "trace" and "graph" not in event.data:
            if event.data["type"] == "run.start":
                self._live.clear()
            elif event.data["type"] in _LIGHTING:
                self._live.append(event.data)

    async def _update(self) -> None:
        try:
            self._session.workspace.refresh()
            self._send_lines()
            await self._session.drafts.ready()
            drawing_s = await self._send_scene()
            await self._send_run()
        except Problem as problem:  # such as a damaged database
            if str(problem) != self._trouble:
                self._trouble = str(problem)
                self._send({"type": "trouble", "message": self._trouble})
        else:
            self._trouble = ""
            await asyncio.sleep(drawing_s * _REST)

    def _send_lines(self) -> None:
        transcript = self._session.transcript
        if kept := transcript.since(self._lines_seen):
            lines = [
                {"tone": tone, "text": self._text(tone, content, mine), "mine": mine, "command": command}
                for tone, content, mine, command in kept
            ]
            missed = transcript.count - self._lines_seen - len(kept)
            self._lines_seen = transcript.count
            self._send({"type": "lines", "lines": lines, "missed": missed, "count": transcript.count})

    def _text(self, tone: str, content: Any, is_mine: bool) -> Any:
        if tone == "result":
            return shown(content, self._session.workspace.masker)
        return for_page(content) if is_mine and tone in ("error", "warning") else content

    async def _send_scene(self) -> float:
        """Returns the processor time that it took."""
        draft, workspace = self._session.draft, self._session.workspace
        if self._drawn == (draft, workspace.masker):  # the masker is as new as the configuration
            return 0
        self._drawn = (draft, workspace.masker)
        before, self._graph = self._graph, draft.graph
        environment, masker = workspace.environment(), workspace.masker

        def timed() -> tuple[dict[str, Any], float]:
            started = time.thread_time()
            scene = scene_of(draft, workspace.plan(draft.graph), environment, masker)
            scene["renames"] = masker.mask(renames_between(before, draft.graph, workspace.limits))
            return scene, time.thread_time() - started

        scene, took_s = await asyncio.to_thread(timed)
        self._send(scene)
        self._session.saw(PAGE, draft)
        return took_s

    async def _send_run(self) -> None:
        session = self._session
        if not self._lit and session.last_run is None:
            self._record = await latest_run(session)
        instance, (graph, revision) = session.instance, session.draft
        if instance is not None and instance.turn.locked():
            if self._is_news("running", self._live[-1] if self._live else None):
                self._send({"type": "run", "run": running_view(list(self._live), instance.program.graph)})
            return
        record = self._record = session.last_run or (self._record if revision else None)
        if instance is not None and record is session.last_run:
            is_stale = not instance.draft.same_as(graph)
        else:
            is_stale = record is not None and await self._is_stale(record, revision)
        if self._is_news(record and record.run_id, is_stale):
            self._send({"type": "run", "run": record and finished_view(record, is_stale, session.workspace.masker)})

    async def _is_stale(self, record: RunRecord, revision: int) -> bool:
        """For a run whose instance is gone. Comparing whole graphs is costly, so the last answer is kept."""
        if (pair := (record.run_id, revision)) not in self._staleness:
            self._staleness = {pair: await is_of_other_version(self._session, record)}
        return self._staleness[pair]

    def _is_news(self, *signs: object) -> bool:
        is_news, self._lit = signs != self._lit, signs
        return is_news
