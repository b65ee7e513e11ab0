"""The Playground's page."""

from starlette.routing import BaseRoute

from mcp_server.server import MiniGraphServer


def routes(server: MiniGraphServer) -> list[BaseRoute]:
    return []
