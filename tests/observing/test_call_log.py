"""The line that `minigraph serve` logs for each call."""

import json
import os
import subprocess
import threading

import pytest

from mcp_server.queued_stderr import QueuedStderr
from tests.observing.calling import call_tool, send_event, with_root
from tests.python_steps.samples import step
from tests.support.dialects import current, deploy
from tests.support.scripts import GREETER, task, through, write_workspace
from tests.support.served import SECRET, TIMEOUT_S, Clients, Served, make_workspace
from tests.support.server import CLI

TOKEN = {"authorization": "Bearer a-callers-long-token"}
FORGED = 'x"}\n{"event":"call","status":200} \x85\x1b[2J'


def cid(text):
    return TOKEN | {"x-correlation-id": text}


@pytest.fixture(scope="module")
def lines(tmp_path_factory):
    """Of one server's life, by cid."""
    home = make_workspace(tmp_path_factory.mktemp("logged"), "[limits]\nrequest_bytes = 5000\ncalls_at_once = 1")
    deploy(home, "greeter", with_root(GREETER, "mcp_tool=greeter"))
    deploy(home, "failing", task("v1.missing"))
    deploy(home, "waiting", task("v1.wait"))
    deploy(home, "step", step("def run(): return 1"))
    starting = "skill=graph.extension", "extension=failing", "async=true", "input[]=text(private-body) -> a"
    deploy(home, "parent", current(through(*starting)))
    with Served(home, "--production", "--token", "shop=a-callers-long-token") as server:
        post = server.http.post
        post("/api/graph/greeter", json={"name": "private-body"}, headers=cid("plain"))
        post("/api/stream/graph/greeter", json={"name": "Ann"}, headers=cid("stream"))
        call_tool(server, "greeter", {"name": "Ann"}, TOKEN)
        send_event(server, "my.step", TOKEN)
        post("/api/graph/failing", json={"a": "private-body"}, headers=cid("failing"))
        post("/api/graph/parent", headers=cid("family"))
        post("/api/graph/greeter", headers={"x-correlation-id": "401"})
        post("/api/graph/no%0Asuch", headers=cid("404"))
        post("/api/graph/greeter", content=b"x" * 5001, headers=cid("413"))
        send_event(server, "my.step", TOKEN, FORGED)
        for text in (SECRET, "y" * 190 + SECRET + "z" * 4000):
            post("/api/graph/greeter", headers=cid(text))
        with server.holding_tasks():
            while True:  # until the slow call has the one place
                slow = threading.Thread(target=post, args=["/api/graph/waiting"], kwargs={"headers": cid("slow")})
                slow.start()
                slow.join(0.2)
                if post("/api/graph/greeter", headers=cid("429")).status_code == 429:
                    break
        slow.join()
        server.http.get("/health")
    by_cid = {}
    for line in server.calls:
        by_cid.setdefault(line["cid"] if line["way_in"] != "tool" else "tool", []).append(line)
    return by_cid


def test_a_call_has_one_line(lines):
    (line,) = lines["plain"]
    assert line.pop("run_id")
    assert line.pop("took_ms") > 0
    assert line.pop("timestamp").endswith("Z")
    told = {"graph": "greeter", "cid": "plain", "status": 200, "way_in": "http", "caller": "shop"}
    assert line == {"event": "call", "level": "info", **told}


@pytest.mark.parametrize(
    ("key", "graph", "way_in"),
    [("stream", "greeter", "stream"), ("tool", "greeter", "tool"), ("event-cid", "step", "event")],
)
def test_so_has_each_other_way_in(lines, key, graph, way_in):
    (line,) = lines[key]
    assert (line["graph"], line["way_in"], line["status"], line["caller"]) == (graph, way_in, 200, "shop")


def test_a_failure_has_its_code_and_node_and_a_child_its_parent(lines):
    (line,) = lines["failing"]
    assert (line["code"], line["node"], line["level"]) == ("unknown-callee", "work", "warning")
    parent, child = sorted(lines["family"], key=lambda line: "parent_run_id" in line)
    assert (child["parent_run_id"], child["way_in"], child["code"]) == (parent["run_id"], "child", "unknown-callee")


@pytest.mark.parametrize(
    ("status", "code"), [(401, "no-token"), (404, "unknown-graph"), (413, "limit-exceeded"), (429, "busy")]
)
def test_a_refused_call_has_a_line_and_no_run(lines, status, code):
    line = lines[str(status)][-1]
    assert (line["status"], line["code"], "run_id" in line) == (status, code, False)


def test_no_line_is_forged_or_holds_a_secret_a_token_or_a_body(lines):
    assert len(lines[FORGED]) == len(lines["[secret:WEB_TEST_SECRET]"]) == 1
    whole = json.dumps(lines)
    assert [text for text in (SECRET[:7], "a-callers-long-token", "private-body", "z" * 300) if text in whole] == []


def test_a_pipe_that_nobody_reads_holds_up_neither_calls_nor_tasks_nor_the_stop(tmp_path):
    tasks = "import os, sys\ndef loud(body):\n    print('x' * 50_000, file=sys.stderr)\n    os.write(2, b'direct')"
    write_workspace(tmp_path, '[tasks]\nloud = { call = "tasks.py:loud", effect = "none" }', tasks)
    deploy(tmp_path, "loud", task("loud"))
    command = [CLI, "serve", "--port", "0", "--workspace", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            with Clients(process.stdout.readline().split()[-1]).http as http:
                assert {http.post("/api/graph/loud").status_code for _ in range(200)} == {200}
            process.terminate()
            assert process.wait(TIMEOUT_S) == 0
        finally:
            process.kill()


def test_what_was_dropped_is_counted_once_the_reader_returns():
    reading, writing = os.pipe()
    with os.fdopen(reading, encoding="utf-8") as reader, os.fdopen(writing, "w", encoding="utf-8") as writer:
        queue, dropped, written = QueuedStderr(writer, lambda count: f"dropped {count}"), 0, 0
        for _ in range(200):
            queue.write("x" * 99_999 + "\n")
        while written + dropped < 200:
            line = reader.readline()
            dropped += int(line.split()[1]) if line.startswith("dropped") else 0
            written += line.startswith("x")
        queue.write("unended")
        queue.add(lambda: "a line")
        assert (reader.readline(), reader.readline()) == ("unended\n", "a line\n")
    assert dropped > 0
    assert written + dropped == 200
