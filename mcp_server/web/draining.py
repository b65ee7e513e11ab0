"""Stopping without cutting calls short."""

import time

from starlette.types import ASGIApp, Receive, Scope, Send

from mcp_server.server import MiniGraphServer
from mcp_server.web.deployed import GIVES_UP_S
from mcp_server.web.responses import error_response


class Draining:
    """Counts the requests in flight. After `begin`, it turns away those that come on connections still open."""

    def __init__(self, app: ASGIApp, server: MiniGraphServer) -> None:
        self._app = app
        self._server = server
        self._requests = 0
        self._began: float | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._began is not None and scope["type"] != "lifespan":
            refusal = error_response(503, "The server is stopping, and did nothing with this request. Send it again.")
            refusal.headers["connection"] = "close"
            await refusal(scope, receive, send)
            return
        # Sockets and MCP's streams stay open while idle, so their work is counted where it is done.
        is_counted = scope["type"] == "http" and scope["path"] != "/mcp"
        self._requests += is_counted
        try:
            await self._app(scope, receive, send)
        finally:
            self._requests -= is_counted

    def begin(self) -> None:
        self._began = time.monotonic()

    @property
    def is_busy(self) -> bool:
        """A run ends at its own deadline. A stalled upload or an unanswered question has none, so it gets a call's."""
        if self._server.workbench.is_running:
            return True
        is_overdue = self._began is not None and time.monotonic() - self._began > GIVES_UP_S
        return bool(self._requests or self._server.calls_in_flight) and not is_overdue
