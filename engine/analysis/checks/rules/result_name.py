"""A COMPUTE whose name looks like a place in the state."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import node_rule
from engine.base.errors import clip
from engine.language.plan.node_plan import NodePlan
from engine.language.statements import Compute


@node_rule("result-name", when=lambda node: Compute in node.kinds)
def result_name(plan: NodePlan) -> Iterator[Report]:
    for entry in plan.statements:
        if isinstance(entry.statement, Compute):
            name, keyword = entry.statement.name, entry.statement.keyword.upper()
            if name.startswith(("model.", "output.", f"{plan.alias}.result.")) or "{" in name:
                message = f"{keyword} always writes under its node's result, here to {plan.alias}.result.{clip(name)}"
                fix = f"Write {keyword}: NAME -> EXPRESSION, then copy it: MAPPING: {plan.alias}.result.NAME -> TARGET."
                yield report_line(entry, "result-name", message, fix)
