"""A request's body as bytes: JSON, a form or multipart, as its content type asks."""

import hashlib
import mimetypes
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple
from urllib.parse import quote_plus

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.text_forms import json_text, quoted
from engine.base.values import Value, kind_of
from engine.language.paths import parse_path
from engine.language.styles import Style, Styles, style_of
from engine.runtime.parameter_styles import is_structure, item_text, pairs_of, within
from engine.runtime.urls import refusal

FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"

_BOUNDARY = "minigraph-boundary"  # not random, because a replay must build the same request
_PART_TYPE = re.compile(r"[ -~]{1,200}")
_FILE_KEYS = {"content", "filename", "type"}


class Content(NamedTuple):
    data: bytes
    content_type: str | None = None  # set if the header must change


class _Part(NamedTuple):
    name: str
    data: bytes
    content_type: str | None = None
    filename: str | None = None


def encode_body(body: Value, content_type: str, styles: Styles, limits: Limits) -> Content:
    """Text and bytes go as they are. A null that is still in a map is sent: as `null`, or in a form as empty text."""
    media = content_type.partition(";")[0].strip().lower()
    if type(body) is dict and media == FORM:
        return Content(_form(body, styles, limits))
    if type(body) is dict and media == MULTIPART:
        return _multipart(_parts(body, styles, limits))
    if type(body) is list and media in (FORM, MULTIPART):
        raise refusal(f"A body of the type {media} cannot be a list", "Map the list to a field, as in body.ids.")
    as_json = "body" in styles and styles["body"].name == "json" and media not in (FORM, MULTIPART)
    if is_structure(body) or (as_json and body is not None):
        return Content(_utf8(json_text(body)))
    if body is None or type(body) in (str, bytes):
        return Content(_bytes(body))
    message = f"A request body cannot be {kind_of(body)} ({quoted(body)})"
    raise refusal(message, "Send it as a field of a map, or as JSON with style[]=body: json on the Provider.")


def with_nulls(body: Value, fields: Iterable[Value], limits: Limits) -> Value:
    """The body with a null for each of these fields that has no value. Each is a path of keys, such as `owner.team`."""
    for field in fields:
        path = parse_path(field) if type(field) is str else None
        keys = [step for step in path.steps if type(step) is str] if path else []
        if path is None or len(keys) != len(path.steps) or len(keys) > limits.nesting:
            raise refusal(f"clear[] was given {quoted(field)}, which names no field", "Give a path such as owner.team.")
        body = _with_null(body, keys, field)
    return body


def _with_null(value: Value, keys: list[str], field: str) -> Value:
    if not keys:
        return value
    if value is not None and type(value) is not dict:
        message = f"The field {clip(field)} cannot be cleared, because it would be inside {kind_of(value)}"
        raise refusal(message, "Clear only fields of a map.")
    entries = value or {}
    return entries | {keys[0]: _with_null(entries.get(keys[0]), keys[1:], field)}


def _form(body: dict[str, Value], styles: Styles, limits: Limits) -> bytes:
    pairs = (
        pair
        for name, value in body.items()
        for pair in pairs_of(name, value, style_of(styles, "body", name) or _form_style(value), _form_escaped)
    )
    bounded = within(pairs, limits.state_bytes, lambda: _too_large(limits))
    return "&".join(f"{name}={text}" for name, text in bounded).encode()


def _form_style(value: Value) -> Style:
    """Unless the Provider says otherwise, a plain list repeats its name, and all that is nested takes brackets."""
    is_plain_list = type(value) is list and not any(map(is_structure, value))
    return Style("form", explode=True) if is_plain_list else Style("deepObject")


def _form_escaped(text: str) -> str:
    return quote_plus(text, errors="replace")


def _parts(body: dict[str, Value], styles: Styles, limits: Limits) -> list[_Part]:
    parts, room = [], limits.state_bytes
    for name, value in body.items():
        for part in _parts_of_field(name, value, style_of(styles, "body", name)):
            room -= len(part.name) + len(part.data) + 100
            if room < 0:
                raise _too_large(limits)
            parts.append(part)
    return sorted(parts, key=lambda part: part.filename is not None)  # some services read no field after a file


def _parts_of_field(name: str, value: Value, style: Style | None) -> Iterator[_Part]:
    declared = style.content_type if style else None
    if style is not None and style.name not in ("file", "json") and is_structure(value):
        yield from (_Part(key, _utf8(text), declared) for key, text in pairs_of(name, value, style, str))
        return
    is_one_part = type(value) is not list or (style is not None and style.name == "json")
    for item in [value] if is_one_part else value:
        if type(item) is bytes or (style is not None and style.name == "file" and item is not None):
            yield _file(name, item, declared)
        else:
            yield _Part(name, _utf8(item_text(item)), declared or ("application/json" if is_structure(item) else None))


def _file(name: str, given: Value, declared_type: str | None) -> _Part:
    file = given if type(given) is dict else {"content": given}
    content, filename = file.get("content"), item_text(file.get("filename", name))
    content_type = file.get("type") or declared_type or _type_by_extension(filename)
    if type(content) not in (str, bytes) or file.keys() - _FILE_KEYS or not _PART_TYPE.fullmatch(str(content_type)):
        fix = "Give text or bytes, or a map with those in content and, if you like, filename and type."
        raise refusal(f"The file {clip(name)} cannot be {quoted(given)}", fix)
    return _Part(name, _bytes(content), str(content_type), filename)


def _type_by_extension(filename: str) -> str:
    _, dot, extension = filename.rpartition(".")
    return _known_types().get(dot + extension.lower(), "application/octet-stream")


@cache
def _known_types() -> dict[str, str]:
    """Python's own table, and not the machine's."""
    return mimetypes.MimeTypes().types_map[True]


def _multipart(parts: list[_Part]) -> Content:
    blocks = [_part_head(part) + part.data for part in parts]
    boundary = _BOUNDARY
    if any(boundary.encode() in block for block in blocks):
        boundary = hashlib.sha256(b"".join(blocks)).hexdigest()
    mark = f"--{boundary}".encode()
    data = b"".join(b"%b\r\n%b\r\n" % (mark, block) for block in blocks) + mark + b"--\r\n"
    return Content(data, f"{MULTIPART}; boundary={boundary}")


def _part_head(part: _Part) -> bytes:
    head = f'Content-Disposition: form-data; name="{_quotable(part.name)}"'
    if part.filename is not None:
        head += f'; filename="{_quotable(part.filename)}"'
    if part.content_type:
        head += f"\r\nContent-Type: {part.content_type}"
    return _utf8(f"{head}\r\n\r\n")


def _quotable(text: str) -> str:
    """As browsers write a name, with the backslash doubled so that it cannot escape the closing quote."""
    return text.replace("\\", "\\\\").replace('"', "%22").replace("\r", "%0D").replace("\n", "%0A")


def _bytes(value: str | bytes | None) -> bytes:
    return _utf8(value) if isinstance(value, str) else value or b""


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def _too_large(limits: Limits) -> Problem:
    return limits.exceeded("state_bytes", "The encoded body would be too large")
