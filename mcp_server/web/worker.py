"""One of several processes that serve one port.

Left to the system, whichever worker wakes first takes a whole burst of connections, and keeps them for as long as they
are kept alive. So each worker accepts for itself, and holds back while another has fewer. That is done on a thread,
because the event loop on Windows cannot share a listening socket with other processes.
"""

import asyncio
import multiprocessing
import selectors
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path
from socket import socket

from engine.authoring.surface.workbench import Workbench
from mcp_server.capacity import Capacity
from mcp_server.client import connect
from mcp_server.logs import log_children
from mcp_server.server import MiniGraphServer
from mcp_server.streams import mask_printing
from mcp_server.web import process
from mcp_server.web.access import Access
from mcp_server.web.board import Board
from mcp_server.web.hosting import WebServer

_POLL_S = 0.1
_GIVES_WAY_S = 0.0005
_GIVES_WAY_FOR_S = 0.05  # the other may be stuck


def work(root: Path, config_source: bytes, listener: socket, access: Access, board: Board, number: int) -> None:
    """`config_source` is the last good minigraph.toml, since the file may have a mistake just now."""
    listener.set_inheritable(False)  # or a process that a task starts would keep the port after we have gone
    workbench = Workbench(root, connect, config_source)
    workbench.workspace.enter_production()
    workbench.workspace.refresh()
    mask_printing(workbench.workspace)
    log_children(workbench)

    async def main() -> None:
        server = MiniGraphServer(workbench)
        server.capacity = Capacity(workbench.workspace, board.calls, number)
        web = _Worker(server, access, listener, board, number)
        signal.signal(signal.SIGTERM, web.stop)
        await process.serve(server, web, [])

    process.run(main())


class _Worker(WebServer):
    def __init__(self, server: MiniGraphServer, access: Access, listener: socket, board: Board, number: int) -> None:
        super().__init__(server, access)
        self._listener = listener
        self._board = board
        self._number = number
        self._is_orphan = False
        self._taken = 0  # the connections that the event loop has been given
        self._taking: set[asyncio.Task[None]] = set()

    @property
    def stops_asked(self) -> int:
        """systemd signals the supervisor and its workers alike, which is one request and not two."""
        return max(super().stops_asked, int(self._board.stops_asked.value), self._is_orphan)

    async def startup(self, sockets: list[socket] | None = None) -> None:
        await super().startup(sockets)
        loop = asyncio.get_running_loop()
        threading.Thread(target=self._accept, args=[loop], name="accept", daemon=True).start()
        threading.Thread(target=self._watch_supervisor, name="supervisor", daemon=True).start()

    async def on_tick(self, counter: int) -> bool:
        self._count_closed()
        return await super().on_tick(counter)

    def _watch_supervisor(self) -> None:
        supervisor = multiprocessing.parent_process()
        assert supervisor is not None
        supervisor.join()
        self._is_orphan = True

    def _accept(self, loop: asyncio.AbstractEventLoop) -> None:
        """An orphan closes the port at once, so that a new server can have it."""
        self._listener.setblocking(False)
        with self._listener, selectors.DefaultSelector() as selector:
            selector.register(self._listener, selectors.EVENT_READ)
            while not (self.should_exit or self._is_orphan):
                # One that stops alone leaves new connections to the others. When all stop, probes are still answered.
                is_accepting = not self.stops_asked or self._board.stops_asked.value > 0
                self._board.is_accepting[self._number] = is_accepting
                if not is_accepting:
                    time.sleep(_POLL_S)
                elif selector.select(_POLL_S):
                    self._accept_waiting(loop, selector)
            self._board.is_accepting[self._number] = False

    def _accept_waiting(self, loop: asyncio.AbstractEventLoop, selector: selectors.BaseSelector) -> None:
        gives_way_until = time.monotonic() + _GIVES_WAY_FOR_S
        while self._board.has_more_than_another(self._number) and time.monotonic() < gives_way_until:
            time.sleep(_GIVES_WAY_S)
            if not selector.select(0):
                return
        try:
            self._accept_one(loop)
            while time.monotonic() >= gives_way_until and not self.stops_asked:  # nobody else came for them
                self._accept_one(loop)
        except (BlockingIOError, ConnectionError):  # another worker has it, or its client has left
            pass
        except OSError:  # out of descriptors: the connection waits
            time.sleep(_POLL_S)

    def _accept_one(self, loop: asyncio.AbstractEventLoop) -> None:
        connection, _ = self._listener.accept()
        self._board.accepted[self._number] += 1
        loop.call_soon_threadsafe(self._start_taking, connection)

    def _start_taking(self, connection: socket) -> None:
        task = asyncio.create_task(self._take(connection))
        self._taking.add(task)
        task.add_done_callback(self._taking.discard)

    async def _take(self, connection: socket) -> None:
        def protocol() -> asyncio.Protocol:
            return self.config.http_protocol_class(self.config, self.server_state, self.lifespan.state)  # type: ignore[call-arg]

        try:
            connection.setblocking(False)
            await asyncio.get_running_loop().connect_accepted_socket(protocol, connection)
        except OSError:
            with suppress(OSError):
                connection.close()
        self._taken += 1
        self._count_closed()

    def _count_closed(self) -> None:
        self._board.closed[self._number] = self._taken - len(self.server_state.connections)
