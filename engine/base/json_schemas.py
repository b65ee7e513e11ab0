"""JSON Schemas that an author wrote, checked in such a way that none can hold the server up."""

import math
from collections.abc import Callable, Hashable, Iterator
from fractions import Fraction
from functools import cache
from typing import Any

from engine.base.errors import clip
from engine.base.limits import Limits
from engine.base.patterns import linear_search
from engine.base.values import parse_json

Schema = dict[str, Any]

_UNSUPPORTED = ("$ref", "$dynamicRef", "patternProperties")  # clients refuse the first two; the last can run for ever
_NAME_MAPS = ("properties", "dependentSchemas")
_DATA = ("const", "enum", "default", "examples")


class UnusableSchema(Exception):
    """Its text is the reason."""


def usable_schema(declared: Any, limits: Limits) -> Schema:
    """From a map, or from JSON text. Raises UnusableSchema."""
    from jsonschema import Draft202012Validator, SchemaError

    try:
        schema = parse_json(declared, limits) if isinstance(declared, str) else declared
        Draft202012Validator.check_schema(schema)
    except (ValueError, SchemaError, RecursionError) as error:
        raise UnusableSchema(getattr(error, "message", str(error))) from None
    if not isinstance(schema, dict):
        raise UnusableSchema("it is not an object")
    for part in _parts(schema):
        if unsupported := [keyword for keyword in _UNSUPPORTED if keyword in part]:
            raise UnusableSchema(f"{unsupported[0]} is not supported; write the schema out in place")
        if "$schema" in part and part is not schema:  # it would bring in a validator without our keywords
            raise UnusableSchema("$schema belongs at the top only")
        if isinstance(part.get("pattern"), str):
            _matcher(part["pattern"])
    return schema


def violations(schema: Schema, body: Any) -> Iterator[str]:
    """One sentence for each way in which the body breaks the schema."""
    for error in _validator_class()(schema).iter_errors(body):
        where = error.json_path.removeprefix("$").removeprefix(".")
        yield f"{where}: {clip(error.message, 200)}" if where else clip(error.message, 200)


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
        if isinstance(instance, str) and not _matcher(expression)(instance):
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


def _matcher(expression: str) -> Callable[[str], bool]:
    if holds := linear_search(expression):
        return holds
    raise UnusableSchema(f"the pattern {clip(expression)!r} is too complex (no look-around or back-references)")
