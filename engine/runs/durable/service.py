"""This process's part in the queue of background runs. DBOS is loaded only once there is work for it."""

from __future__ import annotations

import asyncio
import os
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.base.errors import Problem
from engine.runs import run_ids
from engine.runs.durable.performer import Performer
from engine.runs.durable.requests import dump_request
from engine.runs.record import Launch
from engine.runs.runner import Runner
from engine.workspace import server_extra
from engine.workspace.storage.opening import ignore_in_git
from engine.workspace.stores.store import LEASE_MS

if TYPE_CHECKING:
    from engine.workspace.adapters.run_queue import RunQueue

ASKED_QUEUE, TIMERS_QUEUE = "asked", "timers"  # apart, so that a backlog of batches delays no wake-up

_ANNOUNCE_EVERY_S = LEASE_MS / 4000
_LOOK_EVERY_S = 0.5
_PURGE_EVERY_S = 60
_SAME_WARNING_EVERY_S = 300


class DurableRuns:
    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self.workspace = runner.workspace
        self.takes_runs = runner.is_server  # a command that ends in a moment only looks at the queue
        self.fires_timers = False
        self.performer: Performer | None = None
        self._process_id = os.urandom(8).hex()
        self._queue: RunQueue | None = None
        self._opening = asyncio.Lock()
        self._chores: set[asyncio.Task[None]] = set()
        self._is_announcing = False
        self._is_closed = False
        self._warned: dict[str, float] = {}

    @property
    def may_hold_runs(self) -> bool:
        """Whether the queue exists. In PostgreSQL, another machine may add to it at any time."""
        place = self._place()
        return server_extra.is_installed() and (not isinstance(place, Path) or place.exists())

    async def start(self, launch: Launch, run_id: str | None = None) -> str:
        """Accept a call of a deployed graph. Raises Problem unless it is on the disk."""
        if not server_extra.is_installed():
            raise server_extra.missing("Background runs")
        request, limits = dump_request(launch, self.workspace), self.workspace.limits  # before anything is redeployed
        queue = await self.queue()
        if run_id is None and await queue.holds_at_least(ASKED_QUEUE, limits.queued_runs):
            problem = limits.exceeded("queued_runs", "Too many background runs are waiting, so this one was not taken")
            problem.status = 429
            raise problem
        run_id = run_id or run_ids.asked_id(launch.program.graph_id)
        await queue.add(queue_of(run_id), run_id, request)
        return run_id

    async def queue(self) -> RunQueue:
        if self._queue is None:
            await asyncio.shield(self._in_background(self._open()))  # a caller that leaves must not leave it half open
        assert self._queue is not None and self.performer is not None
        self.performer.require_same_store()
        return self._queue

    def announce(self) -> None:
        """From now on, tell the other processes that this one is alive."""
        if not self._is_announcing:
            self._is_announcing = True
            self.every(_ANNOUNCE_EVERY_S, self._announce)

    def every(self, seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
        """Until `aclose`. A chore that fails is logged, and tried again."""

        async def repeat() -> None:
            while True:
                try:
                    await chore()
                except Problem as problem:
                    self.warn(str(problem), code=problem.code)
                except Exception as error:
                    self.warn(f"minigraph-mcp has a bug: {type(error).__name__}: {error}", code="internal")
                await asyncio.sleep(seconds)

        self._in_background(repeat())

    def warn(self, message: str, **fields: Any) -> None:
        """Chores come round every second, and would fill the log with one failure."""
        now, said = time.monotonic(), f"{message} {fields}"
        self._warned = {each: at for each, at in self._warned.items() if now - at < _SAME_WARNING_EVERY_S}
        if said not in self._warned and not self._is_closed:
            self._warned[said] = now
            self.runner.warn(message, fields)

    async def aclose(self, patience_s: float | None) -> None:
        """Stop the runs under way between two calls, for another process to go on with.

        A call in flight gets `patience_s` to be answered; with None, its own deadline.
        """
        self._is_closed, self.fires_timers = True, False
        queue, self._queue = self._queue, None
        stopping = [queue.aclose()] if queue else []
        if self.performer is not None:
            self.performer.is_stopping = True
            stopping += [taken.stop(patience_s) for taken in self.performer.taken]
        await asyncio.gather(*stopping)
        for chore in self._chores:
            chore.cancel()
        await asyncio.gather(*self._chores, return_exceptions=True)
        if self._is_announcing:
            self._is_announcing = False
            with suppress(Problem, TimeoutError):
                await asyncio.wait_for(self.runner.workflows.store(None).announce(self._process_id, False, 0), 1)

    async def _open(self) -> None:
        async with self._opening:
            if self._queue is not None:
                return
            if not server_extra.is_installed():
                raise server_extra.missing("Background runs")
            if self._is_closed:
                raise Problem("stopped", "The server is stopping", "Send the request again.", status=503)
            self.runner.workflows.store(None)  # raises if it is unclear which store is meant
            if self.takes_runs:  # or another process would think the runs that it takes abandoned
                await self._announce()
                self.announce()
            module = await asyncio.to_thread(import_module, "engine.workspace.adapters.run_queue")
            place, performer = self._place(), Performer(self.runner)
            if isinstance(place, Path):
                with suppress(OSError):  # opening the file then says why
                    place.parent.mkdir(parents=True, exist_ok=True)
                ignore_in_git(place.parent)
            loop = asyncio.get_running_loop()
            queue: RunQueue = module.RunQueue(
                place,
                self._process_id,
                performer.perform,
                lambda message: loop.call_soon_threadsafe(self.warn, message),
            )
            listening = [ASKED_QUEUE] * self.takes_runs + [TIMERS_QUEUE] * self.fires_timers
            self.performer = performer
            await queue.open((ASKED_QUEUE, TIMERS_QUEUE), listening, self.workspace.limits.background_runs)
            self._queue = queue
            if self.takes_runs:
                self.every(_LOOK_EVERY_S, self._stop_cancelled)
                self.every(_ANNOUNCE_EVERY_S, self._take_over)
                self.every(_PURGE_EVERY_S, self._purge)

    def _place(self) -> str | Path:
        config = self.workspace.config
        if config.store_url is not None and config.store_kind == "PostgreSQL":
            return config.store_url
        return self.workspace.database_path.with_name("queue.db")

    def _in_background(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)
        return task

    async def _announce(self) -> None:
        await self.runner.workflows.store(None).announce(self._process_id, self.fires_timers, LEASE_MS)

    async def _take_over(self) -> None:
        """A process that was only stalled loses nothing by this: whoever has a run's claim goes on with it."""
        queue = await self.queue()
        executors = await queue.executors()  # first, since each has announced itself before it took a run
        gone = executors - {self._process_id, *await self.runner.workflows.store(None).present()}
        if gone and (taken := await queue.take_back(sorted(gone))):
            self.runner.warn("Runs of a server that has gone were queued again", {"runs": len(taken)})

    async def _stop_cancelled(self) -> None:
        assert self.performer is not None
        if running := [taken for taken in self.performer.taken if not taken.is_held]:
            standings = await (await self.queue()).standings([taken.run_id for taken in running])
            for taken in running:
                if standings.get(taken.run_id) == "cancelled":
                    taken.is_cancelled = taken.is_held = True
                    self._in_background(taken.stop(None))

    async def _purge(self) -> None:
        """A request may hold its caller's credentials, so it goes soon. The answer is in the store, and stays.

        Each schedule's latest run stays too, since it shows which times have been fired.
        """
        queue = await self.queue()
        prefixes = (
            run_ids.schedule_prefix(each.graph_id, name) for name, each in self.workspace.config.schedules.items()
        )
        latest = {await queue.latest(prefix) for prefix in prefixes}
        ended = await queue.ended_before(time.time() - _PURGE_EVERY_S)
        if over := [run_id for run_id in ended if run_id not in latest]:
            await queue.forget(over)


def queue_of(run_id: str) -> str:
    return ASKED_QUEUE if run_ids.kind_of(run_id) == run_ids.ASKED else TIMERS_QUEUE
