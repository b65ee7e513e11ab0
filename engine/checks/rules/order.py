"""Statements that are right by themselves, in the wrong order."""

from collections.abc import Iterator

from engine.checks.data import written_by
from engine.checks.entries import Entry
from engine.checks.facts import Facts
from engine.checks.finding import Report
from engine.checks.keys import Keys, meet
from engine.checks.review import Review
from engine.errors import clip
from engine.language.expressions.tree import Number
from engine.language.sources import Constant
from engine.language.statements import Delay, If, Reset

_NUMBERS = ("int", "long", "float", "double")


def reset_order(review: Review, facts: Facts) -> Iterator[Report]:
    if not facts.executes and not facts.resets:
        return
    rewritten: dict[str, list[Keys]] = {}  # for each node reset so far, what has been written under it since
    delay = lost_delay = None
    for entry in review.statements(facts):
        for read in entry.reads:
            since = rewritten.get(read.keys[0]) if read.keys else None
            if since is not None and not any(meet(keys, read.keys) for keys in reversed(since)):
                message = f"{clip(read.path)} has no value here, because the RESET above cleared {read.keys[0]}"
                yield entry.report("reset-order", message, "Read it before the RESET, or copy it to model first.")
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
    if facts.lines("for_each"):
        fix = "Set it before BEGIN, and put the statements to repeat between BEGIN and END."
        seeds = _overwritten_seeds(facts, review.blocks(facts)[1])
    elif facts.resets and any(map(_sets_a_number, facts.statements)) and facts.key in review.flow.loop_of:
        fix = "Set it in a node before the loop, or write f:defaultValue(KEY, int(0)) -> KEY."
        tested = {read.keys for entry in facts.statements if isinstance(entry.statement, If) for read in entry.reads}
        seeds = {keys: seed for keys, seed in _overwritten_seeds(facts, facts.statements).items() if keys in tested}
    else:
        return
    for keys, seed in seeds.items():
        message = f"{clip('.'.join(keys))} starts again on every pass, so it ends with the last pass's share alone"
        yield seed.report("accumulator-reset", message, fix)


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
    return bool(entry.writes) and entry.expression is not None and isinstance(entry.expression.root, Number)
