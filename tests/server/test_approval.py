"""No route to a run gets round `[network] writes`. No HTTP write is approved here: the one real write is a task."""

import json
import re
import shlex

import anyio
import pytest
from mcp_types import ElicitResult

from tests.support.clients import both_eras, ok, sdk_client
from tests.support.scripts import fetcher, task, through, write_workspace
from tests.support.server import minigraph

TASKS = """
from pathlib import Path

def notify(body):
    with Path(__file__).with_name("sent").open("a") as log:
        log.write("x")
    return "sent"
"""
NOTIFY = task("notify")
POST = fetcher("https://crm.invalid/orders", "POST")
ANY_HOST = through("skill=graph.task", "task=async.http.request", "input[]=input.body -> *", "exception=end")


def configure(root, writes="ask"):
    tasks = '[tasks]\nnotify = { call = "tasks.py:notify", effect = "write" }\n'
    write_workspace(root, f'{tasks}[network]\nallow = ["127.0.0.1"]\nwrites = "{writes}"', TASKS)


def sent(root):
    return len((root / "sent").read_bytes()) if (root / "sent").exists() else 0


@both_eras
@pytest.mark.anyio
async def test_the_person_is_asked_and_a_denial_sends_nothing(tmp_path, era):
    configure(tmp_path)
    questions, answers = [], ["decline", "decline", "accept"]

    async def person(context, params):
        questions.append(params.message)
        return ElicitResult(action=answers.pop(0), content={"approve": True})

    async with sdk_client(tmp_path, era, elicitation_callback=person) as client:
        await client.call_tool("build", {"script": POST, "bodies": [{}]})
        assert "POST crm.invalid" in questions[0]
        await ok(client, "build", script=NOTIFY)
        denied = (await client.call_tool("run", {"body": {}, "trace": True, "confirm_writes": True})).structured_content
        assert (denied["code"], sent(tmp_path)) == ("writes-denied", 0)
        assert [(e["decision"], e["by"]) for e in denied["trace"] if e["type"] == "approval"] == [("denied", "person")]
        built = await ok(client, "build", script="create node note", replace=False, bodies=[{}, {}])
        assert [run["output"]["body"] for run in built["runs"]] == ["sent", "sent"]
        assert (len(questions), sent(tmp_path)) == (3, 2)


ROUTES = [
    ("build", {"script": NOTIFY, "bodies": [{}]}),
    ("run", {}),
    ("run", {"body": {}}),
    ("run", {"mocks": [{"target": "notify", "when": {"never": 1}}]}),
    ("command", {"command": "run"}),
    ("command", {"command": "execute work"}),
    ("execute_node", {"name": "work"}),
    ("deploy_graph", {"graph_id": "notify"}),
]


@pytest.mark.parametrize(("tool", "arguments"), ROUTES)
def test_a_client_that_cannot_ask_must_confirm_and_deny_refuses_even_then(tools, tmp_path, tool, arguments):
    configure(tmp_path)
    tools.ok("build", script=NOTIFY)
    tools.ok("instantiate_graph")
    refused = tools.tool(tool, **arguments)
    assert (refused["code"], refused["writes"]) == ("confirm-writes", ["task notify (node work)"])
    configure(tmp_path, "deny")
    assert tools.tool(tool, **arguments, confirm_writes=True)["code"] == "writes-denied"
    assert sent(tmp_path) == 0
    configure(tmp_path)
    tools.ok(tool, **arguments, confirm_writes=True)
    assert sent(tmp_path) == (tool != "deploy_graph")


def test_a_deployed_graph_writes_unasked_unless_denied_but_not_from_a_dry_run(tools, tmp_path):
    configure(tmp_path)
    tools.ok("build", script=NOTIFY)
    tools.ok("deploy_graph", graph_id="notify", confirm_writes=True)
    tools.ok("call_graph", graph_id="notify")
    assert (
        tools.run(through("skill=graph.extension", "extension=notify", "input[]=int(1) -> n"))["code"]
        == "confirm-writes"
    )
    configure(tmp_path, "deny")
    assert tools.tool("call_graph", graph_id="notify")["code"] == "writes-denied"
    assert sent(tmp_path) == 1


