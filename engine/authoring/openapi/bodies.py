"""The body that an operation takes, and the one that it answers with."""

import re
from typing import Any, NamedTuple

from engine.authoring.openapi.description import Description, Operation
from engine.authoring.openapi.parameters import Parameter, default_of
from engine.authoring.openapi.schemas import Outline, outline_of
from engine.authoring.openapi.texts import Json, list_at, one_line, text_at
from engine.base.errors import Problem
from engine.base.values import map_at
from engine.runtime.http import METHODS_WITH_BODY

JSON = "application/json"

_FORM = "application/x-www-form-urlencoded"
_MEDIA_TYPE = re.compile(r"[a-z0-9.+_-]{1,100}/[a-z0-9.+_-]{1,100}")
_FIELD = re.compile(r"[\w@$-]{1,100}")
_MOST_FIELDS = 40  # beyond this a line for each is more than an author wants to read


class RequestBody(NamedTuple):
    content_type: str | None = None
    parameters: tuple[Parameter, ...] = ()


class ResponseBody(NamedTuple):
    fields: dict[str, Outline]
    optional: set[str]
    whole: str | None  # the type of the body, if it is to be mapped whole as well
    must_ask_for_json: bool = False


def request_body(operation: Operation, declared: list[Json], description: Description, notes: list[str]) -> RequestBody:
    """Raises Problem if the operation cannot do without a body that a Provider cannot send."""
    if description.is_swagger:
        schemas, required = _swagger_request(operation, declared, description)
    else:
        body = description.resolve(operation.details.get("requestBody"), notes)
        schemas, required = _schemas(map_at(body, "content")), body.get("required") is True
        if not body and operation.details.get("requestBody"):  # a reference that was not followed
            schemas = {JSON: {}}
    if not schemas:
        return RequestBody()
    media = min(schemas, key=_preference)
    if why := _why_not_sent(operation.method, media):
        if required:
            raise Problem("not-expressible", why, "Call it from a Python function under [tasks] in minigraph.toml.")
        notes.append(f"{why}, so the optional body is left out.")
        return RequestBody()
    outline = outline_of(schemas[media], description, notes)
    if _is_json(media):
        return RequestBody(media, _json_parameters(outline, required, operation.method, description, notes))
    example = "&".join(f"{name}=…" for name in list(outline.properties)[:8]) if media == _FORM else ""
    notes.append(
        f"The body is {media}, which a Provider does not encode: pass payload as finished text or bytes"
        + (f", such as {one_line(example)}." if example else ".")
    )
    return RequestBody(media, (Parameter("payload", "body", required, "string"),))


def response_body(operation: Operation, description: Description, notes: list[str]) -> ResponseBody:
    responses = map_at(operation.details, "responses")
    status = min((code for code in responses if code.startswith("2")), default="default")
    response = description.resolve(responses.get(status), notes)
    schemas = _schemas(map_at(response, "content"))
    if description.is_swagger and "schema" in response:
        schemas = dict.fromkeys(_swagger_types(operation, description, "produces") or [JSON], response["schema"])
    if JSON not in schemas:
        media = min(schemas, key=_preference, default="")
        is_empty = status == "204" or operation.method == "HEAD"
        if media and not media.startswith(("text/", "application/xml")):
            notes.append(f"The answer is {media}, so result.body holds bytes; only {JSON} is parsed.")
        return ResponseBody({}, set(), None if is_empty else "any")
    outline = outline_of(schemas[JSON], description, notes)
    names = [name for name in outline.properties if _FIELD.fullmatch(name)][:_MOST_FIELDS]
    fields = {name: outline_of(outline.properties[name], description, notes) for name in names}
    fields = {name: field for name, field in fields.items() if not field.write_only}
    optional = {name for name, field in fields.items() if field.nullable or name not in outline.required}
    covered = fields and outline.complete and len(names) == len(outline.properties)
    return ResponseBody(fields, optional, None if covered else outline.type or "any", len(schemas) > 1)


def _json_parameters(
    outline: Outline, required: bool, method: str, description: Description, notes: list[str]
) -> tuple[Parameter, ...]:
    names = outline.properties
    if not (outline.complete and 0 < len(names) <= _MOST_FIELDS and all(map(_FIELD.fullmatch, names))):
        if outline.type in ("string", "integer", "number", "boolean"):
            notes.append("The body is a single JSON value: pass payload as its JSON text, a string with its quotes.")
        return (Parameter("payload", "body", required, outline.type),)
    parameters = []
    for name, schema in names.items():
        field = outline_of(schema, description, notes)
        if not field.read_only:
            # In a PATCH, a default would overwrite a field that the caller meant to leave alone.
            default = None if method == "PATCH" else default_of(name, field, notes)
            parameters.append(
                Parameter(name, f"body.{name}", required and name in outline.required, field.type, default)
            )
    return tuple(parameters)


def _why_not_sent(method: str, media: str) -> str | None:
    if method not in METHODS_WITH_BODY:
        return f"A Provider sends no body with {method}"
    return f"A Provider cannot send {media}" if media.startswith("multipart/") else None


def _swagger_request(operation: Operation, declared: list[Json], description: Description) -> tuple[Json, bool]:
    types = _swagger_types(operation, description, "consumes")
    if body := next((each for each in declared if each.get("in") == "body"), None):
        return dict.fromkeys(types or [JSON], body.get("schema")), body.get("required") is True
    form = [each for each in declared if each.get("in") == "formData"]
    multipart = any(each.get("type") == "file" for each in form) or types == ["multipart/form-data"]
    schema: Json = {"properties": {text_at(each, "name"): {} for each in form}}
    schemas = {"multipart/form-data" if multipart else _FORM: schema} if form else {}
    return schemas, any(each.get("required") is True for each in form)


def _swagger_types(operation: Operation, description: Description, key: str) -> list[str]:
    listed = list_at(operation.details, key) or list_at(description.document, key)
    return [_media_type(each) for each in listed if type(each) is str]


def _schemas(content: Json) -> dict[str, Any]:
    return {_media_type(name): map_at(media, "schema") for name, media in content.items()}


def _media_type(written: str) -> str:
    media = written.partition(";")[0].strip().lower()
    if media in ("*/*", "application/*", "application/*+json"):
        return JSON
    return media if _MEDIA_TYPE.fullmatch(media) else "application/octet-stream"


def _is_json(media: str) -> bool:
    return media.endswith(("/json", "+json"))


def _preference(media: str) -> tuple[bool, ...]:
    return media != JSON, not _is_json(media), media.startswith("multipart/")
