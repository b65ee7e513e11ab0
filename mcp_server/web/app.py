"""The web application: every route, behind the guard."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.routing import Route
from starlette.types import ASGIApp

from mcp_server.server import MiniGraphServer
from mcp_server.web import page
from mcp_server.web.access import Access
from mcp_server.web.guard import Guard


def create_app(server: MiniGraphServer, access: Access | None = None) -> ASGIApp:
    # The guard checks Host, Origin and size for /mcp as for every route, so the SDK's own checks stay off.
    mcp = StreamableHTTPSessionManager(server.sdk, max_request_body_size=sys.maxsize)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with mcp.run():
            yield

    app = Starlette(routes=[Route("/mcp", StreamableHTTPASGIApp(mcp)), *page.routes(server)], lifespan=lifespan)
    return Guard(app, server.workbench.workspace, access or Access())
