"""The body that an operation takes."""

from typing import NamedTuple

from engine.authoring.openapi.description import Description, Operation
from engine.authoring.openapi.media_types import (
    BYTES,
    JSON,
    JSON_PATCH,
    MERGE_PATCH,
    bare,
    by_media_type,
    holds_json,
    preference,
    swagger_content,
)
from engine.authoring.openapi.parameters import CLEAR, Parameter, can_be_named
from engine.authoring.openapi.schemas import MOST_FIELDS, PLAIN_FIELD, Outline, alternatives_of, outline_of
from engine.authoring.openapi.styles import field_style, is_scalar, swagger_encoding
from engine.authoring.openapi.texts import Json, one_line, text_at
from engine.base.errors import Problem
from engine.base.values import map_at
from engine.runtime.http import METHODS_WITH_BODY
from engine.runtime.request_bodies import FORM, MULTIPART

_MOST_STYLED_FIELDS = 500


class RequestBody(NamedTuple):
    content_type: str | None = None
    parameters: tuple[Parameter, ...] = ()
    styles: tuple[str, ...] = ()
    null_if_absent: tuple[str, ...] = ()  # fields that must be sent, and may be null


def request_body(operation: Operation, declared: list[Json], description: Description, notes: list[str]) -> RequestBody:
    """Raises Problem if the operation cannot do without a body that a Provider cannot send."""
    content, required = _content(operation, declared, description, notes)
    if not content:
        return RequestBody()
    outlines = {media: outline_of(map_at(content[media], "schema"), description, notes) for media in list(content)[:20]}
    media = _chosen_type(operation, outlines, notes)
    outline, name = outlines[media], bare(media)
    is_form = name in (FORM, MULTIPART)
    if operation.method not in METHODS_WITH_BODY and outline.closed and not outline.properties:
        return RequestBody()  # some generators give every operation a body, with nothing in it
    if name.startswith("multipart/") and not is_form:
        if required:
            fix = "Call it from a Python function under [tasks] in minigraph.toml."
            raise Problem("not-expressible", f"A Provider cannot send {name}", fix)
        notes.append(f"A Provider cannot send {name}, so the optional body is left out.")
        return RequestBody()
    if outline.binary or not (is_form or holds_json(name)):
        media = BYTES if outline.binary and name == JSON else media
        notes.append(f"The body is {media}, which a Provider does not encode: pass payload as finished text or bytes.")
        return RequestBody(media, (Parameter("payload", "body", required, "string"),))
    if name == JSON_PATCH and outline.type != "array" and len(outlines) == 1:
        notes.append('A JSON Patch is a list, such as [{"op": "replace", "path": "/a", "value": 1}].')
        return RequestBody(media, (Parameter("payload", "body", required, "array"),))
    fields = {key: outline_of(schema, description, notes) for key, schema in outline.properties.items()}
    fields = {key: field for key, field in fields.items() if not field.read_only}
    if is_form:
        styles = _form_styles(fields, map_at(content[media], "encoding"), name == MULTIPART, description, notes)
        return RequestBody(media, _parameters(outline, fields, required, (), notes), styles)
    if any(map(is_scalar, [outline, *alternatives_of(outline, description)])):
        return RequestBody(media, (Parameter("payload", "body", required, outline.type),), ("body: json",))
    return _json_body(media, outline, fields, required, notes)


