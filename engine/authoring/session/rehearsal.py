"""What a run would send, found by playing it sealed off, so that a person can see it before they allow it."""

from collections.abc import Sequence
from typing import NamedTuple

from engine.analysis.contracts import is_write
from engine.authoring.session.instance import Instance
from engine.base.errors import Problem
from engine.base.previews import preview
from engine.base.values import Value
from engine.runs.record import Launch
from engine.runs.testing.playing import run_sealed
from engine.runs.testing.sandbox import Sandbox, store_task_for
from engine.runtime.mocks import Mock, Mocks
from engine.runtime.ports import Answer, Call
from engine.workspace.workspace import Workspace

_MOST_SHOWN = 10


class Rehearsal(NamedTuple):
    writes: list[tuple[str, Value]]  # the first few, each with its request
    total: int
    is_exact: bool  # no other system's answer could have shaped them


class _Stage(Sandbox):
    """Answers every call to another system, or to the owner's code, with an empty map."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.writes: list[tuple[str, Value]] = []
        self.write_count = 0
        self.is_exact = True
        self._has_made_up = False

    def guard(self, call: Call) -> Problem | None:
        return None

    async def call(self, call: Call) -> Answer:
        is_owners = call.kind == "task" and self._workspace.config.defines_task(call.target)
        if store_task_for(call, self._workspace) or not (is_owners or self._reaches_out(call)):
            return await super().call(call)
        if write := is_write(call, self._workspace.task_effect):
            self.write_count += 1
            self.is_exact &= not self._has_made_up
            if len(self.writes) < _MOST_SHOWN:
                self.writes.append((str(write), preview(call.request())))
        self._has_made_up = True
        return Answer(200, {})


async def rehearse(workspace: Workspace, instance: Instance, mocks: Sequence[Mock]) -> Rehearsal:
    """The instance is left as it is. A workflow starts from its beginning, since the store is sealed off too."""
    stage = _Stage(workspace)
    launch = Launch("dry", instance.program, {**instance.state.snapshot(), "output": {}}, mocks, instance.settings)
    await run_sealed(launch, stage, workspace, Mocks(mocks))
    return Rehearsal(stage.writes, stage.write_count, stage.is_exact)
