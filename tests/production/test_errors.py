"""What a caller is told of a failure, and where the operator finds the rest."""

import msgpack
import pytest

from tests.python_steps.samples import step
from tests.support.piggy_bank import PIGGY_BANK
from tests.support.production import OPERATOR, Production, bearer, until, with_root
from tests.support.scripts import mapper, task, through
from tests.support.served import SECRET

FAILURES = {
    "line": through("skill=graph.math", "statement[]=COMPUTE: margin -> {model.private_rate} * 2"),
    "task": task("v1.crash"),
    "child": through("skill=graph.extension", "extension=crash", "input[]=int(1) -> n"),
    "python": step("def run(body):\n    return private_rate"),
}


def assert_tells_nothing(text):
    for detail in ("work", "private_rate", "tasks.py", "v1.crash", "RuntimeError", SECRET, "Fix"):
        assert detail not in text


def event(server, to):
    response = server.http.post("/api/event", content=msgpack.packb({"id": "1", "to": to, "body": {}}))
    reply = msgpack.unpackb(response.content)
    return response.status_code, reply["status"], reply["body"]


@pytest.mark.parametrize("kind", FAILURES)
def test_a_failure_gives_the_caller_an_id_and_the_operator_the_cause(production, kind):
    answer = production.http.post(production.deploy(f"fails-{kind}", FAILURES[kind]), json={})
    assert answer.status_code >= 400 and answer.json().keys() == {"type", "status", "message", "code", "run_id"}
    assert_tells_nothing(answer.text)
    run = production.http.get(f"/api/operator/runs/{answer.json()['run_id']}", headers=bearer(OPERATOR))
    assert run.json()["run"]["node"] == "work" and SECRET not in run.text


def test_a_stream_ends_with_the_same_sentence(production):
    production.deploy("streams", with_root(task("v1.crash", "progress=Trying"), "mercury=4.12"))
    last = production.http.post("/api/stream/graph/streams", json={}).text.split("event: ")[-1]
    assert last.startswith("error") and "The graph failed" in last and '"run_id"' in last
    assert_tells_nothing(last)


@pytest.mark.anyio
async def test_a_published_tool_tells_no_more(production):
    async with production.mcp() as client:
        failed = await client.call_tool("crash", {})
        warned = await client.call_tool("greeter", {})
    assert failed.is_error and failed.structured_content["body"]["run_id"]
    assert_tells_nothing(failed.model_dump_json())
    assert "warnings" not in warned.structured_content


def test_an_event_tells_no_more_and_the_log_has_the_cause(production):
    assert event(production, "v1.crash") == (200, 500, "The function failed. The server's log says why.")
    absent = (404, 404, "No function of that name can be called here.")
    assert event(production, "v1.process") == event(production, "v1.nothing") == absent
    until(lambda: "RuntimeError" in production.log)
    assert SECRET not in production.log


def test_what_a_graph_itself_answers_is_sent_but_for_secrets(production):
    lines = "text(No stock, says ${WEB_TEST_SECRET}) -> output.body.why", "int(409) -> output.status"
    answer = production.http.post(production.deploy("refuses", mapper(*lines)))
    assert answer.status_code == 409 and answer.json()["why"].startswith("No stock") and SECRET not in answer.text


def test_a_caller_is_told_what_is_wrong_with_its_own_request(production):
    script = with_root(mapper("int(1) -> output.body.n"), "mercury=4.12", "schema.body.required[]=amount")
    answer = production.http.post(production.deploy("strict", script), json={})
    assert (answer.status_code, answer.json()["code"]) == (400, "bad-input") and "amount" in answer.json()["message"]


def test_a_caller_is_told_that_its_workflow_has_ended(production):
    path = production.deploy("once", PIGGY_BANK.replace("skill=graph.resume", "skill=graph.resume\nonce=true"))
    for coins in (1, 1000, 1):
        answer = production.http.post(path, json={"coins": coins}, headers={"x-correlation-id": "O"})
    told = answer.json()
    assert (answer.status_code, told["code"], told["workflow"]["state"]) == (409, "workflow-ended", "finished")
    assert told["last_answer"]["body"] == {"saved": 1001}


@pytest.mark.anyio
async def test_readiness_follows_the_configuration_and_the_store_and_says_no_more(tmp_path):
    def failing():
        health = server.http.get("/health")
        assert health.status_code == (503 if "failing" in health.json() else 200)
        assert health.json().keys() <= {"status", "name", "failing"}
        return health.json().get("failing")

    (tmp_path / ".minigraph").mkdir()
    (tmp_path / ".minigraph" / "state.db").write_bytes(b"This is not a database. " * 100)
    with Production(tmp_path) as server:
        assert failing() == ["store"]
        (tmp_path / ".minigraph" / "state.db").unlink()
        until(lambda: failing() is None)
        server.configure("[limits]\nnodes = 'many'")
        until(lambda: failing() == ["configuration"])
        assert server.http.get("/livenessprobe").status_code == 200
        async with server.mcp() as client:
            assert "config_problems" not in (await client.call_tool("greeter", {"name": "A"})).structured_content
        until(lambda: "nodes" in server.log)
