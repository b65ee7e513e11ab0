"""The background runs that this process has taken from the queue, each from its claim to its end."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from engine.base.errors import Problem, clip
from engine.base.exact_json import dump_exact
from engine.runs import run_ids
from engine.runs.callers_view import answer_in_production
from engine.runs.durable.keeper import BackgroundKeeper
from engine.runs.durable.record import RunAttempt
from engine.runs.durable.requests import NEWER, Request, load_request
from engine.runs.record import RunRecord
from engine.runs.runner import Runner
from engine.runs.workflows import conflicts, writes
from engine.runs.workflows.claims import take_turn
from engine.runtime.ports import error_answer
from engine.workspace.stores.store import CANCELLED, ENDED, LEASE_MS, NEEDS_DECISION, Saved, Store

LOOK_AGAIN_MS = 5_000  # at a run that waits for something other than its own decision

_WAKE_UP_RETRIES_S = (5, 30, 120, 600, 1_800, 3_600, 7_200, 21_600)
_STORE_RETRIES_S = (1, 2, 5, 10, 30, 60)
_TRY_AGAIN = (408, 429)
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
    is_held: bool = False  # it is being stopped, so whatever it comes to is no result
    is_cancelled: bool = False

    async def stop(self, patience_s: float | None) -> None:
        """Wait so long for its calls in flight, then drop it. Its notes say where the next attempt goes on."""
        self.is_held = True
        try:
            if self.keeper is not None:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.keeper.hold(), patience_s)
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
            with suppress(Problem):
                await attempt.settle()
                await (attempt.end({}, CANCELLED) if taken.is_cancelled else attempt.set_aside(None, **attempt.details))
            raise
        finally:
            taken.keeper = None
            attempt.close()

    async def _run(self, taken: Taken, attempt: RunAttempt, request: str) -> bool:
        try:
            record = await self._walk(taken, attempt, load_request(request, self._workspace))
        except Problem as problem:  # the graph cannot be made ready, as when a setting has gone
            if problem.code == NEWER or problem.status == 503:
                await attempt.set_aside(LOOK_AGAIN_MS)
                return False
            await attempt.end(self._failure(problem))
            return True
        except Exception as error:
            message = f"minigraph-mcp has a bug: this run raised {type(error).__name__}: {clip(str(error), 300)}"
            await attempt.settle()
            await attempt.end(self._failure(Problem("internal", message, "Please report it.", status=500)))
            return True
        if taken.is_held:
            await asyncio.Future()  # whoever holds it is about to cancel it
        has_failed = attempt.has_failed
        await attempt.settle()
        if await self._set_aside(attempt, record, has_failed):
            return False
        await attempt.end(self._result(record))
        return True

    async def _walk(self, taken: Taken, attempt: RunAttempt, request: Request) -> RunRecord:
        launch = request.launch
        launch.in_background, launch.way_in = True, run_ids.kind_of(taken.run_id)
        taken.keeper = BackgroundKeeper(self._runner.workflows, attempt)
        return await self._runner.call(launch, taken.keeper.adopt, request.library)

    async def _set_aside(self, attempt: RunAttempt, record: RunRecord, store_failed: bool) -> bool:
        """Does so if the run is to go on later."""
        problem, status, is_wakeup = record.outcome.problem, record.outcome.status, record.launch.wakeup is not None
        tries = attempt.details.get("tries", 0)
        if attempt.decision is not None:
            await attempt.set_aside(None)
        elif problem and problem.code == conflicts.UNDECIDED and not is_wakeup:
            # A wake-up need not wait here, since the decision on its workflow makes it due again.
            await attempt.set_aside(LOOK_AGAIN_MS, waits_for=problem.details["workflow"])
        elif store_failed and tries < len(_STORE_RETRIES_S):
            await attempt.set_aside(_STORE_RETRIES_S[tries] * 1000, tries=tries + 1)
        elif is_wakeup and tries < len(_WAKE_UP_RETRIES_S) and _may_pass(status, problem):
            await attempt.set_aside(_WAKE_UP_RETRIES_S[tries] * 1000, forget_reads=True, tries=tries + 1, status=status)
        else:
            return False
        return True

    def _result(self, record: RunRecord) -> dict[str, Any]:
        """A caller in production is told less of a failure, and which server it will ask is not known."""
        masker, report = self._workspace.masker, record.response_report()
        told = {name: part for name, part in report.items() if name not in ("ok", "body", "headers", "run_id")}
        result = {"answer": writes.packed(record.outcome.response(), masker), "told": dump_exact(masker.mask(told))}
        if not report["ok"]:
            result |= {
                "for_caller": writes.packed(answer_in_production(record, masker), masker),
                "code": report["code"],
            }
        return result | {"status": report["status"]}

    def _failure(self, problem: Problem) -> dict[str, Any]:
        masker, status = self._workspace.masker, max(problem.status, 500)
        return {
            "answer": writes.packed(error_answer(status, masker.text(str(problem))), masker),
            "for_caller": writes.packed(error_answer(status, "The server could not run the graph."), masker),
            "told": dump_exact(masker.mask(problem.to_json())),
            "status": status,
            "code": problem.code,
        }


def _may_pass(status: int, problem: Problem | None) -> bool:
    return (
        status >= 500
        or status in _TRY_AGAIN
        or (problem is not None and problem.code in (conflicts.BUSY, conflicts.TAKEN))
    )
