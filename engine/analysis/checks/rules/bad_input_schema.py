"""An input_schema on the root of a published graph that cannot be used."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report
from engine.analysis.checks.registry import graph_rule
from engine.analysis.checks.review import Review
from engine.analysis.tool_marks import mark_of
from engine.base.errors import Problem


@graph_rule("bad-input-schema")
def bad_input_schema(review: Review) -> Iterator[Report]:
    if mark_of(review.graph) is None:
        return
    from engine.analysis.tool_schemas import declared_schema

    try:
        declared_schema(review.graph, review.environment.limits)
    except Problem as problem:
        yield Report(problem.code, review.graph.node("root").alias, problem.message, problem.fix)
