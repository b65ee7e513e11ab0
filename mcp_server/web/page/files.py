"""The files in static/, served as they are."""

from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response

from engine.authoring.surface.values import clip
from mcp_server.web.responses import error_response

STATIC = Path(__file__).with_name("static")

# Not left to `mimetypes`, which on Windows asks a registry that may call scripts plain text.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = {"content-security-policy": _POLICY, "cache-control": "no-cache"}


async def index(request: Request) -> Response:
    return Response((STATIC / "index.html").read_bytes(), headers=_HEADERS, media_type="text/html")


async def static(request: Request) -> Response:
    name = request.path_params["name"]
    path = next((path for path in STATIC.iterdir() if path.name == name and path.suffix in _MEDIA_TYPES), None)
    if path is None:
        return error_response(404, f"The page has no file '{clip(name)}'")
    return Response(path.read_bytes(), headers=_HEADERS, media_type=_MEDIA_TYPES[path.suffix])
