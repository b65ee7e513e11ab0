"""Running the application under uvicorn, inside an event loop and a process that are not uvicorn's."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from engine.authoring.surface.workspace import Workspace
from mcp_server.server import MiniGraphServer
from mcp_server.web.access import Access
from mcp_server.web.app import create_app


class WebServer(uvicorn.Server):
    """`await serve([listener])` runs it, and setting `should_exit` stops it."""

    def __init__(self, server: MiniGraphServer, access: Access | None = None) -> None:
        self._workspace = server.workbench.workspace
        config = uvicorn.Config(
            create_app(server, access),
            ws="websockets-sansio",
            ws_max_size=self._workspace.limits.request_bytes,
            ws_per_message_deflate=False,  # compressing for a browser would be done on the agent's time
            lifespan="on",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        super().__init__(config)
        log = logging.getLogger("uvicorn")
        log.handlers, log.propagate = [_MaskedLog(self._workspace)], False

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def on_tick(self, counter: int) -> bool:
        self.config.ws_max_size = self._workspace.limits.request_bytes  # for the next socket, if it has changed
        return await super().on_tick(counter)


class _MaskedLog(logging.StreamHandler):  # type: ignore[type-arg]
    """To stderr."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace

    def format(self, record: logging.LogRecord) -> str:
        return self._workspace.masker.text(super().format(record))
