"""A fetcher that lists a node which is no Dictionary."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_node
from engine.analysis.checks.registry import neighbour_rule
from engine.analysis.checks.review import Review
from engine.language.plan.node_plan import DICTIONARY, NodePlan


@neighbour_rule("missing-property", when=lambda node: node.dictionaries, hides_the_walk=["missing-property"])
def not_a_dictionary(review: Review, plan: NodePlan) -> Iterator[Report]:
    for entry in plan.lines("dictionary"):
        named = review.nodes.get(entry.text.strip().lower())
        if named and named.role != DICTIONARY and not named.node.text("provider"):
            message = f"{plan.alias} lists {named.alias} as a dictionary, but it has no provider, so the run fails"
            fix = "List a Dictionary node there: one with provider=NAME-OF-A-PROVIDER-NODE, input[] and output[]."
            yield report_node(named, "missing-property", message, fix)
