"""Walks that never finish, nodes that they miss, and branches that race."""

from collections.abc import Iterator

from engine.analysis.checks.data import written_by
from engine.analysis.checks.digraph import positions, reachable
from engine.analysis.checks.entries import Entry
from engine.analysis.checks.facts import Facts
from engine.analysis.checks.finding import MORE_EDITS, Report
from engine.analysis.checks.flow import Flow
from engine.analysis.checks.review import Review
from engine.analysis.checks.stalls import Choice, Stall
from engine.base.errors import clip
from engine.language.model import ISLAND, JOIN, MATH


def stalls(review: Review) -> Iterator[Report]:
    flow = review.flow
    if review.drafting and not any(flow.routes[key].kind == "join" for key in review.downstream):
        return  # any other stall only lacks a connection
    found = flow.stalls
    # A branch that ends in plain data is an anchor for that data, and stops on purpose.
    working = [stall for stall in found if stall.choice or stall.lacks or not _is_data(review.facts[stall.node])]
    for stall in working or found:
        if stall.lacks:
            yield _starved(review, stall)
        elif not review.drafting:
            yield _stopped(review, stall)


def _is_data(facts: Facts) -> bool:
    return facts.node.skill is None and bool(facts.node.properties.keys() - {"purpose", "description"})


def _starved(review: Review, stall: Stall) -> Report:
    join, waited = review.facts[stall.node], review.listing(stall.lacks)
    idle = [key for key in stall.lacks if key not in review.flow.rank]
    if idle:
        message = f"The join waits for {review.listing(idle)}, which nothing leads to, so the run stalls"
        first, last = review.alias(review.first_idle(idle[0])), review.alias(idle[0])
        fix = f"Connect the node that starts the branches to {first}, or disconnect {last} from the join."
        return join.report("starved-join", message, fix, awaits=MORE_EDITS)
    message = f"{_when(review, stall.choice)}the join waits for {waited} in vain, and the run stalls"
    fix = (
        "A join needs every node that is connected to it. Connect alternatives (THEN and ELSE, a call and its "
        "handler) to one plain node with no skill, and that node to the join. With no fork, remove skill=graph.join."
    )
    awaits = MORE_EDITS if review.drafting and _has_loose_end(review.flow, stall.choice) else ""
    return join.report("starved-join", message[0].upper() + message[1:], fix, awaits=awaits)


def _has_loose_end(flow: Flow, choice: Choice | None) -> bool:
    """Whether a branch stops at a node that is not connected yet, and so may still be led to the join."""
    walked = reachable(choice.outcome.targets if choice else ["root"], flow.targets.__getitem__)
    return any(flow.routes[key].falls and not flow.connected[key] for key in walked)


def _stopped(review: Review, stall: Stall) -> Report:
    flow, facts = review.flow, review.facts[stall.node]
    ready = None
    if facts.role == ISLAND:
        why = "an island never follows its connections"
        fix = "Connect the node before the island straight to the next step. Islands are for data and shared nodes."
    elif facts.node.skill is None and facts.node.lines("statement"):
        why, fix = "it has no skill, so it never jumps", f"Add the line skill={MATH}"
    elif not flow.routes[facts.key].falls or (facts.key in flow.loop_of and flow.falls_to[facts.key]):
        why, fix = (
            "no way on from here leads to end",
            "Add an IF that jumps to end, or to a node that is connected to it.",
        )
    elif backwards := [key for key in review.graph.predecessors.get(facts.key, ()) if key not in flow.rank]:
        other = review.alias(backwards[0])
        why = "it has no connection onward"
        fix = f"Connect {facts.alias} to the next step. If that is {other}, their connection points the wrong way."
    elif facts.key not in flow.loop_of and (again := [name for name in facts.resets if name != facts.alias]):
        why = f"it resets {clip(again[0])}, but does not go there"
        fix = f"Add statement[]=NEXT: {clip(again[0])} to run that again, or connect {facts.alias} to the next step."
    elif reader := _reader_elsewhere(review, facts):
        why = "it has no connection onward"
        fix = f"Connect {facts.alias} to {reader}, which reads what it writes, or to a step before {reader}."
    else:
        why, fix = "no connection leads on to end", f"Connect {facts.alias} to the next step, or to end."
        if stall.choice or not review.graph.predecessors.get("end"):
            ready = f"connect {facts.alias} to {review.alias('end')} with done"
    message = f"{_when(review, stall.choice)}the walk stops at {facts.alias} and the run stalls: {why}"
    code = "dead-end" if stall.choice else "end-unreachable"
    return facts.report(code, message[0].upper() + message[1:], fix, ready, MORE_EDITS)


def _reader_elsewhere(review: Review, facts: Facts) -> str | None:
    """A node that needs what this one writes, and that a connection straight to end would skip."""
    flow, readers = review.flow, 0
    for entry in review.program(facts):
        if entry.writes:
            readers |= review.data.reads.meeting(written_by(entry, facts))
    for rank in positions(readers & ~flow.bit.get("end", 0)):
        if not flow.ahead[flow.order[rank]] & flow.bit[facts.key]:
            return review.alias(flow.order[rank])
    return None


def _when(review: Review, choice: Choice | None) -> str:
    if choice is None:
        return ""
    node, (kind, targets) = review.alias(choice.node), choice.outcome
    if kind == "jump":
        return f"when {node} jumps to {review.listing(targets) or '.sink'}, "
    if kind == "failure":
        return f"when {node} fails, "
    return f"when {node} {'succeeds' if review.flow.routes[choice.node].handler else 'goes on with next'}, "


