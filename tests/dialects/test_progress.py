import json
from datetime import datetime

import pytest

from engine.workspace.adapters.envelope import Event, encode_event
from tests.support.dialects import current, deploy
from tests.support.replays import links, mapper
from tests.support.scripts import through, write_workspace
from tests.support.served import Served
from tests.support.server import ServerProcess

CONFIG = """
[secrets]
env = ["WEB_TEST_SECRET"]
[tasks]
"v1.count" = "tasks.py:count"
"v1.hold" = "tasks.py:hold"
"""
TASKS = """
import pathlib, time

def count(body, progress):
    progress("one")
    progress({"message": "two", "percent": 50, "node": "inner"})
    return "counted"

def hold(body, headers):
    here = pathlib.Path(__file__).parent
    (here / "route.tmp").write_text(headers["x-return-path"], encoding="utf-8")
    (here / "route.tmp").rename(here / "route")
    while not (here / "released").exists():
        time.sleep(0.01)
"""
COUNT = "skill=graph.task", "task=v1.count", "output[]=result -> output.body"
CALL_COUNTER = "skill=graph.extension", "extension=counter", "input[]=int(1) -> n", "output[]=result -> output.body"
ECHO = "skill=graph.task", "task=no.op", "progress=Echoing", "output[]=work.header -> output.body"
GRAPHS = {
    "counter": current(through(*COUNT, "progress=Counting")),
    "outer": current(through(*CALL_COUNTER, "progress=Asking")),
    "silent-outer": current(through(*CALL_COUNTER)),
    "old": through(*COUNT, "progress=Counting"),
    "echo": current(through(*ECHO)),
    "holder": current(through("skill=graph.task", "task=v1.hold", "progress=Holding")),
    "secretive": current(through("progress=Using ${WEB_TEST_SECRET}")),
    "refuser": current(through("progress=Line one"))
    + mapper("no", "int(409) -> output.status", "text(Sold out) -> output.body")
    + links("root no"),
}


def fill(workspace):
    write_workspace(workspace, CONFIG, TASKS)
    for graph_id, script in GRAPHS.items():
        deploy(workspace, graph_id, script)
    return workspace


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Served(fill(tmp_path_factory.mktemp("progress"))) as server:
        yield server


def events_in(lines):
    for line in lines:
        if line.startswith("event: "):
            event = json.loads(next(lines).removeprefix("data: "))
            assert event["type"] == line.removeprefix("event: ")
            assert datetime.fromisoformat(event.pop("time")).utcoffset().total_seconds() == 0
            yield event


def streamed(served, graph_id):
    response = served.http.post(f"/api/stream/graph/{graph_id}", json={}, headers={"x-correlation-id": "c1"})
    assert (response.status_code, response.headers["content-type"].partition(";")[0]) == (200, "text/event-stream")
    return list(events_in(iter(response.text.split("\n"))))


def test_a_node_its_child_and_their_task_each_number_their_own_events(served):
    start, inner = {"type": "progress", "event": "node.start", "node": "work"}, {"cid": "c1", "graph": "counter"}
    assert streamed(served, "outer") == [
        {**start, "message": "Asking", "seq": 1, "cid": "c1", "graph": "outer"},
        {**start, "message": "Counting", "seq": 1, **inner},
        {"type": "progress", "message": "one", "seq": 1, "node": "work", **inner},
        {"type": "progress", "message": "two", "percent": 50, "seq": 2, "node": "inner", **inner},
        {"type": "result", "status": 200, "body": "counted", "seq": 2, "cid": "c1", "graph": "outer"},
    ]


def test_a_status_of_400_or_more_ends_the_stream_with_an_error(served):
    last = {"type": "error", "status": 409, "message": "Sold out", "seq": 2, "cid": "c1", "graph": "refuser"}
    assert streamed(served, "refuser")[-1] == last


@pytest.mark.parametrize("graph_id", ["silent-outer", "old"])
def test_a_run_with_no_progress_answers_plainly(served, graph_id):
    response = served.http.post(f"/api/stream/graph/{graph_id}", json={}, headers={"accept": "text/event-stream"})
    assert (response.text, response.headers["content-type"]) == ("counted", "application/json")


def test_an_unknown_graph_is_refused_plainly(served):
    assert served.http.post("/api/stream/graph/absent", json={}).json()["status"] == 404


def test_only_a_watched_run_gives_a_return_route(served):
    assert "x-return-path" in streamed(served, "echo")[-1]["body"]
    assert served.http.post("/api/graph/echo", json={}).json() == {"x-graph-id": "echo", "x-node": "work"}


def test_events_arrive_while_the_run_goes_on_and_a_remote_function_can_send_them(served):
    def tell(route):
        return served.http.post("/api/event", content=encode_event(Event(route, {}, told))).status_code

    told, route_file = {"type": "progress", "message": "a\n\nevent: b", "seq": 7}, served.workspace / "route"
    with served.http.stream("POST", "/api/stream/graph/holder", json={}) as response:
        events = events_in(response.iter_lines())
        assert next(events)["message"] == "Holding"
        while not route_file.exists():
            served.http.get("/health")
        route = route_file.read_text(encoding="utf-8")
        assert tell(route) == 200
        assert next(events).items() >= {**told, "graph": "holder", "node": "work"}.items()
        (served.workspace / "released").touch()
        assert [event["type"] for event in events] == ["result"]
    assert tell(route) == 404


def test_an_mcp_client_gets_each_message_before_the_result_and_the_run_replays(tmp_path):
    def call(tool, **arguments):
        reply = server.request("tools/call", name=tool, arguments=arguments, _meta={"progressToken": 1})
        told = [server.notifications.get()["params"] for _ in range(server.notifications.qsize())]
        assert sorted({each["progress"] for each in told}) == [each["progress"] for each in told]
        return reply["structuredContent"], [each["message"] for each in told if not each["message"].startswith("At ")]

    with ServerProcess(fill(tmp_path), env={"WEB_TEST_SECRET": "hunter2-very-secret"}) as server:
        reply, messages = call("call_graph", graph_id="outer")
        assert messages == ["Asking", "Counting", "one", "two"]
        assert server.ok("inspect", run_id=reply["run_id"])["trace"][0]["type"] == "run.start"
        assert call("call_graph", graph_id="secretive")[1] == ["Using [secret:WEB_TEST_SECRET]"]
        server.ok("build", script=GRAPHS["counter"])
        reply, messages = call("run", body={})
        assert (reply["output"], messages) == ({"body": "counted"}, [])
