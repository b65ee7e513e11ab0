"""The shapes in which Mercury's routes answer."""

import json
import re
from typing import Any

from starlette.responses import Response

from engine.authoring.surface.values import scrub

JSON = "application/json"
# What a graph or an API wrote may be opened in a browser. It then gets an origin of its own and runs nothing.
_INERT = b"sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
_CONTROL = re.compile(r"[\x00-\x1f\x7f]+")


def compact(value: Any) -> str:
    return _ENCODER.encode(value)


def respond(content: str | bytes, status: int = 200, media_type: str | None = "text/plain") -> Response:
    raw = scrub(content).encode() if isinstance(content, str) else content
    response = Response(raw, status, None, media_type)
    response.raw_headers.append((b"content-security-policy", _INERT))
    return response


def json_response(value: Any, status: int = 200) -> Response:
    return respond(compact(value), status, JSON)


def error_response(status: int, message: str) -> Response:
    return json_response({"type": "error", "status": status, "message": message}, status)


def has_header(response: Response, name: str) -> bool:
    return name.encode("ascii") in dict(response.raw_headers)


def add_header(response: Response, name: str, value: str) -> None:
    """The value stays one value, whatever it holds. Beside ours, a second security policy can only tighten it."""
    response.raw_headers.append((name.encode("ascii"), scrub(_CONTROL.sub(" ", value)).strip(" ").encode()))
