"""A loop that cannot go round, because one of its nodes is in no RESET."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line, report_node
from engine.analysis.checks.registry import flow_rule
from engine.analysis.checks.review import Review
from engine.analysis.flow.control import ControlFlow
from engine.analysis.flow.digraph import components, reachable, reverse, walk_order
from engine.language.plan.node_plan import NodePlan
from engine.language.statements import If, Reset

_MOST_NAMED = 3  # findings for one loop; each has the whole RESET


@flow_rule("missing-reset", names_other_nodes=True)
def missing_reset(review: Review) -> Iterator[Report]:
    if not review.loops or "{" in review.resetters:
        return
    reset = {plan.key for plan in map(review.by_alias.get, review.resetters) if plan}
    for loop in review.loops:
        if reset.issuperset(loop):
            continue
        repeated = _repeated(review.flow, loop)
        missing = [key for key in loop if key in repeated and key not in reset and key not in review.flow.joins]
        if missing:
            yield from _unreset(review, loop, missing)


def _unreset(review: Review, loop: list[str], missing: list[str]) -> Iterator[Report]:
    members = [review.nodes[key] for key in loop]
    resets = [(plan, e) for plan in members for e in plan.statements if isinstance(e.statement, Reset)]
    names = ", ".join(map(review.alias, missing))
    if resets:
        holder, reset = resets[0]
        line = reset.holding(f"{reset.written.strip()}, {names}")
        fix = f"In {holder.alias}, write {line}"
    else:
        holder = next((plan for plan in reversed(members) if plan.statements), members[0])
        where = "In a graph.math node of the loop"
        if holder.statements:
            where = f"In {holder.alias}, " + ("before the IF" if _tests(review, holder) else "as the last statement")
        fix = f"{where}, add statement[]=RESET: {names}"
    second_pass = set(_second_pass(review, loop))
    certain = [key for key in missing if key in second_pass]
    # What follows the loop's first IF may be meant to run once, as when a call is retried once.
    when = "when it comes back here" if certain else "if it gets here a second time"
    for key in certain[:_MOST_NAMED] or missing[:1]:
        plan = review.nodes[key]
        message = f"No RESET names this node, so the loop of {review.listing(loop)} stalls {when}"
        if resets and plan is holder:
            yield report_line(reset, "missing-reset", message, fix, line)._replace(doubtful=not certain)
        else:
            yield report_node(plan, "missing-reset", message, fix)._replace(doubtful=not certain)


def _second_pass(review: Review, loop: list[str]) -> list[str]:
    """The nodes that must run again before the loop has a chance to end."""
    flow, members = review.flow, review.flow.loop_of[loop[0]]

    def following(key: str) -> list[str]:
        return [] if _tests(review, review.nodes[key]) else [t for t in flow.targets[key] if t in members]

    return reachable(loop[:1], following)


def _repeated(flow: ControlFlow, loop: list[str]) -> set[str]:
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


def _tests(review: Review, plan: NodePlan) -> bool:
    return any(isinstance(entry.statement, If) for entry in plan.expanded)
