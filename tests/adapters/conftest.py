import socketserver
import textwrap
import threading
from contextlib import contextmanager, suppress

import pytest

from engine.runtime.http import build_request
from engine.runtime.ports import Call
from engine.workspace.adapters.live import LivePorts
from engine.workspace.config_reader import load_config
from engine.workspace.storage.database import Database


class World:
    """A workspace folder and the live ports over it."""

    def __init__(self, root):
        self.root = root
        self.config = load_config(root)
        self.database = Database(root / ".minigraph" / "state.db")
        self.ports = LivePorts(root, lambda: self.config)

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")

    def configure(self, text):
        self.write("minigraph.toml", text)
        self.config = load_config(self.root)

    async def task(self, name, body=None, **headers):
        return await self.ports.call(Call("task", name, "node", body, headers))

    async def fetch(self, url, effect=None, **parts):
        plain = {"method": "GET", "path_parameters": {}, "query": [], "headers": {}, "body": None, "cid": None}
        request = build_request(url=url, **plain | parts)
        return await self.ports.call(Call("http", "api", "fetch", http=request, effect=effect))


class WireServer(socketserver.ThreadingTCPServer):
    """Records the exact bytes of each request. `reply` is the bytes to answer with, or a function of the socket.

    Bytes in `replies` are used first, once each.
    """

    daemon_threads = True
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), None)
        self.port = self.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.requests = []
        self.replies = []
        self.connections = 0
        self.tls = None
        self.answer(b"ok")

    def answer(self, content, *headers, status=200):
        lines = [f"HTTP/1.1 {status} X", f"content-length: {len(content)}", *headers]
        self.reply = "\r\n".join(lines).encode() + b"\r\n\r\n" + content

    def answer_once(self, content, *headers, status=200):
        later = self.reply
        self.answer(content, *headers, status=status)
        self.replies.append(self.reply)
        self.reply = later

    def finish_request(self, connection, _):
        self.connections += 1
        with suppress(OSError):
            connection = self.tls.wrap_socket(connection, server_side=True) if self.tls else connection
            with connection, connection.makefile("rb") as incoming:
                while request := self.read_request(incoming):
                    self.requests.append(request)
                    if callable(self.reply):
                        self.reply(connection)
                        return
                    connection.sendall(self.replies.pop(0) if self.replies else self.reply)

    def read_request(self, incoming):
        head, length = b"", 0
        while (line := incoming.readline()).strip():
            head += line
            if line.startswith(b"content-length:"):
                length = int(line.split()[1])
        return head and head + line + incoming.read(length)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def folder(tmp_path):
    """A workspace whose own path has a dot-folder, a space and an accent in it."""
    root = tmp_path / ".local" / "my café"
    root.mkdir(parents=True)
    return root


@pytest.fixture
async def world(folder, anyio_backend):
    world = World(folder)
    yield world
    await world.ports.aclose()
    world.database.close()


@contextmanager
def running_server():
    with WireServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def server():
    with running_server() as server:
        yield server


@pytest.fixture
def other_server():
    with running_server() as server:
        yield server
