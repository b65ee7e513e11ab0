import json
import socket
from pathlib import Path

import pytest

from engine.language.graph.file_format import write_graph
from tests.support.graphs import graph_of
from tests.support.served import Served, make_workspace
from tests.support.server import minigraph


@pytest.fixture
def push(tmp_path):
    def run(graph, url, session, *options):
        arguments = ("push", graph, "--to", url, "--session", session, "--workspace", tmp_path, "--json", *options)
        done = minigraph(*arguments, env={"TMPDIR": str(tmp_path), "MINIGRAPH_TOKEN": ""})
        return done.returncode, json.loads(done.stdout)

    return run


def saved(tmp_path, graph):
    (tmp_path / "graph.json").write_bytes(write_graph(graph))
    return tmp_path / "graph.json"


def test_a_pushed_graph_runs_in_the_session(served, console, push):
    code, report = push("example-fetch", served.url, console.id)
    assert (code, report["nodes"]) == (0, len(served.nodes(console.id)))
    pushed = served.sync(console.id, "instantiate graph\nint(100) -> input.body.person_id", "run")
    deployed = served.http.post("/api/graph/example-fetch", json={"person_id": 100})
    assert pushed["result"][0]["output"]["body"] == deployed.json()


def test_a_draft_is_replaced_only_when_asked_and_losses_are_named(served, console, push, tmp_path):
    path = saved(tmp_path, graph_of(root={"count": 3}))
    console.say("create node mine")
    code, report = push(path, served.url, console.id)
    assert (code, report["code"], served.nodes(console.id)) == (2, "draft-not-empty", ["mine"])
    code, report = push(path, served.url, console.id, "--replace")
    assert (code, report["replaced_nodes"], served.nodes(console.id)) == (0, 1, ["root"])
    assert report["losses"] == ["Numbers and booleans become text: root.count."]


def test_a_graph_that_commands_cannot_build_touches_nothing(served, console, push, tmp_path):
    console.say("create node mine")
    code, _ = push(saved(tmp_path, graph_of(root={"mapping": ["no arrow"]})), served.url, console.id, "--replace")
    assert (code, console.say()) == (1, [])


def test_a_subscriber_is_pushed_to_through_its_primary(served, console, push):
    with served.console() as subscriber:
        subscriber.say(f"session subscribe {console.id}")
        assert push("starter", served.url, subscriber.id)[1]["session"] == console.id


def test_push_stops_at_the_first_refusal_and_keeps_what_it_replaced(push, tmp_path_factory, tmp_path):
    token = "a-token-of-some-length"
    workspace = make_workspace(tmp_path_factory.mktemp("small"), "[limits]\nnodes = 2\n")
    path = saved(tmp_path, graph_of("root a", "a b", "b end", root={}, a={}, b={}, end={}))
    with Served(workspace, "--token", token) as server, server.console(f"/ws/graph/x?token={token}") as console:
        console.say("create node mine")
        assert "wants a token" in push(path, server.url, console.id, "--replace")[1]["error"]
        code, report = push(path, server.url, console.id, "--replace", "--token", token)
        assert [frame for frame in console.say() if frame.startswith(">")][-1] == "> create node b..."
    assert (code, report["code"], report["commands_done"]) == (1, "push-refused", 3)
    assert json.loads(Path(report["saved_draft"]).read_bytes())["nodes"][0]["alias"] == "mine"


def test_a_wrong_target_is_the_callers_mistake(served, push):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        targets = {
            f"http://127.0.0.1:{closed.getsockname()[1]}": "cannot be reached",
            served.url: "has no session 'ws-1'",
            "localhost": "not an HTTP address",
        }
        for url, reason in targets.items():
            code, report = push("starter", url, "ws-1")
            assert code == 2
            assert reason in report["error"]
