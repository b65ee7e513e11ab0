"""Whether a graph can go on from the place where a record says that it paused."""

from engine.base.text_forms import quoted
from engine.base.values import Value
from engine.language.model import RESUME
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.skills import role_of
from engine.runtime.program import Program, Step
from engine.runtime.scopes import RETRIEVE_TASK


def pause_point(program: Program, name: Value) -> Step | None:
    return program.steps.get(name.lower()) if type(name) is str else None


def misfit(program: Program, name: Value) -> str | None:
    """Resuming runs any node but a checkpoint again. That is meant for a decision, and would repeat another's work."""
    step = pause_point(program, name)
    if step is not None and (step.is_checkpoint or role_of(step.node.skill).decides):
        return None
    fault = "which this graph lacks" if step is None else "which no longer leads to suspend"
    return f"The suspended record names the pause point {quoted(name)}, {fault}"


def can_resume(graph_plan: GraphPlan) -> bool:
    """From the built-in store."""
    resumes = (node for node in graph_plan.graph.nodes.values() if graph_plan.skill_of(node) == RESUME)
    return any(plan.text("task") == RETRIEVE_TASK and plan.server is None for plan in map(graph_plan.of, resumes))
