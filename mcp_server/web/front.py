"""What every request passes first: it is checked, counted, and given to a service's route or to the other routes.

A service's routes are called from here and not through Starlette's layers, which cost more than a small graph does.
"""

import asyncio
from collections.abc import Sequence
from time import perf_counter

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import compile_path
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from engine.authoring.surface.runs import entry_of_refusal
from engine.authoring.surface.values import Problem
from mcp_server.capacity import TOO_MANY
from mcp_server.logs import logger
from mcp_server.server import MiniGraphServer
from mcp_server.visitors import SCOPE_KEY, Role, Visitor, operator_only, visitor_of
from mcp_server.web.access import Access
from mcp_server.web.background import BUG
from mcp_server.web.deployed import takes_signature
from mcp_server.web.guard import Guard, Headers, hardened, headers_by_name, whole_body
from mcp_server.web.requests import CORRELATION_ID, WholeRequest, correlation_id
from mcp_server.web.responses import add_header, error_response, has_header, respond
from mcp_server.web.routes import ServiceRoute

MCP_PATH = "/mcp"
_RETRY_AFTER_S = "1"
_STOPPING = "stopping"


class Front:
    def __init__(self, server: MiniGraphServer, access: Access, routes: Sequence[ServiceRoute], rest: ASGIApp) -> None:
        self.requests_in_flight = 0
        self._server = server
        self._workspace = server.workbench.workspace
        self._access = access
        self._guard = Guard(access, self._workspace.is_production)
        self._routes = [(compile_path(route.path)[0], route) for route in routes]
        self._rest = rest

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._rest(scope, receive, send)
            return
        self.requests_in_flight += 1
        try:
            await self._serve(scope, receive, hardened(send))
        except ConnectionAbortedError:  # the client left before it had sent its body
            pass
        finally:
            self.requests_in_flight -= 1

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        route, body, began = self._route_for(scope), b"", perf_counter()
        if not (route and route.is_probe and self._workspace.is_production):
            headers = headers_by_name(scope)
            try:
                refusal = self._admit(scope, headers, route)
                if refusal is None and scope["type"] == "http":
                    body = await whole_body(headers, receive, self._workspace.limits)
            except Problem as problem:
                self._log_refusal(scope, route, problem, began)
                refusal = _refusal(problem)
            if refusal is not None:
                await refusal(scope, receive, send)
                return
        if route is None:
            await self._pass_on(scope, _replaying(body, receive) if scope["type"] == "http" else receive, send)
        elif scope["method"] not in route.methods:
            refusal = error_response(405, "Method Not Allowed")
            refusal.headers["allow"] = ", ".join(route.methods)
            await refusal(scope, receive, send)
        else:
            await self._answer(route, WholeRequest(scope, body), receive, send, began)

    async def _pass_on(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Sockets and MCP's streams stay open while idle, so from here on their work is counted where it is done."""
        stays_open = scope["type"] != "http" or scope["path"] == MCP_PATH
        self.requests_in_flight -= stays_open
        try:
            await self._rest(scope, receive, send)
        finally:
            self.requests_in_flight += stays_open

    def _route_for(self, scope: Scope) -> ServiceRoute | None:
        """Of several with this path, the one that takes the method."""
        found = None
        for pattern, route in self._routes if scope["type"] == "http" else ():
            if match := pattern.fullmatch(scope["path"]):
                found, scope["path_params"] = route, match.groupdict()
                if scope["method"] in route.methods:
                    break
        return found

    def _admit(self, scope: Scope, headers: Headers, route: ServiceRoute | None) -> Response | None:
        """All that is decided before the body is read. It raises a refusal, or gives the answer to send instead."""
        if self._server.stopping.is_set():
            message = "The server is stopping, and did nothing with this request. Send it again."
            raise Problem(_STOPPING, message, status=503)
        self._guard.check_source(scope, headers)
        visitor, redirect = self._guard.identify(scope, headers)
        scope[SCOPE_KEY] = visitor
        self._workspace.refresh()
        if visitor.role < (route.role if route else Role.CALLER):
            self._refuse_unless_signed(scope, visitor, route)
        if route.runs_graph if route else scope["path"] == MCP_PATH and visitor.role is Role.CALLER:
            self._server.capacity.require_room(visitor)
        return redirect

    def _refuse_unless_signed(self, scope: Scope, visitor: Visitor, route: ServiceRoute | None) -> None:
        """A webhook's sender has no token. Its signature is checked instead, before the graph runs."""
        graph_id = scope["path_params"].get("graph_id") if route and route.runs_graph else None
        if graph_id is not None and takes_signature(self._workspace, graph_id):
            return
        raise self._guard.no_token() if visitor is self._access.without_token else operator_only()

    async def _answer(
        self, route: ServiceRoute, request: WholeRequest, receive: Receive, send: Send, began: float
    ) -> None:
        """A call has its place only once its body has come, so that slow senders cannot fill the server."""
        capacity, visitor, has_place = self._server.capacity, visitor_of(request.scope), False
        try:
            try:
                if route.runs_graph:
                    capacity.enter(visitor)
                    has_place = True
                response = await route.endpoint(request)
            except Problem as problem:
                self._log_refusal(request.scope, route, problem, began)
                response = self._refusal_by(route, visitor, problem)
            except asyncio.CancelledError:
                if not self._server.stopping.is_set():
                    raise
                response = error_response(
                    500, "The server was stopped during this call. Part of it may have been done."
                )
            except Exception:
                logger(self._workspace.masker.text).exception("A request failed", route=route.path)
                response = error_response(BUG.status, str(BUG))
            if not has_header(response, CORRELATION_ID):
                add_header(response, CORRELATION_ID, correlation_id(request))
            await response(request.scope, receive, send)
        finally:
            if has_place:
                capacity.leave()

    def _log_refusal(self, scope: Scope, route: ServiceRoute | None, problem: Problem, began: float) -> None:
        """Of a request that was meant to run a graph. Which graph an MCP request meant is not known yet."""
        if route.runs_graph if route else scope["path"] == MCP_PATH and scope.get("method") == "POST":
            graph_id, way_in = (scope["path_params"].get("graph_id", ""), route.way_in) if route else ("", "mcp")
            cid, caller = correlation_id(Request(scope)), visitor_of(scope).name
            self._server.workbench.runner.log(entry_of_refusal(graph_id, cid, way_in, caller, problem, began))

    def _refusal_by(self, route: ServiceRoute, visitor: Visitor, problem: Problem) -> Response:
        is_production = self._workspace.is_production
        told = self._server.told_to(visitor, problem) if is_production else problem
        text = self._workspace.masker.text(str(told))
        return respond(text, told.status) if route.refuses_in_text and not is_production else _refusal(told, text)


def _refusal(problem: Problem, text: str | None = None) -> Response:
    response = error_response(problem.status, text or str(problem))
    if problem.code == "no-token":
        response.headers["www-authenticate"] = "Bearer"
    elif problem.code == _STOPPING:
        response.headers["connection"] = "close"
    elif problem.status == TOO_MANY:
        response.headers["retry-after"] = _RETRY_AFTER_S
    return response


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
