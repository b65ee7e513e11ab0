"""`for_each` over a graph that pauses, where all the items would share one record."""

from collections.abc import Iterator
from functools import cache

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import neighbour_rule
from engine.analysis.checks.review import Review
from engine.analysis.flow.control import ControlFlow
from engine.analysis.flow.digraph import reachable
from engine.base.errors import clip
from engine.language.model import SUSPEND
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import NodePlan


def _children(plan: NodePlan) -> list[str]:
    return [call.target for call in plan.calls if call.kind == "graph"]


@neighbour_rule("for-each-pause", when=lambda node: node.iterates and not node.dialect.item_positions)
def for_each_pause(review: Review, plan: NodePlan) -> Iterator[Report]:
    known: dict[str, str | None] = review.kept.setdefault("for-each-pause", {})
    for child in _children(plan):
        if child not in known:
            known[child] = _pausing_graph(review, child)
        if (pausing := known[child]) is None:
            continue
        how = "pauses" if pausing == child else f"calls {pausing}, which pauses"
        message = (
            f"{clip(child)} {how}, and every item of for_each has the same cid. "
            "They share one record, so one item resumes another's workflow"
        )
        fix = "Start one workflow for each item from outside, each with its own cid, or pause once for the whole list."
        if pausing == child:
            fix = f"Add mercury=4.12 to root, where each item pauses by itself. Or: {fix[0].lower()}{fix[1:]}"
        yield report_line(plan.lines("extension")[0], "for-each-pause", message, fix)


def _pausing_graph(review: Review, child: str) -> str | None:
    """The child if it can pause, or else the nearest graph below it that can: each inherits the cid."""

    @cache
    def live_nodes(graph_id: str) -> list[NodePlan]:
        graph = review.environment.deployed(graph_id)
        if graph is None:
            return []
        plans = GraphPlan(graph, review.environment.context).nodes
        flow = ControlFlow([plan.route for plan in plans.values()], list(graph.connections))
        return [plans[key] for key in flow.order]

    below = reachable([child], lambda graph_id: (each for plan in live_nodes(graph_id) for each in _children(plan)))
    return next((each for each in below if any(plan.role == SUSPEND for plan in live_nodes(each))), None)
