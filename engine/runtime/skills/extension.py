"""graph.extension: a call to a deployed graph or a flow."""

from itertools import count

from engine.base.errors import Problem, Site
from engine.base.values import Value, without_nulls
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import NodePlan
from engine.runtime.compile.call_mappings import Request
from engine.runtime.deployed import INDEX_HEADER, call_child
from engine.runtime.flows.definition import FLOW_PREFIX
from engine.runtime.outcome import CallFailure
from engine.runtime.ports import Answer, Call, error_answer
from engine.runtime.program import Skill
from engine.runtime.skills.async_extension import ChildStarter
from engine.runtime.skills.calling import Caller, PreparedCall, required_text
from engine.runtime.walk import Walk


def compile_extension(plan: NodePlan, graph_plan: GraphPlan) -> Skill:
    callee = required_text(plan, "extension", "GRAPH-ID or flow://FLOW-ID")
    is_flow = plan.calls[0].kind == "flow"
    caller = Caller(plan)
    tells_position = plan.iterates and plan.dialect.item_positions and not is_flow
    if not caller.inputs and not caller.items:
        raise Problem("missing-property", "graph.extension needs an input list", "Add input[]=SOURCE -> NAME.")
    if plan.is_async:
        return ChildStarter(plan, tells_position).run

    async def answer(walk: Walk, body: Value, headers: dict[str, str]) -> Answer:
        run, deadline_ms = walk.run, caller.deadline_ms(walk)
        try:
            if is_flow:
                from engine.runtime.flows.execution import run_flow

                flow = walk.library.flow(callee.removeprefix(FLOW_PREFIX))
                return await run_flow(run, walk.library, flow, body, walk.cid, deadline_ms, walk.depth + 1)
            program = walk.library.program(callee)
        except Problem as problem:
            return error_answer(problem.status, str(problem))
        return await call_child(walk, program, body, headers, deadline_ms)

    async def run_extension(walk: Walk) -> str | CallFailure:
        positions = count()

        def prepare(request: Request) -> PreparedCall:
            body = without_nulls(request.body)
            headers = {INDEX_HEADER: str(next(positions))} if tells_position else {}
            headers |= {} if is_flow else walk.return_route(plan)
            call = Call(plan.calls[0].kind, callee, plan.alias, body, headers)
            return PreparedCall(call, walk.run.enter_nested(walk.depth), lambda: answer(walk, body, headers))

        caller.begin(walk)
        if is_flow and not walk.run.mocks.covers(callee):
            try:
                walk.library.flow(callee.removeprefix(FLOW_PREFIX))
            except Problem as problem:
                # Unlike an unknown graph, an unknown flow is a fault that no handler sees.
                raise Problem(problem.code, problem.message, problem.fix).at(
                    Site(plan.alias, f"extension={callee}")
                ) from None
        return await caller.call_each(walk, callee, prepare)

    return run_extension
