"""Stopping without cutting calls short."""

import time

from mcp_server.server import MiniGraphServer
from mcp_server.web.front import Front

STALLED_S = 30


class Draining:
    """Made when the server begins to stop."""

    def __init__(self, front: Front, server: MiniGraphServer) -> None:
        self._front = front
        self._server = server
        self._last_run = time.monotonic()

    def is_busy(self) -> bool:
        """A run ends at its own deadline. A stalled upload, an unread answer or an unanswered question has none."""
        if self._server.workbench.is_running:
            self._last_run = time.monotonic()
            return True
        is_waiting = bool(self._front.requests_in_flight or self._server.calls_in_flight)
        return is_waiting and time.monotonic() - self._last_run < STALLED_S
