"""graph.extension: a call to a deployed graph or a flow."""

from engine.base.errors import Problem, Site
from engine.base.limits import Limits
from engine.base.values import Value, without_nulls
from engine.language.model import Graph, Node
from engine.runtime.compile.call_mappings import Request
from engine.runtime.deployed import call_child
from engine.runtime.flows.definition import FLOW_PREFIX
from engine.runtime.outcome import CallFailure
from engine.runtime.ports import Answer, Call, error_answer
from engine.runtime.program import Skill
from engine.runtime.skills.calling import Caller, Planned, required_text
from engine.runtime.walk import Walk


def compile_extension(node: Node, graph: Graph, limits: Limits) -> Skill:
    callee = required_text(node, "extension", "GRAPH-ID or flow://FLOW-ID")
    is_flow = callee.startswith(FLOW_PREFIX)
    caller = Caller(node)
    if not caller.inputs and not caller.items:
        raise Problem("missing-property", "graph.extension needs an input list", "Add input[]=SOURCE -> NAME.")

    async def answer(walk: Walk, body: Value) -> Answer:
        run, deadline_ms = walk.run, caller.deadline_ms(walk)
        try:
            if is_flow:
                from engine.runtime.flows.execution import run_flow

                flow = walk.library.flow(callee.removeprefix(FLOW_PREFIX))
                return await run_flow(run, walk.library, flow, body, walk.cid, deadline_ms, walk.depth + 1)
            program = walk.library.program(callee)
        except Problem as problem:
            return error_answer(problem.status, str(problem))
        return await call_child(walk, program, body, deadline_ms)

    async def run_extension(walk: Walk) -> str | CallFailure:
        def plan(request: Request) -> Planned:
            body = without_nulls(request.body)
            call = Call("flow" if is_flow else "graph", callee, node.alias, body)
            return Planned(call, walk.run.enter_nested(walk.depth), lambda: answer(walk, body))

        caller.begin(walk)
        if is_flow and not walk.run.mocks.covers(callee):
            try:
                walk.library.flow(callee.removeprefix(FLOW_PREFIX))
            except Problem as problem:
                # Unlike an unknown graph, an unknown flow is a fault that no handler sees.
                raise Problem(problem.code, problem.message, problem.fix).at(
                    Site(node.alias, f"extension={callee}")
                ) from None
        return await caller.call_each(walk, callee, plan)

    return run_extension
