"""The Playground beside the stdio server, which it must neither slow down nor stop."""

import asyncio
import socket
import sys
from contextlib import suppress

from engine.errors import Problem
from mcp_server.logs import logger
from mcp_server.server import MiniGraphServer
from mcp_server.web.access import LOOPBACK
from mcp_server.web.listening import listen, url_of

_PATIENCE_S = 0.5  # for a first request; a person who started the server by hand never sends one


def open_playground(server: MiniGraphServer, port: int, has_replied: asyncio.Event) -> asyncio.Task[None] | None:
    """Takes the port now, so that replies can give the address. Browsers wait there until the task serves them."""
    try:
        listener = _listen_somewhere(port)
    except Problem as problem:
        print(f"There is no Playground: {problem.message}.", file=sys.stderr)
        return None
    server.playground_url = url_of(listener)
    print(f"The Playground is at {server.playground_url}", file=sys.stderr)
    return asyncio.create_task(_serve(server, listener, has_replied))


def _listen_somewhere(port: int) -> socket.socket:
    try:
        return listen(LOOPBACK, port)
    except Problem as problem:
        print(f"{problem.message}, so the Playground takes a free one.", file=sys.stderr)
        return listen(LOOPBACK, 0)


async def _serve(server: MiniGraphServer, listener: socket.socket, has_replied: asyncio.Event) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(has_replied.wait(), _PATIENCE_S)
    try:
        from mcp_server.web.hosting import WebServer

        await WebServer(server).serve([listener])
    except (Exception, SystemExit):  # uvicorn exits if it cannot start
        server.playground_url = None
        listener.close()
        logger(server.workbench.workspace.masker.text).exception("The Playground stopped")
