"""A draft as rows, one for each node and connection, so that an edit writes only what it changed."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar

from engine.language.graph.file_format import connection_to_json, node_to_json
from engine.language.model import Connection, Graph, Node, Relation

Part = Node | Connection
Key = TypeVar("Key")

_encode = json.JSONEncoder(separators=(",", ":"), sort_keys=True).encode


class Change(NamedTuple):
    """One part before and after an edit, with its records. None is for absent."""

    key: str
    old: Part | None
    new: Part | None
    old_record: str | None
    new_record: str | None

    def describe(self) -> str:
        part = self.new or self.old
        name = f"connection {part.source} -> {part.target}" if isinstance(part, Connection) else ""
        name = f"node {part.alias}" if isinstance(part, Node) else name
        return f"{'added' if self.old is None else 'removed' if self.new is None else 'changed'} {name}"


def changes_between(before: Graph, after: Graph) -> list[Change]:
    """What differs in value, nodes first."""
    pairs: list[tuple[str, Part | None, Part | None]] = [
        *((key, before.nodes.get(key), after.nodes.get(key)) for key in _touched(before.nodes, after.nodes)),
        *(
            (" ".join(pair), before.connections.get(pair), after.connections.get(pair))
            for pair in _touched(before.connections, after.connections)
        ),
    ]
    changes = (Change(key, old, new, _record(old), _record(new)) for key, old, new in pairs)
    return [change for change in changes if change.old_record != change.new_record]


def with_parts(graph: Graph, parts: Mapping[str, Part | None]) -> Graph:
    """The graph with these parts put in, or for None taken out."""
    nodes, connections = dict(graph.nodes), dict(graph.connections)
    for key, part in parts.items():
        source, _, target = key.partition(" ")
        if isinstance(part, Node):
            nodes[key] = part
        elif part is not None:
            connections[source, target] = part
        elif target:
            connections.pop((source, target), None)
        else:
            nodes.pop(key, None)
    return Graph(nodes, connections)


def read_part(record: str | None) -> Part | None:
    """Unchecked: what was stored has been checked, perhaps under other limits."""
    if record is None:
        return None
    fields = json.loads(record)
    if "alias" in fields:
        return Node(fields["alias"], tuple(fields["types"]), fields["properties"])
    relations = tuple(Relation(relation["type"], relation["properties"]) for relation in fields["relations"])
    return Connection(fields["source"], fields["target"], relations)


def _touched(before: Mapping[Key, Part], after: Mapping[Key, Part]) -> Iterator[Key]:
    yield from [key for key, part in after.items() if before.get(key) is not part]
    yield from [key for key in before if key not in after]


def _record(part: Part | None) -> str | None:
    if part is None:
        return None
    return _encode(node_to_json(part) if isinstance(part, Node) else connection_to_json(part))
