"""The background runs that this process has taken from the queue, each from its claim to its end."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from engine.base.errors import Problem, clip
from engine.runs import run_ids
from engine.runs.durable.ending import Ending, is_misconfigured
from engine.runs.durable.keeper import BackgroundKeeper
from engine.runs.durable.record import RunAttempt
from engine.runs.durable.requests import NOTHING, Request, load_request
from engine.runs.record import RunRecord
from engine.runs.runner import Runner
from engine.runs.workflows.claims import take_turn
from engine.workspace.stores.store import CANCELLED, ENDED, LEASE_MS, NEEDS_DECISION, Saved, Store

# For the log:
_CANCELLED = Problem("cancelled", "The run was cancelled", status=410)
_HANDED_BACK = Problem("handed-back", "The server is stopping, and another will go on with the run", status=202)


class _NotToRun(Exception):
    def __init__(self, is_over: bool) -> None:
        self.is_over = is_over


@dataclass(eq=False, slots=True)
class Taken:
    run_id: str
    task: asyncio.Task[Any]
    keeper: BackgroundKeeper | None = None
    is_stopping: bool = False  # then whatever it comes to is no result
    is_cancelled: bool = False

    async def stop(self, patience_s: float | None) -> None:
        """Wait so long for its calls in flight, then drop it. Its notes say where the next attempt goes on."""
        self.is_stopping = True
        try:
            if self.keeper is not None:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.keeper.freeze(), patience_s)
        finally:
            self.task.cancel(_CANCELLED if self.is_cancelled else _HANDED_BACK)
        await asyncio.wait([self.task])


class Performer:
    def __init__(self, runner: Runner) -> None:
        self.taken: set[Taken] = set()
        self.is_stopping = False
        self._runner = runner
        self._workspace = runner.workspace
        self._store_url = runner.workspace.config.store_url

    async def perform(self, run_id: str, request: str) -> bool:
        """Whether the run is over. If its task is cancelled, the queue is told nothing."""
        if request == NOTHING:
            return True
        task = asyncio.current_task()
        assert task is not None
        taken = Taken(run_id, task)
        self.taken.add(taken)
        try:
            while not self.is_stopping:
                try:
                    return await self._attempt(taken, request)
                except _NotToRun as verdict:
                    return verdict.is_over
                except Problem:  # the store is down, or another process still holds the run
                    await asyncio.sleep(1)
            raise asyncio.CancelledError
        finally:
            self.taken.discard(taken)

    def require_same_store(self) -> None:
        """In another store a run would find none of its notes, and make its writes again."""
        if self._workspace.config.store_url != self._store_url:
            message = "[store] url has changed since this process opened the queue of background runs"
            raise Problem("queue-failed", message, "Start the server again.", status=503)

    async def _attempt(self, taken: Taken, request: str) -> bool:
        def admit(store: Store, saved: Saved, _: bool) -> None:
            if saved.state in (*ENDED, NEEDS_DECISION):
                raise _NotToRun(saved.state in ENDED)

        self._workspace.refresh()
        self.require_same_store()
        workflows = self._runner.workflows
        claim = await take_turn(workflows, None, run_ids.key_of(taken.run_id), 2 * LEASE_MS, admit)
        attempt = RunAttempt(workflows, claim)
        try:
            return await self._run(taken, attempt, request)
        except asyncio.CancelledError:
            attempt.waits_for_store = False
            with suppress(Problem):
                await attempt.settle()
                await (attempt.end({}, CANCELLED) if taken.is_cancelled else attempt.set_aside(None, **attempt.details))
            raise
        finally:
            taken.keeper = None
            attempt.close()

    async def _run(self, taken: Taken, attempt: RunAttempt, text: str) -> bool:
        ending = Ending(self._runner, attempt)
        if is_misconfigured(self._workspace):
            return await ending.leave_for_now()
        try:
            request = load_request(text, self._workspace)
            attempt.cid = clip(request.launch.state["model"]["cid"], 200)
            await ending.require_unmoved()
            record = await self._walk(taken, attempt, request)
        except Problem as problem:
            return await ending.after_refusal(problem)
        except Exception as error:
            return await ending.after_bug(error)
        if taken.is_stopping:
            await asyncio.Future()  # whoever is stopping it is about to cancel this task
        return await ending.after(record)

    async def _walk(self, taken: Taken, attempt: RunAttempt, request: Request) -> RunRecord:
        launch = request.launch
        launch.in_background, launch.way_in = True, run_ids.kind_of(taken.run_id)
        taken.keeper = BackgroundKeeper(self._runner.workflows, attempt)
        return await self._runner.call(launch, taken.keeper.adopt, request.library)
