"""Branches that race to write one place."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line, report_node
from engine.analysis.checks.registry import flow_rule
from engine.analysis.checks.review import Review
from engine.base.errors import clip
from engine.language.plan.entry import Entry
from engine.language.plan.node_plan import NodePlan


@flow_rule("parallel-write")
def parallel_write(review: Review) -> Iterator[Report]:
    flow = review.flow
    if not review.asks_for("parallel-write") or not flow.branches.forks:
        return
    keys = _rivals_of_focus(review) if review.drafting else flow.order
    writers: dict[str, dict[str, Entry]] = {}
    for key in keys:
        for entry in review.nodes[key].steps:
            shared = entry.source and entry.writes and entry.writes[0] != "result"
            if shared and entry.key != "for_each" and "[]" not in entry.target:
                writers.setdefault(entry.target, {}).setdefault(key, entry)
    for entries in writers.values():
        if len(entries) > 1:
            yield from _races(review, entries)


def _rivals_of_focus(review: Review) -> list[str]:
    """The live nodes that map to a target of a node in focus, in walking order."""
    rank = review.flow.rank
    targets = {entry.target for plan in review.focus for entry in plan.steps if entry.writes}
    keys = {key for key, plan in review.nodes.items() if not targets.isdisjoint(plan.targets)}
    keys |= {user.key for key in keys for user in review.users.get(key, ())}
    return sorted((key for key in keys if key in rank), key=rank.__getitem__)


def _races(review: Review, entries: dict[str, Entry]) -> Iterator[Report]:
    flow = review.flow
    writers, earlier = sum(flow.bit[key] for key in entries), 0
    for key, entry in entries.items():
        rivals = flow.branches.parallel_to(key) & earlier
        earlier |= flow.bit[key]
        if not rivals:
            continue
        # A key that each writer only stages for itself is safe, because a node's work is atomic.
        racing = flow.branches.parallel_to(key) & writers | flow.bit[key]
        if entry.writes[0] == "output" or review.data.reads.meeting(entry.writes) & ~racing:
            yield _race(review.nodes[key], review.alias(flow.named(rivals)), entry)


def _race(plan: NodePlan, rival: str, entry: Entry) -> Report:
    target = clip(entry.target)
    message = f"{rival} runs at the same time and also writes {target}, so the value can depend on which finishes last"
    fix = f"Give each branch a key of its own and combine them after the join, or append to {target}[]."
    if entry.node != plan.alias:
        return report_node(plan, "parallel-write", f"{message}. The line is in {entry.node}", fix)
    return report_line(entry, "parallel-write", message, fix).because(plan.alias, rival)
