"""Loops that cannot go round, cannot stop, or repeat what must happen once."""

from collections.abc import Iterator

from engine.checks.data import written_by
from engine.checks.digraph import components, reachable, reverse, walk_order
from engine.checks.facts import Facts
from engine.checks.finding import Report
from engine.checks.flow import Flow
from engine.checks.keys import PathIndex
from engine.checks.review import Review
from engine.graph.model import CALLING_SKILLS
from engine.language.statements import If, Reset

_MOST_NAMED = 3  # findings for one loop; each has the whole RESET


def missing_reset(review: Review) -> Iterator[Report]:
    for loop in review.loops:
        reset = {name for key in loop for name in review.resets(review.facts[key])}
        unreset = {key for key in loop if review.alias(key) not in reset and review.alias(key) not in review.resetters}
        if (
            unreset
            and "{" not in review.resetters
            and (missing := [k for k in _second_pass(review, loop) if k in unreset])
        ):
            yield from _unreset(review, loop, missing)


def _unreset(review: Review, loop: list[str], missing: list[str]) -> Iterator[Report]:
    members = [review.facts[key] for key in loop]
    resets = [(facts, e) for facts in members for e in facts.statements if isinstance(e.statement, Reset)]
    names = ", ".join(map(review.alias, missing))
    if resets:
        holder, reset = resets[0]
        line = reset.holding(f"{reset.written.strip()}, {names}")
        fix = f"In {holder.alias}, write {line}"
    else:
        holder = next((facts for facts in reversed(members) if facts.statements), members[0])
        where = (
            f"In {holder.alias}, before any IF that jumps" if holder.statements else "In a graph.math node of the loop"
        )
        fix = f"{where}, add statement[]=RESET: {names}"
    for key in missing[:_MOST_NAMED]:
        facts = review.facts[key]
        message = f"No RESET names this node, so the loop of {review.listing(loop)} stalls when it comes back here"
        if resets and facts is holder:
            yield reset.report("missing-reset", message, fix, line)
        else:
            yield facts.report("missing-reset", message, fix)


def _second_pass(review: Review, loop: list[str]) -> list[str]:
    """The nodes that must run again before the loop has a chance to end."""
    flow, members = review.flow, review.flow.loop_of[loop[0]]

    def following(key: str) -> list[str]:
        return [] if _tests(review, review.facts[key]) else [t for t in flow.targets[key] if t in members]

    repeated = _repeated(flow, loop)
    return [key for key in reachable(loop[:1], following) if key in repeated and flow.routes[key].kind != "join"]


def _repeated(flow: Flow, loop: list[str]) -> set[str]:
    """A jump to {error.source} goes back to the call that failed, so steps between two calls are not repeated."""
    members = flow.loop_of[loop[0]]
    retrying = [key for key in loop if flow.routes[key].retries]
    if not retrying:
        return set(members)
    edges = {key: [target for target in flow.fixed_targets[key] if target in members] for key in loop}
    groups = components(walk_order(loop, edges), reverse(edges))
    repeated = {key for group in groups for key in group if len(group) > 1 or key in edges[key]}
    for key in retrying:
        repeated.update(flow.after_failure(key), flow.error_sources(key))
    return repeated


def unbounded_loop(review: Review) -> Iterator[Report]:
    for loop in review.loops:
        members = [review.facts[key] for key in loop]
        changing = PathIndex()
        for facts in members:
            for entry in review.program(facts):
                if entry.writes:
                    changing.add(written_by(entry, facts))
        if not any(_watches(review, facts, changing) for facts in members):
            facts = next((facts for facts in reversed(members) if facts.statements), members[0])
            message = (
                f"No IF in the loop of {review.listing(loop)} tests anything that the loop changes, "
                "so it can go round until the run is aborted"
            )
            fix = (
                "Count the passes (MAPPING: f:defaultValue(model.n, int(0)) -> model.n, then "
                "MAPPING: f:increment(model.n) -> model.n), and leave with IF: {model.n} >= 3."
            )
            yield facts.report("unbounded-loop", message, fix)


def _watches(review: Review, facts: Facts, changing: PathIndex) -> bool:
    if facts.role in CALLING_SKILLS:
        entries = [entry for entry in review.program(facts) if entry.key in ("input", "for_each")]
    else:
        entries = [entry for entry in review.statements(facts) if isinstance(entry.statement, If)]
    return any(
        "random(" in entry.formula or any(not read.keys or changing.meeting(read.keys) for read in entry.reads)
        for entry in entries
    )


def single_shot_retry(review: Review) -> Iterator[Report]:
    flow = review.flow
    for loop in review.loops:
        calls = [review.facts[key] for key in loop if review.facts[key].role in CALLING_SKILLS]
        failing = [facts.key for facts in calls if flow.routes[facts.key].handler in flow.loop_of[loop[0]]]
        once = {f.key for f in calls if failing and review.environment.single_shot(review.graph, f.node)}
        for key in failing:
            for repeated in once.intersection(_run_again(flow, key) if once else ()):
                once.remove(repeated)
                message = (
                    "This call changes the outside world, and the loop sends it again after a failure. "
                    "A call that timed out may have been carried out, so it could happen twice"
                )
                fix = "Do not retry it, or send an idempotency key and add ignore[]=single-shot-retry to this node."
                yield review.facts[repeated].report("single-shot-retry", message, fix)


def _run_again(flow: Flow, call: str) -> list[str]:
    """What the call's failure repeats. A handler that rejoins the way of success retries nothing."""
    members, onward = flow.loop_of[call], flow.falls_to[call]

    def following(key: str) -> list[str]:
        if key == call or key in onward:
            return []
        targets = flow.fixed_targets[key] + ([call] if flow.routes[key].retries else [])
        return [target for target in targets if target in members]

    again = reachable([flow.routes[call].handler], following)
    return [key for key in again if flow.rank[key] <= flow.rank[call]] if call in again else []


def _tests(review: Review, facts: Facts) -> bool:
    return any(isinstance(entry.statement, If) for entry in review.statements(facts))
