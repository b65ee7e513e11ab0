"""Mercury's graph file: JSON with a list of nodes and a list of connections."""

from __future__ import annotations

import json
from typing import Any

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.text_files import decode_text, invisible_fix
from engine.base.text_forms import text_form
from engine.base.values import Value, kind_of, parse_json, scrub, without_nulls
from engine.language.dialects import DIALECTS, MERCURY_4_11, Dialect
from engine.language.graph.editor import merge_relations, two_nodes
from engine.language.graph.properties import stored_properties
from engine.language.graph.size import require_size
from engine.language.model import Connection, Graph, Node, Relation
from engine.language.node_rules import check_alias, check_types
from engine.language.plan.graph_plan import DIALECT_KEY

_GRAPH_SHAPE = 'A graph is {"nodes": [NODE, …], "connections": [CONNECTION, …]}.'
_NODE_SHAPE = 'A node is {"alias": "root", "types": ["Root"], "properties": {…}}.'
_CONNECTION_SHAPE = 'A connection is {"source": "root", "target": "end", "relations": [{"type": "then"}]}.'
_KINDS: dict[type, str] = {str: "text", list: "a list", dict: "a map"}


def read_graph(raw: bytes, name: str, limits: Limits, dialect: Dialect = MERCURY_4_11) -> Graph:
    """The graph in a file's bytes. `name` is what messages call the file. `dialect` is that of one that names none."""
    if len(raw) > limits.file_bytes:
        raise limits.exceeded("file_bytes", f"{name} is too large")
    text = decode_text(raw, name)
    try:
        return graph_from_json(parse_json(text, limits), limits, dialect)
    except json.JSONDecodeError as error:
        if not text.strip():
            raise Problem("bad-graph-file", f"{name} is empty", _GRAPH_SHAPE) from None
        message = f"{name}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg})"
        fix = (
            invisible_fix(text[error.pos : error.pos + 1]) or "Mend it there. JSON has no comments or trailing commas."
        )
        raise Problem("bad-graph-file", message, fix) from None
    except ValueError as error:
        raise Problem("bad-graph-file", f"{name}: {clip(str(error))}", "Write that number as text.") from None
    except Problem as problem:
        problem.message = f"{name}: {problem.message}"
        raise


def graph_from_json(data: object, limits: Limits, dialect: Dialect = MERCURY_4_11) -> Graph:
    fields = _object(data, "The graph", _GRAPH_SHAPE)
    if _dialect_named_in(fields, dialect).empty_values_dropped:
        fields = without_nulls(fields)
    listed_nodes = _field(fields, "nodes", list, _GRAPH_SHAPE)
    listed_connections = _field(fields, "connections", list, _GRAPH_SHAPE, default=[])
    if len(listed_nodes) > limits.nodes:
        raise limits.exceeded("nodes", f"The graph has {len(listed_nodes):,} nodes")
    if len(listed_connections) > limits.connections:
        raise limits.exceeded("connections", f"The graph has {len(listed_connections):,} connections")
    nodes: dict[str, Node] = {}
    for index, entry in enumerate(listed_nodes):
        try:
            node = _read_node(entry, nodes, limits)
        except Problem as problem:
            raise _within(f"nodes[{index}]", entry, ("alias",), problem) from None
        nodes[node.key] = node
    relations: dict[tuple[Node, Node], list[Relation]] = {}
    for index, entry in enumerate(listed_connections):
        try:
            ends, listed = _read_connection(entry, nodes, limits)
        except Problem as problem:
            raise _within(f"connections[{index}]", entry, ("source", "target"), problem) from None
        relations.setdefault(ends, []).extend(listed)
    connections = {
        (source.key, target.key): Connection(source.alias, target.alias, merge_relations(listed))
        for (source, target), listed in relations.items()
    }
    repeated = len(listed_connections) - len(connections)
    return require_size(Graph(nodes, connections, repeated_connections=repeated), limits)


def write_graph(graph: Graph) -> bytes:
    return (json.dumps(graph_to_json(graph), indent=2, ensure_ascii=False) + "\n").encode("utf-8")