def _content(
    operation: Operation, declared: list[Json], description: Description, notes: list[str]
) -> tuple[Json, bool]:
    """The media types of the body as OpenAPI 3 has them, and whether it is required."""
    if not description.is_swagger:
        body = description.resolve(operation.details.get("requestBody"), notes)
        if not body and operation.details.get("requestBody"):  # a reference that was not followed
            return {JSON: {}}, False
        return by_media_type(map_at(body, "content")), body.get("required") is True
    if whole := next((each for each in declared if each.get("in") == "body"), None):
        return swagger_content(operation, description, "consumes", whole.get("schema")), whole.get("required") is True
    form = {text_at(each, "name"): each for each in declared if each.get("in") == "formData"}
    required = [name for name, each in form.items() if each.get("required") is True]
    consumed = swagger_content(operation, description, "consumes", None)
    has_file = any(each.get("type") == "file" for each in form.values())
    media = MULTIPART if has_file or (MULTIPART in consumed and FORM not in consumed) else FORM
    encoding = {name: swagger_encoding(each) for name, each in form.items()}
    content = {media: {"schema": {"properties": form, "required": required}, "encoding": encoding}}
    return content if form else {}, bool(required)


def _chosen_type(operation: Operation, outlines: dict[str, Outline], notes: list[str]) -> str:
    """A JSON Patch is a list, and every other kind of patch a map, whatever order they are listed in."""
    media = min(outlines, key=preference)
    if MULTIPART in outlines and bare(media) == FORM:
        media = MULTIPART if any(map(_is_file, outlines[MULTIPART].properties.values())) else media
    if operation.method == "PATCH" and JSON_PATCH in outlines and len(outlines) > 1:
        if outlines[media].type == "array" == outlines[JSON_PATCH].type:
            media = JSON_PATCH
        others = one_line(", ".join(each for each in outlines if each != media), 200)
        notes.append(f"The patch is sent as {media}. Change the Provider's content-type for another: {others}.")
    return media


def _is_file(schema: object) -> bool:
    return text_at(schema, "format") == "binary"


def _json_body(
    media: str, outline: Outline, fields: dict[str, Outline], required: bool, notes: list[str]
) -> RequestBody:
    nullable = [name for name, field in fields.items() if field.nullable]
    always = tuple(name for name in nullable if required and name in outline.required and PLAIN_FIELD.fullmatch(name))
    parameters = _parameters(outline, fields, required, always, notes)
    if outline.type != "array" and (bare(media) == MERGE_PATCH or len(nullable) > len(always)):
        notes.append("A null in the input is not sent. To send a field as null, list its name in clear_fields.")
        parameters += (Parameter("clear_fields", CLEAR, False, "array"),)
    return RequestBody(media, parameters, null_if_absent=always[:MOST_FIELDS])


def _parameters(
    outline: Outline, fields: dict[str, Outline], required: bool, may_lack: tuple[str, ...], notes: list[str]
) -> tuple[Parameter, ...]:
    """No field has a default: the service has its own, and in an update ours would overwrite what is stored."""
    if outline.complete and outline.closed and not outline.properties:
        return ()
    names = outline.properties
    if outline.complete and 0 < len(names) <= MOST_FIELDS and all(map(PLAIN_FIELD.fullmatch, names)):
        needed = outline.required - set(may_lack) if required else set()
        return tuple(
            Parameter(name, f"body.{name}", name in needed, "file" if field.binary else field.type)
            for name, field in fields.items()
        )
    if fields:
        listed = sorted(fields, key=lambda name: name not in outline.required)
        shown = ", ".join(name + ("" if name in outline.required else "?") for name in listed[:100])
        notes.append(f"payload is a map, with the keys {one_line(shown, 600)}")
    return (Parameter("payload", "body", required, outline.type),)


def _form_styles(
    fields: dict[str, Outline], encoding: Json, multipart: bool, description: Description, notes: list[str]
) -> tuple[str, ...]:
    styles = {
        name: style
        for name, field in list(fields.items())[:_MOST_STYLED_FIELDS]
        if (style := field_style(field, map_at(encoding, name), multipart, description))
    }
    if any(style.startswith("file") for style in styles.values()):
        notes.append("A file is text or bytes, or a map with those in content and, if you like, filename and type.")
    elif len(styles) > 1 and len(kinds := set(styles.values())) == 1 and "type=" not in (style := kinds.pop()):
        return (f"body: {style}",)
    return tuple(f"body.{name}: {style}" for name, style in styles.items() if can_be_named(name))
