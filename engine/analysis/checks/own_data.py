"""A property whose name means something to the engine, though the author may have meant it as plain data."""

from engine.analysis.checks.review import Review
from engine.language.plan.node_plan import NodePlan


def is_read(review: Review, plan: NodePlan, key: str) -> bool:
    """By its own path, or as a part of the whole node."""
    return not review.graph_plan.read_heads.isdisjoint([(plan.alias, key), (plan.alias,)])


def keeping_as_data(plan: NodePlan, key: str) -> str:
    return f"To keep it as data, rename it to my_{key}, and read {plan.alias}.my_{key}."
