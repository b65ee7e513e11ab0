"""One run of a flow, on the scheduler of the run that called it.

Every task waits for a call or a timer, so even an endless loop keeps returning to the scheduler and meets its deadline.
"""

from __future__ import annotations

from functools import partial
from time import perf_counter

from engine.base.errors import Problem, Site, clip
from engine.base.values import Value, weigh, without_nulls
from engine.language.paths import path_of
from engine.runtime.flows.actions import Action, Draft, as_headers
from engine.runtime.flows.definition import FLOW_PREFIX, RESILIENCE_TASK, Flow, FlowLibrary, Task, task_label
from engine.runtime.flows.loading import unknown_task_fix
from engine.runtime.flows.resilience import answer_resilience
from engine.runtime.flows.routing import Router, Start, unhandled
from engine.runtime.flows.state import Family, FlowState, as_int
from engine.runtime.functions import function_call, require_function
from engine.runtime.http import HTTP_TASK
from engine.runtime.ports import Answer, Call, error_answer
from engine.runtime.run import Run
from engine.runtime.scheduler import SERVE_OTHERS, Promise
from engine.runtime.unsent_values import warn_of_task_request

_OUTPUT = path_of("output")


async def run_flow(
    run: Run, flows: FlowLibrary, flow: Flow, body: Value, cid: str | None, deadline_ms: int, depth: int
) -> Answer:
    """Returns when the flow answers. After a `response` task it goes on as branches of the run."""
    request = {"body": without_nulls(body), "header": {}, "ttl": deadline_ms}
    cid = (cid or "").strip() or run.hex_id()
    return await Execution(run, flows, flow, request, cid, deadline_ms, depth, None).answer()


