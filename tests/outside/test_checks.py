"""The checker, on calls to tools, to the model and to a node's own server."""

import json

import pytest

from tests.support.scripts import through
from tests.support.server import minigraph


def calling(name, *inputs):
    lines = (f"input[]={line}" for line in inputs)
    return through("skill=graph.task", f"task={name}", *lines, "output[]=result -> output.body")


def findings(tools, script):
    return [(each["code"], f"{each['message']} {each['fix']}") for each in tools.ok("build", script=script)["findings"]]


def assert_finds(tools, script, *expected):
    found = sorted(findings(tools, script))
    assert [code for code, _ in found] == [code for code, _ in expected], found
    assert all(words in text for (_, text), (_, words) in zip(found, expected, strict=True)), found


def test_input_is_held_against_a_real_servers_schema(tools, servers):
    servers.configure(servers.notes(), servers.plain())
    add, a = "mcp.notes.add", "input.body.a -> a"
    assert_finds(tools, calling(add, a, "double(2.0) -> b", "text(down) -> rounding"))
    assert_finds(tools, calling(add, "input.body -> *"))
    assert_finds(tools, calling(add, "int(1) -> b"), ("bad-task-input", "needs a, which no input[] gives"))
    assert_finds(tools, calling(add, "text(1) -> a"), ("bad-task-input", "Write it as int("))
    assert_finds(tools, calling(add, a, "text(left) -> rounding"), ("bad-task-input", '["up","down"]'))
    assert_finds(tools, calling(add, a, "text(up) -> roundng"), ("unknown-task-input", "rounding"))
    assert_finds(tools, calling(add, a, "text(x) -> header.mode"), ("unknown-task-input", "no headers"))
    assert_finds(tools, calling("mcp.plain.echo", "text(x) -> txt"), ("bad-task-input", "the call fails"))
    assert_finds(tools, calling("mcp.notes.ad", a), ("unknown-callee", "mcp.notes.add"))
    assert_finds(tools, calling("mcp.nowhere.thing", a), ("unknown-callee", "under [mcp]"))


def test_input_is_held_against_the_models_contract(tools):
    prompt = "input.body.q -> prompt"
    assert_finds(tools, calling("llm.chat", prompt, "int(9) -> params.max_tokens", "text(object) -> schema.type"))
    assert_finds(tools, calling("llm.chat", "text(user) -> messages[0].role", "input.body.q -> messages[0].content"))
    assert_finds(tools, calling("llm.chat", prompt, "int(9) -> params.max_token"), ("bad-task-input", "max_tokens"))
    assert_finds(tools, calling("llm.chat", prompt, "text(9) -> params.max_tokens"), ("bad-task-input", "int("))


def test_a_server_that_is_down_is_one_warning_and_is_not_started_at_every_edit(tools, servers):
    servers.configure(servers.plain("broken"))
    for _ in range(3):
        assert_finds(tools, calling("mcp.plain.echo", "text(x) -> txt"), ("server-unavailable", "exited with code 1"))
    assert len(servers.starts()) == 1
    mocks = [{"target": "mcp.plain.echo", "body": 1}]
    case = {"name": "a", "body": {}, "mocks": mocks, "expect": {"body": 1}}
    tools.ok("test_graph", cases=[case])
    tools.ok("deploy_graph", graph_id="g", confirm_writes=True)


def test_the_command_line_checks_against_the_server_and_ends_it(servers):
    servers.configure(servers.plain("stubborn"))
    script = servers.root / "graph.txt"
    script.write_text(calling("mcp.plain.echo", "text(x) -> txt"), encoding="utf-8")
    done = minigraph("check", script, "--workspace", servers.root, "--json")
    assert [each["code"] for each in json.loads(done.stdout)["findings"]] == ["bad-task-input"]
    assert (done.stderr, list(map(servers.is_alive, servers.starts()))) == ("", [False])


def test_effects_say_that_a_tool_reaches_outside(tools, servers):
    servers.configure(servers.plain())
    tools.ok("build", script=calling("mcp.plain.echo", "text(x) -> text"))
    effects = tools.ok("describe_graph")["effects"]
    assert (effects["effect"], effects["open_world"]) == ("read", True)


TASK = "skill=graph.task", "task=v1.far", "output[]=result -> output.body"
URL = "server.url=http://127.0.0.1:9"


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["server=db-1"], "calls no task"),
        (["skill=graph.data.mapper", "mapping[]=int(1) -> output.body", URL], "calls no task"),
        ([*TASK, "server=db-1"], "no url"),
        ([*TASK, "server.header[]=a: b"], "no url"),
        ([*TASK, "server.url=/api/event"], "not an HTTP address"),
        ([*TASK, "server.url=http://"], "not an HTTP address"),
        ([*TASK, URL, "server.header=a: b"], "not a list"),
        ([*TASK, URL, "server.header[]=hunter22"], "Header 1"),
    ],
)
def test_a_malformed_server_is_one_error_and_refuses_the_run(tools, lines, words):
    assert_finds(tools, through(*lines).replace("purpose=", "mercury=4.12\npurpose="), ("bad-server", words))
    report = tools.tool("run", body={})
    assert (report["code"], report.get("path") or []) == ("bad-server", [])


def test_a_credential_in_a_servers_header_is_named_and_not_repeated(tools):
    script = through(*TASK, URL, "server.header[]=Authorization: Bearer hunter22", "server.header[]=x-tenant: a")
    [(code, text)] = findings(tools, script.replace("purpose=", "mercury=4.12\npurpose="))
    assert (code, "hunter22" in text) == ("secret-literal", False)
