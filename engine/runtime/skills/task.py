"""graph.task"""

from functools import partial

from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import NodePlan
from engine.runtime.compile.call_mappings import Request
from engine.runtime.flows.definition import RESILIENCE_TASK
from engine.runtime.flows.resilience import answer_resilience
from engine.runtime.functions import function_call, require_function
from engine.runtime.outcome import CallFailure
from engine.runtime.program import Skill
from engine.runtime.skills.calling import Caller, PreparedCall, required_text
from engine.runtime.walk import Walk


def compile_task(plan: NodePlan, graph_plan: GraphPlan) -> Skill:
    name = required_text(plan, "task", "NAME")
    caller = Caller(plan)

    async def run_task(walk: Walk) -> str | CallFailure:
        def prepare(request: Request) -> PreparedCall:
            call, refusal = function_call(name, plan.alias, request.body, request.headers, walk.cid)
            inside = partial(answer_resilience, walk.run, call.body, pause) if name == RESILIENCE_TASK else None
            return PreparedCall(call, refusal, inside)

        async def pause(ms: int) -> None:
            await walk.scheduler.sleep(min(ms, caller.deadline_ms(walk)))

        caller.begin(walk)
        require_function(walk.run, name)
        return await caller.call_each(walk, name, prepare)

    return run_task
