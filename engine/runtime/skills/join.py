"""graph.join and graph.island: the two skills that only steer."""

from engine.base.limits import Limits
from engine.language.model import Graph, Node
from engine.runtime.program import Skill
from engine.runtime.walk import Walk


def compile_join(node: Node, graph: Graph, limits: Limits) -> Skill:
    async def run_join(walk: Walk) -> str:
        step, marks = walk.program.steps[node.key], walk.marks
        # Branches arrive in alias order, so looking from the far end finds a missing one at once.
        fired = marks.visited[step] = all(map(marks.is_done, reversed(step.preceding)))
        return "next" if fired else ".sink"

    return run_join


def compile_island(node: Node, graph: Graph, limits: Limits) -> Skill:
    async def run_island(walk: Walk) -> str:
        return ".sink"

    return run_island
