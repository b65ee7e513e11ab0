"""`--workers`"""

import os
import signal
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from json import load

import httpx
import pytest

from mcp_server.web.board import Board
from tests.support.production import CALLER, Production, bearer, until
from tests.support.served import TIMEOUT_S

needs_signals = pytest.mark.skipif("sys.platform == 'win32'", reason="Windows ends a process without a signal")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Production(tmp_path_factory.mktemp("workers"), "--workers", "2", config="[limits]\ncalls_at_once = 1") as each:
        yield each


def on_new_connections(server, path, count=12):
    """The status and body of an answer on each of several connections that are open together."""
    answers = []
    with ExitStack() as stack:
        for _ in range(count):
            connection = stack.enter_context(closing(HTTPConnection("127.0.0.1", server.port, timeout=TIMEOUT_S)))
            connection.request("POST", path, headers=bearer(CALLER))
            response = connection.getresponse()
            answers.append((response.status, load(response)))
    return answers


def serving(server):
    answers = on_new_connections(server, "/api/graph/process")
    return Counter(body["pid"] for status, body in answers if status == 200)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_connections_are_spread_over_the_workers(server):
    counts = serving(server)
    assert len(counts) == 2 and min(counts.values()) >= 4 and server.process.pid not in counts


def test_a_worker_gives_way_only_to_one_that_accepts_and_has_fewer():
    board = Board(3)
    board.accepted[:], board.closed[:], board.is_accepting[:] = [9, 4, 0], [8, 2, 0], [1, 1, 0]
    assert [board.has_more_than_another(worker) for worker in (0, 1)] == [False, True]


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_mcp_needs_no_session_so_any_worker_will_do(server, mode):
    async with server.mcp(mode=mode) as client:
        assert "greeter" in [tool.name for tool in (await client.list_tools()).tools]
    call = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": "greeter", "arguments": {"name": "B"}},
    }
    answer = server.http.post("/mcp", json=call, headers={"accept": "application/json, text/event-stream"})
    assert "Hello B" in answer.text and "mcp-session-id" not in answer.headers


@needs_signals
def test_the_limit_is_shared_and_a_dead_worker_is_replaced_and_frees_its_places(server):
    with ThreadPoolExecutor() as pool:
        held = pool.submit(server.hold, "a")
        doomed = server.wait_until_held("a")
        assert {status for status, _ in on_new_connections(server, "/api/graph/greeter")} == {429}
        os.kill(doomed, signal.SIGKILL)
        assert isinstance(held.exception(), httpx.TransportError)
    until(lambda: len(serving(server).keys() - {doomed}) == 2)
    assert "A worker ended" in server.log


@needs_signals
def test_when_the_supervisor_is_killed_workers_free_the_port_finish_their_calls_and_end(tmp_path):
    with Production(tmp_path, "--workers", "2") as server, ThreadPoolExecutor() as pool:
        held = pool.submit(server.hold, "a")
        server.wait_until_held("a")
        server.process.kill()
        until(lambda: not is_listening(server.port))
        server.release()
        assert held.result().json() == {"held": True}
        server.process.communicate(timeout=TIMEOUT_S)  # every worker holds its stdout open until it ends


@needs_signals
def test_a_signal_to_every_process_is_one_request_and_a_second_stops_the_waiting(tmp_path):
    with Production(tmp_path, "--workers", "2") as server, ThreadPoolExecutor() as pool:
        first, worker = pool.submit(server.hold, "a"), server.wait_until_held("a")
        os.kill(worker, signal.SIGINT)
        os.kill(worker, signal.SIGTERM)
        server.process.terminate()
        with pytest.raises(TimeoutError):
            first.result(3)  # longer than a worker that was asked twice would give it
        server.process.terminate()
        assert server.process.wait(TIMEOUT_S) == 0
        assert first.exception() or "was stopped during this call" in first.result().json()["message"]
