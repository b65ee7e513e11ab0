"""A node that has lines to run, and no skill to run them."""

from collections.abc import Iterator

from engine.analysis.checks.clues import skill_for
from engine.analysis.checks.finding import Report, report_node
from engine.analysis.checks.registry import neighbour_rule
from engine.analysis.checks.review import Review
from engine.language.plan.node_plan import NodePlan


@neighbour_rule("missing-skill", when=lambda node: not node.has_skill)
def missing_skill(review: Review, plan: NodePlan) -> Iterator[Report]:
    properties = plan.node.properties
    calls = ("input", "output") if not plan.role and ("task" in properties or "extension" in properties) else ()
    key = next((key for key in ("mapping", "statement", "dictionary", *calls) if plan.node.lines(key)), None)
    if key and plan.key in review.flow.rank:
        line = f"skill={skill_for(plan)}"
        message = f"The node has no skill, so the walk passes through it and its {key}[] never runs"
        yield report_node(plan, "missing-skill", message, f"Add the line {line}", line)
