"""Statements that are right by themselves, in the wrong order."""

from collections.abc import Iterator
from itertools import permutations

from engine.analysis.checks.data import written_by
from engine.analysis.checks.digraph import reachable
from engine.analysis.checks.entries import Entry
from engine.analysis.checks.facts import Facts
from engine.analysis.checks.finding import Report
from engine.analysis.checks.flow import Flow
from engine.analysis.checks.keys import Keys, meet
from engine.analysis.checks.review import Review
from engine.base.errors import clip
from engine.language.expressions.tree import Number
from engine.language.sources import Constant, PluginCall
from engine.language.statements import Delay, Reset

_NUMBERS = ("int", "long", "float", "double")
_MOST_SEEDS = 20  # looked at in one loop, because each costs a walk round it


def reset_order(review: Review, facts: Facts) -> Iterator[Report]:
    if not facts.executes and not (facts.resets and (facts.reads_nodes or Delay in facts.kinds)):
        return
    rewritten: dict[str, list[Keys]] = {}  # for each node reset so far, what has been written under it since
    delay = lost_delay = None
    for entry in review.statements(facts):
        for read in entry.reads:
            since = rewritten.get(read.keys[0]) if read.keys else None
            if since is not None and not any(meet(keys, read.keys) for keys in reversed(since)):
                message = f"{clip(read.path)} has no value here, because the RESET above cleared {read.keys[0]}"
                fix = "Read it before the RESET, or copy it to model first."
                yield entry.report("reset-order", message, fix).because(facts.alias)
        if rewritten and (keys := written_by(entry, facts)) and keys[0] in rewritten:
            rewritten[keys[0]].append(keys)
        if isinstance(entry.statement, Delay):
            delay, lost_delay = entry, None
        elif isinstance(entry.statement, Reset):
            names = {alias for _, name in entry.names for alias in review.reset_by(name, facts)}
            rewritten |= {name: [] for name in names if name in review.by_alias}
            lost_delay = delay if facts.alias in names else lost_delay
    if lost_delay:
        message = f"There is no pause: the delay is kept under {facts.alias}, which the RESET below clears"
        yield lost_delay.report("reset-order", message, "Put the DELAY after the RESET.")


def accumulator_reset(review: Review, facts: Facts) -> Iterator[Report]:
    fix = "Set it before BEGIN, and put the statements to repeat between BEGIN and END."
    for keys, seed in _overwritten_seeds(facts, review.blocks(facts)[1]).items():
        yield _restarted(keys, seed, fix).because(facts.alias)


def seed_in_loop(review: Review) -> Iterator[Report]:
    """A total that a loop of nodes seeds and adds to once a pass. More additions may be a pass's own sum."""
    for loop in review.loops:
        members = [review.facts[key] for key in loop]
        seeds = [(facts, e) for facts in members for e in review.program(facts) if e.writes and _sets_a_number(e)]
        for seeder, seed in seeds[:_MOST_SEEDS]:
            keys = written_by(seed, seeder)
            adder = _only_adder(review, members, seed, keys)
            if adder and not any(
                _goes_round_without(review.flow, *pair) for pair in permutations((adder.key, seeder.key))
            ):
                yield _restarted(keys, seed, "Set it in a node before the loop, and jump back to the node after that.")


def _only_adder(review: Review, members: list[Facts], seed: Entry, keys: Keys) -> Facts | None:
    writes = [
        (facts, entry)
        for facts in members
        for entry in review.program(facts)
        if written_by(entry, facts) == keys and not any(read.optional for read in entry.reads)
    ]
    if len(writes) != 2 or writes[0][1] is not seed:
        return None
    facts, entry = writes[1]
    program = review.program(facts)
    reads = any(read.keys == keys for earlier in program[: program.index(entry) + 1] for read in earlier.reads)
    calculates = isinstance(entry.source, PluginCall) or any(read.keys[:1] == (facts.alias,) for read in entry.reads)
    return facts if reads and calculates and not facts.lines("for_each") else None


def _goes_round_without(flow: Flow, key: str, avoided: str) -> bool:
    members = flow.loop_of[key]

    def following(node: str) -> list[str]:
        return [target for target in flow.targets[node] if target in members and target != avoided]

    return key in reachable(following(key), following)


def _restarted(keys: Keys, seed: Entry, fix: str) -> Report:
    message = f"{clip('.'.join(keys))} starts again on every pass, so it ends with the last pass's share alone"
    return seed.report("accumulator-reset", message, fix)


def _overwritten_seeds(facts: Facts, body: list[Entry]) -> dict[Keys, Entry]:
    """Keys that the body sets to a number, then reads, then writes."""
    seeds: dict[Keys, Entry] = {}
    read: set[Keys] = set()
    found = {}
    for entry in body:
        read.update(one.keys for one in entry.reads if one.keys in seeds)
        keys = written_by(entry, facts)
        if keys in read:
            found[keys] = seeds[keys]
        elif _sets_a_number(entry):
            seeds[keys] = entry
        else:
            seeds.pop(keys, None)
    return found


def _sets_a_number(entry: Entry) -> bool:
    if isinstance(entry.source, Constant):
        return entry.source.kind in _NUMBERS and entry.source.body.is_fixed and "[" not in entry.target
    return entry.expression is not None and bool(entry.writes) and isinstance(entry.expression.root, Number)
