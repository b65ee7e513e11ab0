"""The life of one serving process: `minigraph serve` itself, or one of its workers."""

import asyncio
import os
import sys
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from socket import socket
from typing import Any, NoReturn

from mcp_server.logs import logging_calls
from mcp_server.server import MiniGraphServer
from mcp_server.web.hosting import WebServer


async def serve(server: MiniGraphServer, web: WebServer, listeners: list[socket]) -> NoReturn:
    async with AsyncExitStack() as steps:
        steps.enter_context(logging_calls(server.workbench))
        steps.push_async_callback(server.workbench.aclose)
        # What else lasts as long as the process is entered here. It ends after the calls in flight, in reverse order.
        steps.callback(asyncio.create_task(_work_in_background(server)).cancel)
        await web.serve(listeners)
    sys.stdout.flush()
    os._exit(0)  # a task's threads must not keep a stopped server alive


async def _work_in_background(server: MiniGraphServer) -> None:
    """Runs in the background are handed back as soon as the server is told to stop, and not waited for."""
    from engine.authoring.surface.background import fire_timers

    server.workbench.runner.is_server = True
    fire_timers(server.workbench.durable)
    await server.stopping.wait()
    await server.workbench.durable.aclose(None)


def run(main: Coroutine[Any, Any, None]) -> None:
    """On uvloop, wherever that exists."""
    if sys.platform == "win32":
        asyncio.run(main)
    else:
        import uvloop

        uvloop.run(main)
