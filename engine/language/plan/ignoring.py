"""A node's `ignore[]`."""

from engine.language.plan.node_plan import NodePlan


def ignored_codes(plan: NodePlan) -> frozenset[str]:
    """The warnings and hints that the node turns off."""
    texts = plan.node.lines("ignore") or [plan.node.text("ignore")]
    return frozenset(code.strip() for text in texts for code in text.split(","))
