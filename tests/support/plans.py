"""Lowering a line by itself."""

from engine.language.model import MAPPER, Graph, Node
from engine.language.plan.graph_plan import GraphPlan


def mapping_entry(text):
    node = Node("work", (), {"skill": MAPPER, "mapping": [text]})
    return GraphPlan(Graph({"work": node})).of(node).steps[0]
