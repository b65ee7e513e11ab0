"""Mistakes in an expression once the formulas that it names are pasted in."""

from collections.abc import Iterator

from engine.analysis.checks.expression_faults import UNSET_SETTING, expression_faults, may_hold_formulas, syntax_report
from engine.analysis.checks.finding import Report
from engine.analysis.checks.registry import neighbour_rule
from engine.analysis.checks.review import Review
from engine.base.errors import Problem
from engine.language.expressions import parse_pasted
from engine.language.formulas import find_formulas
from engine.language.plan.keys import NAMESPACES
from engine.language.plan.node_plan import NodePlan


@neighbour_rule(
    "bad-expression",
    "missing-braces",
    "bad-statement",
    "chained-comparison",
    "text-comparison",
    "compute-is-boolean",
    when=lambda node: node.statements and node.reads_nodes,
    hides_the_walk=["bad-expression", "missing-braces", "bad-statement"],
)
def bad_formula(review: Review, plan: NodePlan) -> Iterator[Report]:
    """An expression that takes text from a node's property is parsed with that text in it."""
    for entry in plan.statements:
        if entry.formula and may_hold_formulas(entry, plan):
            formulas = find_formulas(entry.formula, review.graph, plan.dialect)
            if any("${" in formula for formula in formulas.values()):
                continue
            try:
                if formulas or entry.problem:
                    yield from expression_faults(plan, entry, parse_pasted(entry.formula, formulas, plan.limits))
            except Problem as problem:
                if not UNSET_SETTING.search(entry.written):
                    # The node that holds the formula may be yet to come.
                    absent = (r.keys[0] for r in entry.reads if r.keys and r.keys[0] not in NAMESPACES)
                    awaits = next((name for name in absent if name not in review.by_alias), "")
                    yield syntax_report(entry, problem)._replace(awaits=awaits)
