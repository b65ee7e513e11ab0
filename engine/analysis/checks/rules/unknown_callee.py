"""A task, graph or flow that does not exist."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import neighbour_rule
from engine.analysis.checks.review import Review
from engine.base.errors import clip
from engine.language.model import RESUME, SUSPEND, TASK
from engine.language.plan.node_plan import NodePlan

_UNFIT_STORE = {SUSPEND: "v1.redis.retrieve.model", RESUME: "v1.redis.persist.model"}


@neighbour_rule("unknown-callee", when=lambda node: node.calls, hides_the_walk=["unknown-callee"])
def unknown_callee(review: Review, plan: NodePlan) -> Iterator[Report]:
    if plan.role == TASK and (plan.server or plan.server_problem):  # only its server knows the name
        return
    if plan.python or plan.python_lacks_run:  # the name is the step's own
        return
    for entry in (*plan.lines("task"), *plan.lines("extension")):
        name = entry.text.strip()
        known = review.tasks if entry.key == "task" else review.callable_ids
        if not name or name in known:
            continue
        described = review.environment.describe_task(name) if entry.key == "task" else None
        if described is not None and described.exists:  # its server has not said yet which tools it has
            continue
        if name.startswith("flow://") and (failure := review.environment.flow_failure(name.removeprefix("flow://"))):
            yield report_line(entry, "unknown-callee", failure.message, f"Mend the flow's file. {failure.fix}")
            continue
        if entry.key == "task" and name.startswith("mcp."):
            kind, fix = "task", "list_graphs kind=tasks shows the tools on offer. The owner adds more under [mcp]."
        elif entry.key == "task":
            kind, fix = "task", "Register it under [tasks] in minigraph.toml; list_graphs kind=tasks shows the others."
        elif name.startswith("flow://"):
            kind, fix = "flow", "Add it to the workspace's flows folder; list_graphs kind=flows shows the others."
        else:
            kind, fix = "deployed graph", "Deploy it first; list_graphs shows the others. A flow is named flow://ID."
        exact = (other for other in (f"flow://{name}", name.removeprefix("flow://")) if other in known)
        fitting = [other for other in known if other != _UNFIT_STORE.get(plan.role)]
        longer = [other for other in fitting if other.startswith(f"{name}.")]
        meant = next(exact, None) or (longer[0] if len(longer) == 1 else review.nearest(name, fitting, cutoff=0.75))
        message = f"There is no {kind} named '{clip(name)}', so the call fails"
        fix = f"Did you mean {meant}?" if meant else fix
        yield report_line(entry, "unknown-callee", message, fix, meant and entry.swap(name, meant))
