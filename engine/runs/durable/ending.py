"""What becomes of a background run after one attempt: it ends with an answer, or is set aside to go on later."""

from __future__ import annotations

from typing import Any

from engine.base.errors import Problem
from engine.base.exact_json import dump_exact
from engine.runs import run_ids
from engine.runs.call_log import bug_in
from engine.runs.callers_view import answer_in_production
from engine.runs.durable.keeper import moved_on, pause_of
from engine.runs.durable.record import RunAttempt
from engine.runs.durable.requests import NEWER
from engine.runs.record import RunRecord
from engine.runs.runner import Runner
from engine.runs.workflows import conflicts, writes
from engine.runtime.outcome import STORE_CAUSES
from engine.runtime.ports import error_answer
from engine.runtime.workflow_calls import says_try_again
from engine.workspace.stores.store import Key
from engine.workspace.workspace import Workspace

LOOK_AGAIN_MS = 5_000  # at a run that waits for something other than its own decision

_WAKE_UP_RETRIES_S = (5, 30, 120, 600, 1_800, 3_600, 7_200, 21_600)
_STORE_RETRIES_S = (1, 2, 5, 10, 30, 60)
_NOT_HERE_MS = 10_000
_AWAITED = "awaited"


class Ending:
    """Each coroutine that gives up the claim says whether the run is over."""

    def __init__(self, runner: Runner, attempt: RunAttempt) -> None:
        self._runner = runner
        self._workspace = runner.workspace
        self._attempt = attempt

    async def after(self, record: RunRecord) -> bool:
        could_not_note = self._attempt.has_failed
        await self._attempt.settle()
        if await self._set_aside(record, could_not_note):
            return False
        await self._attempt.end(self._result(record))
        return True

    async def after_refusal(self, problem: Problem) -> bool:
        """The run could not begin."""
        run_id = self._attempt.key.cid
        may_pass = problem.code in (NEWER, *STORE_CAUSES) or problem.status == 503
        if may_pass or run_ids.kind_of(run_id) == run_ids.WAKE_UP:
            self._runner.warn(f"A run cannot begin here yet. {problem}", {"run_id": run_id})
            return await self.leave_for_now()
        return await self._fail(problem)

    async def after_bug(self, error: Exception) -> bool:
        await self._attempt.settle()
        return await self._fail(bug_in("this run", error))

    async def leave_for_now(self) -> bool:
        """Another server may be able to run it, or this one later."""
        await self._attempt.set_aside(_NOT_HERE_MS, **self._attempt.details)
        return False

    async def require_unmoved(self) -> None:
        """A workflow whose decision the run waited for may have been cancelled instead, and would start afresh."""
        if awaited := self._attempt.recall(_AWAITED):
            saved = await self._runner.workflows.store(None).read(Key(*awaited["key"]))
            if pause_of(saved) != awaited["pause"]:
                problem = moved_on(saved, self._runner.workflows)
                problem.message = f"The {saved.key}, whose decision this run waited for, has moved on without it"
                raise problem
            await self._attempt.keep(_AWAITED, {})

    async def _set_aside(self, record: RunRecord, could_not_note: bool) -> bool:
        """Does so if the run is to go on later."""
        outcome, tries = record.outcome, self._attempt.details.get("tries", 0)
        code = outcome.problem.code if outcome.problem else None
        if self._attempt.decision is not None:
            await self._attempt.set_aside(None)
        elif is_misconfigured(self._workspace) and not any(each.has_moved_on for each in self._attempt.within):
            await self.leave_for_now()  # its calls may have been refused for that
        elif (could_not_note or outcome.failed_at_store) and tries < len(_STORE_RETRIES_S):
            await self._attempt.set_aside(_STORE_RETRIES_S[tries] * 1000, tries=tries + 1)
        elif record.launch.wakeup is not None:
            return await self._set_wakeup_aside(record, tries)
        elif outcome.problem and code == conflicts.UNDECIDED:
            workflow = outcome.problem.details["workflow"]
            key = conflicts.key_in(workflow)
            pause = pause_of(await self._runner.workflows.store(None).read(key))
            await self._attempt.keep(_AWAITED, {"key": list(key), "pause": pause})
            await self._attempt.set_aside(LOOK_AGAIN_MS, waits_for=workflow)
        else:
            return False
        return True

    async def _set_wakeup_aside(self, record: RunRecord, tries: int) -> bool:
        """A failure leaves the workflow at its pause, and no caller is there to repeat the call."""
        problem, status = record.outcome.problem, record.outcome.status
        code = problem.code if problem else None
        # One that needs a decision is made due again by that decision.
        if code in (conflicts.MOVED_ON, conflicts.UNDECIDED) or not (problem or says_try_again(status)):
            return False
        if tries >= len(_WAKE_UP_RETRIES_S) and code != conflicts.HALF_DONE:
            message = "A wake-up has failed too often, and is given up. Steering its workflow with retry fires it again"
            self._runner.warn(message, {"graph": record.launch.program.graph_id, "cid": self._attempt.cid})
            return False
        self._attempt.forget_failures()
        wait_s = _WAKE_UP_RETRIES_S[min(tries, len(_WAKE_UP_RETRIES_S) - 1)]
        await self._attempt.set_aside(wait_s * 1000, tries=tries + 1, status=status, code=code)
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

    async def _fail(self, problem: Problem) -> bool:
        """End a run that has no record."""
        masker, status = self._workspace.masker, problem.status if problem.status == 409 else 500
        self._runner.warn(f"A run has failed. {problem}", {"run_id": self._attempt.key.cid, "code": problem.code})
        result = {
            "answer": writes.packed(error_answer(status, masker.text(str(problem))), masker),
            "for_caller": writes.packed(error_answer(status, "The server could not run the graph."), masker),
            "told": dump_exact(masker.mask(problem.to_json())),
        }
        await self._attempt.end(result | {"status": status, "code": problem.code})
        return True


def is_misconfigured(workspace: Workspace) -> bool:
    """Whether a mistake in minigraph.toml has closed the network, so that any run would fail."""
    config = workspace.config
    return bool(config.problems) and config.allowed_hosts == ()