def test_mocked_loopback_and_declared_reads_need_no_approval(tools, tmp_path, stub):
    configure(tmp_path)
    assert tools.run(POST, mocks=[{"target": "service", "body": {"id": 7}}])["output"] == {"body": {"id": 7}}
    assert tools.run(fetcher(f"{stub.url}/echo", "POST"))["ok"]
    reading = tools.run(POST.replace("method=POST", "method=POST\neffect=read"))
    assert "[network] allow" in reading["error"]


def test_a_host_from_the_input_is_judged_when_it_is_known_and_no_handler_hides_the_refusal(tools, tmp_path, stub):
    configure(tmp_path)
    assert tools.run(ANY_HOST, {"host": stub.url, "url": "/echo", "method": "POST"})["ok"]
    stopped = tools.run(ANY_HOST, {"host": "https://crm.invalid", "method": "DELETE"})
    assert (stopped["code"], stopped["writes"]) == (
        "confirm-writes",
        ["DELETE crm.invalid (task async.http.request, node work)"],
    )
    tools.ok("build", script=ANY_HOST)
    assert tools.tool("deploy_graph", graph_id="relay")["code"] == "confirm-writes"


@pytest.mark.anyio
async def test_an_approval_does_not_cover_what_was_added_while_the_person_was_asked(tools, tmp_path):
    configure(tmp_path)

    async def slow_person(context, params):
        await anyio.to_thread.run_sync(lambda: tools.ok("create_node", name="slipped-in"))
        return ElicitResult(action="accept", content={"approve": True})

    async with sdk_client(tmp_path, "legacy", elicitation_callback=slow_person) as client:
        await ok(client, "build", script=NOTIFY)
        built = await client.call_tool("build", {"script": "create node note", "replace": False, "bodies": [{}]})
    assert (built.structured_content["code"], sent(tmp_path)) == ("stale-revision", 0)


@both_eras
@pytest.mark.anyio
async def test_only_a_ticked_field_approves_and_a_refusal_is_not_put_down_to_the_person(tmp_path, era):
    configure(tmp_path)
    answers = [("accept", None), ("accept", {}), ("accept", {"approve": False}), ("cancel", None), ("decline", None)]

    async def client_by_itself(context, params):
        assert params.requested_schema["required"] == ["approve"]
        action, content = answers.pop()
        return ElicitResult(action=action, content=content)

    async with sdk_client(tmp_path, era, "--playground", "0", elicitation_callback=client_by_itself) as client:
        page = (await ok(client, "build", script=NOTIFY))["playground"]
        while answers:
            denied = (await client.call_tool("run", {"body": {}})).structured_content
            assert (denied["code"], sent(tmp_path)) == ("writes-denied", 0)
            assert denied["error"].startswith("No approval was given")
            assert all(way in denied["fix"] for way in (page, "`minigraph run", 'writes = "allow"'))


def test_the_command_that_a_refusal_names_asks_and_then_works(tools, tmp_path):
    configure(tmp_path)
    tools.ok("build", script=NOTIFY, session="mine")
    tools.ok("export_graph", graph_id="notify", session="mine")
    (tmp_path / "graph-tests").mkdir()
    cases = "cases: [{name: a, live: true, body: {}, expect: {body: sent}}]"
    (tmp_path / "graph-tests" / "notify.yaml").write_text(cases, encoding="utf-8")
    calls = {
        "run": {"body": {}},
        "test_graph": {"graph_id": "notify"},
        "deploy_graph": {"graph_id": "notify", "as_tool": True},
    }
    for count, (tool, arguments) in enumerate(calls.items(), 1):
        named = re.findall(r"`minigraph (.+?)`", tools.tool(tool, session="mine", **arguments)["fix"])[-1]
        words = [*shlex.split(named.replace("JSON", "{}")), "--json"]
        assert json.loads(minigraph(*words).stdout)["code"] == "confirm-writes"  # a pipe cannot be asked
        done = json.loads(minigraph(*words, "--confirm-writes").stdout)
        assert (done["ok"], sent(tmp_path)) == (True, count)
    assert done["tool"] == "notify"
