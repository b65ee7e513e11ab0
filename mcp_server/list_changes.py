"""Telling clients that the list of tools has changed, in both protocol eras."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import anyio
from mcp.server import ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

from mcp_server.asking import is_stateless

_POLL_S = 2.0  # for what another process, or a person with an editor, deploys
_CLIENTS_KEPT = 100


class ListChanges:
    def __init__(self, current: Callable[[], object]) -> None:
        """`current` gives the part of the list that can change."""
        self._current = current
        self._known: object = None
        self._bus = InMemorySubscriptionBus()
        self._listen = ListenHandler(self._bus)
        self._legacy_clients: dict[int, ServerSession] = {}
        self._poller: asyncio.Task[None] | None = None

    async def listen(self, context: ServerRequestContext[Any, Any], params: Any) -> Any:
        self.follow(context)
        return await self._listen(context, params)

    def follow(self, context: ServerRequestContext[Any, Any]) -> None:
        """This client cares about the list from now on."""
        if not is_stateless(context):
            # A session object is new in each request; what it was initialised with is the connection's own.
            self._legacy_clients[id(context.session.client_params)] = context.session
            if len(self._legacy_clients) > _CLIENTS_KEPT:
                del self._legacy_clients[next(iter(self._legacy_clients))]
        if self._poller is None:
            self._known = self._current()
            self._poller = asyncio.create_task(self._poll())

    async def announce(self) -> None:
        """Tell everyone, if there is anything to tell."""
        if (current := self._current()) == self._known:
            return
        self._known = current
        await self._bus.publish(ToolsListChanged())
        for session in list(self._legacy_clients.values()):
            with anyio.move_on_after(0.2), suppress(anyio.ClosedResourceError, anyio.BrokenResourceError):
                await session.send_tool_list_changed()

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(_POLL_S)
            await self.announce()
