"""A node that is connected to the target of its own jump, which then always runs."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_node
from engine.analysis.checks.registry import flow_rule
from engine.analysis.checks.review import Review


@flow_rule("next-fans-out", names_other_nodes=True)
def next_fans_out(review: Review) -> Iterator[Report]:
    if not review.asks_for("next-fans-out"):
        return
    for key, targets in review.flow.branches.fanning.items():
        plan, target = review.nodes[key], review.alias(targets[0])
        on_failure = targets[0] == review.flow.routes[key].handler
        when = "A call that succeeds" if on_failure else "The decision next"
        message = f"{when} follows every connection, so {review.listing(targets)} runs even without the jump"
        fix = f"A jump needs no connection: delete connection {plan.alias} and {target}"
        yield report_node(
            plan, "next-fans-out", message, fix + ("." if on_failure else ", or name both targets in the IF.")
        )
