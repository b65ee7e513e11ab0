"""Runs in the live world."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Sequence
from functools import cached_property
from time import perf_counter
from typing import TYPE_CHECKING

from engine.base.errors import Problem
from engine.base.losses import Losses
from engine.base.text_forms import text_form
from engine.base.values import Value, admit
from engine.runs.approval import Decision, refuse_writes
from engine.runs.background import Background
from engine.runs.call_log import CallLog, entry_of, entry_without_record, interruption
from engine.runs.children import Family
from engine.runs.execution import Execution
from engine.runs.history import History
from engine.runs.record import Launch, RunRecord
from engine.runs.tracing import TracedRun, open_telemetry
from engine.runtime.deployed import request_state
from engine.runtime.library import Library
from engine.runtime.mocks import Mock, Mocks
from engine.runtime.program import Program
from engine.runtime.rates import Rates
from engine.runtime.scopes import Keeper
from engine.runtime.trace import TraceLog
from engine.runtime.world import LiveWorld
from engine.workspace.workspace import Workspace

if TYPE_CHECKING:
    from engine.runs.workflows.service import Workflows

_COMMAND_LINE = "command-line"  # the session of a dry run that names none

Watch = Callable[[Execution], None]  # told of each run as it starts, to report its progress


class Runner:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.log: CallLog = lambda entry: None  # told of each deployed call and each child; a way in sets its own
        self.warn: Callable[[str, dict[str, Value]], None] = lambda message, fields: None  # of what no caller hears
        self.is_server = False  # whether the process stays, and so can take background runs from the queue
        self.notices: list[str] = []  # for stderr, as the process starts
        self.background = Background(lambda: workspace.limits, self._keep_child, lambda entry: self.log(entry))
        self.history = History(workspace, self.background)
        self.calls_running = 0  # a server that is stopping waits for them
        self._rates = Rates(lambda: perf_counter() * 1000)
        self._leftovers: dict[asyncio.Task[None], Execution] = {}  # oldest first
        try:
            self._telemetry = open_telemetry(lambda text: workspace.masker.text(text))
        except Problem as problem:  # the variables may be meant for other programs, so this is no reason to stop
            self._telemetry = None
            self.notices.append(str(problem))

    @cached_property
    def workflows(self) -> Workflows:
        from engine.runs.workflows.service import Workflows

        return Workflows(self.workspace)

    def deployed_launch(
        self,
        program: Program,
        body: Value,
        headers: dict[str, Value] | None = None,
        query: dict[str, Value] | None = None,
        *,
        method: str = "POST",
        ip: str = "127.0.0.1",
        mocks: Sequence[Mock] = (),
    ) -> Launch:
        """A request from outside, with its JSON not yet admitted."""
        limits = self.workspace.limits
        texts = {name: text_form(value) for name, value in admit(headers, limits).items()} if headers else {}
        asked = {name: _query_value(value) for name, value in admit(query, limits).items()} if query else {}
        losses = Losses()
        body = admit(body, limits, losses=losses)
        state = request_state(program, body, texts, os.urandom(32).hex(), query=asked, method=method, ip=ip)
        return Launch("deployed", program, state, mocks, losses=losses)

    def prepare(
        self,
        launch: Launch,
        decision: Decision | None = None,
        log: TraceLog | None = None,
        journal_bytes: int = 0,
        library: Library | None = None,
    ) -> Execution:
        """With no `decision`, the graph is a deployed one, whose writes were approved when it was deployed."""
        workspace = self.workspace
        if decision is not None:
            launch.approval, launch.refusal = decision.event(), launch.refusal or decision.refusal()
        may_write = workspace.config.writes != "deny" if decision is None else decision.allowed
        guard = None if may_write else refuse_writes(workspace, (decision or Decision()).consent)
        is_real = launch.kind == "deployed" and decision is None and not launch.mocks
        session = None if is_real else launch.session or _COMMAND_LINE
        limits, is_traced = workspace.limits, log is not None

        def make_keeper() -> Keeper:
            from engine.runs.workflows.keeper import RunKeeper

            return RunKeeper(self.workflows, session)

        def in_world(launch: Launch, log: TraceLog | None, mocks: Mocks | None = None) -> Execution:
            world = LiveWorld(
                workspace.ports, limits, guard=guard, budget=journal_bytes, make_keeper=make_keeper, rates=self._rates
            )
            traced = TracedRun(self._telemetry, limits.run_spans) if self._telemetry else None
            return Execution(launch, world, library or workspace, limits, log, mocks, traced)

        def prepare_child(child: Launch, mocks: Mocks) -> Execution:
            """It has its parent's approval, and meets the same workflows, real or dry."""
            child.session = session
            return in_world(child, TraceLog(limits.trace_events) if is_traced else None, mocks)

        execution = in_world(launch, log)
        Family(prepare_child, self.background.add, limits).adopt(execution)
        return execution

    async def call(self, launch: Launch, watch: Watch | None = None, library: Library | None = None) -> RunRecord:
        """Call a deployed graph. A `library` stands in for the workspace's graphs and flows."""
        execution = self.prepare(launch, library=library)
        if watch is not None:
            watch(execution)
        channels, reporter = self.workspace.ports.progress.by_token, execution.walk.reporter
        if reporter is not None:
            channels[launch.progress_token] = reporter.channel
        self.calls_running += 1
        try:
            record = await execution.finish()
        except BaseException as error:
            self.log(entry_without_record(launch, execution.run_id, execution.took_ms(), interruption(error)))
            raise
        finally:
            if reporter is not None:  # calls that outlive the run tell nothing more
                channels.pop(launch.progress_token).listener = None
            self.calls_running -= 1
        self.log(entry_of(record))
        self.history.add(record, None)
        if (leftovers := self.let_finish(execution)) is None:
            execution.break_cycles()
        elif launch.in_background:  # they need its claim
            await asyncio.wait([leftovers])
        return record

    def let_finish(self, execution: Execution) -> asyncio.Task[None] | None:
        """Let the calls that outlived a run finish in the background."""
        if not execution.has_leftovers:
            return None
        task = asyncio.create_task(execution.drain())
        self._leftovers[task] = execution
        expiry = asyncio.get_running_loop().call_later(self.workspace.limits.ttl_ms / 1000, task.cancel)

        def forget(_: object) -> None:
            expiry.cancel()
            self._leftovers.pop(task, None)
            execution.abandon()  # a task that is cancelled before it starts cleans nothing up

        task.add_done_callback(forget)
        self._shed_leftovers()
        return task

    def _keep_child(self, execution: Execution, record: RunRecord) -> None:
        """A dry run's children are stored only if they fail, lest a long list push their parent out of its session."""
        if record.launch.session is None or record.outcome.status >= 400:
            self.history.add(record, record.launch.session)
        else:
            self.history.hold(record)
        self.let_finish(execution)

    def _shed_leftovers(self) -> None:
        """Cancel calls that outlived their runs, while there are too many.

        Nobody waits for them, so they could pile up without end. The largest go first, then the oldest.
        """
        limits = self.workspace.limits
        weights = {task: execution.held_bytes() for task, execution in self._leftovers.items()}
        while (too_large := sum(weights.values()) > limits.idle_bytes) or len(weights) > limits.leftover_runs:
            task = max(weights, key=weights.__getitem__) if too_large else next(iter(weights))
            del weights[task], self._leftovers[task]
            task.cancel()

    async def drain(self) -> None:
        """Wait for all that goes on after the runs that began it: children, and calls that outlived their run."""
        while self.background or self._leftovers:
            await self.background.drain()
            if self._leftovers:
                await asyncio.wait(list(self._leftovers))

    async def aclose(self) -> None:
        await self.background.aclose()
        for task in self._leftovers:
            task.cancel()
        await asyncio.gather(*self._leftovers, return_exceptions=True)
        if "workflows" in vars(self):
            await self.workflows.aclose()
        if self._telemetry is not None:
            await asyncio.to_thread(self._telemetry.close)


def _query_value(value: Value) -> Value:
    return list(map(text_form, value)) if type(value) is list else text_form(value)
