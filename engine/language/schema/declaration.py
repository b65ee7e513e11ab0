"""Reading a `schema` property. The console can write only text, so numbers and flags may be text here."""

import math
import re
from typing import Any, NamedTuple

from engine.base.errors import Problem, clip
from engine.base.patterns import linear_search
from engine.base.suggest import did_you_mean
from engine.base.text_forms import quoted, text_form
from engine.base.values import Value, kind_of

Schema = dict[str, Any]  # in the words of OpenAPI 3.0, with each value of its proper type

TYPES = ("object", "array", "string", "number", "integer", "boolean")

_NOTES = ("title", "description", "example", "format")  # never checked
_OF_ANY = ("type", "enum", "nullable", *_NOTES)
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_OF_TYPE = {
    "object": ("properties", "required", "additionalProperties"),
    "array": ("items", "minItems", "maxItems"),
    "string": ("minLength", "maxLength", "pattern"),
    "number": _BOUNDS,
    "integer": _BOUNDS,
    "boolean": (),
}
_KEYWORDS = tuple(dict.fromkeys((*_OF_ANY, *(keyword for own in _OF_TYPE.values() for keyword in own))))
_OF_HEADERS = ("type", "properties", "required", *_NOTES)
_OF_ONE_HEADER = ("type", "enum", *_NOTES, *_OF_TYPE["string"], *_BOUNDS)
_RANGES = (("minItems", "maxItems"), ("minLength", "maxLength"), ("minimum", "maximum"))
_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_WHOLE = re.compile(r"[+-]?[0-9]{1,19}")
_NO_QUANTIFIERS = re.compile(r"\\[pPxu]\{[^}]*\}|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]", re.DOTALL)
_POSSESSIVE = re.compile(r"(?:[*+?]|\{[0-9,]+\})\+")
_EXAMPLE = "Write it like schema.body.type=object, then schema.body.properties.id.type=integer."


class DeclaredSchema(NamedTuple):
    body: Schema | None = None
    header: Schema | None = None


def read_schema(value: Value) -> DeclaredSchema:
    """Raises Problem, with the path of the first mistake."""
    if type(value) is not dict:
        raise _malformed("schema", f"is {quoted(value)}, and must be a map of body and header", _EXAMPLE)
    for key in value:
        if key not in DeclaredSchema._fields:
            fix = did_you_mean(key, DeclaredSchema._fields, _EXAMPLE)
            raise _malformed(f"schema.{key}", "is no part of a schema, which has only body and header", fix)
    body, header = value.get("body"), value.get("header")
    return DeclaredSchema(
        None if body is None else _schema(body, "schema.body", _KEYWORDS),
        None if header is None else _headers(header),
    )


def read_number(value: Value) -> int | float | None:
    """A finite number, or text that spells one."""
    if type(value) is str and _NUMBER.fullmatch(text := value.strip()):
        value = int(text) if _WHOLE.fullmatch(text) else float(text)
    is_number = isinstance(value, int | float) and type(value) is not bool and math.isfinite(value)
    return value if is_number else None


def read_flag(value: Value) -> bool | None:
    return value if type(value) is bool else {"true": True, "false": False}.get(text_form(value).strip().lower())


def _headers(value: Value) -> Schema:
    schema = _schema(value, "schema.header", _OF_HEADERS, of_fields=_OF_ONE_HEADER)
    if schema.get("type", "object") != "object":
        raise _malformed("schema.header.type", f"is {schema['type']}", "Write object, or leave it out.")
    for name, field in schema.get("properties", {}).items():
        if field.get("type") in ("object", "array"):
            fix = "A header is one value: write string, number, integer or boolean."
            raise _malformed(f"schema.header.properties.{name}.type", f"is {field['type']}", fix)
    return schema


