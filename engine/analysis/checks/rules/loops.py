"""Loops that cannot go round, cannot stop, or repeat what must happen once."""

from collections.abc import Iterator

from engine.analysis.checks.data import written_by
from engine.analysis.checks.digraph import components, reachable, reverse, walk_order
from engine.analysis.checks.entries import Entry
from engine.analysis.checks.facts import Facts
from engine.analysis.checks.finding import Report
from engine.analysis.checks.flow import Flow
from engine.analysis.checks.keys import Keys, PathIndex
from engine.analysis.checks.review import Review
from engine.language.model import CALLING_SKILLS
from engine.language.statements import If, Reset

_MOST_NAMED = 3  # findings for one loop; each has the whole RESET


def missing_reset(review: Review) -> Iterator[Report]:
    for loop in review.loops:
        unreset = [key for key in loop if review.facts[key].alias not in review.resetters]
        if not unreset or "{" in review.resetters:
            continue
        repeated = _repeated(review.flow, loop)
        missing = [key for key in unreset if key in repeated and review.flow.routes[key].kind != "join"]
        if missing:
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
        where = "In a graph.math node of the loop"
        if holder.statements:
            where = f"In {holder.alias}, " + ("before the IF" if _tests(review, holder) else "as the last statement")
        fix = f"{where}, add statement[]=RESET: {names}"
    second_pass = set(_second_pass(review, loop))
    certain = [key for key in missing if key in second_pass]
    # What follows the loop's first IF may be meant to run once, as when a call is retried once.
    when = "when it comes back here" if certain else "if it gets here a second time"
    for key in certain[:_MOST_NAMED] or missing[:1]:
        facts = review.facts[key]
        message = f"No RESET names this node, so the loop of {review.listing(loop)} stalls {when}"
        if resets and facts is holder:
            yield reset.report("missing-reset", message, fix, line)._replace(doubtful=not certain)
        else:
            yield facts.report("missing-reset", message, fix)._replace(doubtful=not certain)


def _second_pass(review: Review, loop: list[str]) -> list[str]:
    """The nodes that must run again before the loop has a chance to end."""
    flow, members = review.flow, review.flow.loop_of[loop[0]]

    def following(key: str) -> list[str]:
        return [] if _tests(review, review.facts[key]) else [t for t in flow.targets[key] if t in members]

    return reachable(loop[:1], following)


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
        changing = {written_by(entry, facts) for facts in members for entry in review.program(facts) if entry.writes}
        watched = [entry for facts in members for entry in _steering(review, facts)]
        if not _any_changes(watched, changing):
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


def _steering(review: Review, facts: Facts) -> list[Entry]:
    """The lines that bear on which way the node sends a run."""
    if facts.role in CALLING_SKILLS:
        return [entry for entry in review.program(facts) if entry.key in ("input", "for_each")]
    return [entry for entry in review.statements(facts) if isinstance(entry.statement, If)]


def _any_changes(entries: list[Entry], changing: set[Keys]) -> bool:
    reads = [read.keys for entry in entries for read in entry.reads]
    if not changing.isdisjoint(reads) or any("random(" in entry.formula for entry in entries):
        return True
    index = PathIndex()
    for keys in changing:
        index.add(keys)
    return any(not keys or index.meeting(keys) for keys in reads)


def single_shot_retry(review: Review) -> Iterator[Report]:
    flow = review.flow
    for loop in review.loops:
        calls = [review.facts[key] for key in loop if review.facts[key].role in CALLING_SKILLS]
        failing = [facts.key for facts in calls if flow.routes[facts.key].handler in flow.loop_of[loop[0]]]
        once = {f.key for f in calls if failing and review.environment.single_shot(review.graph, f.node)}
        for key in failing:
            for repeated in once.intersection(_run_again(flow, key) if once else ()):
                once.remove(repeated)
                yield _repeated_write(review, review.facts[repeated])


def _repeated_write(review: Review, facts: Facts) -> Report:
    message = (
        "This call can change the outside world, and the loop sends it again after a failure. "
        "A call that timed out may have been carried out, so it could happen twice"
    )
    fix = "Do not retry it, or send an idempotency key and add ignore[]=single-shot-retry to this node."
    providers = [review.graph.find(dictionary.text("provider")) for dictionary in review.dictionaries(facts)]
    declared = any(provider and provider.text("effect") for provider in providers)
    if providers and not declared:
        fix += " If it only reads, add effect=read to its Provider."
    # As for approvals, a method alone does not make a call to this machine a change to the world.
    doubtful = not declared and review.environment.stays_local(review.graph, facts.node)
    return facts.report("single-shot-retry", message, fix)._replace(doubtful=doubtful)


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
