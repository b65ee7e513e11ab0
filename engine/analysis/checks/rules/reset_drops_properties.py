"""A read of a node's property after a RESET has removed it."""

from collections.abc import Iterator

from engine.analysis.checks.clues import is_fixed_property
from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import live_node_rule
from engine.analysis.checks.review import Review
from engine.base.errors import clip
from engine.language.plan.keys import NAMESPACES
from engine.language.plan.node_plan import NodePlan


@live_node_rule("reset-drops-properties", when=lambda node: node.uses or node.reads_nodes)
def reset_drops_properties(review: Review, plan: NodePlan) -> Iterator[Report]:
    flow = review.flow
    for entry in plan.steps:
        for read in entry.reads:
            if len(read.keys) > 1 and read.keys[0] not in NAMESPACES and is_fixed_property(review, read.keys):
                resetters = review.resetters.get(read.keys[0], ())
                earlier = (r for r in resetters if flow.ahead[r.key] & flow.bit[plan.key])
                resetter = next((r for r in earlier if r is not plan or plan.key in flow.loop_of), None)
                if resetter and not read.optional and not flow.unpredictable:
                    message = f"{clip(read.path)} is gone after the RESET in {resetter.alias}, which removes properties"
                    yield report_line(
                        entry, "reset-drops-properties", message, "Keep the value in a node that is not reset."
                    )
