"""BEGIN and END in a node that has no for_each."""

from collections.abc import Iterator

from engine.analysis.checks.clues import misspells
from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import neighbour_rule
from engine.analysis.checks.review import Review
from engine.language.plan.node_plan import NodePlan
from engine.language.statements import (
    Begin,
    End,
)


@neighbour_rule("dead-statement", when=lambda node: not node.iterates and (Begin in node.kinds or End in node.kinds))
def idle_markers(review: Review, plan: NodePlan) -> Iterator[Report]:
    marker = next((entry for entry in plan.statements if isinstance(entry.statement, Begin | End)), None)
    runners = (plan, *review.users.get(plan.key, ())) if marker else ()
    if marker and not any(runner.lines("for_each") or misspells(runner, "for_each") for runner in runners):
        message = "BEGIN and END do nothing without for_each[]: what stands between them runs once, whatever an IF says"
        fix = "Add for_each[]=LIST -> model.item to repeat them, or delete both. To skip statements, jump with IF."
        yield report_line(marker, "dead-statement", message, fix)
