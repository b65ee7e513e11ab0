"""The `style[]` that says how a parameter, or a field of a form, is serialised."""

import re

from engine.authoring.openapi.description import Description
from engine.authoring.openapi.schemas import Outline, alternatives_of, outline_of
from engine.authoring.openapi.texts import Json, text_at
from engine.base.values import map_at
from engine.language.styles import DELIMITERS, STYLES_OF_PLACE
from engine.runtime.responses import is_json

_SCALARS = ("string", "integer", "number", "boolean")
_COLLECTION_FORMATS = {"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}
_OPENAPI_STYLES = ("form", "simple", "label", "matrix", "deepObject", *DELIMITERS)
_ONE_MEDIA_TYPE = re.compile(r"[a-z0-9.+_-]{1,100}/[a-z0-9.+_-]{1,100}")


def is_scalar(outline: Outline) -> bool:
    return outline.type in _SCALARS


def parameter_style(place: str, declared: Json, outline: Outline, description: Description) -> str | None:
    """None where a value is sent the same way without one."""
    if declared.get("in") == "cookie":
        return "cookie" if is_scalar(outline) or declared.get("explode") is False else "cookie, explode=true"
    if description.is_swagger:
        return None if is_scalar(outline) else _style(place, swagger_encoding(declared))
    if map_at(declared, "content"):
        return None if is_scalar(outline) else "json"
    style = _style(place, declared)
    return None if is_scalar(outline) and not style.startswith(("label", "matrix")) else style


def field_style(field: Outline, encoding: Json, multipart: bool, description: Description) -> str | None:
    """With no style in its encoding, OpenAPI sends a map as JSON and repeats the name for each item of a list."""
    media = text_at(encoding, "contentType").partition(";")[0].strip().lower()
    typed = f", type={media}" if multipart and _ONE_MEDIA_TYPE.fullmatch(media) else ""
    if multipart and (field.binary or outline_of(field.items, description, []).binary):
        return f"file{typed}"
    if is_scalar(field):
        return f"form{typed}" if typed else None
    if encoding.keys() & {"style", "explode", "allowReserved"}:
        return _style("body", encoding)
    types = {each.type for each in (field, *alternatives_of(field, description))}
    return f"form{typed}" if "array" in types and "object" not in types and not is_json(media) else f"json{typed}"


def swagger_encoding(declared: Json) -> Json:
    """Swagger's `collectionFormat`, as OpenAPI 3 would say it."""
    written = text_at(declared, "collectionFormat")
    return {"style": _COLLECTION_FORMATS.get(written), "explode": written == "multi"}


def _style(place: str, declared: Json) -> str:
    usual, name = STYLES_OF_PLACE[place][0], text_at(declared, "style")
    explode = declared["explode"] if type(declared.get("explode")) is bool else (name or usual) == "form"
    if name not in _OPENAPI_STYLES or name not in STYLES_OF_PLACE[place]:
        name = usual
    if name == "deepObject" or explode == (name == "form"):
        return name
    return f"{name}, explode={str(explode).lower()}"