def unreachable_node(review: Review) -> Iterator[Report]:
    flow = review.flow
    if review.drafting or len(flow.order) == len(review.facts) or flow.stalls:
        return
    islands = [key for key, facts in review.facts.items() if facts.role == ISLAND]
    # An island excuses what hangs under it, but not what a live handler under it is connected to.
    under = reachable(islands, lambda key: (target for target in flow.connected[key] if target not in flow.rank))
    excused = {*flow.order, *review.users, *under}
    idle = [key for key, facts in review.facts.items() if facts.node.skill and key not in excused]

    def following(key: str) -> list[str]:
        return [target for target in flow.fixed_targets[key] if target not in excused]

    # Only the first of a row is reported: leading to it brings in the rest.
    led_to = set(reachable((target for key in idle for target in following(key)), following))
    explained: set[str] = set()
    for key in sorted(idle, key=led_to.__contains__):
        if key not in explained:
            explained.update(reachable([key], lambda node: (t for t in following(node) if t not in explained)))
            yield _unreachable(review, review.facts[key])


def _unreachable(review: Review, facts: Facts) -> Report:
    message = "The node never runs: no connection or jump leads to it from root"
    fix = f"Connect the step before it to {facts.alias}, name it in THEN, ELSE, NEXT or exception, or delete it."
    if deciders := [key for key in review.graph.predecessors.get(facts.key, ()) if key in review.flow.rank]:
        decider = review.alias(deciders[0])
        message = f"The node never runs: {decider} is connected to it, but never follows its connections"
        if deciders[0] != "end":
            fix = f"Name {facts.alias} in a THEN, ELSE or NEXT of {decider}, or delete it."
    return facts.report("unreachable-node", message, fix, awaits=MORE_EDITS)


def next_fans_out(review: Review) -> Iterator[Report]:
    if not review.asks_for("next-fans-out"):
        return
    for key, targets in review.flow.branches.fanning.items():
        facts, target = review.facts[key], review.alias(targets[0])
        on_failure = targets[0] == review.flow.routes[key].handler
        when = "A call that succeeds" if on_failure else "The decision next"
        message = f"{when} follows every connection, so {review.listing(targets)} runs even without the jump"
        fix = f"A jump needs no connection: delete connection {facts.alias} and {target}"
        yield facts.report("next-fans-out", message, fix + ("." if on_failure else ", or name both targets in the IF."))


def missing_join(review: Review) -> Iterator[Report]:
    if not review.asks_for("missing-join") or "end" not in review.downstream:
        return
    first = {merge.node: merge for merge in reversed(review.flow.branches.merges)}
    for key, (fork, _, heads) in reversed(first.items()):
        facts = review.facts[key]
        message = (
            f"{review.alias(fork)} starts {review.listing(heads)} at once, and {facts.alias} runs as soon as "
            "the first of these branches arrives, without waiting for the rest"
        )
        if not facts.role and key != "end" and len(review.flow.sources[key]) == len(heads):
            yield facts.report("missing-join", message, f"Add the line skill={JOIN}", f"skill={JOIN}")
        else:
            fix = f"Connect the branches to a new node with skill={JOIN} instead, and only that node to {facts.alias}."
            yield facts.report("missing-join", message, fix)


def parallel_write(review: Review) -> Iterator[Report]:
    flow = review.flow
    if not review.asks_for("parallel-write") or not flow.branches.forks:
        return
    keys = _rivals_of_focus(review) if review.drafting else flow.order
    writers: dict[str, dict[str, Entry]] = {}
    for key in keys:
        for entry in review.program(review.facts[key]):
            shared = entry.source and entry.writes and entry.writes[0] != "result"
            if shared and entry.key != "for_each" and "[]" not in entry.target:
                writers.setdefault(entry.target, {}).setdefault(key, entry)
    for entries in writers.values():
        if len(entries) > 1:
            yield from _races(review, entries)


def _rivals_of_focus(review: Review) -> list[str]:
    """The live nodes that map to a target of a node in focus, in walking order."""
    rank = review.flow.rank
    targets = {entry.target for facts in review.focus for entry in review.program(facts) if entry.writes}
    keys = {key for key, facts in review.facts.items() if not targets.isdisjoint(facts.targets)}
    keys |= {user.key for key in keys for user in review.users.get(key, ())}
    return sorted((key for key in keys if key in rank), key=rank.__getitem__)


def _races(review: Review, entries: dict[str, Entry]) -> Iterator[Report]:
    flow = review.flow
    writers, earlier = sum(flow.bit[key] for key in entries), 0
    for key, entry in entries.items():
        rivals = flow.branches.beside(key) & earlier
        earlier |= flow.bit[key]
        if not rivals:
            continue
        # A key that each writer only stages for itself is safe, because a node's work is atomic.
        racing = flow.branches.beside(key) & writers | flow.bit[key]
        if entry.writes[0] == "output" or review.data.reads.meeting(entry.writes) & ~racing:
            yield _race(review.facts[key], review.alias(flow.named(rivals)), entry)


def _race(facts: Facts, rival: str, entry: Entry) -> Report:
    target = clip(entry.target)
    message = f"{rival} runs at the same time and also writes {target}, so the value can depend on which finishes last"
    fix = f"Give each branch a key of its own and combine them after the join, or append to {target}[]."
    if entry.node != facts.alias:
        return facts.report("parallel-write", f"{message}. The line is in {entry.node}", fix)
    return entry.report("parallel-write", message, fix).because(facts.alias, rival)
