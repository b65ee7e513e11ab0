"""graph.task"""

from functools import partial

from engine.base.limits import Limits
from engine.language.model import Graph, Node
from engine.runtime.compile.call_mappings import Request
from engine.runtime.flows.definition import RESILIENCE_TASK
from engine.runtime.flows.resilience import answer_resilience
from engine.runtime.functions import function_call, require_function
from engine.runtime.outcome import CallFailure
from engine.runtime.program import Skill
from engine.runtime.skills.calling import Caller, Planned, required_text
from engine.runtime.walk import Walk


def compile_task(node: Node, graph: Graph, limits: Limits) -> Skill:
    name = required_text(node, "task", "NAME")
    caller = Caller(node, for_task=True)

    async def run_task(walk: Walk) -> str | CallFailure:
        def plan(request: Request) -> Planned:
            call, refusal = function_call(name, node.alias, request.body, request.headers, walk.cid)
            inside = partial(answer_resilience, walk.run, call.body, pause) if name == RESILIENCE_TASK else None
            return Planned(call, refusal, inside)

        async def pause(ms: int) -> None:
            await walk.scheduler.sleep(min(ms, caller.deadline_ms(walk)))

        caller.begin(walk)
        require_function(walk.run, name)
        return await caller.call_each(walk, name, plan)

    return run_task
