"""The types that sample runs gave a published graph's fields, kept on its root so that every server lists them.

They only fill in where nothing else gives a type, and no call is refused because of them. No sample's value is kept.
"""

import json
from collections.abc import Sequence
from typing import Any

from engine.analysis.tool_marks import SAMPLED_TYPES
from engine.base.json_schemas import Schema
from engine.language.model import Graph, Node

_VERSION = 1
_ITEMS_SEEN = 100  # of each list
_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}


def types_in(samples: Sequence[Any], schema: Schema, *, every_field: bool = False) -> Schema:
    """Only for the fields that `schema` names, unless told otherwise: the keys of other maps may be data."""
    samples = [sample for sample in samples if sample is not None]
    kinds = {_TYPES.get(type(sample)) for sample in samples}
    if len(kinds) != 1 or None in kinds:
        return {}
    found: Schema = {"type": kinds.pop()}
    if found["type"] == "object":
        named = schema.get("properties", {})
        names = dict.fromkeys([*named, *(name for sample in samples if every_field for name in sample)])
        fields = {name: types_in([sample.get(name) for sample in samples], named.get(name, {})) for name in names}
        found["properties"] = {name: field for name, field in fields.items() if field}
    elif found["type"] == "array":
        found["items"] = types_in([item for each in samples for item in each[:_ITEMS_SEEN]], schema.get("items", {}))
    return found


def filled_in(schema: Schema, sampled: Any, *, every_field: bool = False) -> Schema:
    """`sampled` comes from a file, so it may hold anything."""
    if type(sampled) is not dict or (kind := sampled.get("type")) not in _TYPES.values():
        return schema
    if schema.get("type", kind) != kind or not schema.keys().isdisjoint(("anyOf", "oneOf", "enum", "const", "not")):
        return schema
    filled = schema | {"type": kind}
    if kind == "object" and type(fields := sampled.get("properties")) is dict:
        named = schema.get("properties", {})
        named = named | {name: {} for name in fields if every_field and name not in named}
        filled["properties"] = {
            name: filled_in(part, fields.get(name)) if type(part) is dict else part for name, part in named.items()
        }
    elif kind == "array" and type(items := schema.get("items", {})) is dict:
        filled["items"] = filled_in(items, sampled.get("items"))
    return filled


def sampled_types(graph: Graph) -> Any:
    """None if the graph has none that this release can read."""
    try:
        stored = json.loads(graph.root_text(SAMPLED_TYPES))
        return stored["body"] if stored["version"] == _VERSION else None
    except (ValueError, TypeError, KeyError, RecursionError):
        return None


def with_sampled_types(graph: Graph, types: Schema) -> Graph:
    root = graph.node("root")
    # Escaped, so that no field's name is taken for a ${setting}.
    text = json.dumps({"version": _VERSION, "body": types}, separators=(",", ":")).replace("$", "\\u0024")
    return Graph(
        {**graph.nodes, "root": Node(root.alias, root.types, root.properties | {SAMPLED_TYPES: text})},
        graph.connections,
    )
