"""A loop whose tests read nothing that it changes."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_node
from engine.analysis.checks.registry import flow_rule
from engine.analysis.checks.review import Review
from engine.language.plan.entry import Entry
from engine.language.plan.keys import Keys, PathIndex
from engine.language.plan.node_plan import NodePlan
from engine.language.plan.skills import CALLING_SKILLS
from engine.language.statements import If


@flow_rule("unbounded-loop", names_other_nodes=True)
def unbounded_loop(review: Review) -> Iterator[Report]:
    for loop in review.loops:
        members = [review.nodes[key] for key in loop]
        changing = {plan.written_by(entry) for plan in members for entry in plan.steps if entry.writes}
        watched = [entry for plan in members for entry in _steering(review, plan)]
        if not _any_changes(watched, changing):
            plan = next((plan for plan in reversed(members) if plan.statements), members[0])
            message = (
                f"No IF in the loop of {review.listing(loop)} tests anything that the loop changes, "
                "so it can go round until the run is aborted"
            )
            fix = (
                "Count the passes (MAPPING: f:defaultValue(model.n, int(0)) -> model.n, then "
                "MAPPING: f:increment(model.n) -> model.n), and leave with IF: {model.n} >= 3."
            )
            yield report_node(plan, "unbounded-loop", message, fix)


def _steering(review: Review, plan: NodePlan) -> list[Entry]:
    """The lines that bear on which way the node sends a run."""
    if plan.role in CALLING_SKILLS:
        return [entry for entry in plan.steps if entry.key in ("input", "for_each")]
    return [entry for entry in plan.expanded if isinstance(entry.statement, If)]


def _any_changes(entries: list[Entry], changing: set[Keys]) -> bool:
    reads = [read.keys for entry in entries for read in entry.reads]
    if not changing.isdisjoint(reads) or any("random(" in entry.formula for entry in entries):
        return True
    index = PathIndex()
    for keys in changing:
        index.add(keys)
    return any(not keys or index.meeting(keys) for keys in reads)
