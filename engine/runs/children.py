"""The runs that async=true starts. Each is a run of its own, with its own id, trace and journal.

A `Family` turns a node's order into launches. What then runs them is `Background` in the live world, and the test suite
in a sealed one.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.values import Value
from engine.language.model import FLOW_PREFIX
from engine.runs.execution import Execution
from engine.runs.record import Launch, StartedChild
from engine.runtime.deployed import child_state
from engine.runtime.mocks import Mocks
from engine.runtime.ports import Answer, Call, error_answer
from engine.runtime.program import Program
from engine.runtime.spans import TRACE_HEADERS

ACCEPTED = 202


@dataclass(frozen=True, slots=True)
class Child:
    run_id: str
    launch: Launch
    depth: int  # how many graphs and flows lie above it, in this run or in earlier ones
    family: Family

    def execution(self, mocks: Mocks | None = None) -> Execution:
        """`mocks` is for runs that spend one set of them together. Otherwise the child has a copy of its parent's."""
        if mocks is not None:
            self.launch.mocks = mocks.remaining()
        execution = self.family.prepare(self.launch, mocks or Mocks(self.launch.mocks))
        execution.run_id = self.run_id
        self.family.adopt(execution, self.depth)
        return execution


Queue = Callable[[list[Child], int], None]  # takes children and how many may run at once; raises Problem if it is full


class Family:
    """One top-level run and all its descendants. They meet the world on the same terms, and share its limits."""

    def __init__(self, prepare: Callable[[Launch, Mocks], Execution], queue: Queue, limits: Limits) -> None:
        self.prepare = prepare
        self._queue = queue
        self._limits = limits
        self._size = 0

    def adopt(self, execution: Execution, depth: int = 0) -> None:
        """Let this run start children."""
        execution.start_children_with(partial(self._start, execution, depth))

    async def _start(self, parent: Execution, parent_depth: int, call: Call) -> Answer:
        order, limits = call.body, self._limits
        depth, count = parent_depth + order["depth"], len(order["children"])
        if depth > limits.call_depth:
            return _refusal(400, limits.exceeded("call_depth", "Graphs and flows are nested too deeply"))
        if self._size + count > limits.nested_calls:
            return _refusal(400, limits.exceeded("nested_calls", "This run and its children have started too many"))
        program = self._program(parent, call.target)
        mocks, settings = parent.run.mocks.remaining(), dict(parent.run.settings)
        approval = parent.launch.approval

        def launch(request: dict[str, Value]) -> Launch:
            child = Launch("async", program, _first_state(program, order, request), mocks, settings, approval=approval)
            child.way_in, child.caller, child.parent_run_id = "child", parent.launch.caller, parent.run_id
            child.trace_headers = TRACE_HEADERS.get()
            return child

        children = [Child(os.urandom(6).hex(), launch(request), depth, self) for request in order["children"]]
        try:
            self._queue(children, order["concurrency"])
        except Problem as problem:
            return _refusal(429, problem)
        self._size += count
        parent.children += (StartedChild(call.node, call.target, child.run_id) for child in children)
        return Answer(ACCEPTED, {"run_ids": [child.run_id for child in children]})

    def _program(self, parent: Execution, target: str) -> Program:
        """A graph is the very one whose schema the parent checked."""
        if not target.startswith(FLOW_PREFIX):
            return parent.walk.library.program(target)
        from engine.runtime.lone_flow import program_around

        return program_around(target, self._limits)


def _first_state(program: Program, order: dict[str, Value], request: dict[str, Value]) -> dict[str, Value]:
    terms = {"parent_id": order["parent_graph"], "cid": order["cid"], "ttl_ms": order["ttl"]}
    return child_state(program, request["body"], request["header"], **terms, instance=os.urandom(16).hex())


def _refusal(status: int, problem: Problem) -> Answer:
    return Answer(status, error_answer(status, str(problem)).body, delivery="unsent")
