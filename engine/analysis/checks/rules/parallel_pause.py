"""A pause on one of several branches that run at the same time."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_node
from engine.analysis.checks.registry import flow_rule
from engine.analysis.checks.review import Review
from engine.analysis.flow.pauses import lost_branches
from engine.language.plan.node_plan import NodePlan
from engine.language.statements import Delay

_FATES = {
    "pauses": "pauses too. Only one pause is saved, so the other is lost or skipped",
    "waits": "may still be waiting for its call or DELAY then. A running branch is not saved, so it is lost",
    "comes later": "is not reached until after the pause. A running branch is not saved, so it is lost",
}
_PAUSE_ONCE = "Pause one after the other, or join the branches and pause once, after the join."
_PAUSE_ALONE = "Pause before the fork, or join the branches first and pause after the join."


@flow_rule("parallel-pause", names_other_nodes=True)
def parallel_pause(review: Review) -> Iterator[Report]:
    flow = review.flow
    if "suspend" not in flow.rank or not review.asks_for("parallel-pause") or not flow.branches.forks:
        return
    waiting = sum(flow.bit[key] for key in flow.order if _waits(review.nodes[key]))
    for pause, fork, other, cause in lost_branches(flow, waiting):
        message = (
            f"{review.alias(pause)} pauses on one branch of {review.alias(fork)}, and on another "
            f"{review.alias(other)} {_FATES[cause]}"
        )
        fix = _PAUSE_ONCE if cause == "pauses" else _PAUSE_ALONE
        yield report_node(review.nodes[pause], "parallel-pause", message, fix)


def _waits(plan: NodePlan) -> bool:
    """`DELAY: 0` is the way to write a node that only jumps."""
    delays = (entry.text.partition(":")[2].strip() for entry in plan.steps if isinstance(entry.statement, Delay))
    return bool(plan.calls) or any(delay != "0" for delay in delays)
