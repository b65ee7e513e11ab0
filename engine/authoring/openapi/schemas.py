"""The top level of a JSON Schema, with its references and combinations folded in."""

import re
from dataclasses import dataclass, field
from typing import Any

from engine.authoring.openapi.description import Description
from engine.authoring.openapi.texts import Json, list_at
from engine.base.values import map_at

PLAIN_FIELD = re.compile(r"[\w@$-]{1,100}")  # a mapping can name it
MOST_FIELDS = 40  # beyond this a line for each is more than an author wants to read

_MOST_PARTS = 200
_MOST_ALTERNATIVES = 20


@dataclass(slots=True)
class Outline:
    type: str | None = None
    properties: Json = field(default_factory=dict)
    required: set[str] = field(default_factory=set)
    default: Any = None
    nullable: bool = False
    read_only: bool = False
    write_only: bool = False
    complete: bool = True  # false if the value may have fields that `properties` does not list
    closed: bool = False  # it says that there are no others
    format: Any = None
    binary: bool = False
    items: Any = None  # the schema of a list's items
    alternatives: list[Any] = field(default_factory=list)


def outline_of(schema: Any, description: Description, notes: list[str]) -> Outline:
    """Nothing below the top level is opened, so a schema that contains itself needs no care."""
    outline = Outline()
    parts, seen = [schema], set[int]()
    while parts:
        part = parts.pop()
        if type(part) is not dict or id(part) in seen:
            continue
        if len(seen) == _MOST_PARTS:
            outline.complete = False
            break
        seen.add(id(part))
        if type(reference := part.get("$ref")) is str:
            parts.append(target := description.target_of(reference, notes))
            outline.complete &= bool(target)
        parts += reversed(list_at(part, "allOf"))
        parts += _sole_alternative(part, outline)
        _take(part, outline)
    return outline


def alternatives_of(outline: Outline, description: Description) -> list[Outline]:
    return [outline_of(each, description, []) for each in outline.alternatives[:_MOST_ALTERNATIVES]]


def _sole_alternative(part: Json, outline: Outline) -> list[Any]:
    """`anyOf: [X, null]` is X. Between real alternatives nothing is certain."""
    alternatives = list_at(part, "anyOf") + list_at(part, "oneOf")
    real = [each for each in alternatives if type(each) is not dict or each.get("type") != "null"]
    outline.nullable |= len(real) < len(alternatives)
    outline.complete &= len(real) < 2
    outline.alternatives += real if len(real) > 1 else []
    return real if len(real) == 1 else []


def _take(part: Json, outline: Outline) -> None:
    types = [name for name in list_at(part, "type") or [part.get("type")] if type(name) is str]
    outline.type = outline.type or next((name for name in types if name != "null"), None)
    outline.nullable |= "null" in types or True in (part.get("nullable"), part.get("x-nullable"))
    outline.read_only |= part.get("readOnly") is True
    outline.write_only |= part.get("writeOnly") is True
    outline.required.update(name for name in list_at(part, "required") if type(name) is str)
    outline.complete &= part.get("additionalProperties", False) is False and "patternProperties" not in part
    outline.closed |= part.get("additionalProperties") is False
    is_raw_content = "contentMediaType" in part and "contentEncoding" not in part and "contentSchema" not in part
    outline.binary |= "file" in types or part.get("format") == "binary" or is_raw_content
    outline.format = outline.format or part.get("format")
    outline.items = outline.items or part.get("items")
    if outline.default is None:
        outline.default = part.get("default")
    for name, schema in map_at(part, "properties").items():
        known = outline.properties.get(name)
        outline.properties[name] = schema if known is None else {"allOf": [known, schema]}
