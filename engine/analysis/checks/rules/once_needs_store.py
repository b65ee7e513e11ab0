"""`once` on a resume node whose store cannot honour it."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report
from engine.analysis.checks.registry import node_rule
from engine.language.model import RESUME
from engine.language.plan.node_plan import NodePlan
from engine.runtime.scopes import RETRIEVE_TASK


@node_rule("ignored-property", when=lambda node: node.role == RESUME)
def once_needs_store(plan: NodePlan) -> Iterator[Report]:
    task, once = plan.text("task"), plan.text("once")
    if once.lower() not in ("", "false") and task not in ("", RETRIEVE_TASK) and "${" not in task:
        message = f"The store {task} does not remember workflows that have ended, so once has no effect"
        fix = f"Use task={RETRIEVE_TASK}, or have the graph itself turn a repeated request down."
        yield Report("ignored-property", plan.alias, message, fix, f"once={once}")
