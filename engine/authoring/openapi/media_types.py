"""Choosing among the media types that a description lists."""

import re
from typing import Any

from engine.authoring.openapi.description import Description, Operation
from engine.authoring.openapi.texts import Json, list_at
from engine.runtime.request_bodies import FORM, MULTIPART

JSON = "application/json"
JSON_PATCH = "application/json-patch+json"
MERGE_PATCH = "application/merge-patch+json"
BYTES = "application/octet-stream"

_MEDIA_TYPE = re.compile(r"[a-z0-9.+_-]{1,100}/[a-z0-9.+_-]{1,100}")
_PARAMETER = re.compile(r"(?!charset=|boundary=|q=)[a-z][\w-]{0,40}=[\w.+-]{1,100}", re.ASCII | re.IGNORECASE)


def by_media_type(content: Json) -> dict[str, Any]:
    """The entries of a `content` map. Of two spellings of one type, the first counts."""
    found: dict[str, Any] = {}
    for written, media in content.items():
        found.setdefault(_media_type(written), media)
    return found


def swagger_content(operation: Operation, description: Description, key: str, schema: Any) -> dict[str, Any]:
    """What `consumes` or `produces` lists, as OpenAPI 3 would say it."""
    listed = list_at(operation.details, key) or list_at(description.document, key)
    names = [each for each in listed if type(each) is str] or [JSON]
    return by_media_type({name: {"schema": schema} for name in names})


def bare(media: str) -> str:
    return media.partition(";")[0]


def holds_json(media: str) -> bool:
    return bare(media).endswith(("/json", "+json"))


def preference(media: str) -> tuple[bool, ...]:
    """Lowest first: what a Provider encodes by itself, and of those the plainest."""
    name = bare(media)
    return name != JSON, name != MERGE_PATCH, not holds_json(name), name == JSON_PATCH, name != FORM, name != MULTIPART


def _media_type(written: str) -> str:
    """With the parameters that pick a version or a profile. The charset is always UTF-8."""
    name, *parameters = (part.strip() for part in written.split(";")[:5])
    name = name.lower()
    if name in ("*/*", "application/*", "application/*+json"):
        return JSON
    return "; ".join([name, *filter(_PARAMETER.fullmatch, parameters)]) if _MEDIA_TYPE.fullmatch(name) else BYTES
