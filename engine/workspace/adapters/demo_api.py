"""The loopback port of the demo API. Until someone connects, it costs a socket and a sleeping thread."""

import socket
import threading
from collections import Counter
from contextlib import suppress


class DemoApi:
    def __init__(self) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=256)
        self._counts: Counter[str] = Counter()
        self.port: int = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, name="minigraph-demo", daemon=True).start()

    def close(self) -> None:
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)  # on Linux, closing alone does not end a waiting accept
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                with suppress(ConnectionAbortedError):
                    connection, _ = self._listener.accept()
                    threading.Thread(target=self._serve, args=[connection], daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        from engine.workspace.adapters.demo_routes import DemoHandler

        with connection, suppress(OSError):
            DemoHandler(connection, self._counts)
