"""A query whose one match comes bare, where the graph needs a list."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import live_node_rule
from engine.analysis.checks.review import Review
from engine.base.errors import clip
from engine.language.plan.lone_matches import FIX, list_need
from engine.language.plan.node_plan import NodePlan
from engine.language.plan.uses import Line, uses_of


@live_node_rule(
    "lone-match", when=lambda node: (node.has_dollar or node.uses) and not node.dialect.indefinite_queries_give_lists
)
def lone_match(review: Review, plan: NodePlan) -> Iterator[Report]:
    for position, entry in enumerate(plan.steps):
        if "$" in entry.text and (need := list_need(uses_of(review.graph_plan), Line(plan, position, entry))):
            message = f"With exactly one match, {clip(need.query)} gives {need.outcome(entry)}"
            yield report_line(entry, "lone-match", message, FIX)._replace(doubtful=need.is_doubtful)
