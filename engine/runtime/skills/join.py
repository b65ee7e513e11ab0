"""graph.join and graph.island: the two skills that only steer."""

from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import NodePlan
from engine.runtime.program import Skill
from engine.runtime.walk import Walk


def compile_join(plan: NodePlan, graph_plan: GraphPlan) -> Skill:
    async def run_join(walk: Walk) -> str:
        step, marks = walk.program.steps[plan.key], walk.marks
        # Branches arrive in alias order, so looking from the far end finds a missing one at once.
        fired = marks.visited[step] = all(map(marks.is_done, reversed(step.preceding)))
        return "next" if fired else ".sink"

    return run_join


def compile_island(plan: NodePlan, graph_plan: GraphPlan) -> Skill:
    async def run_island(walk: Walk) -> str:
        return ".sink"

    return run_island
