"""What the skills that make calls share: their state keys, `for_each`, and calls in flight."""

from collections.abc import Callable, Coroutine
from time import perf_counter
from typing import Any, NamedTuple

from engine.base.budgets import Budget
from engine.base.errors import Problem, Site
from engine.base.values import Value
from engine.language.numbers import parse_duration, read_whole
from engine.language.paths import Step, find, path_of
from engine.language.plan.call_policy import Policy, is_fatal, policy_of
from engine.language.plan.node_plan import NodePlan
from engine.runtime.compile.call_mappings import CompiledLine, Request, compile_inputs, compile_outputs
from engine.runtime.compile.for_each import compile_for_each
from engine.runtime.exchanges.exchange import Exchange
from engine.runtime.outcome import CallFailure
from engine.runtime.ports import Answer, Call
from engine.runtime.scheduler import Promise
from engine.runtime.skills.outcomes import Outcomes
from engine.runtime.walk import Walk

DEFAULT_CONCURRENCY = 3
MOST_CONCURRENCY = 30


class PreparedCall(NamedTuple):
    """A call that is ready to make."""

    call: Call
    refusal: Answer | None = None  # taken in place of making it
    inside: Callable[[], Coroutine[Any, Any, Answer]] | None = None  # the graph or flow that answers it
    exchange: Exchange | None = None  # makes it as several requests


Prepare = Callable[[Request], PreparedCall]  # is given the requests in list order


class Gathering(Budget):
    """One node's requests, or its answers. They count towards the run's limit too, until the node is done."""

    def __init__(self, walk: Walk, alias: str) -> None:
        super().__init__(walk.run.limits, "The requests or answers of this node")
        self._walk = walk
        self._alias = alias

    def add(self, value: Value) -> None:
        before = self.weight
        self.keep(value)
        self._walk.gather(self._alias, self.weight - before)


async def apply_lines(walk: Walk, lines: list[CompiledLine], *arguments: object) -> None:
    for line in lines:
        try:
            line.apply(walk.state, *arguments)
        except Problem as problem:
            raise problem.at(line.site) from None
        if perf_counter() > walk.scheduler.slice_end:
            await walk.serve_others()


async def apply_outputs(walk: Walk, lines: list[CompiledLine], after_failure: bool) -> None:
    """After a failed call its sources have no value, which is no news to report."""
    walk.run.gaps_expected = after_failure
    try:
        await apply_lines(walk, lines)
    finally:
        walk.run.gaps_expected = False


def policy_in_run(walk: Walk, plan: NodePlan) -> Policy:
    """A line that does not act as it seems to is a warning, or fails the node."""
    policy = policy_of(plan, walk.program.plan)
    for remark in policy.remarks:
        site, problem = Site(plan.alias, remark.entry.line), remark.problem
        if is_fatal(remark):
            raise problem.again().at(site)
        if not remark.is_read:
            walk.run.warn("idle-call-property", site, problem.message, problem.fix)
    return policy


