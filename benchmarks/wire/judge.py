"""Whether a request, as an echo received it, is what the description asks for. It imports nothing from the product."""

import base64
import json
import re
from collections.abc import Iterator
from email import message_from_bytes, policy
from fnmatch import fnmatch
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote

from benchmarks.wire.reading import Input, Json, Operation, Reader

SECRET = "the-credential-of-the-benchmark"

_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}
_ALWAYS_SENT = {"host", "user-agent", "accept", "content-length", "content-type", "x-ttl", "x-correlation-id"}

Pairs = list[tuple[str, Any]]


class Received(NamedTuple):
    method: str
    target: str
    headers: dict[str, str]  # by lower-case name
    content: bytes


class Given(NamedTuple):
    inputs: list[tuple[Input, Any]]
    body: Any  # None if none was given


def faults(reader: Reader, operation: Operation, given: Given, received: Received) -> Iterator[str]:
    path, _, query = received.target.partition("?")
    if received.method != operation.method:
        yield f"method: {received.method}"
    yield from _path_faults(operation, given, path)
    sent: dict[str, Pairs] = {
        "query": parse_qsl(query, keep_blank_values=True),
        "header": [pair for pair in received.headers.items() if pair[0] not in (*_ALWAYS_SENT, "cookie")],
        "cookie": [
            (name, unquote(text)) for name, text in re.findall(r"([^=; ]+)=([^;]*)", received.headers.get("cookie", ""))
        ],
    }
    if operation.security and not any(_is_signed(schemes, sent) for schemes in operation.security):
        yield "credentials: none of the operation's schemes is met"
    for place, pairs in sent.items():
        unsigned = [(name, text) for name, text in pairs if not _holds_credential(text)]
        yield from _place_faults(reader, operation, given, place, unsigned, {name for name, _ in pairs})
    yield from _body_faults(reader, operation, given.body, received)


def _text(value: Any) -> str:
    return (
        value
        if isinstance(value, str)
        else json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    )


def _pairs(name: str, value: Any, style: str, explode: bool) -> Pairs:
    """What a server has once it has decoded a query or a form."""
    if style == "json" or not isinstance(value, list | dict):
        return [(name, _text(value))]
    entries = list(value.items() if isinstance(value, dict) else enumerate(value))
    if style == "deepObject":
        return [pair for key, item in entries for pair in _pairs(f"{name}[{key}]", item, style, explode)]
    if explode:
        return [(key if isinstance(value, dict) else name, _text(item)) for key, item in entries]
    words = [word for entry in sorted(entries) for word in entry] if isinstance(value, dict) else value
    return [(name, _DELIMITERS.get(style, ",").join(map(_text, words)))]


def _expansion(parameter: Input, value: Any) -> str:
    """RFC 6570's, decoded."""
    if parameter.style == "matrix":
        return "".join(
            f";{name}={text}" for name, text in _pairs(parameter.name, _sorted(value), "form", parameter.explode)
        )
    pairs = _pairs("", _sorted(value), parameter.style, parameter.explode)
    words = [f"{name}={text}" if name else text for name, text in pairs]
    return "." + ".".join(words) if parameter.style == "label" else ",".join(words)


def _sorted(value: Any) -> Any:
    return dict(sorted(value.items())) if isinstance(value, dict) else value


def _path_faults(operation: Operation, given: Given, path: str) -> Iterator[str]:
    """By segment, so that a value whose slash was not escaped is found out."""
    values = {each.name: _expansion(each, value) for each, value in given.inputs if each.place == "path"}
    template = re.split("[?#]", operation.path)[0]
    wanted = [re.sub(r"\{(.*?)\}", lambda found: values.get(found[1], ""), each) for each in template.split("/")]
    if wanted != [unquote(segment) for segment in path.split("/")]:
        yield f"path: {path}"


def _place_faults(
    reader: Reader, operation: Operation, given: Given, place: str, pairs: Pairs, names: set[str]
) -> Iterator[str]:
    wanted = parse_qsl(operation.path.partition("?")[2], keep_blank_values=True) if place == "query" else []
    supplied = {id(each): value for each, value in given.inputs}
    signed = names - {name for name, _ in pairs}
    for each in operation.inputs:
        name = each.name.lower() if place == "header" else each.name
        if each.place != place or name in signed:
            continue
        if id(each) in supplied:
            value = supplied[id(each)]
            wanted += (
                _pairs(name, value, each.style, each.explode)
                if place != "header"
                else [(name, _expansion(each, value))]
            )
        elif (default := (name, _text(reader.flattened(each.schema).get("default")))) in pairs:
            wanted.append(default)  # which says no more than leaving it out
    yield from _differences(place, wanted, pairs)


