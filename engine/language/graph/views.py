"""What the console prints about a graph."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from engine.base.text_forms import json_text
from engine.base.values import publish
from engine.language.graph.editor import two_nodes
from engine.language.graph.script_format import Losses, property_lines
from engine.language.model import Connection, Graph, Node

# A lookahead, because one path may start inside another: `input.a[input.b]`.
_PATH_START = re.compile(r"(?<![A-Za-z0-9_.])(?=(input|output)\.)")
_PATH = re.compile(r"[A-Za-z0-9._\[\]-]{1,2000}")
_PATH_WITH_WILDCARDS = re.compile(r"(?:\[\*\]|[A-Za-z0-9._\[\]-]){1,2000}")


def list_nodes(graph: Graph) -> str:
    if not graph.nodes:
        return "There are no nodes in this graph"

    def fixed_line(key: str) -> str:
        return f"{key} {_names(graph.nodes[key].types)}" if key in graph.nodes else f"{key} (does not exist)"

    others = (f"{node.alias} {_names(node.types)}" for key, node in graph.nodes.items() if key not in ("root", "end"))
    return _lines([fixed_line("root"), *sorted(others), fixed_line("end")])


def list_connections(graph: Graph) -> str:
    if not graph.connections:
        return "There are no connections in this graph"
    grouped = (
        (0 if source == "root" else 2 if target == "end" else 1, _arrow(connection))
        for (source, target), connection in graph.connections.items()
    )
    return _lines(line for _, line in sorted(grouped))


def edit_text(node: Node) -> str:
    """The `update node` command that would leave the node as it is."""
    head = [f"update node {node.alias}", f"with type {node.types[0]}", "with properties"]
    return _lines(head + property_lines(node, Losses()))


def describe_node(graph: Graph, name: str) -> dict[str, Any]:
    node = graph.node(name)
    node_id = hashlib.blake2b(node.key.encode(), digest_size=16).hexdigest()
    described: dict[str, Any] = {
        "node": {"alias": node.alias, "id": node_id, "types": list(node.types), "properties": publish(node.properties)}
    }
    for direction, links in (("to", graph.successors), ("from", graph.predecessors)):
        if node.key in links:
            described[direction] = sorted(graph.nodes[key].alias for key in links[node.key])
    return described


def describe_connection(graph: Graph, a: str, b: str) -> str:
    two_nodes(graph.nodes, a, b)
    lines = [
        f"{source} -{_names(relation.type for relation in connection.relations)}-> {target}"
        for source, target in ((a, b), (b, a))
        if (connection := graph.connections.get((source.lower(), target.lower())))
    ]
    return _lines(lines or [f"{a} is not connected to {b}"])


def contract_heading(graph_id: str, graph: Graph) -> list[str]:
    lines = [f"Deployed graph model '{graph_id}'"]
    if purpose := graph.root_text("purpose"):
        lines.append(f"Purpose: {purpose}")
    lines.append(f"Nodes: {len(graph.nodes)}, connections: {len(graph.connections) + graph.repeated_connections}")
    return lines


def contract_view(graph_id: str, graph: Graph) -> str:
    lines = contract_heading(graph_id, graph)
    for heading, paths in zip(("Input surface:", "Output surface:"), surfaces(graph), strict=True):
        lines += [heading, *(f"  {path}" for path in paths or ["(none referenced)"])]
    return "\n".join([*lines, "(derived from the model's data mappings)"])


def surfaces(graph: Graph) -> tuple[list[str], list[str]]:
    """The `input.` paths and the `output.` paths that the nodes' properties mention, prose included."""
    paths = sorted({path for node in graph.nodes.values() for path in _paths_in(json_text(node.properties), _PATH)})
    return [path for path in paths if path.startswith("input.")], [path for path in paths if path.startswith("output.")]


def mentioned_paths(node: Node) -> Iterator[str]:
    """The same for one node, as Mercury 4.12 finds them: also in a JSONPath, and on through `[*]`."""
    return _paths_in(json_text(node.properties).replace("$.", " "), _PATH_WITH_WILDCARDS)


def _paths_in(text: str, shape: re.Pattern[str]) -> Iterator[str]:
    for start in _PATH_START.finditer(text):
        match = shape.match(text, start.start())
        path = _without_punctuation(match[0]) if match else ""
        if len(path) > len(start[1]) + 1:
            yield path


def _without_punctuation(path: str) -> str:
    path = path.rstrip(".-[")
    while path.endswith("]") and path.count("]") > path.count("["):
        path = path[:-1].rstrip(".-[")
    return path


def _arrow(connection: Connection) -> str:
    relations = ", ".join(relation.type for relation in connection.relations)
    return f"{connection.source} {f'-[{relations}]->' if connection.relations else '-->'} {connection.target}"


def _names(names: Iterable[str]) -> str:
    return json.dumps(list(names), ensure_ascii=False)


def _lines(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
