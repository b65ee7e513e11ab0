"""Capitals that are lost because the node has an EXECUTE."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import node_rule
from engine.base.errors import clip
from engine.language.expressions.names import mode_term
from engine.language.expressions.tree import Name, String
from engine.language.plan.entry import Entry
from engine.language.plan.node_plan import NodePlan
from engine.language.statements import (
    Compute,
    MappingStatement,
    Reset,
)


@node_rule("execute-case", when=lambda node: node.executes)
def execute_case(plan: NodePlan) -> Iterator[Report]:
    for entry in plan.statements:
        words = _case_sensitive(entry.with_capitals) if entry.with_capitals else ()
        if word := next((word for word in words if word != word.lower()), None):
            message = f"A node with an EXECUTE runs its own statements in lower case, so {clip(word)} changes"
            fix = "Move this statement to another node, or into the node that is executed."
            yield report_line(entry, "execute-case", message, fix).because(plan.alias)


def _case_sensitive(entry: Entry) -> Iterator[str]:
    yield from (read.path for read in entry.reads)
    match entry.statement:
        case MappingStatement() if entry.source:
            if entry.source.text.lower() not in ("boolean(true)", "boolean(false)"):
                yield entry.source.text
            yield entry.target
        case Compute(name=name):
            yield name
        case Reset(names=names):
            yield names.text
    if entry.expression:
        terms = (term for term in entry.expression.walk() if isinstance(term, Name | String))
        modes = [mode for term in entry.expression.walk() if (mode := mode_term(term, entry.expression))]
        yield from (entry.expression.source(term) for term in terms if term not in modes)  # a mode is read in any case
        if "Math." in entry.formula:
            yield "Math"
