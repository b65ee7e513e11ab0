"""The checks on a request or a socket: where it comes from, whose token it has and how large it is."""

import re
from functools import lru_cache
from urllib.parse import unquote_to_bytes

from starlette.requests import cookie_parser
from starlette.responses import RedirectResponse, Response
from starlette.types import Message, Receive, Scope, Send

from engine.authoring.surface.values import Limits, Problem, clip
from mcp_server.visitors import Visitor
from mcp_server.web.access import Access, Token

COOKIE = "minigraph_token"
_PAGES = frozenset({"/", "/index.html", "/api/ws/graph"})  # what a link on another site may open
_RUNS_A_GRAPH = re.compile(r"/api/graph/[^/]*")
_SCRIPTS = frozenset({b"script", b"worker", b"sharedworker", b"serviceworker", b"audioworklet", b"paintworklet"})
_ALWAYS = {
    b"x-content-type-options": b"nosniff",
    b"x-frame-options": b"DENY",
    b"referrer-policy": b"same-origin",
    b"cross-origin-resource-policy": b"same-origin",
}
_HOSTS_REMEMBERED = 64

Headers = dict[bytes, bytes]


def headers_by_name(scope: Scope) -> Headers:
    """The values of a repeated header are joined, so that no check sees only one of them."""
    headers = dict(scope["headers"])
    if len(headers) < len(scope["headers"]):
        values: dict[bytes, list[bytes]] = {}
        for name, value in scope["headers"]:
            values.setdefault(name, []).append(value)
        return {name: (b"; " if name == b"cookie" else b", ").join(each) for name, each in values.items()}
    return headers


class Guard:
    def __init__(self, access: Access, is_production: bool) -> None:
        self._access = access
        self._is_production = is_production  # there is no page then, and so no cookie
        self._admits_host = lru_cache(_HOSTS_REMEMBERED)(access.admits_host)

    def check_source(self, scope: Scope, headers: Headers) -> None:
        host = headers.get(b"host", b"").decode("latin-1")
        if not self._admits_host(host):
            fix = "Use localhost or 127.0.0.1, or start `minigraph serve` with --allow-host NAME and a token."
            raise Problem("foreign-host", f"This server does not answer to the name '{clip(host)}'", fix, status=421)
        if b"origin" in headers:
            origin = headers[b"origin"].decode("latin-1")
            if not self._access.admits_origin(origin, host):
                raise self._foreign_page(f"The page at '{clip(origin)}'")
        destination = headers.get(b"sec-fetch-dest")
        is_from_elsewhere = headers.get(b"sec-fetch-site", b"none") not in (b"none", b"same-origin")
        if is_from_elsewhere and not (destination == b"document" and self._opens_page(scope)):
            raise self._foreign_page("A page on another site")
        if destination in _SCRIPTS and scope["path"].startswith("/api/"):
            raise Problem("not-a-script", "What /api/ answers is data and cannot be loaded as a script", status=403)

    def identify(self, scope: Scope, headers: Headers) -> tuple[Visitor, Response | None]:
        """Takes our tokens out of the request, so that no graph reads them. A page's link trades one for a cookie."""
        if not self._access.tokens:
            return self._access.without_token, None
        in_header = self._take_from_headers(scope) if b"authorization" in headers else None
        in_query = self._take_from_query(scope) if scope["query_string"] else None
        token = in_header or in_query or self._cookie_token(scope, headers)
        if token is None:
            return self._access.without_token, None
        if self._is_production:  # a proxy may have copied it, as into x-original-uri
            scope["headers"] = [header for header in scope["headers"] if token.secret not in header[1]]
        if not (in_query and self._opens_page(scope)):
            return token.holder, None
        response = RedirectResponse(f"{scope['path']}?{scope['query_string'].decode('latin-1')}".rstrip("?"), 303)
        response.set_cookie(_cookie_name(headers), in_query.secret.decode(), httponly=True, samesite="lax")
        return token.holder, response

    def no_token(self) -> Problem:
        other_way = "" if self._is_production else ", or open the address that `minigraph serve` printed"
        fix = f"Send `Authorization: Bearer TOKEN`{other_way}."
        return Problem("no-token", "This server needs its token", fix, status=401)

    def _take_from_headers(self, scope: Scope) -> Token | None:
        found, others = None, []
        for name, value in scope["headers"]:
            is_bearer = name == b"authorization" and value[:7].lower() == b"bearer "
            if is_bearer and (token := self._access.find_token(value[7:].strip())):
                found = token
            else:
                others.append((name, value))
        scope["headers"] = others
        return found

    def _take_from_query(self, scope: Scope) -> Token | None:
        found, others = None, []
        for field in scope["query_string"].split(b"&"):
            if field.startswith(b"token=") and (token := self._access.find_token(unquote_to_bytes(field[6:]))):
                found = token
            else:
                others.append(field)
        scope["query_string"] = b"&".join(others)
        return found

    def _cookie_token(self, scope: Scope, headers: Headers) -> Token | None:
        # Over plain HTTP, browsers say where a GET comes from only to loopback. Elsewhere it may be a neighbour's img.
        says_source = b"origin" in headers or b"sec-fetch-site" in headers
        if self._is_production or (not says_source and _RUNS_A_GRAPH.fullmatch(scope["path"])):
            return None
        cookies = cookie_parser(headers.get(b"cookie", b"").decode("latin-1"))
        return self._access.find_token(cookies.get(_cookie_name(headers), "").encode())

    def _opens_page(self, scope: Scope) -> bool:
        return not self._is_production and scope.get("method") == "GET" and scope["path"] in _PAGES

    def _foreign_page(self, who: str) -> Problem:
        page = "" if self._is_production else "the Playground's own page, or "
        fix = f"Use {page}a client that is not a browser."
        return Problem("foreign-origin", f"{who} may not use this server", fix, status=403)


async def whole_body(headers: Headers, receive: Receive, limits: Limits) -> bytes:
    """It is read before any route runs, so that none acts on part of one or has to count."""
    declared = headers.get(b"content-length", b"")
    size = int(declared[:20]) if declared.isdigit() else 0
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
    return bytes(body)


def hardened(send: Send) -> Send:
    """Every response passes here, so this is also where each 503 gets its Retry-After."""

    async def send_hardened(message: Message) -> None:
        if message["type"] == "http.response.start":
            own = [header for header in message.get("headers", ()) if header[0] not in _ALWAYS]
            message["headers"] = [*own, *_ALWAYS.items()]
            if message["status"] == 503 and not any(name == b"retry-after" for name, _ in own):
                message["headers"].append((b"retry-after", b"1"))
        await send(message)

    return send_hardened


def _cookie_name(headers: Headers) -> str:
    """Cookies ignore ports, and two servers on one machine have two tokens."""
    port = headers[b"host"].rpartition(b":")[2]
    return f"{COOKIE}_{port.decode()}" if port.isdigit() else COOKIE
