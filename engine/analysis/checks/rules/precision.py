"""The limit on a DECIMAL's places: a setting that gives none, and a round() that it overrides."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line, report_node
from engine.analysis.checks.registry import neighbour_rule
from engine.analysis.checks.review import Review
from engine.base.errors import Problem
from engine.language.expressions.names import rounded_places
from engine.language.expressions.numeric_places import outcomes
from engine.language.expressions.tree import Number
from engine.language.plan.node_plan import NodePlan
from engine.language.precision import PRECISION, PRECISION_SETTING, configured_places, overridden_round


@neighbour_rule(
    "bad-precision", "precision-overrides-round", when=lambda node: node.expanded and node.dialect.typed_statements
)
def precision(review: Review, plan: NodePlan) -> Iterator[Report]:
    setting = review.environment.setting(PRECISION_SETTING)
    try:
        kept = plan.places if plan.lines(PRECISION) else configured_places(setting)
    except Problem as problem:
        yield report_node(plan, "bad-precision", problem.message, problem.fix).because(PRECISION_SETTING)
        return
    if kept is None:
        return  # the gate reports a node's own bad precision
    for entry in plan.expanded:
        if (expression := entry.expression) and expression.exact:
            for places in (rounded_places(term, expression) for term in outcomes(expression.root)):
                if isinstance(places, Number) and places.value > kept:
                    message, fix = overridden_round(expression.source(places), kept, plan.alias)
                    yield report_line(entry, "precision-overrides-round", message, fix)
