"""Walks that never finish."""

from collections.abc import Iterator

from engine.analysis.checks.finding import MORE_EDITS, Report, report_node
from engine.analysis.checks.registry import flow_rule
from engine.analysis.checks.review import Review
from engine.analysis.flow.control import ControlFlow
from engine.analysis.flow.digraph import positions, reachable
from engine.analysis.flow.stalls import Choice, Stall
from engine.base.errors import clip
from engine.language.model import ISLAND, MATH
from engine.language.plan.node_plan import NodePlan


@flow_rule("starved-join", "dead-end", "end-unreachable", names_other_nodes=True)
def stalls(review: Review) -> Iterator[Report]:
    flow = review.flow
    if review.drafting and flow.joins.isdisjoint(review.downstream):
        return  # any other stall only lacks a connection
    found = flow.stalls
    # A branch that ends in plain data is an anchor for that data, and stops on purpose.
    working = [stall for stall in found if stall.choice or stall.lacks or not _is_data(review.nodes[stall.node])]
    for stall in working or found:
        if stall.lacks:
            yield _starved(review, stall)
        elif not review.drafting:
            yield _stopped(review, stall)


def _is_data(plan: NodePlan) -> bool:
    return plan.node.skill is None and bool(plan.node.properties.keys() - {"purpose", "description"})


def _starved(review: Review, stall: Stall) -> Report:
    join, waited = review.nodes[stall.node], review.listing(stall.lacks)
    idle = [key for key in stall.lacks if key not in review.flow.rank]
    if idle:
        message = f"The join waits for {review.listing(idle)}, which nothing leads to, so the run stalls"
        first, last = review.alias(review.first_idle(idle[0])), review.alias(idle[0])
        fix = f"Connect the node that starts the branches to {first}, or disconnect {last} from the join."
        return report_node(join, "starved-join", message, fix, awaits=MORE_EDITS)
    message = f"{_when(review, stall.choice)}the join waits for {waited} in vain, and the run stalls"
    fix = (
        "A join needs every node that is connected to it. Connect alternatives (THEN and ELSE, a call and its "
        "handler) to one plain node with no skill, and that node to the join. With no fork, remove skill=graph.join."
    )
    awaits = MORE_EDITS if review.drafting and _has_loose_end(review.flow, stall.choice) else ""
    return report_node(join, "starved-join", message[0].upper() + message[1:], fix, awaits=awaits)


def _has_loose_end(flow: ControlFlow, choice: Choice | None) -> bool:
    """Whether a branch stops at a node that is not connected yet, and so may still be led to the join."""
    walked = reachable(choice.outcome.targets if choice else ["root"], flow.targets.__getitem__)
    return any(flow.routes[key].falls and not flow.connected[key] for key in walked)


def _stopped(review: Review, stall: Stall) -> Report:
    flow, plan = review.flow, review.nodes[stall.node]
    ready = None
    if plan.role == ISLAND:
        why = "an island never follows its connections"
        fix = "Connect the node before the island straight to the next step. Islands are for data and shared nodes."
    elif plan.node.skill is None and plan.node.lines("statement"):
        why, fix = "it has no skill, so it never jumps", f"Add the line skill={MATH}"
    elif not flow.routes[plan.key].falls or (plan.key in flow.loop_of and flow.falls_to[plan.key]):
        why, fix = (
            "no way on from here leads to end",
            "Add an IF that jumps to end, or to a node that is connected to it.",
        )
    elif backwards := [key for key in review.graph.predecessors.get(plan.key, ()) if key not in flow.rank]:
        other = review.alias(backwards[0])
        why = "it has no connection onward"
        fix = f"Connect {plan.alias} to the next step. If that is {other}, their connection points the wrong way."
    elif plan.key not in flow.loop_of and (again := [name for name in plan.resets if name != plan.alias]):
        why = f"it resets {clip(again[0])}, but does not go there"
        fix = f"Add statement[]=NEXT: {clip(again[0])} to run that again, or connect {plan.alias} to the next step."
    elif reader := _reader_elsewhere(review, plan):
        why = "it has no connection onward"
        fix = f"Connect {plan.alias} to {reader}, which reads what it writes, or to a step before {reader}."
    else:
        why, fix = "no connection leads on to end", f"Connect {plan.alias} to the next step, or to end."
        if stall.choice or not review.graph.predecessors.get("end"):
            ready = f"connect {plan.alias} to {review.alias('end')} with done"
    message = f"{_when(review, stall.choice)}the walk stops at {plan.alias} and the run stalls: {why}"
    code = "dead-end" if stall.choice else "end-unreachable"
    return report_node(plan, code, message[0].upper() + message[1:], fix, ready, MORE_EDITS)


def _reader_elsewhere(review: Review, plan: NodePlan) -> str | None:
    """A node that needs what this one writes, and that a connection straight to end would skip."""
    flow, readers = review.flow, 0
    for entry in plan.steps:
        if entry.writes:
            readers |= review.data.reads.meeting(plan.written_by(entry))
    for rank in positions(readers & ~flow.bit.get("end", 0)):
        if not flow.ahead[flow.order[rank]] & flow.bit[plan.key]:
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
