"""Walks that never finish, nodes that they miss, and branches that race."""

from collections.abc import Iterator

from engine.checks.digraph import reachable
from engine.checks.entries import Entry
from engine.checks.facts import Facts
from engine.checks.finding import MORE_EDITS, Report
from engine.checks.flow import Flow
from engine.checks.keys import meet
from engine.checks.review import Review
from engine.checks.stalls import Choice, Stall
from engine.errors import clip
from engine.graph.model import ISLAND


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
        fix = f"Connect the node that starts the branches to {review.alias(idle[0])}, or disconnect it from the join."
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
    elif not flow.routes[facts.key].falls or facts.key in flow.loop_of:
        why, fix = (
            "no way on from here leads to end",
            "Add an IF that jumps to end, or to a node that is connected to it.",
        )
    elif backwards := [key for key in review.graph.predecessors.get(facts.key, ()) if key not in flow.rank]:
        other = review.alias(backwards[0])
        why = "it has no connection onward"
        fix = f"Connect {facts.alias} to the next step. If that is {other}, their connection points the wrong way."
    else:
        why, fix = "no connection leads on to end", f"Connect {facts.alias} to the next step, or to end."
        if stall.choice or not review.graph.predecessors.get("end"):
            ready = f"connect {facts.alias} to {review.alias('end')} with done"
    message = f"{_when(review, stall.choice)}the walk stops at {facts.alias} and the run stalls: {why}"
    code = "dead-end" if stall.choice else "end-unreachable"
    return facts.report(code, message[0].upper() + message[1:], fix, ready, MORE_EDITS)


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
    excused = {*flow.order, *review.users, *reachable(islands, flow.connected.__getitem__)}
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
        message = (
            f"The node never runs: {review.alias(deciders[0])} is connected to it, but never follows its connections"
        )
    return facts.report("unreachable-node", message, fix, awaits=MORE_EDITS)


def next_fans_out(review: Review) -> Iterator[Report]:
    for key, targets in review.flow.branches.fanning.items():
        facts, target = review.facts[key], review.alias(targets[0])
        on_failure = targets[0] == review.flow.routes[key].handler
        when = "A call that succeeds" if on_failure else "The decision next"
        message = f"{when} follows every connection, so {review.listing(targets)} runs even without the jump"
        fix = f"A jump needs no connection: delete connection {facts.alias} and {target}"
        yield facts.report("next-fans-out", message, fix + ("." if on_failure else ", or name both targets in the IF."))


def missing_join(review: Review) -> Iterator[Report]:
    if "end" not in review.downstream:
        return
    first = {merge.node: merge for merge in reversed(review.flow.branches.merges)}
    for key, (fork, _, heads) in reversed(first.items()):
        facts = review.facts[key]
        message = (
            f"{review.alias(fork)} starts {review.listing(heads)} at once, and {facts.alias} runs as soon as "
            "the first of these branches arrives, without waiting for the rest"
        )
        fix = f"Connect the branches to a new node with skill=graph.join, and that node to {facts.alias}."
        yield facts.report("missing-join", message, fix)


def parallel_write(review: Review) -> Iterator[Report]:
    flow = review.flow
    if not flow.branches.forks:
        return
    writers: dict[str, dict[str, Entry]] = {}
    targets = {entry.target for facts in review.focus for entry in facts.mappings}
    for facts in map(review.facts.__getitem__, flow.order if targets else ()):
        for entry in facts.mappings:
            if entry.target in targets and entry.writes and entry.key != "for_each" and "[]" not in entry.target:
                writers.setdefault(entry.target, {}).setdefault(facts.key, entry)
    for entries in writers.values():
        if len(entries) > 1:
            yield from _races(review, entries)


def _races(review: Review, entries: dict[str, Entry]) -> Iterator[Report]:
    flow = review.flow
    writers, earlier = sum(flow.bit[key] for key in entries), 0
    for key, entry in entries.items():
        rivals = flow.branches.beside(key) & earlier
        earlier |= flow.bit[key]
        if not rivals or _adds_to(review.facts[key], entry):
            continue
        # A key that each writer only stages for itself is safe, because a node's work is atomic.
        racing = flow.branches.beside(key) & writers | flow.bit[key]
        if entry.writes[0] == "output" or review.data.reads.meeting(entry.writes) & ~racing:
            rival, target = review.alias(flow.named(rivals)), clip(entry.target)
            message = f"{rival} runs at the same time and also writes {target}, so whichever finishes last wins"
            yield entry.report(
                "parallel-write", message, f"Give each branch a key of its own, or append to {target}[]."
            )


def _adds_to(facts: Facts, write: Entry) -> bool:
    """Whether the node reads the key before it writes it, as a shared counter does."""
    for entry in facts.entries:
        if any(read.keys and meet(read.keys, write.writes) for read in entry.reads):
            return True
        if entry is write:
            break
    return False
