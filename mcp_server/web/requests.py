"""What Mercury's routes read from a request."""

import os
from contextlib import suppress

from starlette.requests import Request
from starlette.types import Scope

from engine.authoring.surface.values import Limits, Problem, Value, parse_json, parse_structure, scrub, weigh
from mcp_server.web.responses import JSON

CORRELATION_ID = "x-correlation-id"
_HEADERS_KEY, _CID_KEY = "minigraph.headers", "minigraph.cid"  # in the scope


class WholeRequest(Request):
    """One whose body has been read."""

    def __init__(self, scope: Scope, body: bytes) -> None:
        super().__init__(scope)
        self._whole = body

    async def body(self) -> bytes:
        return self._whole


def media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def read_body(request: Request, limits: Limits) -> Value:
    """A map or a list if it is JSON and says so. Otherwise text, or bytes if it is not text."""
    raw, kind = await request.body(), media_type(request)
    if kind.startswith("text/"):
        return _text(raw, request)
    if kind == JSON:
        text = raw.decode("utf-8", "replace").removeprefix("\ufeff")  # the codec utf-8-sig is several times slower
        structure = parse_structure(text, limits) if text.strip() else {}
        return text if structure is None else structure
    if not raw:
        return {}
    if kind != "application/octet-stream":
        with suppress(UnicodeDecodeError):
            return raw.decode()
    return raw


async def read_structure(request: Request, limits: Limits) -> Value:
    """A JSON object or array as it was written. `read_body` would drop its null entries."""
    if media_type(request) == JSON:
        with suppress(ValueError):
            text = (await request.body()).decode("utf-8-sig", "replace")
            if type(parsed := parse_json(text.strip() or "{}", limits)) in (dict, list):
                weigh(parsed, limits)  # refuses one that is too deep to walk
                return parsed
    raise Problem("bad-argument", "The body is not a JSON object or array", f"Post one as {JSON}.")


def headers_of(request: Request) -> dict[str, str]:
    """Worked out once for a request, so it must not be changed. The values of a repeated header are joined."""
    scope = request.scope
    headers: dict[str, str] | None = scope.get(_HEADERS_KEY)
    if headers is None:
        raw = scope["headers"]
        headers = {name.decode("latin-1"): value.decode("utf-8", "replace") for name, value in raw}
        if len(headers) < len(raw):
            values: dict[str, list[str]] = {}
            for name, value in raw:
                values.setdefault(name.decode("latin-1"), []).append(value.decode("utf-8", "replace"))
            headers = {name: ", ".join(texts) for name, texts in values.items()}
        scope[_HEADERS_KEY] = headers
    return headers


def query_of(request: Request) -> dict[str, Value]:
    if not request.scope["query_string"]:
        return {}
    values: dict[str, list[str]] = {}
    for name, value in request.query_params.multi_items():
        values.setdefault(name, []).append(value)
    return {name: texts if len(texts) > 1 else texts[0] for name, texts in values.items()}


def correlation_id(request: Request) -> str:
    """The caller's, or one made up once for this request."""
    cid: str | None = request.scope.get(_CID_KEY)
    if cid is None:
        cid = request.scope[_CID_KEY] = headers_of(request).get(CORRELATION_ID, "").strip() or os.urandom(16).hex()
    return cid


def _text(raw: bytes, request: Request) -> str:
    charset = request.headers["content-type"].lower().partition("charset=")[2].partition(";")[0].strip(' "')
    known = charset in ("iso-8859-1", "windows-1252", "utf-16", "utf-16le", "utf-16be")
    return scrub(raw.decode(charset if known else "utf-8", "replace"))
