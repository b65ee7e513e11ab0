"""The web application: every route, behind the guard."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from engine.authoring.surface.values import clip
from mcp_server.server import MiniGraphServer
from mcp_server.web import mercury, page
from mcp_server.web.access import Access
from mcp_server.web.background import BUG, Background
from mcp_server.web.guard import Guard
from mcp_server.web.responses import error_response


def create_app(server: MiniGraphServer, access: Access | None = None) -> ASGIApp:
    workspace = server.workbench.workspace
    background = Background(workspace)
    # The guard checks Host, Origin and size for /mcp as for every route, so the SDK's own checks stay off.
    mcp = StreamableHTTPSessionManager(server.sdk, max_request_body_size=sys.maxsize)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with mcp.run():
            yield
            await background.aclose()

    routes = [*mercury.routes(server.workbench, background), Route("/mcp", StreamableHTTPASGIApp(mcp))]
    app = Starlette(
        routes=[*routes, *page.routes(server)],
        exception_handlers={HTTPException: _refused, Exception: _crashed},
        lifespan=lifespan,
    )
    app.router.redirect_slashes = False
    app.router.default = _not_found
    return Guard(app, workspace, access or Access())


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
