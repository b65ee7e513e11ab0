"""The mark of a published graph: the property `mcp_tool` on its root, which to Mercury is only data."""

import hashlib
import re
from collections.abc import Container, Iterable

from engine.language.model import Graph, Node

MARK = "mcp_tool"
SAMPLED_TYPES = "mcp_tool_types"  # it comes and goes with the mark
_LONGEST_NAME = 30  # some clients allow 60 characters for the server's name and the tool's together
_TOOL_NAME = re.compile(rf"[a-z][a-z0-9_]{{0,{_LONGEST_NAME - 1}}}")


def mark_of(graph: Graph) -> str | None:
    """The name that the graph asks for, or "true" if it leaves that to us. None if it is not published."""
    root = graph.find("root")
    mark = root.text(MARK) if root else ""
    return None if mark.lower() in ("", "false") else mark


def with_mark(graph: Graph, name: str | None) -> Graph:
    root = graph.node("root")
    properties = {key: value for key, value in root.properties.items() if key not in (MARK, SAMPLED_TYPES)}
    properties |= {MARK: name} if name else {}
    return Graph({**graph.nodes, "root": Node(root.alias, root.types, properties)}, graph.connections)


def free_name(graph_id: str, mark: str, taken: Container[str]) -> str:
    wanted = re.sub(r"[^a-z0-9]+", "_", (graph_id if mark.lower() == "true" else mark).lower()).strip("_")
    wanted = wanted if wanted[:1].isalpha() else f"graph_{wanted}".rstrip("_")
    digest = hashlib.sha256(graph_id.encode()).hexdigest()
    candidates = [wanted, f"{wanted}_graph", *(f"{wanted[: _LONGEST_NAME - n - 1]}_{digest[:n]}" for n in (4, 12, 28))]
    return next(name for name in candidates if _TOOL_NAME.fullmatch(name) and name not in taken)


def assign_names(marks: dict[str, str], reserved: Iterable[str]) -> dict[str, str]:
    """A tool name for each graph id. Names written at deployment go first, so that no newcomer can take one."""

    def precedence(graph_id: str) -> tuple[bool, bool, str]:
        is_borrowed = marks[graph_id] != free_name(graph_id, "true", ())  # as in a copy of another graph's file
        return marks[graph_id].lower() == "true", is_borrowed, graph_id

    taken, names = set(reserved), {}
    for graph_id in sorted(marks, key=precedence):
        names[graph_id] = free_name(graph_id, marks[graph_id], taken)
        taken.add(names[graph_id])
    return names
