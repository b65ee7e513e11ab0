"""Calling the tools of a real second MCP server."""

import json
import socket
import urllib.request

import pytest

from tests.support.replays import Desk
from tests.support.scripts import task, through


def call(tools, name, body=None, *lines, **options):
    return tools.run(task(name, *lines), body, **options)


def result(tools, name, body=None, **options):
    report = call(tools, name, body, **options)
    assert report["ok"], report
    return report["output"].get("body")


def failure(tools, name, body=None, *lines, **options):
    report = call(tools, name, body, *lines, **options)
    assert not report["ok"], report
    return report["output"]["status"], report["output"]["body"]


def over_http(servers, url, token=None, *tables):
    headers = f'headers = {{ Authorization = "Bearer {token or servers.token}" }}'
    servers.configure(f'[mcp.notes]\nurl = "{url}/mcp"\n{headers}', *tables)


def check_results(tools):
    assert result(tools, "mcp.notes.add", {"a": 2, "b": 3}) == {"total": 5}
    assert result(tools, "mcp.notes.say", {"text": '{"a": [1, "é"]}'}) == {"a": [1, "é"]}
    assert result(tools, "mcp.notes.say", {"text": "{not json"}) == "{not json"
    assert result(tools, "mcp.notes.picture") == [{"type": "image", "data": "AAAA", "mimeType": "image/png"}]
    status, error = failure(tools, "mcp.notes.refuse")
    assert (status, "no such note" in error) == (500, True)
    status, error = failure(tools, "mcp.notes.ad")
    assert (status, "Did you mean mcp.notes.add?" in error) == (404, True)
    assert failure(tools, "mcp.notes.add", [1])[0] == 400
    assert failure(tools, "mcp.notes.hang", None, "ttl=1s")[0] == 408
    assert result(tools, "mcp.notes.add", {"a": 2}) == {"total": 3}


def test_results_over_stdio(tools, servers):
    servers.configure(servers.notes())
    check_results(tools)


def test_results_over_http(tools, servers, notes_url):
    over_http(servers, notes_url)
    check_results(tools)


def test_a_server_that_has_forgotten_the_session_gets_the_call_once(tools, servers, notes_url):
    over_http(servers, notes_url)
    first = result(tools, "mcp.notes.notes.save", {"text": "a"}, confirm_writes=True)
    urllib.request.urlopen(f"{notes_url}/forget").close()
    assert result(tools, "mcp.notes.notes.save", {"text": "b"}, confirm_writes=True) == first + 1


def test_http_failures_say_their_cause(tools, servers, notes_url):
    over_http(servers, notes_url, "wrong-token")
    status, error = failure(tools, "mcp.notes.add", confirm_writes=True)
    assert (status, "HTTP status 401" in error, "Check its headers" in error) == (503, True, True)

    over_http(servers, notes_url, None, '[network]\nallow = ["example.com"]')
    status, error = failure(tools, "mcp.notes.add", confirm_writes=True)
    assert (status, "[network] allow" in error) == (403, True)

    over_http(servers, notes_url, None, "[limits]\nresponse_bytes = 20_000\nserver_wait_ms = 60_000")
    assert "response_bytes" in failure(tools, "mcp.notes.say", {"text": "x", "times": 30_000})[1]


def test_a_server_that_does_not_listen_was_sent_nothing(tools, servers):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        over_http(servers, f"http://127.0.0.1:{ours.getsockname()[1]}")
        assert failure(tools, "mcp.notes.add", confirm_writes=True)[0] == 503


def test_a_tool_writes_unless_it_or_the_owner_says_otherwise(tools, servers):
    servers.configure(servers.notes())
    assert call(tools, "mcp.notes.notes.save", {"text": "a"})["code"] == "confirm-writes"
    assert result(tools, "mcp.notes.notes.save", {"text": "a"}, confirm_writes=True) == 1

    servers.configure(servers.notes('effects = { "notes.*" = "read", add = "write" }'))
    assert result(tools, "mcp.notes.notes.save", {"text": "b"}) == 2  # and the same process still serves
    assert call(tools, "mcp.notes.add", {"a": 1})["code"] == "confirm-writes"


