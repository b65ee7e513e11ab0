"""The sandbox's processes, seen from outside the real server."""

import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tests.python_steps.samples import step
from tests.support.scripts import GREETER, write_workspace
from tests.support.server import TIMEOUT_S, ServerProcess, minigraph

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Processes are found through /proc")

LOOP_IF_ASKED = "def run(body):\n    while body.get('forever'):\n        pass\n    return 'done'"


def state_of(pid):
    """R for running and S for sleeping; None once it has ended."""
    with suppress(OSError):
        state = Path(f"/proc/{pid}/stat").read_text(encoding="utf-8").rpartition(")")[2].split()[0]
        return None if state == "Z" else state
    return None


def workers_of(server):
    found = []
    for listing in Path(f"/proc/{server.process.pid}/task").glob("*/children"):
        with suppress(OSError):
            found += map(int, listing.read_text(encoding="utf-8").split())
    return found


def until(condition):
    deadline = time.monotonic() + TIMEOUT_S
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def begin_endless_step(server):
    """The request's id, and the worker once it is busy."""
    write_workspace(server.workspace, "[limits]\npython_ms = 600_000")
    server.ok("build", script=step(LOOP_IF_ASKED, "ttl=10m"))
    server.ok("deploy_graph", graph_id="loop")
    arguments = {"graph_id": "loop", "body": {"forever": True}, "headers": {"x-ttl": "600000"}}
    before = set(workers_of(server))
    request = server.begin("tools/call", name="call_graph", arguments=arguments)
    [worker] = until(lambda: [pid for pid in set(workers_of(server)) - before if ticks_used(pid) > 10])
    return request, worker


def ticks_used(pid):
    return int(Path(f"/proc/{pid}/stat").read_text(encoding="utf-8").rpartition(")")[2].split()[11])


@pytest.mark.parametrize("ending", ["close", "kill"])
def test_workers_start_at_first_use_with_no_secrets_and_end_with_the_server(tmp_path, ending):
    with ServerProcess(tmp_path, env={"STEP_TOKEN": "hunter2"}) as server:
        server.ok("build", script=GREETER, bodies=[{"name": "Ada"}])
        assert workers_of(server) == []
        assert "monty" not in Path(f"/proc/{server.process.pid}/maps").read_text(encoding="utf-8")
        server.ok("build", script=step(LOOP_IF_ASKED), bodies=[{}])
        workers = workers_of(server)
        assert workers
        assert not any(b"hunter2" in Path(f"/proc/{pid}/environ").read_bytes() for pid in workers)
        if ending == "kill":
            server.process.kill()
    until(lambda: not any(map(state_of, workers)))


def test_the_server_serves_while_a_step_loops_and_outlives_its_worker(server):
    request, worker = begin_endless_step(server)
    assert server.ok("call_graph", graph_id="starter", body={"name": "Ada"})["body"] == {"greeting": "Hello Ada"}
    assert server.ok("call_graph", graph_id="loop", body={})["body"] == "done"
    os.kill(worker, signal.SIGKILL)
    assert "The sandbox stopped" in str(server.wait(request)["structuredContent"])
    assert server.ok("call_graph", graph_id="loop", body={})["body"] == "done"


def test_a_busy_worker_ends_with_the_server(server):
    _, worker = begin_endless_step(server)
    try:
        server.process.terminate()
        until(lambda: state_of(worker) is None)
    finally:
        if state_of(worker):
            os.kill(worker, signal.SIGKILL)


def test_a_command_that_ends_right_after_a_step_exits_cleanly(tmp_path):
    done = minigraph("test", "example-python", "--workspace", tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