def _differences(place: str, wanted: Pairs, found: Pairs) -> Iterator[str]:
    """The order of different names means nothing; that of one name's values does."""
    if sorted(wanted, key=lambda pair: pair[0]) != sorted(found, key=lambda pair: pair[0]):
        lacking, extra = [pair for pair in wanted if pair not in found], [pair for pair in found if pair not in wanted]
        yield f"{place}: lacks {lacking[:2]}, and has {extra[:2]}"


def _holds_credential(text: str) -> bool:
    return text in (SECRET, f"Bearer {SECRET}", f"Basic {base64.b64encode(f'{SECRET}:{SECRET}'.encode()).decode()}")


def _is_signed(schemes: list[Json], sent: dict[str, Pairs]) -> bool:
    def is_met(scheme: Json) -> bool:
        if scheme.get("type") == "apiKey":
            return (scheme["name"].lower() if scheme["in"] == "header" else scheme["name"], SECRET) in sent[
                scheme["in"]
            ]
        word = "Basic " if "basic" in (scheme.get("type"), scheme.get("scheme", "").lower()) else "Bearer "
        header = dict(sent["header"]).get("authorization", "")
        return header.startswith(word) and _holds_credential(header)

    return all(map(is_met, schemes))


def declared_media(operation: Operation, content_type: str) -> Json | None:
    """The description's entry for this content type."""
    name = content_type.partition(";")[0].strip().lower()
    entries = {key.partition(";")[0].strip().lower(): media for key, media in reversed(operation.bodies.items())}
    return entries.get(name, next((media for key, media in entries.items() if fnmatch(name, key)), None))


def _body_faults(reader: Reader, operation: Operation, body: Any, received: Received) -> Iterator[str]:
    content_type = received.headers.get("content-type", "")
    media, name = declared_media(operation, content_type), content_type.partition(";")[0]
    if body in (None, {}) and not received.content:
        if operation.body_required and name.endswith("json"):
            yield "body: none was sent"
    elif media is None:
        yield f"body: {received.content[:40]!r} went as '{content_type}'"
    elif name in ("application/x-www-form-urlencoded", "multipart/form-data") and not isinstance(body, str):
        multipart = name.startswith("multipart")
        wanted = [pair for key, value in (body or {}).items() for pair in _field(reader, media, key, value, multipart)]
        found = _parts(content_type, received.content) if multipart else parse_qsl(received.content.decode(), True)
        yield from _differences("body", wanted, found)
    elif name.endswith("json"):
        is_patch_list = name == "application/json-patch+json"
        try:
            sent = json.loads(received.content)
        except ValueError:
            sent = received.content
        if sent != ({} if body is None else body) or (is_patch_list and not isinstance(sent, list)):
            yield f"body: {received.content[:80]!r}"
    elif not isinstance(body, str) or received.content != body.encode():
        yield f"body: {received.content[:80]!r} is not {name}"


def _field(reader: Reader, media: Json, name: str, value: Any, multipart: bool) -> Pairs:
    schema = reader.flattened(reader.flattened(media.get("schema"))["properties"].get(name))
    item = reader.flattened(schema.get("items")) if schema["type"] == "array" else schema
    if multipart and (item["type"] == "file" or item.get("format") == "binary" or "contentMediaType" in item):
        return [(name, ("file", each)) for each in (value if isinstance(value, list) else [value])]
    encoding = media.get("encoding", {}).get(name, {})
    if "style" in encoding or "explode" in encoding:
        style = encoding.get("style", "form")
        return _pairs(name, value, style, encoding.get("explode", style == "form"))
    is_json = isinstance(value, dict) or "json" in encoding.get("contentType", "")
    return _pairs(name, value, "json" if is_json else "form", explode=True)


def _parts(content_type: str, content: bytes) -> Pairs:
    message = message_from_bytes(f"content-type: {content_type}\r\n\r\n".encode() + content, policy=policy.HTTP)
    found: Pairs = []
    for part in message.iter_parts():
        text = bytes(part.get_payload(decode=True)).decode()
        name = str(part.get_param("name", header="content-disposition"))
        found.append((name, text if part.get_filename() is None else ("file", text)))
    return found
