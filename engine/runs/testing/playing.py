"""Playing the steps of one case, in a sandbox and on a virtual clock."""

import asyncio
import os
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from engine.base.masking import Masker
from engine.base.matching import Difference
from engine.base.values import admit
from engine.runs.approval import Decision, refuse_writes
from engine.runs.children import Child, Family
from engine.runs.execution import Execution, unused_mock_warnings
from engine.runs.record import Launch, RunRecord
from engine.runs.runner import Runner, Watch
from engine.runs.testing.cases import Case, Step, Wait
from engine.runs.testing.sandbox import Sandbox, store_task_for
from engine.runs.testing.subject import Subject
from engine.runs.testing.verdicts import Verdict, about_wakeup, compare, unknown_visits
from engine.runs.wakeups import wakeup_launch
from engine.runtime.library import Library
from engine.runtime.mocks import Mock, Mocks
from engine.runtime.ports import Call
from engine.runtime.trace import TraceLog
from engine.runtime.world import LiveWorld

CID_HEADER = "x-correlation-id"


class WatchedMocks(Mocks):
    """Every call is offered to the mocks first, so these see them all."""

    def __init__(self, case_mocks: Sequence[Mock], subject: Subject) -> None:
        super().__init__(case_mocks)
        self.calls: list[Call] = []  # leaving out those to the workflow store
        self._workspace = subject.workspace

    def take(self, call: Call) -> Mock | None:
        if not store_task_for(call, self._workspace):
            self.calls.append(call)
        return super().take(call)


class CasePlay:
    """It fills in the verdict, and stops at the first run that is not as expected."""

    def __init__(
        self,
        runner: Runner,
        subject: Subject,
        verdict: Verdict,
        decision: Decision,
        needs_approval: bool,
        watch: Watch | None,
    ) -> None:
        workspace, case = runner.workspace, verdict.case
        self._runner, self._subject, self._verdict, self._watch = runner, subject, verdict, watch
        self._approval = decision if needs_approval else None
        guard = None if decision.allowed else refuse_writes(workspace, decision.consent)
        self._sandbox = Sandbox(workspace, live=case.live, write_guard=guard, clock_ns=case.clock_ns)
        self._mocks = WatchedMocks(unmasked_mocks(case, workspace.masker), subject)

    async def run(self) -> None:
        verdict, cid = self._verdict, os.urandom(16).hex()
        for step in verdict.case.steps:
            verdict.step += 1
            if isinstance(step, Wait):
                await self._wait(step)
            else:
                await self._call(launch_of(self._runner, self._subject, step, cid, ()), step.expect)
            if not verdict.passed:
                break
        if verdict.step == len(verdict.case.steps) and verdict.runs[-1].launch.refusal is None:
            verdict.warnings += unused_mock_warnings(self._mocks)

    async def _wait(self, wait: Wait) -> None:
        verdict, expected, fired = self._verdict, wait.wakeups, list[dict[str, Any]]()
        async for wakeup in self._sandbox.clock.wait(wait.ms):
            launch = wakeup_launch(self._runner, self._subject.program(wakeup.graph), wakeup)
            await self._call(launch, expected[len(fired)] if expected and expected[len(fired) :] else {})
            if not verdict.passed:
                place = f"wakeups[{len(fired)}]"
                verdict.differences = [each._replace(path=f"{place}.{each.path}") for each in verdict.differences]
                return
            fired.append(about_wakeup(wakeup) | {"node": wakeup.node})
        if expected is not None and len(fired) != len(expected):
            verdict.differences = [Difference("wakeups", expected, fired)]

    async def _call(self, launch: Launch, expect: dict[str, Any]) -> None:
        verdict, mocks = self._verdict, self._mocks
        launch.mocks, mocks.calls = mocks.remaining(), []
        if self._approval is not None:
            launch.approval, launch.refusal = self._approval.event(), self._approval.refusal()
        record = await run_sealed(launch, self._sandbox, self._subject, mocks, self._watch, verdict.note_child)
        verdict.runs.append(record)
        verdict.warnings += [*record.warnings, *unknown_visits(expect, record)]
        if stop := launch.refusal or next(iter(self._sandbox.vetoes), None):  # not an answer that a case can expect
            verdict.problem = stop
            verdict.warnings = [each for each in verdict.warnings if each.code != "unmocked-call"]
            return
        verdict.differences = list(compare(expect, record, mocks.calls, self._runner.workspace.masker))
        if verdict.differences:
            verdict.problem = record.outcome.problem


def launch_of(runner: Runner, subject: Subject, step: Step, cid: str, mocks: Sequence[Mock]) -> Launch:
    unmask, limits = runner.workspace.masker.unmask, runner.workspace.limits
    headers = {CID_HEADER: cid} | unmask(step.headers)
    launch = runner.deployed_launch(subject.compiled, unmask(step.body), headers, unmask(step.query), mocks=mocks)
    launch.state["model"].update(admit(unmask(step.model), limits))
    return launch


async def run_sealed(
    launch: Launch,
    sandbox: Sandbox,
    library: Library,
    mocks: Mocks,
    watch: Watch | None = None,
    keep_child: Callable[[RunRecord], None] = lambda record: None,
) -> RunRecord:
    """One run on the virtual clock, and whatever work it leaves going on.

    Its children run after it, one at a time, so that they spend the mocks in the same order every time.
    """
    limits, children = launch.program.limits, deque[Child]()

    def prepare(launch: Launch, mocks: Mocks) -> Execution:
        world = LiveWorld(sandbox, limits, guard=sandbox.guard, virtual_clock=True, make_keeper=sandbox.make_keeper)
        return Execution(launch, world, library, limits, TraceLog(limits.trace_events), mocks)

    execution = prepare(launch, mocks)
    Family(prepare, lambda started, concurrency: children.extend(started), limits).adopt(execution)
    if watch is not None:
        watch(execution)
    record = await execution.finish()
    await execution.drain()
    while children:
        child = children.popleft().execution(mocks)
        keep_child(await child.finish())
        await child.drain()
        await asyncio.sleep(0)  # a short run never pauses by itself
    return record


def unmasked_mocks(case: Case, masker: Masker) -> list[Mock]:
    unmask = masker.unmask
    return [
        replace(mock, body=unmask(mock.body), headers=unmask(mock.headers), when=unmask(mock.when))
        for mock in case.mocks
    ]
