"""The keeper of a background run. The whole run lies within one attempt, as a child lies within its caller's."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from engine.base.errors import Problem
from engine.runs.durable.record import RunAttempt
from engine.runs.execution import Execution
from engine.runs.run_ids import graph_of
from engine.runs.workflows import conflicts, writes
from engine.runs.workflows.attempt import Attempt, Frame
from engine.runs.workflows.keeper import RunKeeper
from engine.runs.workflows.service import Workflows
from engine.runtime import scopes
from engine.runtime.ports import Answer, Call
from engine.runtime.scopes import Place
from engine.workspace.stores.store import ENDED, Saved

_PAUSE = "pause"


class BackgroundKeeper(RunKeeper):
    def __init__(self, workflows: Workflows, attempt: RunAttempt) -> None:
        super().__init__(workflows, None)
        self._attempt = attempt
        self._is_frozen = False
        self._calls_in_flight = 0
        self._is_quiet = asyncio.Event()
        self._is_quiet.set()
        self._has_resumed = False

    def adopt(self, execution: Execution) -> None:
        assert execution.walk.scope is not None
        execution.run_id = self._attempt.key.cid
        execution.keep_with(self)
        self._frames[execution.walk.scope] = Frame(self._attempt, execution.walk.scope)

    async def freeze(self) -> None:
        """Let no new call begin, and wait for those in flight. The run can then be dropped with nothing in doubt."""
        self._is_frozen = True
        await self._is_quiet.wait()

    async def call(self, call: Call, place: Place | None, send: Callable[[Call], Awaitable[Answer]]) -> Answer:
        if self._is_frozen:
            await asyncio.Future()  # any answer, even a refusal, would send the graph another way
        if call.target == scopes.RETRIEVE_TASK and place is not None and place.terms is not None:
            return await super().call(call, place, send)  # it may wait long for a turn, and can be dropped safely
        self._calls_in_flight += 1
        self._is_quiet.clear()
        try:
            if place is None or not self._is_read(call):
                return await super().call(call, place, send)
            frame = self._frame_around(place.scope)
            asked = writes.fingerprint(call.target, call.request(), self._workflows.workspace.masker)
            name = f"{frame.number if frame else 0} {call.node} {asked}"
            return await self._attempt.read(name, partial(send, call))
        finally:
            self._calls_in_flight -= 1
            if not self._calls_in_flight:
                self._is_quiet.set()

    def _is_read(self, call: Call) -> bool:
        is_for_store = call.kind == scopes.KEEPER or call.target in scopes.STORE_TASKS
        return not is_for_store and writes.danger_of(call, self._workflows.workspace) == "harmless"

    def _require_expected(self, saved: Saved) -> None:
        """The request was meant for the pause at which the run first found its workflow, and for no later one."""
        first, now = self._attempt.recall(_PAUSE), pause_of(saved)
        if self._is_own(saved) and first is not None and now and now != first:
            raise moved_on(saved, self._workflows)

    async def _note_turn(self, attempt: Attempt, saved: Saved) -> None:
        self._attempt.within.append(attempt)
        if self._is_own(saved):
            self._has_resumed = True
            await self._attempt.keep(_PAUSE, pause_of(saved))

    def _is_own(self, saved: Saved) -> bool:
        return not self._has_resumed and saved.key.graph == graph_of(self._attempt.key.cid)


def pause_of(saved: Saved) -> dict[str, Any]:
    """What tells this pause of a workflow, or its end, from any other. Empty if it has not begun."""
    if saved.status is None or (saved.record is None and saved.state not in ENDED):
        return {}
    return {
        "state": saved.state if saved.record is None else "",
        "since_ms": saved.status.details.get("since_ms", saved.status.since_ms),
    }


def moved_on(saved: Saved, workflows: Workflows) -> Problem:
    """It cannot be told whether the run took that step and was then cut off, or another call came in between."""
    problem = conflicts.ended(saved, workflows.workspace.masker, waited=False)
    problem.code = conflicts.MOVED_ON
    problem.message = (
        f"This run was interrupted, and the {saved.key} has moved on, by this run's step or another call's"
    )
    problem.fix = "Nothing was repeated. list_workflows shows where it stands. Nodes after its pause may not have run."
    return problem
