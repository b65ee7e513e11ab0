"""The classes of effect that a Provider or a task may declare."""

from engine.base.errors import Problem, clip
from engine.base.suggest import did_you_mean
from engine.language.model import Graph, Node

EFFECTS = ("none", "read", "write", "human")  # weakest first


def effect_problems(graph: Graph) -> list[Problem]:
    return [problem for node in graph.nodes.values() if (problem := effect_problem(node))]


def effect_problem(node: Node) -> Problem | None:
    """On any node but a Provider, `effect` is plain data."""
    declared = node.text("effect")
    if not declared or declared in EFFECTS or "${" in declared:
        return None
    if "provider" not in map(str.lower, node.types) and not {"url", "method"} <= node.properties.keys():
        return None
    fix = f"{did_you_mean(declared, EFFECTS)} Use one of: {', '.join(EFFECTS)}.".strip()
    message = f"'{clip(declared)}' is not a class of effect"
    return Problem("bad-effect", message, fix, node=node.alias, line=f"effect={declared}")
