"""A statement after an IF that always jumps."""

from collections.abc import Iterator
from itertools import pairwise

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import neighbour_rule
from engine.analysis.checks.review import Review
from engine.language.plan.node_plan import NodePlan
from engine.language.plan.statement_lines import always_jumps
from engine.language.statements import End, If


@neighbour_rule("dead-statement", when=lambda node: If in node.kinds or node.executes)
def dead_statement(review: Review, plan: NodePlan) -> Iterator[Report]:
    for entry, following in pairwise(plan.statements):
        if not entry.names or type(following.statement) is End:  # a loop over an empty list goes on to its END
            continue
        module = review.nodes.get(entry.names[0][1].lower()) if entry.names[0][0] == "EXECUTE" else None
        if always_jumps(entry):
            where, fix = "before it", "Move it above the IF, or make one target next."
        elif module and not plan.lines("for_each") and any(map(always_jumps, module.statements)):
            where, fix = f"in {module.alias}", "Move it above the EXECUTE, or make one target of that IF next."
        else:
            continue
        message = f"This never runs, nor does anything after it: the IF {where} jumps whichever way it goes"
        yield report_line(following, "dead-statement", message, fix)
        return
