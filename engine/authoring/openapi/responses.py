"""The body that an operation answers with."""

from typing import NamedTuple

from engine.authoring.openapi.description import Description, Operation
from engine.authoring.openapi.media_types import by_media_type, preference, swagger_content
from engine.authoring.openapi.schemas import MOST_FIELDS, PLAIN_FIELD, Outline, outline_of
from engine.authoring.openapi.texts import Json
from engine.base.values import map_at
from engine.runtime.responses import is_json


class ResponseBody(NamedTuple):
    fields: dict[str, Outline]
    optional: set[str]
    whole: str | None  # the type of the body, if it is to be mapped whole as well
    accept: str | None = None  # the type to ask for, if there are several
    outline: Outline | None = None  # of a JSON body
    header_names: tuple[str, ...] = ()  # in lower case


def response_body(operation: Operation, description: Description, notes: list[str]) -> ResponseBody:
    responses = map_at(operation.details, "responses")
    status = min((code for code in responses if code.startswith("2")), default="default")
    response = description.resolve(responses.get(status), notes)
    content: Json = by_media_type(map_at(response, "content"))
    if description.is_swagger and "schema" in response:
        content = swagger_content(operation, description, "produces", response["schema"])
    media = min(filter(is_json, content), key=preference, default=None)
    if media is None:
        media = min(content, key=preference, default="")
        if media and not media.startswith(("text/", "application/xml")):
            notes.append(f"The answer is {media}, so result.body holds bytes; only JSON is parsed.")
        return ResponseBody({}, set(), None if status == "204" or operation.method == "HEAD" else "any")
    outline = outline_of(map_at(content[media], "schema"), description, notes)
    names = [name for name in outline.properties if PLAIN_FIELD.fullmatch(name)][:MOST_FIELDS]
    fields = {name: outline_of(outline.properties[name], description, notes) for name in names}
    fields = {name: field for name, field in fields.items() if not field.write_only}
    covered = fields and outline.complete and len(names) == len(outline.properties)
    return ResponseBody(
        fields,
        optional={name for name, field in fields.items() if field.nullable or name not in outline.required},
        whole=None if covered else outline.type or "any",
        accept=media if len(content) > 1 else None,
        outline=outline,
        header_names=tuple(name.lower() for name in map_at(response, "headers")),
    )
