"""A retry loop that repeats a call which must happen once."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_node
from engine.analysis.checks.registry import flow_rule
from engine.analysis.checks.review import Review
from engine.analysis.flow.control import ControlFlow
from engine.analysis.flow.digraph import reachable
from engine.language.plan.node_plan import NodePlan
from engine.language.plan.skills import CALLING_SKILLS


@flow_rule("single-shot-retry")
def single_shot_retry(review: Review) -> Iterator[Report]:
    flow = review.flow
    for loop in review.loops:
        calls, failing = [], []
        for key in loop:
            if (plan := review.nodes[key]).role in CALLING_SKILLS:
                calls.append(plan)
                if plan.route.handler in flow.loop_of[key]:
                    failing.append(key)
        once = {f.key for f in calls if failing and review.environment.single_shot(review.graph, f.node)}
        for key in failing:
            for repeated in once.intersection(_run_again(flow, key) if once else ()):
                if repeated == key and review.nodes[key].is_async:  # it fails only if it has started nothing
                    continue
                once.remove(repeated)
                yield _repeated_write(review, review.nodes[repeated])


def _repeated_write(review: Review, plan: NodePlan) -> Report:
    message = (
        "This call can change the outside world, and the loop sends it again after a failure. "
        "A call that timed out may have been carried out, so it could happen twice"
    )
    fix = "Do not retry it, or send an idempotency key and add ignore[]=single-shot-retry to this node."
    declared = any(call.declared_effect for call in plan.calls)
    if plan.fetches and not declared:
        fix += " If it only reads, add effect=read to its Provider."
    # As for approvals, a method alone does not make a call to this machine a change to the world.
    doubtful = not declared and review.environment.stays_local(review.graph, plan.node)
    return report_node(plan, "single-shot-retry", message, fix)._replace(doubtful=doubtful)


def _run_again(flow: ControlFlow, call: str) -> list[str]:
    """What the call's failure repeats. A handler that rejoins the way of success retries nothing."""
    members, onward = flow.loop_of[call], flow.falls_to[call]

    def following(key: str) -> list[str]:
        if key == call or key in onward:
            return []
        targets = flow.fixed_targets[key] + ([call] if flow.routes[key].retries else [])
        return [target for target in targets if target in members]

    again = reachable([flow.routes[call].handler], following)
    return [key for key in again if flow.rank[key] <= flow.rank[call]] if call in again else []
