"""The Playground beside the stdio server, which it must neither slow down nor stop."""

import asyncio
import selectors
import socket
import sys
import threading

from engine.authoring.surface.values import Problem
from mcp_server import LOOPBACK
from mcp_server.logs import logger
from mcp_server.server import MiniGraphServer
from mcp_server.web.listening import listen, url_of


def open_playground(server: MiniGraphServer, port: int) -> asyncio.Task[None] | None:
    """Takes the port now, so that replies can give the address. The rest is loaded when someone first connects."""
    try:
        listener = _listen_somewhere(port)
    except Problem as problem:
        print(f"There is no Playground: {problem.message}.", file=sys.stderr)
        return None
    server.playground_url = url_of(listener)
    print(f"The Playground is at {server.playground_url}", file=sys.stderr)
    return asyncio.create_task(_serve(server, listener))


def _listen_somewhere(port: int) -> socket.socket:
    try:
        return listen(LOOPBACK, port)
    except Problem as problem:
        print(f"{problem.message}, so the Playground takes a free one.", file=sys.stderr)
        return listen(LOOPBACK, 0)


async def _serve(server: MiniGraphServer, listener: socket.socket) -> None:
    await _first_visitor(listener)
    try:
        from mcp_server.web.hosting import WebServer

        await WebServer(server).serve([listener])
    except (Exception, SystemExit):  # uvicorn exits if it cannot start
        server.playground_url = None
        listener.close()
        logger(server.workbench.workspace.masker.text).exception("The Playground stopped")


async def _first_visitor(listener: socket.socket) -> None:
    """In a thread, because the event loop on Windows cannot watch a socket without accepting from it."""
    loop, has_come = asyncio.get_running_loop(), asyncio.Event()

    def watch() -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(listener, selectors.EVENT_READ)
            selector.select()
        loop.call_soon_threadsafe(has_come.set)

    threading.Thread(target=watch, name="playground", daemon=True).start()
    await has_come.wait()
