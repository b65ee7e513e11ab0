"""A property whose name means something to the engine, though the author may have meant it as plain data."""

from engine.language.plan.node_plan import NodePlan


def keeping_as_data(plan: NodePlan, key: str) -> str:
    return f"To keep it as data, rename it to my_{key}, and read {plan.alias}.my_{key}."
