"""The worlds in which two versions are compared. What differs between two plays must come from the graphs alone.

A replay holds a run to its journal step by step. Here a call is looked up by its request instead, so that a version
which renames, reorders or drops calls can still be played to its end.
"""

import json
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable
from random import Random
from typing import Any
from uuid import UUID

from engine.base.errors import Problem, clip
from engine.base.text_forms import quoted
from engine.base.values import Value, publish
from engine.runs.replay.divergence import Comparer
from engine.runs.replay.steps import request_of
from engine.runs.testing.sandbox import Sandbox, store_task_for
from engine.runs.workflows.store_tasks import STORED
from engine.runtime.call_kinds import ASYNC_START, effect_of_call
from engine.runtime.ports import Answer, Call
from engine.runtime.scopes import GO_ON, KEEPER, PERSIST_TASK, Place
from engine.runtime.world import Journal
from engine.workspace.workspace import Workspace

UNRECORDED = "unrecorded-call"
_NEVER_ANSWERED = Answer(408, "The recorded call was not answered in time", delivery="unknown")


class SteadySandbox(Sandbox):
    """A test's sandbox whose clock stands still, and whose ids and random numbers are the same in each play."""

    def __init__(self, workspace: Workspace, began_ns: int) -> None:
        super().__init__(workspace, clock_ns=began_ns)
        self._ids, self._numbers = Random(1), Random(2)

    def uuid(self) -> str:
        return str(UUID(int=self._ids.getrandbits(128), version=4))

    def random(self) -> float:
        return self._numbers.random()


class RecordedSandbox(SteadySandbox):
    """Answers from one run's journal. It is that run's keeper too, so no store is touched."""

    def __init__(self, workspace: Workspace, journal: Journal, began_ns: int) -> None:
        super().__init__(workspace, began_ns)
        self._now_ns = began_ns
        self._recorded = list(journal.calls.values())
        answers = {ticket: answer for ticket, _, answer in journal.finished if answer is not None}
        self._answers: defaultdict[str, deque[Answer]] = defaultdict(deque)
        for ticket, call in journal.calls.items():
            self._answers[self._key(call)].append(answers.get(ticket, _NEVER_ANSWERED))
        self._drawn: defaultdict[str, deque[Any]] = defaultdict(deque)
        for port, _, value in journal.asked:
            if port in ("now_ns", "uuid", "random"):
                self._drawn[port].append(value)

    def now_ns(self) -> int:
        if times := self._drawn["now_ns"]:
            self._now_ns = times.popleft()
        return self._now_ns

    def uuid(self) -> str:
        return str(ids.popleft()) if (ids := self._drawn["uuid"]) else super().uuid()

    def random(self) -> float:
        return float(numbers.popleft()) if (numbers := self._drawn["random"]) else super().random()

    def guard(self, call: Call) -> Problem | None:
        if self._answers[self._key(call)] or self._needs_no_record(call):
            return None
        self.vetoes.append(veto := Problem(UNRECORDED, self._why_unrecorded(call), status=403))
        return veto

    async def call(self, call: Call) -> Answer:
        if call.python is None and (answers := self._answers[self._key(call)]):
            is_write = effect_of_call(call, self._workspace.task_effect).single_shot
            return answers.popleft() if is_write or len(answers) > 1 else answers[0]
        if call.kind == KEEPER:
            return Answer(GO_ON)
        if store_task_for(call, self._workspace) == PERSIST_TASK:
            return STORED
        return await self._ports.call(call)

    async def start_children(self, call: Call) -> Answer:
        veto = self.guard(call)
        return Answer(veto.status, veto.message, veto=veto) if veto else await self.call(call)

    def _needs_no_record(self, call: Call) -> bool:
        """Saving a pause, and whatever only computes. The demo API's port differs from one server to the next."""
        if store_task_for(call, self._workspace) == PERSIST_TASK:
            return True
        if call.http is not None:
            return not self._reaches_out(call)
        is_pure = effect_of_call(call, self._workspace.task_effect).effect == "none"
        return is_pure and not self._reaches_out(call)

    def _key(self, call: Call) -> str:
        """A Provider's name is no part of its request, and what a store is told decides no answer."""
        if call.kind in (KEEPER, ASYNC_START):
            return f"{call.kind} {call.target}"
        if task := store_task_for(call, self._workspace):
            return task
        return json.dumps([None if call.http else call.target, publish(request_of(call))], sort_keys=True)

    def _why_unrecorded(self, call: Call) -> str:
        masker = self._workspace.masker
        what = f"{call.http.method} {clip(masker.text(call.http.url), 300)}" if call.http else call.target
        nearest = next((each for each in self._recorded if each.target == call.target), None)
        found = Comparer(masker).values(request_of(nearest), request_of(call), ordered=False) if nearest else None
        if found is None:
            return f"calls {what} ({call.node}), and the run recorded no answer for that"
        path, recorded, now = (found.path, *(_shown(value) for value in found[1:]))
        return f"calls {what} ({call.node}) with {path} {now}, where the recorded call had {recorded}"


class NoKeeper:
    """Hands every call to the sandbox, which has recorded what the real keeper said."""

    async def call(self, call: Call, place: Place | None, send: Callable[[Call], Awaitable[Answer]]) -> Answer:
        return await send(call)

    def drawn(self, port: str, place: Place, fresh: Value) -> Value:
        return fresh

    def let_go(self) -> None:
        """It holds no workflow."""


def _shown(value: Value) -> str:
    return "absent" if type(value) is object else quoted(value, 200)
