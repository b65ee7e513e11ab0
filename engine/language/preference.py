"""`prefer=respond-async` on root: HTTP calls of the graph are taken as if they came with that header.

Only this one value counts, so a graph that holds `prefer` or `background` as its own data runs as it always did.
"""

from engine.language.model import Graph, Node

PREFER, RESPOND_ASYNC = "prefer", "respond-async"


def asks_for_background(node: Node) -> bool:
    return node.key == "root" and node.text(PREFER).lower() == RESPOND_ASYNC


def responds_async(graph: Graph) -> bool:
    root = graph.find("root")
    return root is not None and asks_for_background(root)
