"""POST /api/event, called as Mercury calls it."""

import msgpack
import pytest

from tests.python_steps.samples import AWKWARD, step
from tests.support.served import Served, make_workspace
from tests.support.server import minigraph

TOKEN = "a-token-of-sixteen-or-more"
OFFERED = '[event]\ntasks = ["v1.notify", "v1.wait"]\n'
ECHO = "def run(body, headers):\n    return {'got': body, 'headers': headers}, body.get('status', 200), {'x-by': 'us'}"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Served(make_workspace(tmp_path_factory.mktemp("events"), OFFERED)) as server:
        server.deploy("echo", [step(ECHO, name="echo.step")])
        yield server


def call(served, to, body=None, headers=None, http=None):
    """The HTTP status, and the reply."""
    event = {"id": "1", "to": to, "cid": "c-1", "headers": {"x-event-api": "x", **(headers or {})}, "body": body or {}}
    sent = {"content-type": "application/octet-stream", "x-ttl": "30000", **(http or {})}
    response = served.http.post("/api/event", content=msgpack.packb(event), headers=sent)
    assert response.headers["content-type"] == "application/octet-stream"
    reply = msgpack.unpackb(response.content)
    assert (type(reply["id"]), reply["cid"]) == (str, "c-1")
    return response.status_code, reply


@pytest.mark.parametrize("status", [200, 422])
def test_a_deployed_step_answers_with_its_own_status_inside(served, status):
    body = {"status": status, "raw": b"\xff"}
    http_status, reply = call(served, "echo.step", body, {"a": "b"})
    assert (http_status, reply["status"], reply["headers"]) == (200, status, {"x-by": "us"})
    assert reply["body"] == {"got": body, "headers": {"a": "b"}}


def test_only_listed_tasks_and_deployed_steps_can_be_called(served):
    assert call(served, "v1.notify")[1]["status"] == 200
    assert served.notified() == 1
    served.sync("default", "create node draft\nskill=graph.task\ntask=draft.step\npython=def run(): return 1")
    served.deploy("rejected", [step("def run(): return 1", name="rejected.step").replace("purpose=Test", "")])
    for name, status in {"no.op": 403, "v1.redis.retrieve.model": 403, "draft.step": 404, "rejected.step": 404}.items():
        http_status, reply = call(served, name)
        assert (http_status, reply["status"]) == (status, status)
        assert name in reply["body"]


def test_two_steps_of_one_name_are_never_confused(served):
    def deploy(graph_id, result):
        served.deploy(graph_id, [step(f"def run(): return '{result}'", name="shared.step")])

    deploy("first", "one")
    deploy("second", "one")
    assert call(served, "shared.step")[1]["body"] == "one"
    deploy("second", "two")
    for headers in ({}, {"x-graph-id": "echo"}, {"x-graph-id": "../first"}, {"x-node": "work"}):
        http_status, reply = call(served, "shared.step", headers=headers)
        assert http_status == 409
        assert "work in first, work in second" in reply["body"]
    assert [call(served, "shared.step", headers={"x-graph-id": each})[1]["body"] for each in ("first", "second")] == [
        "one",
        "two",
    ]


def test_two_steps_of_one_graph_are_told_apart_by_their_node(served):
    end = "update node end\nskill=graph.task\ntask=twice.step\npython=def run(): return 2"
    served.deploy("twice", [step("def run(): return 1", name="twice.step"), end])
    assert call(served, "twice.step", headers={"x-graph-id": "twice"})[0] == 409
    assert call(served, "twice.step", headers={"x-graph-id": "twice", "x-node": "end"})[1]["body"] == 2


def test_a_step_cannot_stand_in_for_a_task(served):
    served.deploy("shadow", [step("def run(): return 1", name="v1.hello.task")])
    assert call(served, "v1.hello.task")[0] == 409


def test_the_callers_deadline_holds(served):
    with served.holding_tasks():
        http_status, reply = call(served, "v1.wait", http={"x-ttl": "50"})
    assert (http_status, reply["status"]) == (200, 408)
    assert call(served, "echo.step", http={"x-ttl": "soon"})[0] == 400


def test_a_step_has_the_deadline_of_its_graph(served):
    endless = step("def run():\n    while True:\n        pass", name="endless.step")
    served.deploy("endless", [endless.replace("purpose=Test", "purpose=Test\ndeadline=1s")])
    assert call(served, "endless.step")[1]["body"] == "endless.step did not answer within 1000 ms"


def test_bytes_that_are_no_event_are_refused(served):
    response = served.http.post("/api/event", content=b'{"to": "echo.step"}')
    assert response.status_code == msgpack.unpackb(response.content)["status"] == 400
    assert served.http.get("/api/event").status_code == 405


def test_it_needs_the_token_and_obeys_the_owner(tmp_path):
    with Served(make_workspace(tmp_path, OFFERED + '[network]\nwrites = "deny"'), "--token", TOKEN) as served:
        served.deploy("echo", [step(ECHO, name="echo.step")])
        assert served.http.post("/api/event", content=msgpack.packb({"to": "echo.step"})).status_code == 401
        bearer = {"authorization": f"Bearer {TOKEN}"}
        assert call(served, "echo.step", http=bearer)[1]["body"] == {"got": {}, "headers": {}}
        assert (call(served, "v1.notify", http=bearer)[1]["status"], served.notified()) == (403, 0)
        make_workspace(tmp_path, "[python]\nenabled = false")
        assert call(served, "echo.step", http=bearer)[1]["status"] == 403
        assert call(served, "v1.notify", http=bearer)[0] == 403


def test_push_keeps_the_code(served, tmp_path):
    (tmp_path / "graph.txt").write_text(step(AWKWARD), encoding="utf-8")
    with served.console() as console:
        pushed = minigraph(
            "push", tmp_path / "graph.txt", "--to", served.url, "--session", console.id, "--workspace", tmp_path
        )
        assert (pushed.returncode, pushed.stderr) == (0, "")
        nodes = served.http.get(f"/api/graph/session/{console.id}").json()["nodes"]
    assert [node["properties"]["python"] for node in nodes if node["alias"] == "work"] == [AWKWARD]
