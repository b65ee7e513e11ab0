"""A variable that is sure to hold a boolean, or text that is no number, where 4.12 needs a number."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.known_values import property_in, result_in
from engine.analysis.checks.number_faults import report_boolean
from engine.analysis.checks.registry import live_node_rule
from engine.analysis.checks.review import Review
from engine.base.errors import clip
from engine.language.expressions import Expression
from engine.language.expressions.numeric_places import numeric_terms
from engine.language.expressions.tokens import checked_text
from engine.language.plan.entry import Entry
from engine.language.plan.keys import NAMESPACES
from engine.language.plan.node_plan import NodePlan


@live_node_rule("bad-expression", when=lambda node: node.expanded and (node.executes or node.reads_nodes))
def variable_is_no_number(review: Review, plan: NodePlan) -> Iterator[Report]:
    for entry in plan.expanded:
        expression = entry.expression
        if expression and any(read.keys[:1] and read.keys[0] not in NAMESPACES for read in entry.reads):
            if plan.dialect.strict_booleans:
                yield from _booleans(review, entry, expression)
            if plan.dialect.checked_text_variables and not expression.logical:
                yield from _texts(review, entry, expression)


def _booleans(review: Review, entry: Entry, expression: Expression) -> Iterator[Report]:
    for term in numeric_terms(expression, stored=bool(entry.writes)):
        value = property_in(review, term)
        is_boolean = type(value) is bool or (not expression.logical and value in ("true", "false"))
        if is_boolean or result_in(review, term) == "boolean":
            yield report_boolean(entry, expression, term)


def _texts(review: Review, entry: Entry, expression: Expression) -> Iterator[Report]:
    for binding in expression.bindings:
        text = property_in(review, binding.term)
        if type(text) is str and "${" not in text and checked_text(text) is None:
            name = clip(expression.source(binding.term))
            message = f"{name} is the text '{clip(text)}', which is not a number, true or false, so the run fails"
            fix = f"To compare it as text, write '{name}'. Keep a formula in a math node, and EXECUTE that node."
            yield report_line(entry, "bad-expression", message, fix)
