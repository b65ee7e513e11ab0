import re

import pytest

from mcp_server import VERSION
from tests.support.served import SECRET, TEXT, mapper, task

JSON = {"content-type": "application/json"}


def test_sync_gives_the_envelope_and_copies_its_lines_to_the_socket(served, console):
    reply = served.sync(console.id, "create node a")
    assert reply == {"ok": True, "id": console.id, "command": "create node a", "output": console.say()}
    assert served.sync(console.id, "create node a")["ok"] is False


def test_accepted_commands_keep_their_order_behind_a_run(served, console):
    console.say(*task("v1.wait"), "instantiate graph")
    with served.holding_tasks():
        for command in ("run", "create node later"):
            reply = served.http.post(f"/api/companion/{console.id}", content=command, headers=TEXT).json()
            assert (reply["type"], reply["status"], reply["id"]) == ("companion", "accepted", console.id)
    assert console.until("> create node later")[-2].startswith("Graph traversal completed")


@pytest.mark.parametrize("suffix", ["", "/sync"])
@pytest.mark.parametrize(
    "request_",
    [{"content": "run"}, {"data": {"run": ""}}, {"json": {"command": "run"}}, {"content": " ", "headers": TEXT}],
)
def test_a_command_must_be_text(served, console, suffix, request_):
    assert served.http.post(f"/api/companion/{console.id}{suffix}", **request_).status_code == 400
    assert console.say() == []


def test_http_never_starts_a_session(served):
    posts = [
        served.http.post(f"/api/companion/new{end}", content="create node a", headers=TEXT) for end in ("", "/sync")
    ]
    gets = [served.http.get(path) for path in ("/api/graph/session/new", "/api/inspect/new/model")]
    assert {(reply.status_code, reply.text[:25]) for reply in posts + gets} == {(404, "There is no session 'new'")}
    assert served.http.post("/api/mock/new", json={}).status_code == 400


def test_mock_needs_an_instance_and_a_json_structure(served, console):
    path = f"/api/mock/{console.id}"
    assert served.http.post(path, json={"a": 1}).status_code == 400
    console.say(*mapper("input.body -> output.body"), "instantiate graph")
    for text in ("7", "{broken", "[" * 200 + "]" * 200):
        assert served.http.post(path, content=text, headers=JSON).status_code == 400
    assert served.http.post(path, json=[1]).json() == {"type": "upload", "message": "Content uploaded"}
    assert served.http.get(f"/api/inspect/{console.id}/input.body").json() == {"inspect": "input.body", "outcome": [1]}


def test_inspect_decodes_its_key_and_is_never_cut(served, console):
    path = f"/api/inspect/{console.id}/"
    assert served.http.get(path + "model").status_code == 404
    console.say(*mapper("input.body -> output.body"), "instantiate graph")
    served.http.post(f"/api/mock/{console.id}", json={"a/b": ["x" * 300_000]})
    assert served.http.get(path + "input.body.a%2Fb%5B0%5D").json()["outcome"] == "x" * 300_000
    assert [served.http.get(path + key).status_code for key in ("input.absent", "input[", "$[")] == [404] * 3


def test_the_model_link_gives_the_draft_as_it_was_described(served, console):
    assert served.http.get(f"/api/graph/model/{console.id}/1").status_code == 400
    link = console.say("create node a", "describe graph")[-1].split()[-1]
    console.say("create node b")
    assert [node["alias"] for node in served.http.get(link).json()["nodes"]] == ["a"]


def test_the_model_route_gives_exports_but_not_deployed_graphs(served, console):
    link = console.say("create node root", "export graph as kept")[-1].split()[-1]
    assert served.http.get(link).json()["nodes"][0]["properties"] == {"name": "kept"}
    for name in ("starter", "..%5Cgraphs%5Cstarter"):
        assert served.http.get(f"/api/graph/model/{name}/1").status_code == 400


def test_only_the_production_route_gives_a_secret(served, console):
    commands = mapper("text(${WEB_TEST_SECRET}) -> output.body.key", f"text({SECRET}) -> model.pasted")
    shown = [str(served.sync(console.id, *commands, "instantiate graph", "run"))]
    for path in ("inspect/{}/output", "inspect/{}/" + SECRET, "graph/session/{}", "graph/model/{}/1"):
        shown.append(served.http.get(f"/api/{path.format(console.id)}").text)
    assert all("[secret:WEB_TEST_SECRET]" in text and SECRET not in text for text in shown)
    assert served.http.get(served.deploy("secret", commands)).json() == {"key": SECRET}


def test_health_routes_answer(served):
    assert served.http.get("/health").json()["status"] == "UP"
    assert served.http.get("/info").json()["app"]["version"] == VERSION
    assert served.http.get("/livenessprobe").text == "OK"


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/absent", 404),
        ("GET", "/health/", 404),
        ("PUT", "/api/graph/starter", 405),
        ("GET", "/api/graph/x", 404),
    ],
)
def test_errors_of_routing_have_mercurys_body(served, method, path, status):
    response = served.http.request(method, path)
    body = response.json()
    assert (response.status_code, body["type"], body["status"], type(body["message"])) == (status, "error", status, str)


def test_every_route_echoes_the_correlation_id(served):
    for path in ("/health", "/api/graph/absent", "/api/graph/session/absent"):
        assert served.http.get(path, headers={"x-correlation-id": "c-1"}).headers["x-correlation-id"] == "c-1"
        assert re.fullmatch("[0-9a-f]{32}", served.http.get(path).headers["x-correlation-id"])
