"""A handler that reads what only the failed node's output[] would have written."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import live_node_rule
from engine.analysis.checks.review import Review
from engine.base.errors import clip
from engine.language.plan.keys import PathIndex
from engine.language.plan.node_plan import NodePlan


@live_node_rule("unwritten-read", when=lambda node: node.dialect.failure_ends_node and node.entries)
def skipped_output(review: Review, plan: NodePlan) -> Iterator[Report]:
    caller = _only_failure_leading_to(review, plan)
    if caller is None:
        return
    outputs, written_anyway = caller.lines("output"), PathIndex()
    for entry in caller.steps:
        if entry.writes and entry not in outputs:
            written_anyway.add(caller.written_by(entry))
    for entry in plan.steps:
        for read in entry.reads:
            if read.optional or review.data.is_given(read.keys) or read.keys[0] not in ("model", "output"):
                continue
            if review.data.writers(read.keys) == review.flow.bit[caller.key] and not written_anyway.meeting(read.keys):
                message = f"{clip(read.path)} has no value: {caller.alias} skips its output[] when it fails"
                fix = f"Read what did succeed in {caller.alias}.result, or the failure in error.message."
                yield report_line(entry, "unwritten-read", message, fix)


def _only_failure_leading_to(review: Review, plan: NodePlan) -> NodePlan | None:
    """The call whose failure is the one way here, unless an earlier pass of a loop may have succeeded."""
    flow = review.flow
    sources = flow.sources.get(plan.key, ())
    if flow.unpredictable or len(sources) != 1 or flow.routes[sources[0]].handler != plan.key:
        return None
    may_have_succeeded = plan.key in flow.connected[sources[0]] or sources[0] in flow.loop_of or "suspend" in flow.rank
    return None if may_have_succeeded else review.nodes[sources[0]]