def _schema(value: Value, where: str, allowed: tuple[str, ...], of_fields: tuple[str, ...] = _KEYWORDS) -> Schema:
    if type(value) is not dict:
        raise _malformed(where, f"is {quoted(value)}, and must be a map of keywords", f"Write {where}.type=TYPE.")
    given = {key: item for key, item in value.items() if item is not None}
    kind = given.get("type")
    if kind is not None and kind not in TYPES:
        fix = did_you_mean(text_form(kind), TYPES, f"Write one of {', '.join(TYPES)}. For null, add nullable=true.")
        raise _malformed(f"{where}.type", f"is {quoted(kind)}", fix)
    schema = {}
    for key, item in given.items():
        if key not in allowed:
            fix = did_you_mean(key, allowed, f"The keywords here are {', '.join(allowed)}.")
            if type(item) is dict and "properties" in allowed:
                fix = f"A field goes under properties: {where}.properties.{clip(key)}."
            raise _malformed(f"{where}.{key}", "is no keyword of a schema here", fix)
        if kind is not None and key not in _OF_ANY and key not in _OF_TYPE[kind]:
            raise _malformed(f"{where}.{key}", f"does not fit the type {kind}", "Remove it, or change the type.")
        schema[key] = _keyword(key, item, f"{where}.{key}", kind, of_fields)
    _check_ranges(schema, where)
    return schema


def _keyword(key: str, value: Value, where: str, kind: str | None, of_fields: tuple[str, ...]) -> Any:
    match key:
        case "properties":
            if type(value) is not dict:
                raise _malformed(where, f"is {kind_of(value)}", f"Write {where}.NAME.type=TYPE for each field.")
            return {
                name: _schema(item, f"{where}.{name}", of_fields) for name, item in value.items() if item is not None
            }
        case "required":
            if any(type(name) is not str or not name.strip() for name in _list(value, where)):
                raise _malformed(where, f"is {quoted(value)}", "Each entry must be the name of a field.")
            return value
        case "enum":
            return [_as_type(item, kind, where) for item in _list(value, where)]
        case "items":
            return _schema(value, where, _KEYWORDS)
        case "additionalProperties" if type(value) is dict:
            return _schema(value, where, _KEYWORDS)
        case "additionalProperties" | "nullable" | "exclusiveMinimum" | "exclusiveMaximum":
            return _as_type(value, "boolean", where)
        case "minimum" | "maximum":
            return _as_type(value, "number", where)
        case "minItems" | "maxItems" | "minLength" | "maxLength":
            if (count := _as_type(value, "integer", where)) < 0:
                raise _malformed(where, f"is {count}", "Write a whole number of 0 or more.")
            return count
        case "pattern":
            return _pattern(value, where)
    return value


def _list(value: Value, where: str) -> list[Value]:
    if type(value) is not list:
        raise _malformed(where, f"is {quoted(value)}, and must be a list", f"Write {where}[]= before each entry.")
    return value


def _as_type(value: Value, kind: str | None, where: str) -> Value:
    if value is None or kind not in ("string", "boolean", "number", "integer"):
        return value
    if kind == "string" and type(value) not in (dict, list):
        return text_form(value)
    if kind == "boolean" and (flag := read_flag(value)) is not None:
        return flag
    if kind in ("number", "integer") and (number := read_number(value)) is not None:
        if kind == "number":
            return number
        if number == int(number):
            return int(number)
    wanted = {"string": "text", "boolean": "true or false", "number": "a number", "integer": "a whole number"}[kind]
    raise _malformed(where, f"has {quoted(value)}", f"Write {wanted}.")


def _pattern(value: Value, where: str) -> str:
    if type(value) is not str or linear_search(value) is None or _POSSESSIVE.search(_NO_QUANTIFIERS.sub("x", value)):
        fix = "Write a regular expression with no look-around, back-reference, atomic group or possessive quantifier."
        raise _malformed(where, f"is {quoted(value)}, which cannot be used", fix)
    return value


def _check_ranges(schema: Schema, where: str) -> None:
    for low, high in _RANGES:
        if low in schema and high in schema and schema[low] > schema[high]:
            raise _malformed(f"{where}.{low}", f"is above {high}, so nothing can fit", "Swap them.")
    for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if flag in schema and bound not in schema:
            raise _malformed(f"{where}.{flag}", f"needs {bound} beside it", f"Add {where}.{bound}=NUMBER.")


def _malformed(where: str, what: str, fix: str) -> Problem:
    return Problem("bad-schema", f"{clip(where, 200)} {what}", fix)
