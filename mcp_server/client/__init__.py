"""The MCP client through which graphs call other servers' tools. It fills the engine's `Connect` port."""

from __future__ import annotations

from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine.authoring.surface.servers import Connection, Endpoint, Program
    from engine.authoring.surface.values import Limits


def connect(server: Program | Endpoint, limits: Limits) -> AbstractAsyncContextManager[Connection]:
    from mcp_server.client.connection import connected  # importing the SDK takes a second, which few commands need

    return connected(server, limits)
