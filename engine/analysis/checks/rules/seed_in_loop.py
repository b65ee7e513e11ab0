"""A total that starts again on each pass of a loop of nodes."""

from collections.abc import Iterator
from itertools import permutations

from engine.analysis.checks.clues import report_restart, sets_a_number
from engine.analysis.checks.finding import Report
from engine.analysis.checks.registry import flow_rule
from engine.analysis.checks.review import Review
from engine.analysis.flow.control import ControlFlow
from engine.analysis.flow.digraph import reachable
from engine.language.plan.entry import Entry
from engine.language.plan.keys import Keys
from engine.language.plan.node_plan import NodePlan
from engine.language.sources import PluginCall

_MOST_SEEDS = 20  # looked at in one loop, because each costs a walk round it


@flow_rule("accumulator-reset")
def seed_in_loop(review: Review) -> Iterator[Report]:
    """A total that a loop of nodes seeds and adds to once a pass. More additions may be a pass's own sum."""
    for loop in review.loops:
        seeds = []
        for key in loop:
            for entry in review.nodes[key].steps:
                if entry.writes and sets_a_number(entry):
                    seeds.append((review.nodes[key], entry))
        for seeder, seed in seeds[:_MOST_SEEDS]:
            keys = seeder.written_by(seed)
            adder = _only_adder([review.nodes[key] for key in loop], seed, keys)
            if adder and not any(
                _goes_round_without(review.flow, *pair) for pair in permutations((adder.key, seeder.key))
            ):
                yield report_restart(
                    keys, seed, "Set it in a node before the loop, and jump back to the node after that."
                )


def _only_adder(members: list[NodePlan], seed: Entry, keys: Keys) -> NodePlan | None:
    writes = [
        (plan, entry)
        for plan in members
        for entry in plan.steps
        if plan.written_by(entry) == keys and not any(read.optional for read in entry.reads)
    ]
    if len(writes) != 2 or writes[0][1] is not seed:
        return None
    plan, entry = writes[1]
    program = plan.steps
    reads = any(read.keys == keys for earlier in program[: program.index(entry) + 1] for read in earlier.reads)
    calculates = isinstance(entry.source, PluginCall) or any(read.keys[:1] == (plan.alias,) for read in entry.reads)
    return plan if reads and calculates and not plan.lines("for_each") else None


def _goes_round_without(flow: ControlFlow, key: str, avoided: str) -> bool:
    members = flow.loop_of[key]

    def following(node: str) -> list[str]:
        return [target for target in flow.targets[node] if target in members and target != avoided]

    return key in reachable(following(key), following)
