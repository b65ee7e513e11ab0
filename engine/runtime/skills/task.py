"""graph.task"""

import math
from functools import partial

from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import NodePlan
from engine.language.plan.server import server_of
from engine.language.python_code import name_taken, no_run
from engine.runtime.compile.call_mappings import Request
from engine.runtime.flows.definition import RESILIENCE_TASK
from engine.runtime.flows.resilience import answer_resilience
from engine.runtime.functions import function_call, python_call, require_function
from engine.runtime.http import HTTP_TASK
from engine.runtime.outcome import CallFailure
from engine.runtime.program import Skill
from engine.runtime.run import Run
from engine.runtime.skills.calling import Caller, PreparedCall, required_text
from engine.runtime.unsent_values import warn_of_task_request
from engine.runtime.walk import Walk


def compile_task(plan: NodePlan, graph_plan: GraphPlan) -> Skill:
    name = required_text(plan, "task", "NAME")
    caller, server = Caller(plan), server_of(plan)
    names_its_node = plan.dialect.task_headers

    async def run_task(walk: Walk) -> str | CallFailure:
        def prepare(request: Request) -> PreparedCall:
            headers = _with_origin(request.headers, walk, plan) if names_its_node else request.headers
            if server is not None:
                return PreparedCall(*function_call(name, plan.alias, request.body, headers, walk.cid, server))
            if plan.python is not None:
                return PreparedCall(python_call(plan.python, plan.alias, request.body, headers, walk.run))
            # The HTTP task's own 30 s would cut a call that the graph's deadline is there to allow.
            timeout_s = None if walk.program.deadline_ms is None else math.ceil(caller.deadline_ms(walk) / 1000)
            call, refusal = function_call(name, plan.alias, request.body, headers, walk.cid, http_timeout_s=timeout_s)
            if name == HTTP_TASK:
                warn_of_task_request(request.body, plan.alias, walk.run.losses, walk.state.host.warn)
            inside = partial(answer_resilience, walk.run, call.body, pause) if name == RESILIENCE_TASK else None
            return PreparedCall(call, refusal, inside)

        async def pause(ms: int) -> None:
            await walk.scheduler.sleep(min(ms, caller.deadline_ms(walk)))

        caller.begin(walk)
        if server is None:
            _require_callee(walk.run, plan, name)
        return await caller.call_each(walk, name, prepare)

    return run_task


def _with_origin(mapped: dict[str, str], walk: Walk, plan: NodePlan) -> dict[str, str]:
    """The engine's own headers replace mapped ones, however those are spelt."""
    origin = {"x-graph-id": walk.program.graph_id, "x-node": plan.alias} | walk.return_route(plan)
    return {name: text for name, text in mapped.items() if name.lower() not in origin} | origin


def _require_callee(run: Run, plan: NodePlan, name: str) -> None:
    if plan.python is not None:
        if run.world.ask("has_task", name):
            raise name_taken(name)
    elif plan.python_lacks_run and not run.mocks.covers(name) and not run.world.ask("has_task", name):
        raise no_run()
    else:
        require_function(run, name)
