"""Driving one run to its outcome, in whatever world it is given: live, on a virtual clock or replayed."""

import os
import time
from collections.abc import Awaitable, Callable
from functools import cached_property

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.previews import preview
from engine.base.values import weigh
from engine.language.model import FLOW_PREFIX
from engine.runs.call_log import entry_of, entry_without_record, interruption
from engine.runs.dialect_warnings import dialect_warnings
from engine.runs.record import Launch, PinnedLibrary, RunRecord, StartedChild
from engine.runs.tracing import TracedRun
from engine.runtime.branches import Branches
from engine.runtime.conclusion import conclude
from engine.runtime.deployed import INDEX_HEADER, item_index_in
from engine.runtime.graph_host import GraphHost
from engine.runtime.library import Library
from engine.runtime.mocks import Mocks
from engine.runtime.ports import Answer, Call
from engine.runtime.run import Run, RunWarning
from engine.runtime.scopes import Keeper, Scope
from engine.runtime.skills.registry import compile_skill
from engine.runtime.trace import TRACE_VERSION, TraceLog
from engine.runtime.walk import Walk
from engine.runtime.world import LiveWorld, World


class Execution:
    def __init__(
        self,
        launch: Launch,
        world: World,
        library: Library,
        limits: Limits,
        log: TraceLog | None = None,
        mocks: Mocks | None = None,
        traced: TracedRun | None = None,
    ) -> None:
        """`mocks` lets several runs spend the launch's mocks together; they then report the unused ones themselves."""
        self.run_id = os.urandom(6).hex()
        self.launch = launch
        self.children: list[StartedChild] = []
        self._began = 0, 0.0  # on the wall clock in ms, and on the performance counter
        self._world = world
        self._library = PinnedLibrary(library)
        self._owns_mocks = mocks is None
        mocks = mocks or Mocks(launch.mocks)
        self._traced = traced
        spans = traced.spans if traced else None
        self.run = Run(world, limits, mocks=mocks, log=log, settings=dict(launch.settings), spans=spans)
        self.walk = Walk(
            self.run,
            self._library,
            compile_skill,
            launch.program,
            launch.state,
            marks=launch.marks and launch.marks.copy(),
            item_index=_item_index(launch),
            cuts_ttl=launch.kind == "async",  # its parent cannot be told of a refusal
        )
        self.walk.wakeup = launch.wakeup
        if launch.in_background:
            self.walk.scope = Scope(None, self.walk.is_forked)
        self.run.abort = self.walk.fail
        self.walk.state.host = host = GraphHost(self.run, launch.program.plan)
        if launch.losses:
            host.take_request(launch.losses, launch.state)
        if isinstance(world, LiveWorld):
            world.scheduler = self.run.scheduler

    @property
    def has_leftovers(self) -> bool:
        """Whether calls that began before the run ended are still to finish."""
        return not self.run.scheduler.idle

    def held_bytes(self) -> int:
        """Roughly the memory held by the calls that are still going on after the run ended."""
        held = sum(holder.held_bytes(False) for holder in self.run.pool.holders)
        return held + self.walk.state.written_bytes + self._first_bytes

    @cached_property
    def _first_bytes(self) -> int:
        try:
            return weigh(self.launch.state.get("input"), self.run.limits)
        except Problem:
            return self.run.limits.state_bytes

    def start_children_with(self, start: Callable[[Call], Awaitable[Answer]]) -> None:
        assert isinstance(self._world, LiveWorld)
        self._world.start_children = start

    def keep_with(self, keeper: Keeper) -> None:
        assert isinstance(self._world, LiveWorld)
        self._world.keeper = keeper

    async def finish(self) -> RunRecord:
        self._began = time.time_ns() // 1_000_000, time.perf_counter()
        if self._traced:
            self._traced.start(self.launch, self.run_id)
        try:
            self._start()
            await self.run.scheduler.drive(self.walk.outcome)
            if self.walk.workflow is not None:
                await self._conclude()
        except BaseException as error:
            self.abandon()
            if self._traced:
                self._traced.end(entry_without_record(self.launch, self.run_id, self.took_ms(), interruption(error)))
            raise
        if self.run.scheduler.stopped:
            self.abandon()
        elif not self.has_leftovers:
            self._let_go()
        record = self._record()
        if self._traced:
            self._traced.end(entry_of(record), self.has_leftovers)
        return record

    def took_ms(self) -> float:
        """So far."""
        return round((time.perf_counter() - self._began[1]) * 1000, 3)

    def cut_short(self, problem: Problem) -> RunRecord:
        """The record of a run whose `finish` was cancelled."""
        assert isinstance(self._world, LiveWorld)
        self._world.journal.interrupted = True
        self.walk.fail(problem)
        return self._record()

    async def drain(self) -> None:
        try:
            await self.run.scheduler.drive()
        finally:
            self.abandon()

    def abandon(self) -> None:
        self.run.abandon()
        self._let_go()

    def break_cycles(self) -> None:
        """For a run that is over. Collecting its parts as garbage would cost a small call a third more."""
        assert isinstance(self._world, LiveWorld)
        self.run.abort = self.run.pool.on_overflow = self._world.scheduler = self._world.start_children = None

    async def _conclude(self) -> None:
        scheduler = self.run.scheduler
        concluded = scheduler.promise()

        async def branch() -> None:
            concluded.settle(await conclude(self.walk))

        scheduler.spawn(branch())
        await scheduler.drive(concluded)

    def _let_go(self) -> None:
        if isinstance(self._world, LiveWorld) and self._world.keeper is not None:
            self._world.keeper.let_go()

    def _start(self) -> None:
        launch, walk = self.launch, self.walk
        if walk.trace:
            about = {"version": TRACE_VERSION, "graph_id": launch.program.graph_id, "kind": launch.kind}
            walk.trace.event("run.start", **about, input=preview(launch.state.get("input")))
            if launch.approval:
                walk.trace.event("approval", **launch.approval)
        if launch.refusal is not None:
            walk.fail(launch.refusal.again())
        elif launch.node is not None:
            Branches(walk).start_one(launch.program.steps[launch.node.lower()])
        else:
            if launch.kind == "async" and launch.program.graph_id.startswith(FLOW_PREFIX):
                from engine.runtime.lone_flow import call_the_flow

                launch.program.steps["root"].skill = call_the_flow
            Branches(walk).start()

    def _record(self) -> RunRecord:
        started_ms, took_ms = self._began[0], self.took_ms()
        walk, log, outcome = self.walk, self.run.log, self.walk.outcome.value
        if walk.trace:
            problem = outcome.problem
            failure = {"code": problem.code, "node": problem.node, "error": problem.message} if problem else {}
            walk.trace.summarise_all()
            walk.trace.event("run.end", ok=problem is None, **failure, output=preview(outcome.output))
        of_dialects = dialect_warnings(self.launch.program, self._library)
        warnings = [*self.launch.warnings, *of_dialects, *self.run.warnings.values()]
        if self._owns_mocks and self.launch.refusal is None and not self.children:  # a child may yet use them
            warnings += unused_mock_warnings(self.run.mocks)
        if outcome.problem and outcome.problem.code == "deadline" and self.run.http_writes and not walk.workflow:
            warnings.append(_writes_before_deadline(self.run.http_writes))
        return RunRecord(
            self.run_id,
            started_ms,
            took_ms,
            self.launch,
            self._library,
            self._world.close_journal() if isinstance(self._world, LiveWorld) else None,
            outcome,
            walk.state.snapshot(),
            walk.path,
            warnings,
            log,
            log.close() if log else None,
            written_bytes=walk.state.written_bytes,
            children=tuple(self.children),
            workflow=walk.workflow,
        )


def _item_index(launch: Launch) -> str:
    """A child of either dialect pauses under the position that its parent told it."""
    if launch.kind == "async":
        return str(launch.state["input"]["header"].get(INDEX_HEADER, ""))
    return item_index_in(launch.state, launch.program.plan.dialect)


def _writes_before_deadline(count: int) -> RunWarning:
    message = f"Before its deadline the run had sent {count:,} writes, and nothing has undone them"
    fix = "Running it again sends them again. First find out what took effect, or give each write an idempotency-key."
    return RunWarning("writes-before-deadline", "", "", message, fix)


def unused_mock_warnings(mocks: Mocks) -> list[RunWarning]:
    fix = "Check its when, and that the run reaches the node that makes the call; or remove it."
    if any(mock.times for mock in mocks.all):
        fix += " Each run counts times from zero."
    return [
        RunWarning("unused-mock", "", "", f"mocks[{index}], for {mock.target}, answered no call", fix)
        for index, mock in enumerate(mocks.all)
        if not mocks.uses[mock]
    ]
