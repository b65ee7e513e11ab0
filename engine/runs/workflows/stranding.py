"""What deploying or deleting a graph would do to the workflows that wait in it."""

from typing import Any

from engine.base.errors import Problem, clip
from engine.runs.workflows.service import Workflows
from engine.runtime.pause_points import can_resume, misfit
from engine.runtime.program import Program


async def stranded_by(workflows: Workflows, graph_id: str, new: Program | None) -> dict[str, int]:
    """By pause point, how many could be resumed now and could not be by `new`, which is None for a deletion."""
    before = deployed_pause_points(workflows, graph_id)  # with None, whoever waits was left by an earlier graph
    after = _pause_points(new)
    if not (after if before is None else before - after):
        return {}
    try:
        waiting = await workflows.store(None).count_by_pause_point(graph_id)
    except Problem:
        if before is None:
            return {}
        raise
    at_risk = sorted(name for name in waiting if before is None or name.lower() in before)
    return {name: waiting[name] for name in at_risk if name.lower() not in after}


def deployed_pause_points(workflows: Workflows, graph_id: str) -> set[str] | None:
    """In lower case. None if it is not deployed."""
    try:
        return _pause_points(workflows.workspace.program(graph_id))
    except Problem:
        return None


async def left_waiting(workflows: Workflows, graph_id: str) -> dict[str, Any]:
    """What to say of a graph that is about to be deleted."""
    try:
        stranded = await stranded_by(workflows, graph_id, None)
    except Problem as problem:
        return {"note": f"Workflows may be waiting in it, and could not be counted. {problem.message}"}
    note = f"It leaves {_summary(stranded)}. Their records are kept, and resume if it is deployed again."
    return {"waiting": sum(stranded.values()), "stranded": stranded, "note": note} if stranded else {}


def _summary(stranded: dict[str, int]) -> str:
    total = sum(stranded.values())
    places = ", ".join(f"{count:,} at {clip(name) or 'an unknown node'}" for name, count in stranded.items())
    return f"{total:,} waiting workflow{'' if total == 1 else 's'} ({clip(places, 400)})"


def refusal(graph_id: str, stranded: dict[str, int]) -> Problem:
    message = f"{graph_id} was not deployed: it could not resume {_summary(stranded)}"
    fix = (
        "Keep those pause points and the resume node, or let the workflows finish, or cancel them with steer_workflow. "
        "deploy_graph with force=true goes ahead; their records are kept, and resume after a rollback."
    )
    return Problem("strands-workflows", message, fix, status=409, stranded=stranded)


def _pause_points(program: Program | None) -> set[str]:
    if program is None or not can_resume(program.plan):
        return set()
    return {key for key in program.steps if misfit(program, key) is None}
