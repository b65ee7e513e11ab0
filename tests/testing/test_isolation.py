"""The only writes here are those of a task that appends to a file in the test's own folder, and of the stub."""

import mcp_types as types
import pytest

from tests.support.clients import both_eras, ok, sdk_client
from tests.support.scripts import fetcher, task, through, write_workspace

TASKS = """
from pathlib import Path

def note(body):
    with Path(__file__).with_name("sent").open("a") as file:
        file.write("x")
    return {"done": True}
"""
NOTIFY = '[tasks]\n"v1.notify" = { call = "tasks.py:note", effect = "write" }\n"v1.local" = "tasks.py:note"\n'
LIVE = {"name": "notifies", "live": True}

FLOW = """
flow: {id: diary, description: Keep a diary, ttl: 10s}
first.task: write
tasks:
  - name: write
    process: no.op
    description: Append
    input: [text(new) -> line]
    output: ["result.line -> file(append:data/diary.txt)"]
    execution: sequential
    next: [read]
  - name: read
    process: no.op
    description: Read it back
    input: ["file(text:data/diary.txt) -> text"]
    output: [result -> output.body]
    execution: end
"""


def sent(root):
    return len((root / "sent").read_text(encoding="utf-8")) if (root / "sent").exists() else 0


def test_an_unmocked_call_is_not_made_whatever_the_graph_catches_or_the_case_expects(tools, stub):
    tools.ok("build", script=fetcher(f"{stub.url}/echo", "GET", "exception=end"))
    report = tools.tool("test_graph", cases=[{}, {"expect": {"status": 403}}])
    assert (report["failed"], stub.requests) == (2, [])
    for failure in report["failures"]:
        assert failure["code"] == "unmocked-call" and f"GET {stub.url}/echo" in failure["error"]
        assert '{"target": "service"' in failure["fix"]


def test_a_call_that_no_mock_fits_is_not_made_either(tools, stub):
    tools.ok("build", script=fetcher(f"{stub.url}/echo"))
    report = tools.tool("test_graph", cases=[{"mocks": [{"target": "service", "when": {"method": "POST"}}]}])
    assert (report["failures"][0]["code"], stub.requests) == ("unmocked-call", [])


def test_a_live_case_calls_out(tools, stub):
    tools.ok("build", script=fetcher(f"{stub.url}/echo"))
    tools.ok("test_graph", cases=[{"live": True, "expect": {"body": {"path": "/echo"}}}])


def test_the_demo_api_needs_no_mock(tools):
    case = {"body": {"person_id": 200}, "expect": {"body": {"kinds": ["Saving"]}}}
    tools.ok("test_graph", graph_id="example-for-each", cases=[case])


def test_a_task_runs_unless_it_is_declared_to_write(tools, tmp_path):
    write_workspace(tmp_path, NOTIFY + '[network]\nwrites = "allow"', TASKS)
    tools.ok("build", script=task("v1.notify"))
    assert tools.tool("test_graph", cases=[{}], confirm_writes=True)["failures"][0]["code"] == "unmocked-call"
    assert sent(tmp_path) == 0
    tools.ok("build", script=task("v1.local"))
    tools.ok("test_graph", cases=[{"expect": {"body": {"done": True}}}])


def test_a_live_write_needs_approval_which_covers_no_other_case(tools, tmp_path):
    write_workspace(tmp_path, NOTIFY, TASKS)
    tools.ok("build", script=task("v1.notify"))
    assert tools.tool("test_graph", cases=[LIVE])["code"] == "confirm-writes"
    tools.ok("test_graph", cases=[LIVE | {"mocks": [{"target": "v1.notify"}]}])
    assert sent(tmp_path) == 0
    report = tools.tool("test_graph", cases=[LIVE, {}], confirm_writes=True)
    assert (report["passed"], report["failed"], sent(tmp_path)) == (1, 1, 1)


def test_deny_covers_live_cases(tools, tmp_path):
    write_workspace(tmp_path, NOTIFY + '[network]\nwrites = "deny"', TASKS)
    tools.ok("build", script=task("v1.notify"))
    report = tools.tool("test_graph", cases=[LIVE | {"expect": {"status": 403}}], confirm_writes=True)
    assert (report["failures"][0]["code"], sent(tmp_path)) == ("writes-denied", 0)


