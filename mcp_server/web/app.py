"""The web application: every route, behind the front."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route
from starlette.types import Receive, Scope, Send

from engine.authoring.surface.values import clip
from mcp_server.server import MiniGraphServer
from mcp_server.web.access import Access
from mcp_server.web.background import BUG, Background
from mcp_server.web.front import MCP_PATH, Front
from mcp_server.web.responses import error_response
from mcp_server.web.routes import service_routes


def create_app(server: MiniGraphServer, access: Access | None = None) -> Front:
    workspace, access = server.workbench.workspace, access or Access()
    background = Background(workspace)
    # The guard checks Host, Origin and size for /mcp as for every route, so the SDK's own checks stay off.
    # In production it has no sessions, so that any worker or server can take any request.
    mcp = StreamableHTTPSessionManager(server.sdk, stateless=workspace.is_production, max_request_body_size=sys.maxsize)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with mcp.run():
            yield
            await background.aclose()

    routes: list[BaseRoute] = [Route(MCP_PATH, StreamableHTTPASGIApp(mcp))]
    if not workspace.is_production:
        from mcp_server.web import mercury, page

        routes += [*mercury.routes(server.workbench, background, access.needs_token), *page.routes(server)]
    app = Starlette(routes=routes, exception_handlers={HTTPException: _refused, Exception: _crashed}, lifespan=lifespan)
    app.router.redirect_slashes = False
    app.router.default = _not_found
    return Front(server, access, service_routes(server, background, access.needs_token), app)


async def _not_found(scope: Scope, receive: Receive, send: Send) -> None:
    """For a socket too, which Starlette would refuse with 403."""
    await error_response(404, f"There is nothing at {clip(scope['path'])}")(scope, receive, send)


async def _refused(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    response = error_response(error.status_code, error.detail)
    response.headers.update(error.headers or {})
    return response


async def _crashed(request: Request, error: Exception) -> Response:
    """uvicorn logs the exception afterwards."""
    return error_response(BUG.status, str(BUG))
