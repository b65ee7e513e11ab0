"""A malformed `schema` on root or end, which stops the graph from running."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_node
from engine.analysis.checks.registry import graph_rule
from engine.analysis.checks.review import Review


@graph_rule("bad-schema")
def bad_schema(review: Review) -> Iterator[Report]:
    for plan in filter(None, map(review.nodes.get, ("root", "end"))):
        if plan.schema_problem is not None:
            yield report_node(plan, "bad-schema", plan.schema_problem.message, plan.schema_problem.fix)
