"""An EXECUTE of a node that cannot be executed."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import neighbour_rule
from engine.analysis.checks.review import Review
from engine.language.model import MATH
from engine.language.plan.node_plan import NodePlan
from engine.language.statements import keyword_of


@neighbour_rule("bad-statement", when=lambda node: node.executes, hides_the_walk=["bad-statement"])
def bad_execute(review: Review, plan: NodePlan) -> Iterator[Report]:
    if not all(key in review.nodes for key in plan.executes):
        return
    entries = {
        entry.written: entry for entry in plan.statements if keyword_of(entry.written, plan.dialect) == "execute"
    }
    for problem in plan.refusals:
        entry = entries.get(problem.line or "")
        if entry and problem.node == plan.alias and problem.code != "unknown-node":
            module = review.graph.find(entry.names[0][1])
            unskilled = module is not None and module.skill != MATH and module.lines("statement")
            fix = f"Give {entry.names[0][1]} the line skill={MATH}" if unskilled else problem.fix
            yield report_line(entry, "bad-statement", problem.message, fix)
