"""Branches that meet with no join."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_node
from engine.analysis.checks.registry import flow_rule
from engine.analysis.checks.review import Review
from engine.language.model import JOIN


@flow_rule("missing-join", names_other_nodes=True)
def missing_join(review: Review) -> Iterator[Report]:
    if not review.asks_for("missing-join") or "end" not in review.downstream:
        return
    first = {merge.node: merge for merge in reversed(review.flow.branches.merges)}
    for key, (fork, _, heads) in reversed(first.items()):
        plan = review.nodes[key]
        message = (
            f"{review.alias(fork)} starts {review.listing(heads)} at once, and {plan.alias} runs as soon as "
            "the first of these branches arrives, without waiting for the rest"
        )
        if not plan.role and key != "end" and len(review.flow.sources[key]) == len(heads):
            yield report_node(plan, "missing-join", message, f"Add the line skill={JOIN}", f"skill={JOIN}")
        else:
            fix = f"Connect the branches to a new node with skill={JOIN} instead, and only that node to {plan.alias}."
            yield report_node(plan, "missing-join", message, fix)
