"""Holding a request against the schema on a graph's root. Messages name paths and rules, and never quote a value."""

import math
from collections.abc import Iterator
from itertools import islice

from engine.base.errors import clip
from engine.base.patterns import linear_search
from engine.base.text_forms import quoted, text_form
from engine.base.values import Value, kind_of
from engine.language.schema.declaration import DeclaredSchema, Schema, read_flag, read_number

_MOST_NAMED = 10


def refusal_text(schema: DeclaredSchema, body: Value, headers: Value) -> str | None:
    """Why the schema refuses this request, if it does."""
    found = _violations(schema, body, headers if type(headers) is dict else {})
    named = list(islice(found, _MOST_NAMED))
    if not named:
        return None
    rest = sum(1 for _ in found)
    return f"The input does not fit the graph's schema: {'; '.join(named)}" + (f"; and {rest} more" if rest else "")


def _violations(schema: DeclaredSchema, body: Value, headers: dict[str, Value]) -> Iterator[str]:
    if schema.body is not None:
        yield from _check(schema.body, body, "input.body")
    if schema.header is None:
        return
    given = {name.lower(): value for name, value in headers.items() if value is not None}
    for name in schema.header.get("required", ()):
        if name.lower() not in given:
            yield f"input.header.{name} is required"
    for name, field in schema.header.get("properties", {}).items():
        if name.lower() in given:
            yield from _check(field, _header_value(text_form(given[name.lower()]), field), f"input.header.{name}")


def _header_value(text: str, field: Schema) -> Value:
    """Text that is not of the declared type stays text, and so fails the check of its type."""
    kind = field.get("type")
    read = read_number(text) if kind in ("number", "integer") else read_flag(text) if kind == "boolean" else None
    return text if read is None else read


def _check(schema: Schema, value: Value, path: str) -> Iterator[str]:
    kind = schema.get("type")
    if value is None:
        if kind is not None and not schema.get("nullable"):
            yield f"{path} must be {_a(kind)}, and is null"
        return
    if kind is not None and not _is_of(kind, value):
        found = "a fraction" if kind == "integer" and _is_of("number", value) else kind_of(value)
        yield f"{path} must be {_a(kind)}, and is {found}"
        return
    if "enum" in schema and not any(_same(value, choice) for choice in schema["enum"]):
        yield f"{path} must be one of {clip(', '.join(map(quoted, schema['enum'])), 200)}"
    if type(value) is dict:
        yield from _check_fields(schema, value, path)
    elif type(value) is list:
        yield from _check_count(len(value), schema.get("minItems"), schema.get("maxItems"), path, "items")
        for index, item in enumerate(value) if "items" in schema else ():
            yield from _check(schema["items"], item, f"{path}[{index}]")
    elif type(value) is str:
        yield from _check_count(len(value), schema.get("minLength"), schema.get("maxLength"), path, "characters")
        if "pattern" in schema and (holds := linear_search(schema["pattern"])) and not holds(value):
            yield f"{path} must match {clip(schema['pattern'])}"
    elif _is_of("number", value):
        yield from _check_bounds(schema, value, path)


def _check_fields(schema: Schema, fields: dict[str, Value], path: str) -> Iterator[str]:
    """A null field counts as absent."""
    for name in schema.get("required", ()):
        if fields.get(name) is None:
            yield f"{path}.{name} is required"
    known, others = schema.get("properties", {}), schema.get("additionalProperties", True)
    for name, value in fields.items():
        rule = known.get(name, others)
        if value is None or rule is True:
            continue
        if rule is False:
            yield f"{path}.{clip(name)} is not allowed"
        else:
            yield from _check(rule, value, f"{path}.{clip(name)}")


def _check_count(count: int, least: int | None, most: int | None, path: str, things: str) -> Iterator[str]:
    if least is not None and count < least:
        yield f"{path} must have at least {least} {things}"
    if most is not None and count > most:
        yield f"{path} must have at most {most} {things}"


def _check_bounds(schema: Schema, number: float, path: str) -> Iterator[str]:
    low, high = schema.get("minimum"), schema.get("maximum")
    if low is not None and (number <= low if schema.get("exclusiveMinimum") else number < low):
        yield f"{path} must be {'above' if schema.get('exclusiveMinimum') else 'at least'} {low}"
    if high is not None and (number >= high if schema.get("exclusiveMaximum") else number > high):
        yield f"{path} must be {'below' if schema.get('exclusiveMaximum') else 'at most'} {high}"


def _is_of(kind: str, value: Value) -> bool:
    if kind in ("number", "integer"):
        is_number = isinstance(value, int | float) and type(value) is not bool and math.isfinite(value)
        return is_number and (kind == "number" or value == int(value))
    return type(value) is {"object": dict, "array": list, "string": str, "boolean": bool}[kind]


def _same(value: Value, choice: Value) -> bool:
    """4.0 is 4, but true is not 1."""
    return bool(value == choice) and (type(value) is bool) == (type(choice) is bool)


def _a(kind: str) -> str:
    return f"{'an' if kind[0] in 'aio' else 'a'} {kind}"
