"""This process's part in the queue of background runs. DBOS is loaded only once there is work for it."""

from __future__ import annotations

import asyncio
import hashlib
import math
import os
import re
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.base.errors import Problem
from engine.runs import run_ids
from engine.runs.durable.performer import Performer
from engine.runs.durable.record import cancel_if_idle
from engine.runs.durable.requests import dump_request
from engine.runs.record import Launch
from engine.runs.runner import Runner
from engine.workspace import server_extra
from engine.workspace.storage.opening import ignore_in_git
from engine.workspace.stores.store import ENDED, LEASE_MS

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
        self._last_outage = -math.inf  # of the store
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
        try:
            await self.runner.workflows.store(None).present()  # DBOS would wait for a database that is down
        except Problem as problem:
            problem.status = 503
            raise
        queue = await self.queue()
        if run_id is None and await queue.holds_at_least(ASKED_QUEUE, limits.queued_runs):
            full = limits.exceeded("queued_runs", "Too many background runs are waiting, so this one was not taken")
            full.status = 429
            raise full
        run_id = run_id or run_ids.asked_id(launch.program.graph_id)
        await queue.add(queue_of(run_id), run_id, request)
        return run_id

    async def queue(self) -> RunQueue:
        if self._queue is None:
            opening = self._in_background(self._open())
            await asyncio.wait([opening])  # unlike awaiting it, a caller that leaves does not leave it half open
            if opening.cancelled() or self._is_closed:
                raise Problem("stopped", "The server is stopping", "Send the request again.", status=503)
            opening.result()
        assert self._queue is not None and self.performer is not None
        self.performer.require_same_store()
        return self._queue

    def stop_if_taken(self, cancelled: set[str]) -> None:
        for taken in self.performer.taken if self.performer else ():
            if taken.run_id in cancelled and not taken.is_stopping:
                taken.is_cancelled = taken.is_stopping = True
                self._in_background(taken.stop(None))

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
            if self._queue is not None or self._is_closed:
                return
            if not server_extra.is_installed():
                raise server_extra.missing("Background runs")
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
                self.every(_LOOK_EVERY_S, self._notice_cancellations)
                self.every(_ANNOUNCE_EVERY_S, self._take_over)
                self.every(_PURGE_EVERY_S, self._purge)

    def _place(self) -> str | Path:
        config = self.workspace.config
        if config.store_url is not None and config.store_kind == "PostgreSQL":
            return config.store_url
        if config.store_url is None:
            return self.workspace.database_path.with_name("queue.db")
        # Servers of one workspace may have different stores, and a run's notes are in only one of them.
        place = re.sub(r"(?<=//)[^/]*@|password=[^&]*", "", config.store_url)  # a new password makes no other store
        return self.workspace.database_path.with_name(f"queue-{hashlib.sha256(place.encode()).hexdigest()[:12]}.db")

    def _in_background(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)
        return task

    async def _announce(self) -> None:
        began = time.monotonic()
        try:
            await self.runner.workflows.store(None).announce(self._process_id, self.fires_timers, LEASE_MS)
        except Problem:
            self._last_outage = time.monotonic()
            raise
        if time.monotonic() - began > _ANNOUNCE_EVERY_S:  # it waited for the store
            self._last_outage = time.monotonic()

    async def _take_over(self) -> None:
        """A process that was only stalled loses nothing by this: whoever has a run's claim goes on with it."""
        queue = await self.queue()
        executors = await queue.executors()  # first, since each has announced itself before it took a run
        gone = executors - {self._process_id, *await self.runner.workflows.store(None).present()}
        # While the store was down, nobody could announce, so the others get time to do so.
        if (
            gone
            and time.monotonic() - self._last_outage > LEASE_MS / 1000
            and (taken := await queue.take_back(sorted(gone)))
        ):
            self.runner.warn("Runs of a server that has gone were queued again", {"runs": len(taken)})

    async def _notice_cancellations(self) -> None:
        """Those made through other processes."""
        assert self.performer is not None
        if running := [taken.run_id for taken in self.performer.taken if not taken.is_stopping]:
            standings = await (await self.queue()).standings(running)
            self.stop_if_taken({run_id for run_id, standing in standings.items() if standing == "cancelled"})

    async def _purge(self) -> None:
        """A request may hold its caller's credentials, so it goes soon. The answer is in the store, and stays.

        Each schedule's latest run stays too, since it shows which times have been fired.
        """
        queue, kept = await self.queue(), 0
        while ended := await queue.ended_before(time.time() - _PURGE_EVERY_S, skipping=kept):
            prefixes = {run_ids.prefix_of(each) for each in ended if run_ids.kind_of(each) == run_ids.SCHEDULED}
            needed = {await queue.latest(prefix) for prefix in prefixes}
            for run_id in (each for each, standing in ended.items() if standing == "cancelled"):
                await cancel_if_idle(self.runner.workflows, run_id)  # its process may have died before it could
                if (await self.runner.workflows.store(None).read(run_ids.key_of(run_id))).state not in ENDED:
                    needed.add(run_id)
            kept += len(ended.keys() & needed)
            await queue.forget(list(ended.keys() - needed))


def queue_of(run_id: str) -> str:
    return ASKED_QUEUE if run_ids.kind_of(run_id) == run_ids.ASKED else TIMERS_QUEUE