def test_deploying_is_no_way_round_approval(tools, tmp_path):
    write_workspace(tmp_path, NOTIFY, TASKS)
    (tmp_path / "graph-tests").mkdir()
    (tmp_path / "graph-tests/n.yaml").write_text("cases: [{name: a, live: true}]", encoding="utf-8")
    tools.ok("build", script=task("v1.notify"))
    refusal = tools.tool("deploy_graph", graph_id="n")
    assert (refusal["code"], sent(tmp_path)) == ("confirm-writes", 0) and "live tests" in refusal["error"]
    assert (tools.ok("deploy_graph", graph_id="n", confirm_writes=True)["tests_passed"], sent(tmp_path)) == (1, 1)


@pytest.mark.anyio
@both_eras
async def test_a_person_is_asked_once_for_all_live_cases_and_a_no_sends_nothing(tmp_path, era):
    write_workspace(tmp_path, NOTIFY, TASKS)
    answers = ["decline", "accept", "decline", "accept"]

    async def person(context, question):
        assert "task v1.notify" in question.message
        return types.ElicitResult(action=answers.pop(0), content={"approve": True})

    async with sdk_client(tmp_path, era, elicitation_callback=person) as client:
        await ok(client, "build", script=task("v1.notify"))
        arguments = {"graph_id": "n", "cases": [LIVE, LIVE | {"name": "again"}], "save": True, "confirm_writes": True}
        report = (await client.call_tool("test_graph", arguments)).structured_content
        assert ([each["code"] for each in report["failures"]], sent(tmp_path)) == (["writes-denied"] * 2, 0)
        await ok(client, "test_graph", graph_id="n")
        assert (await client.call_tool("deploy_graph", {"graph_id": "n"})).is_error and sent(tmp_path) == 2
        await ok(client, "deploy_graph", graph_id="n")
    assert (answers, sent(tmp_path)) == ([], 4)


def test_real_suspended_records_are_neither_read_nor_written(tools):
    def call(cid, **body):
        return tools.tool("call_graph", graph_id="example-purchase", body=body, headers={"x-correlation-id": cid})

    call("real", item="lamp")
    cases = [
        {"headers": {"x-correlation-id": "real"}, "live": True, "expect": {"status": 404}},
        {"headers": {"x-correlation-id": "test"}, "body": {"item": "desk"}},
        {"headers": {"x-correlation-id": "test"}, "expect": {"status": 404}},
    ]
    tools.ok("test_graph", graph_id="example-purchase", cases=cases)
    assert call("real", manager="Imani")["body"] == {"waiting_for": "payment"}
    assert call("test")["status"] == 404


@pytest.mark.parametrize("live", [False, True])
def test_the_workspaces_own_store_tasks_are_not_called(tools, tmp_path, live):
    write_workspace(tmp_path, NOTIFY, TASKS)
    tools.ok("import_graph", graph_id="example-purchase")
    tools.ok("update_node", name="suspend", set={"task": "v1.notify"})
    tools.ok("update_node", name="resume", set={"task": "v1.local"})
    steps = [{"body": {"item": "lamp"}}, {"expect": {"body": {"waiting_for": "payment"}}}]
    tools.ok("test_graph", cases=[{"steps": steps, "live": live}])
    assert sent(tmp_path) == 0


def test_a_flow_sees_what_it_wrote_and_the_workspace_does_not(tools, tmp_path):
    for name, text in (("flows/diary.yml", FLOW), ("data/diary.txt", "old ")):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text, encoding="utf-8")
    lines = "extension=flow://diary", "input[]=text(a) -> a", "output[]=result -> output.body"
    tools.ok("build", script=through("skill=graph.extension", *lines))
    tools.ok("test_graph", cases=[{"expect": {"body": {"text": "old new"}}}] * 2)
    assert (tmp_path / "data/diary.txt").read_text(encoding="utf-8") == "old "


def test_delays_and_deadlines_pass_on_a_virtual_clock(server):
    server.ok("build", script=through("skill=graph.math", "statement[]=DELAY: 1800000"))
    cases = [{"headers": {"x-ttl": 3_000_000}}, {"headers": {"x-ttl": 900_000}, "expect": {"status": 408}}]
    assert server.ok("test_graph", cases=cases)["passed"] == 2
