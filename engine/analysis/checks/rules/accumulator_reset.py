"""A total that starts again for each item of a for_each."""

from collections.abc import Iterator, Sequence

from engine.analysis.checks.clues import report_restart, sets_a_number
from engine.analysis.checks.finding import Report
from engine.analysis.checks.registry import neighbour_rule
from engine.analysis.checks.review import Review
from engine.language.plan.entry import Entry
from engine.language.plan.keys import Keys
from engine.language.plan.node_plan import NodePlan


@neighbour_rule("accumulator-reset", when=lambda node: node.repeated)
def accumulator_reset(review: Review, plan: NodePlan) -> Iterator[Report]:
    fix = "Set it before BEGIN, and put the statements to repeat between BEGIN and END."
    for keys, seed in _overwritten_seeds(plan, plan.blocks.repeated).items():
        yield report_restart(keys, seed, fix).because(plan.alias)


def _overwritten_seeds(plan: NodePlan, body: Sequence[Entry]) -> dict[Keys, Entry]:
    """Keys that the body sets to a number, then reads, then writes."""
    seeds: dict[Keys, Entry] = {}
    read: set[Keys] = set()
    found = {}
    for entry in body:
        read.update(one.keys for one in entry.reads if one.keys in seeds)
        keys = plan.written_by(entry)
        if keys in read:
            found[keys] = seeds[keys]
        elif sets_a_number(entry):
            seeds[keys] = entry
        else:
            seeds.pop(keys, None)
    return found
