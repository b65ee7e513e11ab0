"""Running the application under uvicorn, inside an event loop and a process that are not uvicorn's."""

import asyncio
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from engine.authoring.surface.workspace import Workspace
from mcp_server.logs import logger
from mcp_server.server import MiniGraphServer
from mcp_server.web.access import Access
from mcp_server.web.app import create_app
from mcp_server.web.draining import Draining
from mcp_server.web.http_protocol import HttpProtocol
from mcp_server.web.listening import BACKLOG

_POLL_S = 0.1
_KEEPS_ALIVE_S = 75  # longer than proxies keep a connection, or one would send a call on it just as we close it


class WebServer(uvicorn.Server):
    """`await serve([listener])` runs it, and `stop` ends it."""

    def __init__(self, server: MiniGraphServer, access: Access | None = None) -> None:
        self._workspace = server.workbench.workspace
        self._server = server
        self._front = create_app(server, access)
        self._stops_asked = 0
        config = uvicorn.Config(
            self._front,
            http=HttpProtocol,
            ws="none" if self._workspace.is_production else "websockets-sansio",
            ws_max_size=self._workspace.limits.request_bytes,
            ws_per_message_deflate=False,  # compressing for a browser would be done on the agent's time
            lifespan="on",
            backlog=BACKLOG,
            timeout_keep_alive=_KEEPS_ALIVE_S,
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,  # for the last replies to leave, once the calls have ended
        )
        super().__init__(config)
        log = logging.getLogger("uvicorn")
        log.handlers, log.propagate = [_OurLog(self._workspace)], False

    @property
    def stops_asked(self) -> int:
        return self._stops_asked

    def stop(self, *_: object) -> None:
        """Stop once the calls in flight have ended, or at once if asked twice. It can be a signal handler."""
        self._stops_asked += 1

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def on_tick(self, counter: int) -> bool:
        self._workspace.refresh()
        self.config.ws_max_size = self._workspace.limits.request_bytes  # for the next socket, if it has changed
        if self.stops_asked:
            await self._drain()
            self.should_exit = True  # not sooner, because MCP's event streams end when they see it
        return await super().on_tick(counter)

    async def _drain(self) -> None:
        self._server.stopping.set()
        if not self._workspace.is_production:  # there, probes are answered to the end
            for listening in self.servers:
                listening.close()
        draining = Draining(self._front, self._server)
        if not draining.is_busy():
            return
        if sys.stderr.isatty():
            print("Stopping when the calls in flight have ended. Press Ctrl-C again to stop now.", file=sys.stderr)
        while draining.is_busy() and self.stops_asked == 1:
            await asyncio.sleep(_POLL_S)
        await asyncio.sleep(_POLL_S)  # the last MCP reply is still on its way to its stream


class _OurLog(logging.Handler):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace

    def emit(self, record: logging.LogRecord) -> None:
        log = logger(self._workspace.masker.text)
        tell = log.error if record.levelno >= logging.ERROR else log.warning
        tell(record.getMessage(), exc_info=record.exc_info)
