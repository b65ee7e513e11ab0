"""A declared schema in the words of today's JSON Schema, which is what MCP clients read."""

from engine.language.schema.declaration import Schema

_EXCLUSIVE = {"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"}


def as_json_schema(schema: Schema, *, is_field: bool = False) -> Schema:
    """A null field counts as absent, so `nullable` changes nothing for one, and some clients refuse a list of types."""
    converted: Schema = {}
    for key, value in schema.items():
        if key == "properties":
            converted[key] = {name: as_json_schema(field, is_field=True) for name, field in value.items()}
        elif key in ("items", "additionalProperties") and type(value) is dict:
            converted[key] = as_json_schema(value, is_field=key != "items")
        elif key in _EXCLUSIVE:
            converted[_EXCLUSIVE[key] if schema.get(_EXCLUSIVE[key]) else key] = value
        elif key == "example":
            converted["examples"] = [value]
        elif key not in ("nullable", *_EXCLUSIVE.values()):
            converted[key] = value
    if schema.get("type") == "array":
        converted.setdefault("items", {})
    if schema.get("nullable") and "type" in schema and not is_field:
        return {"anyOf": [converted, {"type": "null"}]}
    return converted
