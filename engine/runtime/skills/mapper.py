"""graph.data.mapper"""

from time import perf_counter

from engine.base.errors import Problem
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import NodePlan
from engine.runtime.compile.mappings import compile_mapping
from engine.runtime.program import Skill
from engine.runtime.walk import Walk


def compile_mapper(plan: NodePlan, graph_plan: GraphPlan) -> Skill:
    if type(plan.properties.get("mapping")) is not list:
        raise Problem(
            "missing-property", "A mapper needs a mapping list", "Add mapping[]=SOURCE -> TARGET, with the []."
        )
    lines = [(compile_mapping(entry, graph_plan.graph.nodes), entry.site) for entry in plan.lines("mapping")]

    async def run_mapper(walk: Walk) -> str:
        state, scheduler = walk.state, walk.scheduler
        for apply, site in lines:
            try:
                apply(state)
            except Problem as problem:
                raise problem.at(site) from None
            if perf_counter() > scheduler.slice_end:
                await walk.serve_others()
        return "next"

    return run_mapper
