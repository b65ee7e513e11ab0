"""Too many calls, callers that hang up, and stopping."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest

from tests.support.production import CALLER, OPERATOR, Production, bearer, until
from tests.support.served import TIMEOUT_S

ONE_CALL = "[limits]\ncalls_at_once = 1"
WAYS_IN = ["/api/graph/greeter", "/api/stream/graph/greeter", "/api/event", "/mcp"]
_META = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
_MODERN = "mcp-protocol-version: 2026-07-28\r\nmcp-method: tools/call\r\nmcp-name: hold\r\n"


@contextmanager
def posting(server, path, body="", length=None, headers=""):
    with socket.create_connection(("127.0.0.1", server.port), TIMEOUT_S) as connection:
        head = f"POST {path} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {CALLER}\r\n{headers}"
        head += "content-type: application/json\r\naccept: application/json, text/event-stream\r\n"
        connection.sendall(f"{head}content-length: {length or len(body)}\r\n\r\n{body}".encode())
        yield connection


def greeting_status(server):
    return server.http.post("/api/graph/greeter", json={"name": "A"}).status_code


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    with Production(tmp_path_factory.mktemp("small"), config=ONE_CALL) as server:
        yield server


@pytest.fixture
def server(small):
    until(lambda: greeting_status(small) == 200)
    (small.workspace / "released").unlink(missing_ok=True)
    yield small
    small.release()


@pytest.mark.anyio
async def test_a_full_server_refuses_before_the_body_and_still_answers_probes_and_the_operator(server):
    with ThreadPoolExecutor() as pool:
        held = pool.submit(server.hold, "full")
        server.wait_until_held("full")
        for path in WAYS_IN:
            with posting(server, path, length=1000) as connection:
                head = connection.recv(4096)
            assert head.startswith(b"HTTP/1.1 429") and b"retry-after: 1\r\n" in head, path
        assert server.http.get("/health").status_code == 200
        assert server.http.get("/api/operator/workflows", headers=bearer(OPERATOR)).status_code == 200
        async with server.mcp(OPERATOR) as client:
            assert not (await client.call_tool("list_workflows", {})).is_error
            assert not (await client.call_tool("greeter", {"name": "A"})).is_error
        server.release()
        assert held.result().json() == {"held": True}
    assert greeting_status(server) == 200


def test_a_slow_sender_takes_no_place_and_is_refused_if_none_is_left(server):
    with posting(server, "/api/graph/greeter", "{", length=2) as slow, ThreadPoolExecutor() as pool:
        assert greeting_status(server) == 200
        pool.submit(server.hold, "slow")
        server.wait_until_held("slow")
        slow.sendall(b"}")
        assert slow.recv(4096).startswith(b"HTTP/1.1 429")
        server.release()


@pytest.mark.parametrize("way", ["graph", "stream", "legacy-mcp", "mcp"])
def test_a_run_goes_on_and_keeps_its_place_when_its_caller_hangs_up(server, way):
    body = {"name": way}
    path = {"graph": "/api/graph/hold", "stream": "/api/stream/graph/hold"}.get(way, "/mcp")
    if path == "/mcp":
        params = {"name": "hold", "arguments": body} | ({"_meta": _META} if way == "mcp" else {})
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    with posting(server, path, json.dumps(body), headers=_MODERN if way == "mcp" else ""):
        server.wait_until_held(way)
    assert {greeting_status(server) for _ in range(20)} == {429}
    server.release()
    until((server.workspace / f"finished-{way}").exists)
    until(lambda: greeting_status(server) == 200)


@pytest.mark.skipif("sys.platform == 'win32'", reason="Windows ends a process without a signal")
@pytest.mark.parametrize("workers", ["1", "2"])
def test_while_stopping_calls_finish_new_ones_are_refused_and_probes_say_so(tmp_path, workers):
    def health():
        try:
            return httpx.get(f"{server.url}/health", trust_env=False).json().get("failing")
        except httpx.TransportError:  # it reached the idle worker just as that ended
            return None

    with Production(tmp_path, "--workers", workers) as server, ThreadPoolExecutor() as pool:
        held = pool.submit(server.hold, "a")
        server.wait_until_held("a")
        server.process.terminate()
        until(lambda: all(health() == ["stopping"] for _ in range(5)))
        if workers == "1":
            assert (greeting_status(server), server.http.get("/livenessprobe").status_code) == (503, 200)
        server.release()
        assert held.result().json() == {"held": True}
        assert server.process.wait(TIMEOUT_S) == 0
