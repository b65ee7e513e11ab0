"""A loop whose tests read nothing that it changes."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_node
from engine.analysis.checks.registry import flow_rule
from engine.analysis.checks.review import Review
from engine.language.plan.entry import Entry
from engine.language.plan.keys import Keys, PathIndex
from engine.language.plan.skills import CALLING_SKILLS
from engine.language.statements import If

_SENT = ("input", "for_each")


@flow_rule("unbounded-loop", names_other_nodes=True)
def unbounded_loop(review: Review) -> Iterator[Report]:
    for loop in review.loops:
        changing: set[Keys] = set()
        watched: list[Entry] = []
        for key in loop:
            plan = review.nodes[key]
            changing.update(plan.written_paths())
            for entry in plan.steps:
                # The lines that bear on which way the node sends a run: its tests, and what its call is sent.
                if type(entry.statement) is If or (entry.key in _SENT and plan.role in CALLING_SKILLS):
                    watched.append(entry)
        if not _any_changes(watched, changing):
            members = [review.nodes[key] for key in loop]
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


def _any_changes(entries: list[Entry], changing: set[Keys]) -> bool:
    reads = [read.keys for entry in entries for read in entry.reads]
    if not changing.isdisjoint(reads) or any("random(" in entry.formula for entry in entries):
        return True
    index = PathIndex(changing)
    return any(not keys or index.meeting(keys) for keys in reads)
