"""The keeper of a background run. The whole run lies within one attempt, as a child lies within its caller's."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

from engine.base.errors import Problem
from engine.runs import run_ids
from engine.runs.durable.record import RunAttempt
from engine.runs.execution import Execution
from engine.runs.replay.plain_values import dump_problem, load_problem
from engine.runs.workflows import conflicts, writes
from engine.runs.workflows.attempt import Attempt, Frame
from engine.runs.workflows.keeper import RunKeeper
from engine.runs.workflows.service import Workflows
from engine.runtime import scopes
from engine.runtime.outcome import STORE_CAUSES
from engine.runtime.ports import Answer, Call
from engine.runtime.scopes import Place, Scope, Terms
from engine.runtime.workflow_calls import problem_in
from engine.workspace.stores.store import ENDED, Key, Saved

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
        self._missed_turns: dict[str, tuple[Frame, str, Problem]] = {}  # by note: where the store failed a resume
        self._child_pauses: dict[Scope | None, str] = {}  # by sub-graph: the note on where it found its workflow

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
        self._keep_handled_misses()
        if call.target == scopes.RETRIEVE_TASK and place is not None and place.terms is not None:
            answer = await super().call(call, place, send)  # it may wait long for a turn, and can be dropped safely
            problem = problem_in(answer)
            # A sub-graph's caller could hand this refusal to a handler, which would act as if nothing had been done.
            return replace(answer, veto=problem) if problem and problem.code == conflicts.MOVED_ON else answer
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

    async def _resume(self, key: Key, place: Place, terms: Terms) -> Answer:
        name = self._attempt.name_next_read(f"turn {self._name_of(key, place.scope)}")
        if missed := self._attempt.recall(name):
            self._not_loaded.add(key.text)
            raise load_problem(missed)
        try:
            return await super()._resume(key, place, terms)
        except Problem as problem:
            if problem.code in STORE_CAUSES and (frame := self._frame_around(place.scope)):
                self._missed_turns[name] = frame, place.node, problem
            raise

    def _keep_handled_misses(self) -> None:
        """A handler goes on with no turn at the workflow, so its writes are not in the workflow's record.

        A later attempt that got the turn would make them again. It is given the same failure instead.
        """
        for name, (frame, node, problem) in list(self._missed_turns.items()):
            if frame.has_handled(node):
                self._attempt.keep_with_next_note(name, dump_problem(problem))
                del self._missed_turns[name]

    def _require_expected(self, saved: Saved, scope: Scope) -> None:
        """The request was meant for the pause at which the run first found a workflow, and for no later one."""
        name = self._note_on_pause(saved.key, scope)
        first, now = self._attempt.recall(name) if name else None, pause_of(saved)
        if first is not None and now and now != first:
            raise moved_on(saved, self._workflows)

    async def _note_turn(self, attempt: Attempt, saved: Saved, scope: Scope) -> None:
        self._attempt.within.append(attempt)
        if name := self._note_on_pause(saved.key, scope):
            if name == _PAUSE:
                self._has_resumed = True
            else:
                self._child_pauses[scope.outer] = name
            await self._attempt.keep(name, pause_of(saved))

    async def _move(self, outer: Scope | None, is_finishing: bool, move: Callable[[], Awaitable[object]]) -> None:
        """Once a sub-graph has moved its workflow, its entry in the ledger says whether it may run again."""
        await super()._move(outer, is_finishing, move)
        if name := self._child_pauses.pop(outer, None):
            self._attempt.keep_with_next_note(name, None)

    def _note_on_pause(self, key: Key, scope: Scope) -> str | None:
        """Its name. A wake-up is tried again over hours, so it takes its sub-graphs' workflows as it finds them."""
        run_id = self._attempt.key.cid
        if not self._has_resumed and key.graph == run_ids.graph_of(run_id):
            return _PAUSE
        return None if run_ids.kind_of(run_id) == run_ids.WAKE_UP else f"{_PAUSE} {self._name_of(key, scope)}"

    def _name_of(self, key: Key, scope: Scope | None) -> str:
        """The workflow, and the calls that led to it, since a run may come to one workflow several times."""
        calls = []
        while scope is not None:
            if (frame := self._frames.get(scope)) and frame.entry is not None:
                calls.append(frame.entry.number)
            scope = scope.outer
        return f"{calls} {key.text}"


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
