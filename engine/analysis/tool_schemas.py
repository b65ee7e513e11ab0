"""The JSON Schema of a published graph's body: its contract, refined by its saved tests and by `input_schema`."""

import math
from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

from engine.analysis.contracts import contract_of
from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.values import parse_json
from engine.language.model import Graph
from engine.language.plan.graph_plan import GraphPlan

Schema = dict[str, Any]

DECLARATION = "input_schema"
_JSON_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}
_UNSUPPORTED = ("$ref", "$dynamicRef", "patternProperties")  # clients refuse the first two; the last can run for ever
_NAME_MAPS = ("properties", "dependentSchemas")
_DATA = ("const", "enum", "default", "examples")


def body_schema(graph_plan: GraphPlan, good_bodies: Sequence[Any]) -> Schema:
    """`good_bodies` are requests that the saved tests expect to succeed."""
    contract = contract_of(graph_plan)
    schema = _refined(contract.input_schema(typed=True), good_bodies)
    if good_bodies and "properties" in schema:
        always_given = (name for name in contract.expected_names() if all(_given(body, name) for body in good_bodies))
        schema["required"] = list(dict.fromkeys([*schema.get("required", ()), *always_given]))
    declared = declared_schema(graph_plan.graph, graph_plan.context.limits)
    if not declared:
        return schema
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
    from jsonschema import Draft202012Validator, SchemaError

    try:
        schema = parse_json(declared, limits) if isinstance(declared, str) else declared
        Draft202012Validator.check_schema(schema)
    except (ValueError, SchemaError, RecursionError) as error:
        raise _unusable(getattr(error, "message", str(error))) from None
    if not isinstance(schema, dict):
        raise _unusable("it is not an object")
    for part in _parts(schema):
        if unsupported := [keyword for keyword in _UNSUPPORTED if keyword in part]:
            raise _unusable(f"{unsupported[0]} is not supported; write the schema out in place")
        if "$schema" in part and part is not schema:  # it would bring in a validator without our keywords
            raise _unusable("$schema belongs at the top only")
        if isinstance(part.get("pattern"), str):
            _matcher(part["pattern"])
    return schema


def violations(schema: Schema, body: Any) -> Iterator[str]:
    """One sentence for each way in which the body breaks the schema."""
    for error in _validator_class()(schema).iter_errors(body):
        where = error.json_path.removeprefix("$").removeprefix(".")
        yield f"{where}: {clip(error.message, 200)}" if where else clip(error.message, 200)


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


def _parts(schema: Any) -> Iterator[Schema]:
    if isinstance(schema, list):
        for item in schema:
            yield from _parts(item)
    elif isinstance(schema, dict):
        yield schema
        for keyword, value in schema.items():
            if keyword not in _DATA:
                yield from _parts(list(value.values()) if keyword in _NAME_MAPS and isinstance(value, dict) else value)


@cache
def _validator_class() -> Any:
    from jsonschema import Draft202012Validator, ValidationError, validators

    def pattern(validator: object, expression: str, instance: Any, schema: Schema) -> Iterator[ValidationError]:
        if isinstance(instance, str) and not _matcher(expression).isinstance_python(instance):
            yield ValidationError(f"{clip(instance)!r} does not match {expression!r}")

    def multiple_of(validator: Any, step: float, instance: Any, schema: Schema) -> Iterator[ValidationError]:
        if validator.is_type(instance, "number") and not _is_multiple(instance, step):
            yield ValidationError(f"{clip(repr(instance))} is not a multiple of {step}")

    def unique_items(validator: object, wanted: bool, instance: Any, schema: Schema) -> Iterator[ValidationError]:
        if wanted and isinstance(instance, list) and len(set(map(_identity, instance))) < len(instance):
            yield ValidationError("its items are not unique")

    extend: Any = validators.extend
    return extend(Draft202012Validator, {"pattern": pattern, "multipleOf": multiple_of, "uniqueItems": unique_items})


def _is_multiple(number: float, step: float) -> bool:
    """In decimal, as both were written: in binary, 19.99 is no multiple of 0.01."""
    if any(isinstance(each, float) and not math.isfinite(each) for each in (number, step)):
        return False
    return Fraction(str(number)) % Fraction(str(step)) == 0


def _identity(value: Any) -> Hashable:
    """Equal for equal JSON values. The library's own check compares every pair of objects."""
    if isinstance(value, dict):
        return frozenset((key, _identity(item)) for key, item in value.items())
    if isinstance(value, list):
        return tuple(map(_identity, value))
    return type(value) is bool, value


def _matcher(expression: str) -> Any:
    """pydantic's regular expressions run in linear time; with Python's, one pattern could stop the server."""
    from pydantic_core import SchemaError, SchemaValidator, core_schema

    try:
        return SchemaValidator(core_schema.str_schema(pattern=expression))
    except SchemaError:
        raise _unusable(
            f"the pattern {clip(expression)!r} is too complex (no look-around or back-references)"
        ) from None


def _unusable(reason: str) -> Problem:
    fix = f'Give a JSON Schema of the body, such as {DECLARATION}={{"properties": {{"id": {{"type": "integer"}}}}}}'
    return Problem("bad-input-schema", f"The {DECLARATION} cannot be used: {clip(reason, 300)}", fix, node="root")
