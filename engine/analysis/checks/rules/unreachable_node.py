"""A node that no walk gets to."""

from collections.abc import Iterator

from engine.analysis.checks.finding import MORE_EDITS, Report, report_node
from engine.analysis.checks.registry import flow_rule
from engine.analysis.checks.review import Review
from engine.analysis.flow.digraph import reachable
from engine.language.model import ISLAND
from engine.language.plan.node_plan import NodePlan


@flow_rule("unreachable-node")
def unreachable_node(review: Review) -> Iterator[Report]:
    flow = review.flow
    if review.drafting or len(flow.order) == len(review.nodes) or flow.stalls:
        return
    islands = [key for key, plan in review.nodes.items() if plan.role == ISLAND]
    # An island excuses what hangs under it, but not what a live handler under it is connected to.
    under = reachable(islands, lambda key: (target for target in flow.connected[key] if target not in flow.rank))
    excused = {*flow.order, *review.users, *under}
    idle = [key for key, plan in review.nodes.items() if plan.node.skill and key not in excused]

    def following(key: str) -> list[str]:
        return [target for target in flow.fixed_targets[key] if target not in excused]

    # Only the first of a row is reported: leading to it brings in the rest.
    led_to = set(reachable((target for key in idle for target in following(key)), following))
    explained: set[str] = set()
    for key in sorted(idle, key=led_to.__contains__):
        if key not in explained:
            explained.update(reachable([key], lambda node: (t for t in following(node) if t not in explained)))
            yield _unreachable(review, review.nodes[key])


def _unreachable(review: Review, plan: NodePlan) -> Report:
    message = "The node never runs: no connection or jump leads to it from root"
    fix = f"Connect the step before it to {plan.alias}, name it in THEN, ELSE, NEXT or exception, or delete it."
    if deciders := [key for key in review.graph.predecessors.get(plan.key, ()) if key in review.flow.rank]:
        decider = review.alias(deciders[0])
        message = f"The node never runs: {decider} is connected to it, but never follows its connections"
        if deciders[0] != "end":
            fix = f"Name {plan.alias} in a THEN, ELSE or NEXT of {decider}, or delete it."
    return report_node(plan, "unreachable-node", message, fix, awaits=MORE_EDITS)
