"""Which decisions hang on a call's answer: what tells a loop that polls or pages from one that merely has a call."""

from collections.abc import Iterable

from engine.base.errors import clip
from engine.language.plan.entry import Entry
from engine.language.plan.keys import PathIndex
from engine.language.plan.node_plan import NodePlan


def from_answer(caller: NodePlan, others: Iterable[NodePlan]) -> PathIndex:
    """The paths that the call writes, and those that the other nodes work out from them without a call."""
    paths = PathIndex()
    for entry in caller.steps:
        if entry.writes and entry.key not in ("input", "for_each"):
            paths.add(caller.written_by(entry))
    waiting = [(plan, entry) for plan in others if not plan.calls for entry in plan.steps if entry.writes]
    while True:
        unreached = []
        for plan, entry in waiting:
            if reads_any(entry, paths):
                paths.add(plan.written_by(entry))
            else:
                unreached.append((plan, entry))
        if len(unreached) == len(waiting):
            return paths
        waiting = unreached


def reads_any(entry: Entry, paths: PathIndex) -> bool:
    return any(paths.meeting(read.keys) for read in entry.reads)


def decisions_in(plans: Iterable[NodePlan]) -> list[Entry]:
    """The statements that choose where the walk goes."""
    lines = (entry for plan in plans for entry in plan.expanded if entry.reads)
    return [entry for entry in lines if any(word in ("THEN", "ELSE", "NEXT") for word, _ in entry.names)]


def steers(caller: NodePlan, loop: list[NodePlan]) -> bool:
    answer = from_answer(caller, loop)
    return any(reads_any(entry, answer) for entry in decisions_in(loop))


def written_by_all(plans: Iterable[NodePlan]) -> PathIndex:
    paths = PathIndex()
    for plan in plans:
        for entry in plan.steps:
            if entry.writes:
                paths.add(plan.written_by(entry))
    return paths


def unkeyed_input(provider: NodePlan, changing: PathIndex) -> Entry | None:
    """A line by which the Provider reads a changing value straight from the state. The cache does not see it."""
    return next((entry for entry in provider.lines("input") if reads_any(entry, changing)), None)


def cache_fix(provider: NodePlan, unkeyed: Entry | None) -> str:
    fix = f"Add cache=false to {provider.alias}."
    if unkeyed and unkeyed.source:
        fix += f" Or pass {clip(unkeyed.source.text)} as a parameter of the Dictionary: only those tell calls apart."
    return fix
