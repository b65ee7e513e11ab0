"""A property that spells a number, used where it stays text."""

from collections.abc import Iterator

from engine.analysis.checks.clues import is_fixed_property
from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import live_node_rule
from engine.analysis.checks.review import Review
from engine.base.errors import clip
from engine.language.expressions import Expression
from engine.language.expressions.tokens import arithmetic_text
from engine.language.expressions.tree import CONNECTIVES, EQUALITIES, Alone, Boolean, Call, Chain, Number, Term, Unary
from engine.language.paths import Path, parse_path
from engine.language.plan.entry import Entry
from engine.language.plan.keys import NAMESPACES
from engine.language.plan.node_plan import NodePlan


@live_node_rule("text-comparison", when=lambda plan: plan.executes or plan.reads_nodes)
def text_comparison(review: Review, plan: NodePlan) -> Iterator[Report]:
    for entry in plan.expanded:
        expression = entry.expression
        if not (
            expression and expression.logical and any(r.keys[:1] and r.keys[0] not in NAMESPACES for r in entry.reads)
        ):
            continue
        for term in expression.walk():
            for operand in (
                term.operands if isinstance(term, Chain) else (term.operand,) if isinstance(term, Unary) else ()
            ):
                text = _property_text(review, entry, operand)
                if text is not None and _misuses(term, operand, text):
                    yield _text_report(plan, entry, expression, operand, text)


def _property_text(review: Review, entry: Entry, term: Term) -> str | None:
    """The text of the property that the term reads, if that spells a number or a boolean and nothing changes it."""
    path = parse_path(term.variable.key) if isinstance(term, Alone) else None
    read = next((read for read in entry.reads if path and read.path == path.text), None)
    if path is None or read is None or len(read.keys) < 2 or not is_fixed_property(review, read.keys):
        return None
    value = Path("", path.steps[1:]).find(review.by_alias[read.keys[0]].node.properties)
    return value if type(value) is str and arithmetic_text(value) is not None else None


def _misuses(parent: Term, operand: Term, text: str) -> bool:
    operator = parent.operators[0] if isinstance(parent, Chain | Unary) else ""
    others = [other for other in parent.operands if other is not operand] if isinstance(parent, Chain) else []
    if operator in CONNECTIVES or operator == "!":
        return not arithmetic_text(text)
    if operator in EQUALITIES or (operator == "+" and others):
        return any(isinstance(other, Number | Boolean | Call) for other in others)
    return all(isinstance(other, Number | Call | Chain | Unary | Alone) for other in others)


def _text_report(plan: NodePlan, entry: Entry, expression: Expression, operand: Term, text: str) -> Report:
    name = clip(expression.source(operand))
    message = (
        f"{name} is the text '{clip(text)}', and beside a comparison it stays text, so this fails or compares letters"
    )
    fix = f"Convert it first with COMPUTE: value -> {name}, then use {{{plan.alias}.result.value}} here."
    return report_line(entry, "text-comparison", message, fix)
