"""The JSON Schema of a published graph's body: its contract, refined by its tests, `schema` and `input_schema`."""

from collections.abc import Iterator, Sequence
from typing import Any

from engine.analysis.contracts import contract_of
from engine.base.errors import Problem, clip
from engine.base.json_schemas import Schema, UnusableSchema, usable_schema
from engine.base.limits import Limits
from engine.language.model import Graph
from engine.language.plan.graph_plan import GraphPlan
from engine.language.schema.json_schema import as_json_schema

DECLARATION = "input_schema"
_JSON_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}


def body_schema(graph_plan: GraphPlan, good_bodies: Sequence[Any]) -> Schema:
    """`good_bodies` are requests that the saved tests expect to succeed."""
    contract = contract_of(graph_plan)
    schema = _refined(contract.input_schema(typed=True), good_bodies)
    if good_bodies and "properties" in schema:
        always_given = (name for name in contract.expected_names() if all(_given(body, name) for body in good_bodies))
        schema["required"] = list(dict.fromkeys([*schema.get("required", ()), *always_given]))
    enforced = graph_plan.nodes["root"].schema
    from_schema = as_json_schema(enforced.body, is_field=True) if enforced and enforced.body else None
    for declared in filter(None, (from_schema, declared_schema(graph_plan.graph, graph_plan.context.limits))):
        schema = _with_declared(schema, declared)
    return schema


def _with_declared(schema: Schema, declared: Schema) -> Schema:
    schema = _merged(schema, declared)
    if schema.get("type") == "object":
        known = {name: _as_object(part) for name, part in schema.get("properties", {}).items()}
        # A field that is no property is no argument, and could never be given.
        schema["properties"] = known | {name: {} for name in _named_fields(declared) if name not in known}
    return schema


def declared_schema(graph: Graph, limits: Limits) -> Schema | None:
    """The root's `input_schema`: a map, or in a script JSON text."""
    declared = graph.node("root").properties.get(DECLARATION)
    if declared is None:
        return None
    try:
        return usable_schema(declared, limits)
    except UnusableSchema as reason:
        raise _unusable(str(reason)) from None


def _refined(schema: Schema, samples: Sequence[Any]) -> Schema:
    """What the samples show overrules what the graph only suggests."""
    samples = [sample for sample in samples if sample is not None]
    kinds = {_JSON_TYPES[type(sample)] for sample in samples}
    if not kinds:
        return schema
    refined = {key: value for key, value in schema.items() if key != "type"}
    if len(kinds) == 1:
        refined["type"] = next(iter(kinds))
    if kinds == {"object"}:
        known = schema.get("properties", {})
        names = dict.fromkeys([*known, *(name for sample in samples for name in sample)])
        refined["properties"] = {n: _refined(known.get(n, {}), [sample.get(n) for sample in samples]) for n in names}
    elif kinds == {"array"}:
        refined["items"] = _refined(schema.get("items", {}), [item for sample in samples for item in sample])
    return refined


def _merged(derived: Schema, declared: Schema) -> Schema:
    if "type" in declared and declared["type"] != derived.get("type", declared["type"]):
        return declared
    merged = derived | declared
    if "properties" in derived and "properties" in declared:
        merged["properties"] = derived["properties"] | {
            name: _merged(derived["properties"].get(name, {}), part) if isinstance(part, dict) else part
            for name, part in declared["properties"].items()
        }
    return merged


def _as_object(schema: Schema | bool) -> Schema:
    """JSON Schema lets a property be true or false, but a client may want an object for each of a tool's."""
    return schema if isinstance(schema, dict) else {} if schema else {"not": {}}


def _named_fields(schema: Any) -> Iterator[str]:
    """Those of the object itself, also in the schema's alternatives and conditions."""
    if isinstance(schema, dict):
        yield from (*schema.get("properties", ()), *schema.get("required", ()))
        for name, others in schema.get("dependentRequired", {}).items():
            yield from (name, *others)
        parts = [part for keyword in ("allOf", "anyOf", "oneOf") for part in schema.get(keyword, ())]
        for part in (*parts, *map(schema.get, ("if", "then", "else")), *schema.get("dependentSchemas", {}).values()):
            yield from _named_fields(part)


def _given(body: Any, name: str) -> bool:
    return isinstance(body, dict) and body.get(name) is not None


def _unusable(reason: str) -> Problem:
    fix = f'Give a JSON Schema of the body, such as {DECLARATION}={{"properties": {{"id": {{"type": "integer"}}}}}}'
    return Problem("bad-input-schema", f"The {DECLARATION} cannot be used: {clip(reason, 300)}", fix, node="root")