class Caller:
    """The part of a calling node that does not depend on what it calls."""

    def __init__(self, plan: NodePlan) -> None:
        self.plan = plan
        self.alias = plan.alias
        self.site = Site(plan.alias)
        self.inputs = compile_inputs(plan)
        self.outputs = compile_outputs(plan)
        self.items = compile_for_each(plan) if plan.iterates else None
        self.ttl_s = parse_duration(plan.text("ttl"))
        wanted = read_whole(plan.text("concurrency"), 32)
        self.concurrency = DEFAULT_CONCURRENCY if wanted < 0 else min(max(wanted, 1), MOST_CONCURRENCY)
        self.stops_at_failure = plan.dialect.failure_ends_node

    def deadline_ms(self, walk: Walk) -> int:
        return self.ttl_s * 1000 if self.ttl_s else walk.ttl_ms

    def note(self, walk: Walk, value: Value, *steps: Step) -> None:
        """Write under the node's own name."""
        walk.state.write(path_of(self.alias, *steps), value, self.site)

    def forget(self, walk: Walk, *keys: str) -> None:
        for key in keys:
            walk.state.remove(path_of(self.alias, key), self.site)

    def begin(self, walk: Walk) -> None:
        self.forget(walk, "result", "header", "status", "error")

    def begin_outcomes(self, walk: Walk) -> Outcomes | None:
        """None unless the node has `settle=true`."""
        if "settle" not in self.plan.by_key or not policy_in_run(walk, self.plan).settles:
            return None
        self.forget(walk, "outcomes")
        return Outcomes(walk.run.limits)

    async def end_outcomes(self, walk: Walk, outcomes: Outcomes) -> str | CallFailure:
        """The node succeeds, whatever became of its items."""
        self.note(walk, outcomes.rows(), "outcomes")
        self.note(walk, 200, "status")
        if outcomes.failed and walk.scope is not None:
            walk.scope.note_handled(self.alias)  # a later write may make up for a refused one, as after a handler
        await apply_outputs(walk, self.outputs, bool(outcomes.failed))
        return self.conclude(walk, None)

    async def requests(self, walk: Walk, outcomes: Outcomes | None = None) -> list[Request]:
        """One request, or under `for_each` one for each item."""
        passes = self.items(walk.state, outcomes and outcomes.columns) if self.items else (None,)
        built, budget = [], Gathering(walk, self.alias)
        for _ in passes:
            built.append(request := Request(walk.run.limits))
            await apply_lines(walk, self.inputs, request)
            budget.add([request.body, request.headers])
        return built

    async def send(self, walk: Walk, calls: list[PreparedCall], settles: bool = False) -> list[Answer]:
        """Make the calls, `concurrency` at a time. The answers come back in the same order.

        Where a failure ends the node, they go in batches, and there are no answers past the first batch that has one.
        """
        budget = Gathering(walk, self.alias)
        if settles or not self.stops_at_failure:
            return await self._send_all(walk, calls, budget)
        answers: list[Answer] = []
        for first in range(0, len(calls), self.concurrency):
            if answers and walk.outcome.done and walk.is_overdue():
                raise walk.deadline_problem()
            batch = await self._send_all(walk, calls[first : first + self.concurrency], budget)
            answers += batch
            if any(answer.failed for answer in batch):
                break
        return answers

    async def _send_all(self, walk: Walk, calls: list[PreparedCall], budget: Gathering) -> list[Answer]:
        """Each call starts as soon as a place is free."""
        deadline_ms = self.deadline_ms(walk)
        answers: dict[int, Answer] = {}
        waiting = enumerate(calls)
        finished: Promise[Problem | None] = walk.scheduler.promise()

        async def work() -> None:
            try:
                for index, (call, refusal, inside, exchange) in waiting:
                    if finished.done:
                        return
                    if exchange is not None:
                        answers[index] = await exchange.answer(budget.add)
                    else:
                        answers[index] = refusal or await walk.run.call(call, deadline_ms, walk.trace, inside)
                        budget.add(answers[index].body)
                    if len(answers) < len(calls) and walk.outcome.done and walk.is_overdue():
                        raise walk.deadline_problem()  # a leftover may finish, but not go on for ever
            except Problem as problem:
                finished.settle(problem)
            if len(answers) == len(calls):
                finished.settle(None)

        for _ in range(min(self.concurrency, len(calls)) - 1):
            walk.scheduler.spawn(work())
        await work()
        if problem := await finished:
            raise problem
        return [answers[index] for index in range(len(calls))]

    def reported(self, earlier: CallFailure | None, later: CallFailure | None) -> CallFailure | None:
        """Which of two failures is the node's."""
        return (earlier or later) if self.stops_at_failure else (later or earlier)

    def conclude(self, walk: Walk, failure: CallFailure | None) -> str | CallFailure:
        """Leave the failed call's status, error and target under the node, or record that it has recovered."""
        walk.gathered.pop(self.alias, None)
        if failure is not None:
            self.note(walk, failure.target, "target")
            self.note(walk, failure.answer.status, "status")
            self.note(walk, failure.answer.body, "error")
            return failure
        if find(walk.state.root, "error.source") == self.alias:
            walk.state.write(path_of("error"), {"source": self.alias, "code": 200}, self.site)
        return "next"

    async def call_each(self, walk: Walk, target: str, prepare: Prepare) -> str | CallFailure:
        """The whole of a task or extension node, once its callee is known."""
        self.note(walk, target, "target")
        outcomes = self.begin_outcomes(walk)
        calls = [prepare(request) for request in await self.requests(walk, outcomes)]
        failure = None
        slot: tuple[Step, ...] = (None,) if self.items else ()
        for index, answer in enumerate(await self.send(walk, calls, outcomes is not None)):
            if outcomes is not None:
                outcomes.note(index, answer, answer.body)
            self.note(walk, answer.status, "status")
            if answer.headers and not (answer.failed and self.items):
                self.note(walk, answer.headers, "header", *slot)
            if answer.failed:
                failure = self.reported(failure, CallFailure(target, calls[index].call, answer))
            else:
                self.note(walk, answer.body, "result", *slot)
            if perf_counter() > walk.scheduler.slice_end:
                await walk.serve_others()
        if outcomes is not None:
            return await self.end_outcomes(walk, outcomes)
        verdict = self.conclude(walk, failure) if failure else None
        if failure is None or (self.items and not self.stops_at_failure):
            await apply_outputs(walk, self.outputs, failure is not None)
        return verdict or self.conclude(walk, None)


def required_text(plan: NodePlan, key: str, example: str) -> str:
    if text := plan.text(key):
        return text
    raise Problem("missing-property", f"{plan.role} needs the property {key}", f"Add the line {key}={example}")
