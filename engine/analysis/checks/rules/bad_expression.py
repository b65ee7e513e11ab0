"""Mistakes in the expression of a statement, as it is written."""

from collections.abc import Iterator

from engine.analysis.checks.expression_faults import UNSET_SETTING, expression_faults, may_hold_formulas, syntax_report
from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import node_rule
from engine.base.errors import clip
from engine.language.plan.entry import Entry
from engine.language.plan.keys import NAMESPACES
from engine.language.plan.node_plan import NodePlan
from engine.language.statements import keyword_of

_WITH_EXPRESSIONS = ("if", "compute", "condition", "decimal")


@node_rule(
    "bad-expression",
    "missing-braces",
    "bad-statement",
    "chained-comparison",
    "text-comparison",
    "compute-is-boolean",
    when=lambda node: node.statements,
    hides_the_walk=["bad-expression", "missing-braces", "bad-statement"],
)
def bad_expression(plan: NodePlan) -> Iterator[Report]:
    for lowered in plan.statements:
        entry = lowered.with_capitals or lowered  # what lower-casing breaks is for execute-case to report
        if not entry.formula and "${" not in entry.written:
            continue
        if "${" in entry.written and (unset := _unset_settings(entry, plan)):
            if entry.formula or (entry.problem and keyword_of(entry.written, plan.dialect) in _WITH_EXPRESSIONS):
                yield _dollar_report(entry, unset[0])
        elif entry.expression:
            yield from expression_faults(plan, entry, entry.expression)
        elif entry.statement and entry.formula and entry.problem and not may_hold_formulas(entry, plan):
            yield syntax_report(entry, entry.problem)


def _unset_settings(entry: Entry, plan: NodePlan) -> list[str]:
    return [key for key in UNSET_SETTING.findall(entry.written) if plan.settings.get(key.strip()) is None]


def _dollar_report(entry: Entry, key: str) -> Report:
    message = f"${{{clip(key)}}} reads the configuration, which has no such key, so it becomes nothing"
    if key.partition(".")[0] in NAMESPACES or ".result." in key:
        fix = f"Write {{{clip(key)}}}, with no $."
        return report_line(
            entry, "bad-expression", message, fix, entry.holding(UNSET_SETTING.sub(r"{\1}", entry.written))
        )
    return report_line(
        entry, "bad-expression", message, "Write {PATH} to read the state, or set the key under [config]."
    )
