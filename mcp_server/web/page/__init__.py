"""The Playground's page: its files, the reference that it shows, and its socket."""

from functools import partial

from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket

from mcp_server.server import MiniGraphServer
from mcp_server.web.background import Background
from mcp_server.web.page import files, reference
from mcp_server.web.page.page_socket import PageSocket


def routes(server: MiniGraphServer) -> list[BaseRoute]:
    workbench = server.workbench
    background = Background(workbench.workspace)

    async def connect(websocket: WebSocket) -> None:
        await PageSocket(websocket, workbench, background).serve()

    return [
        *(Route(path, files.index) for path in ("/", "/index.html", "/api/ws/graph")),
        Route("/static/{name}", files.static),
        Route("/api/page/catalog", reference.vocabulary),
        Route("/api/page/help", partial(reference.help_page, workbench)),
        Route("/api/page/search", reference.help_search),
        Route("/api/page/library", partial(reference.library, workbench)),
        WebSocketRoute("/ws/page", connect),
    ]
