"""A property that spells a number, or a DECIMAL's result, used where it stays text."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.known_values import property_in, result_in
from engine.analysis.checks.registry import live_node_rule
from engine.analysis.checks.review import Review
from engine.base.errors import clip
from engine.language.decimals import canonical
from engine.language.dialects import Dialect
from engine.language.expressions import Expression
from engine.language.expressions.tokens import arithmetic_text
from engine.language.expressions.tree import (
    CONNECTIVES,
    EQUALITIES,
    ORDERINGS,
    Alone,
    Boolean,
    Call,
    Chain,
    Number,
    Term,
    Unary,
)
from engine.language.plan.entry import Entry
from engine.language.plan.keys import NAMESPACES
from engine.language.plan.node_plan import NodePlan


@live_node_rule("text-comparison", when=lambda node: node.expanded and (node.executes or node.reads_nodes))
def text_comparison(review: Review, plan: NodePlan) -> Iterator[Report]:
    for entry in plan.expanded:
        expression = entry.expression
        if not (
            expression and expression.logical and any(r.keys[:1] and r.keys[0] not in NAMESPACES for r in entry.reads)
        ):
            continue
        for parent, operand in _operands(expression):
            text = property_in(review, operand)
            if type(text) is str and arithmetic_text(text) is not None:
                if _misuses(parent, operand, text, plan.dialect):
                    yield _text_report(plan, entry, expression, operand, f"the text '{clip(text)}'")
            elif result_in(review, operand) == "decimal text" and _misuses(parent, operand, "0", plan.dialect):
                yield _text_report(plan, entry, expression, operand, "a DECIMAL's result, which is text")


def _operands(expression: Expression) -> Iterator[tuple[Term | None, Term]]:
    """Each operand with its operator's term. The whole has none, and is taken as a truth."""
    yield None, expression.root
    for term in expression.walk():
        operands = term.operands if isinstance(term, Chain) else (term.operand,) if isinstance(term, Unary) else ()
        yield from ((term, operand) for operand in operands)


def _misuses(parent: Term | None, operand: Term, text: str, dialect: Dialect) -> bool:
    operator = parent.operators[0] if isinstance(parent, Chain | Unary) else ""
    others = [other for other in parent.operands if other is not operand] if isinstance(parent, Chain) else []
    if parent is None or operator in CONNECTIVES or operator == "!":
        return not arithmetic_text(text)
    if dialect.decimal_text_comparison and operator in EQUALITIES | ORDERINGS and canonical(text) is not None:
        return any(isinstance(other, Boolean) for other in others)
    if operator in EQUALITIES or (operator == "+" and others):
        return any(isinstance(other, Number | Boolean | Call) for other in others)
    return all(isinstance(other, Number | Call | Chain | Unary | Alone) for other in others)


def _text_report(plan: NodePlan, entry: Entry, expression: Expression, operand: Term, what: str) -> Report:
    name = clip(expression.source(operand))
    message = f"{name} is {what}, and beside a comparison it stays text, so this fails or compares letters"
    if plan.dialect.decimal_text_comparison:
        message = (
            f"{name} is {what}. In a test it stays text: arithmetic fails on it, + joins it, and it is always true"
        )
    fix = f"Convert it first with COMPUTE: value -> {name}, then use {{{plan.alias}.result.value}} here."
    return report_line(entry, "text-comparison", message, fix)
