"""Schemas in the form that every client takes.

Claude Code sends an argument without a type as text. OpenAI refuses a list without `items` and an object without
`properties`, Cursor a union with null, and Gemini `additionalProperties`. One key that Claude's API does not take fails
every later request of the conversation. The server checks arguments against the original schema, not this one.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

Schema = dict[str, Any]

ANY_JSON: Schema = {
    "anyOf": [
        {"type": "object", "properties": {}},
        {"type": "array", "items": {}},
        *({"type": kind} for kind in ("string", "number", "boolean")),
    ]
}
_LONGEST_KEY = 64
_KEY = re.compile(rf"[a-zA-Z0-9_.-]{{1,{_LONGEST_KEY}}}")
_UNFIT = re.compile(r"[^a-zA-Z0-9_.-]+")
_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}


def fitting_keys(names: Iterable[str]) -> dict[str, str]:
    """A distinct key for each name. A name that is fit to be a key is its own."""
    keys = {name: name for name in names}
    taken = set(filter(_KEY.fullmatch, keys))
    for name in [name for name in keys if name not in taken]:
        unaccented = "".join(each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each))
        key = _UNFIT.sub("_", unaccented).strip("_")
        while key in taken or not _KEY.fullmatch(key):
            digest = hashlib.sha256((name + key).encode("utf-8", "replace")).hexdigest()[:6]
            key = f"{key[: _LONGEST_KEY - 7] or 'field'}_{digest}"
        keys[name] = key
        taken.add(key)
    return keys


def for_argument(schema: Schema) -> Schema:
    """It has a `type` or `anyOf`."""
    listed = _plain(schema)
    is_typed = "type" in listed or ("anyOf" in listed and all("type" in each for each in listed["anyOf"]))
    return listed if is_typed else listed | ANY_JSON


def types_of(listed: Schema) -> set[str]:
    """Of what `for_argument` gave."""
    return {listed["type"]} if "type" in listed else {each["type"] for each in listed["anyOf"]}


def with_note(schema: Schema, note: str) -> Schema:
    return schema | {"description": f"{schema.get('description', '').rstrip('.')}. {note}".removeprefix(". ")}


def _plain(schema: Any) -> Schema:
    if type(schema) is not dict:
        return {}
    plain = {key: value for key, value in schema.items() if key not in ("type", "oneOf", "additionalProperties")}
    kinds = _kinds(schema)
    if len(kinds) > 1:
        shared = {key: plain.pop(key) for key in ("items", "properties", "required") if key in plain}
        return plain | {"anyOf": [_plain({"type": kind} | _keywords_of(kind, shared)) for kind in kinds]}
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        plain["anyOf"] = [_plain(each) for each in choices if each != {"type": "null"}] or [{}]
    if kinds:
        plain = {"type": kinds[0]} | plain
    if kinds == ["array"]:
        plain["items"] = _plain(schema.get("items"))
    return _with_fit_fields(plain) if kinds == ["object"] else plain


def _kinds(schema: Schema) -> list[str]:
    """Without null, since an optional argument is just one that is not required."""
    if declared := schema.get("type"):
        return [kind for kind in ([declared] if type(declared) is str else declared) if kind != "null"]
    if "enum" in schema or "const" in schema:
        values = schema.get("enum", [schema.get("const")])
        return list(dict.fromkeys(_TYPES[type(value)] for value in values if value is not None))
    return [kind for keyword, kind in (("properties", "object"), ("items", "array")) if keyword in schema]


def _keywords_of(kind: str, keywords: Schema) -> Schema:
    return {key: value for key, value in keywords.items() if kind == ("array" if key == "items" else "object")}


def _with_fit_fields(schema: Schema) -> Schema:
    """Inside an argument, a field with an unfit name keeps that name, and is told of in words."""
    fields = schema.get("properties", {})
    fit = schema | {"properties": {name: _plain(part) for name, part in fields.items() if _KEY.fullmatch(name)}}
    if not (unfit := [name for name in fields if name not in fit["properties"]]):
        return fit
    if "required" in fit:
        fit["required"] = [name for name in fit["required"] if name not in unfit]
    return with_note(fit, f"It also takes: {', '.join(unfit)}")
