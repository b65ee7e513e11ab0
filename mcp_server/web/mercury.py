"""The table of Mercury's routes for authors, and what they all do alike. Production has none of them."""

from functools import partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket

from engine.authoring.surface.sessions import Workbench
from engine.authoring.surface.values import Problem
from mcp_server import NAME, VERSION
from mcp_server.web.background import Background
from mcp_server.web.console_socket import ConsoleSocket
from mcp_server.web.requests import CORRELATION_ID, correlation_id
from mcp_server.web.responses import add_header, json_response, respond
from mcp_server.web.routes import Endpoint
from mcp_server.web.session_routes import SessionRoutes


def routes(workbench: Workbench, background: Background, needs_token: bool) -> list[BaseRoute]:
    sessions = SessionRoutes(workbench, background)

    def route(path: str, endpoint: Endpoint, *methods: str) -> Route:
        return Route(path, partial(_answer, workbench, endpoint), methods=methods)

    async def console(websocket: WebSocket) -> None:
        await ConsoleSocket(websocket, workbench, background).serve()

    return [
        route("/api/companion/{session}/sync", sessions.sync, "POST"),
        route("/api/companion/{session}", sessions.accept, "POST"),
        route("/api/mock/{session}", sessions.mock, "POST"),
        route("/api/inspect/{session}/{key:path}", sessions.inspect, "GET"),
        route("/api/graph/session/{session}", sessions.draft, "GET"),
        route("/api/graph/import/{session}", sessions.import_graph, "POST"),
        route("/api/graph/model/{name}/{token}", sessions.model, "GET"),
        route("/api/openapi/session/{session}", partial(sessions.document, needs_token=needs_token), "GET"),
        route("/info", _info, "GET"),
        WebSocketRoute("/ws/graph/{token}", console),
    ]


async def _answer(workbench: Workbench, endpoint: Endpoint, request: Request) -> Response:
    """Answer as Mercury does: a refusal is one plain sentence, and every answer names its request."""
    try:
        response = await endpoint(request)
    except Problem as problem:
        response = respond(workbench.workspace.masker.text(str(problem)), problem.status)
    if CORRELATION_ID not in response.headers:
        add_header(response, CORRELATION_ID, correlation_id(request))
    return response


async def _info(request: Request) -> Response:
    return json_response({"app": {"name": NAME, "version": VERSION, "description": "MiniGraph Playground"}})
