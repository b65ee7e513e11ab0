"""What every request and socket passes before any route sees it."""

import re
from urllib.parse import unquote

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from engine.authoring.surface.values import Problem, clip
from engine.authoring.surface.workspace import Workspace
from mcp_server.web.access import Access
from mcp_server.web.responses import error_response

COOKIE = "minigraph_token"
_PAGES = frozenset({"/", "/index.html", "/api/ws/graph"})  # what a link on another site may open
_RUNS_A_GRAPH = re.compile(r"/api/graph/[^/]*")
_SCRIPTS = frozenset({"script", "worker", "sharedworker", "serviceworker", "audioworklet", "paintworklet"})
_ALWAYS = {
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
}


class Guard:
    def __init__(self, app: ASGIApp, workspace: Workspace, access: Access) -> None:
        self._app = app
        self._workspace = workspace
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        connection, send = HTTPConnection(scope), _hardened(send)
        app: ASGIApp
        try:
            self._check_source(connection)
            app = self._check_token(connection) or self._app
            self._workspace.refresh()
            if scope["type"] == "http":
                receive = await self._with_whole_body(connection, receive)
        except Problem as problem:
            app = _refusal(problem)
        except ConnectionAbortedError:
            return
        await app(scope, receive, send)

    def _check_source(self, connection: HTTPConnection) -> None:
        headers = connection.headers
        host = ", ".join(headers.getlist("host"))
        if not self._access.admits_host(host):
            fix = "Use localhost or 127.0.0.1, or start `minigraph serve` with --allow-host NAME and a token."
            raise Problem("foreign-host", f"This server does not answer to the name '{clip(host)}'", fix, status=421)
        for origin in headers.getlist("origin"):
            if not self._access.admits_origin(origin, host):
                raise _foreign_page(f"The page at '{clip(origin)}'")
        if headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not _opens_page(connection):
            raise _foreign_page("A page on another site")
        if headers.get("sec-fetch-dest") in _SCRIPTS and connection.scope["path"].startswith("/api/"):
            raise Problem("not-a-script", "What /api/ answers is data and cannot be loaded as a script", status=403)

    def _check_token(self, connection: HTTPConnection) -> Response | None:
        """Takes our token out of the request, so that no graph reads it. A page's link trades it for a cookie."""
        access, scope = self._access, connection.scope
        if access.token is None:
            return None
        fields = scope["query_string"].split(b"&")
        others = [field for field in fields if not access.is_token(_query_token(field))]
        headers = [pair for pair in scope["headers"] if not access.is_token(_bearer_token(*pair))]
        in_query, in_header = len(others) < len(fields), len(headers) < len(scope["headers"])
        if not (in_query or in_header or access.is_token(_cookie_token(connection))):
            fix = "Send `Authorization: Bearer TOKEN`, or open the address that `minigraph serve` printed."
            raise Problem("no-token", "This server needs its token", fix, status=401)
        scope["query_string"], scope["headers"] = b"&".join(others), headers
        if not (in_query and scope.get("method") == "GET" and scope["path"] in _PAGES):
            return None
        response = RedirectResponse(f"{scope['path']}?{scope['query_string'].decode('latin-1')}".rstrip("?"), 303)
        response.set_cookie(_cookie_name(connection), access.token, httponly=True, samesite="lax")
        return response

    async def _with_whole_body(self, connection: HTTPConnection, receive: Receive) -> Receive:
        """Reads the body first, so that no route acts on part of one or has to count."""
        limits = self._workspace.limits
        declared = connection.headers.get("content-length", "")
        size = int(declared[:20]) if declared.isascii() and declared.isdigit() else 0
        body, more = bytearray(), True
        while more and size <= limits.request_bytes:
            message = await receive()
            if message["type"] != "http.request":
                raise ConnectionAbortedError
            body += message.get("body", b"")
            size, more = len(body), message.get("more_body", False)
        if size > limits.request_bytes:
            problem = limits.exceeded("request_bytes", "The request's body is too large")
            problem.status = 413
            raise problem
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return replay


def _opens_page(connection: HTTPConnection) -> bool:
    is_get = connection.scope.get("method") == "GET"
    return is_get and connection.scope["path"] in _PAGES and connection.headers.get("sec-fetch-dest") == "document"


def _foreign_page(who: str) -> Problem:
    fix = "Use the Playground's own page, or a client that is not a browser."
    return Problem("foreign-origin", f"{who} may not use this server", fix, status=403)


def _query_token(field: bytes) -> str | None:
    name, _, value = field.partition(b"=")
    return unquote(value.decode("latin-1")) if name == b"token" else None


def _bearer_token(name: bytes, value: bytes) -> str | None:
    if name != b"authorization" or value[:7].lower() != b"bearer ":
        return None
    return value[7:].strip().decode("latin-1")


def _cookie_token(connection: HTTPConnection) -> str | None:
    # Over plain HTTP, browsers say where a GET comes from only to loopback. Elsewhere it may be a neighbour's img tag.
    says_source = "origin" in connection.headers or "sec-fetch-site" in connection.headers
    if not says_source and _RUNS_A_GRAPH.fullmatch(connection.scope["path"]):
        return None
    return connection.cookies.get(_cookie_name(connection))


def _cookie_name(connection: HTTPConnection) -> str:
    """Cookies ignore ports, and two servers on one machine have two tokens."""
    port = connection.headers["host"].rpartition(":")[2]
    return f"{COOKIE}_{port}" if port.isdigit() else COOKIE


def _refusal(problem: Problem) -> Response:
    response = error_response(problem.status, str(problem))
    if problem.status == 401:
        response.headers["www-authenticate"] = "Bearer"
    return response


def _hardened(send: Send) -> Send:
    async def send_hardened(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).update(_ALWAYS)
        await send(message)

    return send_hardened
