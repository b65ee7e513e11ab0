"""SIGTERM and SIGINT."""

import asyncio
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import mcp
import pytest

from tests.support.served import TIMEOUT_S, Served, task
from tests.support.server import ServerProcess

pytestmark = pytest.mark.skipif("sys.platform == 'win32'", reason="Windows ends a process without a signal")

TASKS = """
import pathlib, time

def wait(body):
    pathlib.Path(__file__).with_name("started").touch()
    while not pathlib.Path(__file__).with_name("released").exists():
        time.sleep(0.01)
"""


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "minigraph.toml").write_text('[tasks]\n"v1.wait" = "tasks.py:wait"', encoding="utf-8")
    (tmp_path / "tasks.py").write_text(TASKS, encoding="utf-8")
    return tmp_path


def until(is_so):
    deadline = time.monotonic() + TIMEOUT_S
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_closed(database_path):
    return [path.name for path in database_path.parent.glob("state*")] == ["state.db"]


def stop_during_the_call(served):
    def refuses_connections():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", served.port)) != 0

    until((served.workspace / "started").exists)
    served.process.terminate()
    until(refuses_connections)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=lambda number: number.name)
def test_the_stdio_server_closes_the_database_even_with_a_task_running(workspace, database_path, number):
    with ServerProcess(workspace) as server:
        server.ok("build", script="\n".join(task("v1.wait")))
        server.begin("tools/call", name="run", arguments={"body": {}})
        until((workspace / "started").exists)
        assert not is_closed(database_path)
        server.process.send_signal(number)
        assert server.process.wait(TIMEOUT_S) == -number
        assert server.stderr() == ""
    assert is_closed(database_path)


def test_serve_finishes_calls_in_flight_and_takes_no_more(workspace, database_path):
    with Served(workspace) as served, ThreadPoolExecutor(1) as thread:
        served.sync("default", "create node a")  # its connection stays open
        url = served.url + served.deploy("slow", task("v1.wait"))
        call = thread.submit(httpx.post, url, json={}, timeout=TIMEOUT_S, trust_env=False)
        stop_during_the_call(served)
        assert served.http.get("/health").status_code == 503
        time.sleep(2.5)  # beyond what the web server itself would wait
        (workspace / "released").touch()
        assert (call.result().status_code, served.process.wait(TIMEOUT_S)) == (200, 0)
    assert is_closed(database_path)


def test_serve_waits_for_a_call_only_until_its_deadline(workspace):
    with Served(workspace) as served, ThreadPoolExecutor(1) as thread:
        call = thread.submit(served.http.post, served.deploy("slow", task("v1.wait")), headers={"x-ttl": "2000"})
        stop_during_the_call(served)
        assert (call.result().status_code, served.process.wait(TIMEOUT_S)) == (408, 0)


def test_a_second_signal_stops_serve_without_waiting(workspace, database_path):
    with Served(workspace) as served, served.console() as console:
        served.sync("default", "create node a")
        console.say(*task("v1.wait"), "instantiate graph\nint(3000000) -> model.ttl", "run")
        stop_during_the_call(served)
        assert served.process.poll() is None
        served.process.send_signal(signal.SIGINT)
        assert served.process.wait(TIMEOUT_S) == 0
    assert is_closed(database_path)


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_serve_finishes_an_mcp_call(workspace, mode):
    def stop_and_release():
        stop_during_the_call(served)
        time.sleep(1)  # event streams notice a stopping server within this
        (workspace / "released").touch()

    with Served(workspace) as served:
        served.deploy("slow", task("v1.wait"))
        async with mcp.Client(f"{served.url}/mcp", mode=mode) as client:
            await client.list_tools()
            call = client.call_tool("call_graph", {"graph_id": "slow", "body": {}})
            reply, _ = await asyncio.gather(call, asyncio.to_thread(stop_and_release))
            assert reply.structured_content["status"] == 200
        assert served.process.wait(TIMEOUT_S) == 0
