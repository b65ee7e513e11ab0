"""Tool arguments: flat schemas that every client accepts, and validation that forgives how clients send them."""

from collections.abc import Collection
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from engine.authoring.surface.sessions import DEFAULT_SESSION
from engine.authoring.surface.values import Limits, Problem, clip, did_you_mean, parse_json, preview, quoted, weigh
from mcp_server.tools.client_schemas import ANY_JSON

Object = dict[str, Any]
Body = Annotated[Any, Field(description="The request body, any JSON: input.body")]
Headers = Annotated[Object | None, Field(description="Request headers: input.header")]
Model = Annotated[Object | None, Field(description='Starting model values; {"cid": "A1"} names a workflow to resume')]
MockList = Annotated[
    list[Object] | None,
    Field(
        description="{target: Provider, task, graph or flow://ID, status?, body?, headers?, delay_ms?, when?, times?}"
    ),
]
ConfirmWrites = Annotated[bool, Field(description="Only after a confirm-writes refusal, once the person agrees")]
Offset = Annotated[int, Field(ge=0, description="Where to go on from, as `truncated` says")]

_JSON_TYPES = {str: "string", int: "integer", bool: "boolean", dict: "object", list: "array"}


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True, frozen=True, coerce_numbers_to_str=True)


class InSession(Arguments):
    session: str = DEFAULT_SESSION


class Editing(InSession):
    if_revision: int | None = None


A = TypeVar("A", bound=Arguments)


@cache
def input_schema(model: type[Arguments]) -> dict[str, Any]:
    """No references, defaults or unions with null: an optional argument is just one that is not required."""
    inherited = Editing.model_fields.keys()
    properties = {
        name: _schema(field.annotation) | ({"description": field.description} if field.description else {})
        for name, field in sorted(model.model_fields.items(), key=lambda item: item[0] in inherited)
    }
    required = [name for name, field in model.model_fields.items() if field.is_required()]
    return {"type": "object", "properties": properties} | ({"required": required} if required else {})


def validate(tool: str, model: type[A], given: dict[str, Any], limits: Limits) -> A:
    schema = input_schema(model)
    cleaned = {}
    for name, value in given.items():
        if name not in schema["properties"]:
            raise unknown_argument(tool, name, schema["properties"])
        is_unset = value is None or (value == "" and name not in schema.get("required", ()))  # Cursor sends ""
        if not is_unset:
            cleaned[name] = decoded(value, schema["properties"][name], limits)
    try:
        return model.model_validate(cleaned)
    except ValidationError as error:
        errors = error.errors()[:5]
        names = dict.fromkeys(str(each["loc"][0]) for each in errors)
        fix = " ".join(f"Give {name} as {_shape(schema['properties'][name])}." for name in names)
        raise Problem("bad-argument", "; ".join(map(_explain, errors)), fix) from None


def unknown_argument(tool: str, name: str, known: Collection[str]) -> Problem:
    fix = f"{did_you_mean(name, known)} It takes: {', '.join(known) or 'nothing'}."
    return Problem("bad-argument", f"{tool} has no argument '{clip(name)}'", fix.strip())


def decoded(value: Any, schema: dict[str, Any], limits: Limits) -> Any:
    """Some clients send an object or an array as a string of JSON."""
    kind = schema.get("type")
    if isinstance(value, str) and kind in (None, "object", "array") and value.lstrip()[:1] in ("{", "["):
        try:
            value = parse_json(value, limits)
        except ValueError:
            return value
        weigh(value, limits)  # text can nest deeper than the transport lets JSON
    if kind == "array" and isinstance(value, list):
        return [decoded(item, schema.get("items", {}), limits) for item in value]
    return value


def _schema(annotation: Any) -> dict[str, Any]:
    origin, parts = get_origin(annotation) or annotation, get_args(annotation)
    if origin in (Union, UnionType):
        return _schema(next(part for part in parts if part is not NoneType))
    if origin is Literal:
        return {"type": "string", "enum": list(parts)}
    if origin is list:
        return {"type": "array", "items": _schema(parts[0])}
    if origin is dict:
        return {"type": "object", "properties": {}}
    return ANY_JSON if origin is Any else {"type": _JSON_TYPES[origin]}


def _shape(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return f"one of {', '.join(schema['enum'])}"
    item = schema.get("items", {}).get("type")
    return f"a JSON {schema.get('type', 'value')}" + (f" of {item}s" if item else "")


def _explain(error: Any) -> str:
    where = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in error["loc"]).lstrip(".")
    if error["type"] == "missing":
        return f"{where} is required"
    wanted = error["msg"].replace("Input should", "should").replace("valid dictionary", "JSON object")
    return f"{where} {wanted}, not {quoted(preview(error['input']))}"