def graph_to_json(graph: Graph) -> dict[str, Any]:
    nodes = sorted(graph.nodes.values(), key=lambda node: node.alias)
    connections = sorted(graph.connections.values(), key=lambda link: f"{link.source}:{link.target}")
    return {"nodes": list(map(node_to_json, nodes)), "connections": list(map(connection_to_json, connections))}


def node_to_json(node: Node) -> dict[str, Any]:
    return {"alias": node.alias, "types": list(node.types), "properties": dict(sorted(node.properties.items()))}


def connection_to_json(connection: Connection) -> dict[str, Any]:
    relations = [{"type": relation.type, "properties": relation.properties} for relation in connection.relations]
    return {"source": connection.source, "target": connection.target, "relations": relations}


def _dialect_named_in(fields: dict[str, Value], default: Dialect) -> Dialect:
    """It decides how the file is read, so it is looked for before the file is known to be sound."""
    for entry in fields["nodes"] if type(fields.get("nodes")) is list else ():
        match entry:
            case {"alias": str(alias), "properties": dict(properties)} if alias.lower() == "root":
                named = properties.get(DIALECT_KEY)
                return DIALECTS.get(text_form(named).strip(), default) if type(named) in (str, float) else default
    return default


def _read_node(entry: object, earlier: dict[str, Node], limits: Limits) -> Node:
    fields = _object(entry, "It", _NODE_SHAPE)
    alias = check_alias(scrub(_field(fields, "alias", str, _NODE_SHAPE)))
    if twin := earlier.get(alias.lower()):
        fix = "Rename one of them. Names ignore case."
        raise Problem("bad-graph-file", f"An earlier node is named '{clip(twin.alias)}'", fix, node=alias)
    types = _field(fields, "types", list, _NODE_SHAPE)
    if not types or any(type(name) is not str for name in types):
        raise Problem("bad-graph-file", '"types" must list at least one name, as text', _NODE_SHAPE)
    return Node(alias, check_types(map(scrub, types)), _properties(fields, _NODE_SHAPE, limits))


def _read_connection(entry: object, nodes: dict[str, Node], limits: Limits) -> tuple[tuple[Node, Node], list[Relation]]:
    fields = _object(entry, "It", _CONNECTION_SHAPE)
    source, target = (scrub(_field(fields, end, str, _CONNECTION_SHAPE)) for end in ("source", "target"))
    relations = [
        Relation(scrub(relation["type"]), _properties(relation, _CONNECTION_SHAPE, limits))
        for relation in _field(fields, "relations", list, _CONNECTION_SHAPE, default=[])
        if type(relation) is dict and type(relation.get("type")) is str
    ]
    return two_nodes(nodes, source, target), relations


def _properties(fields: dict[str, Value], shape: str, limits: Limits) -> dict[str, Value]:
    return stored_properties(_field(fields, "properties", dict, shape, default={}), limits)


def _object(value: object, subject: str, shape: str) -> dict[str, Value]:
    if not isinstance(value, dict):
        raise Problem("bad-graph-file", f"{subject} is {kind_of(value)}, not a map", shape)
    return value


def _field(fields: dict[str, Value], key: str, kind: type, shape: str, default: Value = None) -> Value:
    value = default if fields.get(key) is None else fields[key]
    if type(value) is not kind:
        fault = "is missing" if value is None else f"is {kind_of(value)}, not {_KINDS[kind]}"
        raise Problem("bad-graph-file", f'"{key}" {fault}', shape)
    return value


def _within(place: str, entry: object, naming_keys: tuple[str, ...], problem: Problem) -> Problem:
    """The problem, saying which entry of the file has it."""
    names = [entry.get(key) for key in naming_keys] if isinstance(entry, dict) else [None]
    label = " -> ".join(clip(scrub(name)) for name in names if type(name) is str)
    code = problem.code if problem.code == "limit-exceeded" else "bad-graph-file"
    message = f"{place} ({label}): {problem.message}" if label else f"{place}: {problem.message}"
    node = label if label and naming_keys == ("alias",) else problem.node
    return Problem(code, message, problem.fix, node=node, **problem.details)