class Execution:
    def __init__(
        self,
        run: Run,
        flows: FlowLibrary,
        flow: Flow,
        request: Value,
        cid: str,
        deadline_ms: int,
        depth: int,
        family: Family | None,
    ) -> None:
        """`family` is None for a flow that a graph calls."""
        self._run = run
        self._flows = flows
        self._flow = flow
        self._cid = cid
        self._deadline_ms = deadline_ms
        self._depth = depth
        self._is_top = family is None
        self._scheduler = run.scheduler
        self._trace = run.trace(within=FLOW_PREFIX + flow.id)
        model = {"cid": cid, "flow": flow.id, "instance": run.hex_id(), "ttl": deadline_ms}
        watcher = self._trace_write if self._trace else None
        self._state = FlowState({"input": request, "model": model}, run, family or Family(), watcher)
        self._router = Router(flow, self._state)
        self._answered: Promise[Answer] = run.scheduler.promise()
        self._closed = False
        self._branches = 0
        self._bytes_in_flight = self._bytes_waiting = 0
        self._last_task = flow.first_task
        self._pauses: dict[int, Promise[None]] = {}  # by ticket
        self._expires_ms = run.world.elapsed_ms() + deadline_ms
        self._deadline = run.scheduler.after(deadline_ms, self._expire)
        run.pool.holders.add(self)

    def held_bytes(self, exactly: bool) -> int:
        return self._state.held_bytes(exactly) + self._bytes_in_flight + self._bytes_waiting

    def release(self) -> None:
        self._run.pool.holders.discard(self)
        self._state.release()

    async def answer(self) -> Answer:
        await self._spawn([Start(self._flow.first_task)])
        return await self._answered

    async def _spawn(self, starts: list[Start]) -> None:
        self._branches += len(starts)
        for start in starts:
            self._scheduler.spawn(self._branch(start))
            if perf_counter() > self._scheduler.slice_end:
                await SERVE_OTHERS

    async def _branch(self, start: Start) -> None:
        """Go from task to task for as long as there is one way on."""
        try:
            while not self._closed:
                following = await self._perform(start)
                if len(following) != 1:
                    if self._branches - 1 + len(following) > self._run.limits.loop_items:
                        raise self._run.limits.exceeded("loop_items", "Too many tasks are running at once")
                    await self._spawn(following)
                    break
                (start,) = following
        except Problem as problem:
            self._abort(start.name, problem)
        self._branches -= 1
        if not self._branches and not self._closed:
            self._run_dry()
        if not self._branches:
            self.release()

    async def _perform(self, start: Start) -> list[Start]:
        """Run one task, and give those that follow it."""
        task, trace, began = self._task(start.name), self._trace, perf_counter()
        self._last_task = task.name
        if trace:
            trace.node_start(task.name)
        self._state.begin_rules(**({"error": start.error} if start.error else {}))
        draft = await self._apply(task, task.inputs, start.element)
        if delay_ms := self._delay_ms(task):
            if trace:
                trace.event("delay", node=task.name, delay_ms=delay_ms)
            await self._hold(draft, delay_ms)
        if self._closed:
            return []
        ttl_ms = task.ttl_ms or self._deadline_ms
        answer = await self._call(task, task.process, draft.final_body(), draft.headers, ttl_ms)
        if self._closed:
            return []
        following = self._fail(task, start, answer) if answer.failed else await self._succeed(task, start, answer)
        if trace:
            way_out = "failed" if answer.failed else task.execution
            trace.node_end(
                task.name, skill=task.process, exit=way_out, took_ms=round((perf_counter() - began) * 1000, 3)
            )
        return following

    def _task(self, name: str) -> Task:
        task = self._flow.tasks.get(name)
        if task is None:
            fix = unknown_task_fix(name, self._flow.tasks)
            raise Problem("bad-flow", f"There is no task named '{clip(name)}'", fix, status=500)
        if fault := task.disabled:
            raise Problem(fault.code, fault.message, fault.fix, line=fault.line, status=500)
        return task

    async def _apply(self, task: Task, actions: tuple[Action, ...], element: dict[str, Value] | None = None) -> Draft:
        draft = Draft(self._run.limits, element)
        for site, apply in actions:
            try:
                apply(self._state, draft)
            except Problem as problem:
                problem.line = site.line
                raise
            if perf_counter() > self._scheduler.slice_end:
                await SERVE_OTHERS
                if self._run.world.interrupts(self._expires_ms):  # timers wait while any branch is ready
                    self._expire()
                    return draft
        for key, value in draft.external:
            self._scheduler.spawn(self._tell_state_machine(task, key, value))
        return draft

    def _delay_ms(self, task: Task) -> int:
        if task.delay is None or isinstance(task.delay, int):
            return task.delay or 0
        value = task.delay.find(self._state.root)
        ms = max(1, as_int(value))
        return 0 if value is None or ms >= self._deadline_ms else ms

    async def _hold(self, draft: Draft, ms: int) -> None:
        """Wait with a request that is already built."""
        weight = draft.weight + draft.body.written_bytes
        self._bytes_waiting += weight
        self._run.pool.charge(weight)
        await self._pause(ms)
        self._bytes_waiting -= weight

    async def _pause(self, ms: int) -> None:
        """Wait, but no longer than the flow stays open."""
        if not self._closed:
            woken: Promise[None] = self._scheduler.promise()
            ticket = self._scheduler.after(ms, lambda: woken.settle(None))
            self._pauses[ticket] = woken
            await woken
            del self._pauses[ticket]

    async def _call(self, task: Task, process: str, body: Value, headers: dict[str, str], ttl_ms: int | None) -> Answer:
        """With no `ttl_ms`, a flow runs under its own `flow.ttl`."""
        limits = self._run.limits
        weight = weigh([body, headers], limits, depth=-1)
        if self._bytes_in_flight + weight > limits.state_bytes:
            raise limits.exceeded("state_bytes", "The requests in flight are too large together")
        self._bytes_in_flight += weight
        try:
            self._run.pool.charge(weight)
            if process.startswith(FLOW_PREFIX):
                answer = await self._call_flow(Call("flow", process, task.name, without_nulls(body), headers), ttl_ms)
            else:
                answer = await self._call_function(task, process, body, headers)
        finally:
            self._bytes_in_flight -= weight
        return Answer(answer.status, without_nulls(answer.body), answer.headers)

    async def _call_function(self, task: Task, name: str, body: Value, headers: dict[str, str]) -> Answer:
        run = self._run
        call, refusal = function_call(name, task.name, body, headers, self._cid)
        if refusal is not None:
            await self._pause(0)
            return refusal
        if name == HTTP_TASK:
            warn_of_task_request(body, task.name, run.losses, run.warn)
        if name == RESILIENCE_TASK:
            inside = partial(answer_resilience, run, call.body, self._pause)
            return await run.call(call, self._deadline_ms, self._trace, inside)
        try:
            require_function(run, name)
        except Problem as problem:
            raise Problem(problem.code, f"There is no function named '{clip(name)}'", problem.fix, status=404) from None
        return await run.call(call, self._deadline_ms, self._trace)

    async def _call_flow(self, call: Call, ttl_ms: int | None) -> Answer:
        run = self._run
        flow: Flow | Answer
        try:
            flow = self._flows.flow(call.target.removeprefix(FLOW_PREFIX))
        except Problem as problem:
            if not run.mocks.covers(call.target):
                raise Problem(problem.code, problem.message, problem.fix, status=500) from None
            flow = error_answer(500, str(problem))  # for a call that no mock fits
        if refusal := run.enter_nested(self._depth):
            return refusal
        deadline_ms = ttl_ms or (min(flow.ttl_ms, run.limits.ttl_ms) if isinstance(flow, Flow) else self._deadline_ms)

        async def inside() -> Answer:
            if isinstance(flow, Answer):
                return flow
            request = without_nulls({"header": call.headers or None, "ttl": ttl_ms})
            if call.body is not None:
                request = {"body": call.body, **request}
            child = Execution(
                run, self._flows, flow, request, self._cid, deadline_ms, self._depth + 1, self._state.family
            )
            return await child.answer()

        return await run.call(call, deadline_ms, self._trace, inside)

    async def _tell_state_machine(self, task: Task, key: str, value: Value) -> None:
        process = self._flow.state_machine or ""
        kind, body = ("remove", None) if value is None else ("put", {"data": value})
        try:
            answer = await self._call(task, process, body, {"key": key, "type": kind}, None)
        except Problem as problem:
            self._run.warn(
                "state-machine-failed", task.site, f"{process} was not called: {problem.message}", problem.fix
            )
            return
        if answer.failed:
            self._run.warn("state-machine-failed", task.site, f"{process} answered {answer.status} for ext:{clip(key)}")

    async def _succeed(self, task: Task, start: Start, answer: Answer) -> list[Start]:
        self._state.begin_rules(result=answer.body, status=answer.status, header=answer.headers)
        await self._apply(task, task.outputs)
        following = self._router.within_group(start)
        if following is not None:
            return following
        if task.execution in ("end", "response"):
            output = self._state.read(_OUTPUT) or {}
            status = 200 if output.get("status") is None else as_int(output["status"])
            body, headers = without_nulls(output.get("body")), as_headers(output.get("header"))
            self._answered.settle(Answer(status if 100 <= status <= 599 else 200, body, headers))
        if task.execution == "end":
            self._close()
        return self._router.by_execution(task, start)

    def _fail(self, task: Task, start: Start, failure: Answer) -> list[Start]:
        handler = self._router.handler(task, start, failure)
        if handler is None:
            self._answered.settle(unhandled(failure))
            self._close()
            return []
        if self._trace:
            self._trace.exception(task.name, failure.status, handler.name)
        return [handler]

    def _abort(self, name: str, problem: Problem) -> None:
        task = self._flow.tasks.get(name)
        label = task.site.node if task and not task.disabled else FLOW_PREFIX + self._flow.id
        if self._trace:
            self._trace.event("branch.stop", node=name, reason=str(problem))
        self._answered.settle(error_answer(problem.status, f"{label}: {problem}"))
        self._close()

    def _run_dry(self) -> None:
        """No task is left to run."""
        if not self._answered.done:
            message = f"{FLOW_PREFIX}{self._flow.id} stopped after task {self._last_task} without answering"
            fix = "Lead on to a task with execution: end or response."
            if not self._is_top:
                # Only the deadlines decide whether the parent may catch a sub-flow's 408, so it is not given early.
                self._run.warn("flow-stalled", Site(task_label(self._flow.id, self._last_task)), message, fix)
                return
            self._answered.settle(Answer(408, f"{message}. {fix}"))
        self._close()

    def _expire(self) -> None:
        late = f"{FLOW_PREFIX}{self._flow.id} passed its deadline of {self._deadline_ms} ms at task {self._last_task}"
        self._answered.settle(Answer(408, late))
        self._close()

    def _close(self) -> None:
        self._closed = True
        self._scheduler.cancel(self._deadline)
        for ticket, woken in self._pauses.items():
            self._scheduler.cancel(ticket)
            woken.settle(None)

    def _trace_write(self, site: Site, path: str, value: Value) -> None:
        if self._trace:
            self._trace.write(Site(site.node.removeprefix(task_label(self._flow.id, "")), site.line), path, value)