def test_a_deployed_graph_may_read_but_not_write_when_writes_are_denied(tools, servers):
    for name in ("add", "notes.save"):
        tools.ok("build", script=task(f"mcp.notes.{name}"))
        tools.ok("export_graph", graph_id=name.replace(".", "-"))
    (servers.root / "exports").rename(servers.root / "graphs")
    servers.configure(servers.notes(), '[network]\nwrites = "deny"')
    assert tools.ok("call_graph", graph_id="add", body={"a": 1})["body"] == {"total": 2}
    assert tools.tool("call_graph", graph_id="notes-save", body={"text": "a"})["status"] == 403


def test_authors_may_call_only_the_listed_tools(tools, servers):
    servers.configure(servers.plain(lines=['tools = ["ec*"]']))
    assert result(tools, "mcp.plain.echo", {"text": "a"}) == {"text": "a"}
    assert call(tools, "mcp.plain.pid")["code"] == "unknown-callee"


def test_for_each_shares_one_server(tools, servers):
    servers.configure(servers.plain())
    lines = "for_each[]=input.body.words -> model.word", "input[]=model.word -> text", "output[]=result -> output.body"
    report = tools.run(through("skill=graph.task", "task=mcp.plain.echo", *lines), {"words": list("abcdef")})
    assert report["output"]["body"] == [{"text": word} for word in "abcdef"]
    assert len(servers.starts()) == 1


def test_the_values_of_env_are_masked_and_credentials_never_reach_the_graph(tools, servers, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", servers.token)
    monkeypatch.setenv("NOT_PASSED", "kept-from-servers")
    servers.configure(servers.notes('env = { NOTES_TOKEN = "${MY_TOKEN}", FOLDER = "/srv/notes", DEBUG = "yes" }'))

    def seen(name):
        lines = "input[]=input.body -> *", "output[]=result -> output.body.text"
        script = through(
            "skill=graph.task", "task=mcp.notes.variable", *lines, "output[]=f:length(work.result) -> output.body.n"
        )
        return tools.run(script, {"name": name})["output"]["body"]

    label = "[secret:mcp.notes.env.NOTES_TOKEN]"
    assert seen("NOTES_TOKEN") == {"text": label, "n": len(label)}
    assert seen("FOLDER") == {"text": "[secret:mcp.notes.env.FOLDER]", "n": len("/srv/notes")}
    assert seen("DEBUG")["text"] == "yes"
    assert seen("NOT_PASSED")["text"] == "unset"


def test_a_mocked_test_starts_no_server_and_an_unmocked_call_is_refused(tools, servers):
    servers.configure(servers.plain())
    tools.ok("build", script=task("no.op"))
    graph = tools.ok("describe_graph", format="json")["graph"]
    (servers.root / "graphs").mkdir()
    (servers.root / "graphs/g.json").write_text(json.dumps(graph).replace("no.op", "mcp.plain.echo"), encoding="utf-8")
    mocked = {"name": "a", "body": {}, "mocks": [{"target": "mcp.plain.echo", "body": 7}], "expect": {"body": 7}}
    report = tools.tool(
        "test_graph", graph_id="g", cases=[mocked, {"name": "b", "body": {}, "expect": {"status": 200}}]
    )
    assert (report["passed"], report["failed"]) == (1, 1)
    assert "No mock answers the task mcp.plain.echo" in json.dumps(report)
    assert servers.starts() == []


def test_a_run_replays_with_no_server(servers):
    desk = Desk(servers.root)
    servers.configure(servers.plain())
    assert desk.capture(task("mcp.plain.echo"), {"text": "a"})["exit"] == 0
    assert desk.replay()["exit"] == 0
    [pid] = servers.starts()
    assert not servers.is_alive(pid)


@pytest.mark.parametrize("name", ["mcp.plain.echo", "mcp.other.thing", "llm.chat"])
def test_a_task_of_the_workspace_keeps_its_name(tools, servers, name):
    (servers.root / "tasks.py").write_text("def mine(body):\n    return 'mine'\n", encoding="utf-8")
    servers.configure(servers.plain(), f'[tasks]\n{name} = "tasks.py:mine"')
    assert result(tools, name) == "mine"
    assert tools.ok("build", script=task(name))["findings"] == []
    assert tools.ok("test_graph", cases=[{"name": "a", "body": {}, "expect": {"body": "mine"}}])["passed"] == 1
    assert servers.starts() == []
