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


def test_readiness_follows_the_store_and_says_no_more(tmp_path):
    (tmp_path / ".minigraph").mkdir()
    (tmp_path / ".minigraph" / "state.db").write_bytes(b"This is not a database. " * 100)
    with Production(tmp_path) as server:
        health = server.http.get("/health")
        assert (health.status_code, health.headers["retry-after"]) == (503, "1")
        assert health.json() == {"status": "DOWN", "name": "minigraph-mcp", "failing": ["store"]}
        assert server.http.get("/livenessprobe").status_code == 200
        (tmp_path / ".minigraph" / "state.db").unlink()
        until(lambda: server.http.get("/health").status_code == 200)


@pytest.mark.anyio
async def test_only_the_operator_is_told_what_is_wrong_with_the_configuration(tmp_path):
    with Production(tmp_path) as server:
        server.configure("[limits]\nnodes = 'many'")
        async with server.mcp() as caller, server.mcp(OPERATOR) as operator:
            assert "config_problems" not in (await caller.call_tool("greeter", {"name": "A"})).structured_content
            assert "nodes" in (await operator.call_tool("list_workflows", {})).structured_content["config_problems"][0]


@pytest.mark.anyio
async def test_a_store_that_is_down_is_not_taken_for_a_failed_call(tmp_path, postgres_server, postgres_url):
    with Production(tmp_path, config=f'[store]\nurl = "{postgres_url}"\n') as server:
        parent = server.deploy("parent", through("skill=graph.extension", "extension=bank", "input[]=int(1) -> coins"))
        bank = server.deploy("bank", with_root(PIGGY_BANK, "mcp_tool=true"))
        assert server.http.post(bank, json={"coins": 1}).status_code == 200
        postgres_server.stop()
        try:
            told = [server.http.post(path, json={"coins": 1}).json() for path in (bank, parent, "/api/graph/crash")]
            async with server.mcp() as client:
                told.append((await client.call_tool("bank", {"coins": 1})).structured_content)
        finally:
            postgres_server.start()
    codes = ["store-failed", "store-failed", "call-failed", "store-failed"]
    assert [each["code"] for each in told] == codes and "same correlation id" in told[0]["message"]
    assert [line["code"] for line in server.lines() if line["event"] == "call" and "node" in line] == codes


def test_a_refusal_by_validate_is_told_if_it_is_of_the_request(production):
    rule = "text(age; Integer; 18; 120; required)"
    path = production.deploy("adult", mapper(f"f:validate(input.body.age, {rule}) -> output.body.age"))
    for body, message in (({}, "age is required"), ({"age": 7}, "age must be at least 18")):
        answer = production.http.post(path, json=body)
        assert (answer.status_code, answer.json()["message"]) == (400, message)
    path = production.deploy("inner", mapper(f"f:validate(model.private_rate, {rule}) -> output.body.age"))
    assert production.http.post(path).json()["message"].startswith("The graph failed")
