"""How an author finds another server's tools, and the example in `help servers`."""

import json
import os

from tests.support.pages import blocks
from tests.support.server import BIN


def test_help_gives_a_tools_arguments_and_a_node_that_works(tools, servers):
    servers.configure(servers.notes('tools = ["add", "notes.*"]'))
    page = tools.ok("help", topic="mcp.notes.add")["text"]
    for expected in ("Add two whole numbers", "`a` (integer, required)", '"default": 1', "`total` (integer)", "`read`"):
        assert expected in page
    around = "create node root\ncreate node end\nconnect root to call with then\nconnect call to end with then"
    assert tools.run(blocks(page)[0] + around, {"a": 2})["output"]["body"] == {"total": 3}

    assert "`mcp.notes.notes.save`: Keep a note." in tools.ok("command", command="help mcp.notes")["output"][-1]
    assert tools.tool("help", topic="mcp.notes.say")["code"] == "unknown-topic"
    assert tools.tool("help", topic="mcp.notes.ad")["fix"] == "Did you mean mcp.notes.add?"


def test_help_says_why_a_server_is_not_available(tools, servers):
    servers.configure(servers.plain("broken"))
    assert "exited with code 1" in tools.tool("help", topic="mcp.plain.echo")["error"]


def test_the_example_passes_on_mocks_and_runs_on_its_real_server(tools, servers, monkeypatch):
    page = tools.ok("help", topic="servers")["text"]
    tools.ok("build", script=blocks(page)[0])
    assert tools.ok("test_graph", **json.loads(blocks(page, "json")[0]))["passed"] == 1

    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
    servers.configure(blocks(page, "toml")[0])
    answer = tools.ok("run", body={"words": "example-echo"})["output"]["body"]
    assert (answer["id"], answer["picture"].startswith("flowchart")) == ("example-echo", True)


def test_the_list_of_tasks_has_each_servers_tools_and_says_which_server_is_down(tools, servers):
    servers.configure(servers.notes('tools = ["add", "notes.*"]'), servers.plain("broken"))
    listed = tools.ok("list_graphs", kind="tasks")
    assert [row for row in listed["tasks"] if row["id"].startswith("mcp.")] == [
        {"id": "mcp.notes.add", "effect": "read", "purpose": "Add two whole numbers."},
        {"id": "mcp.notes.notes.save", "effect": "write", "purpose": "Keep a note."},
    ]
    assert ["The server plain is not available" in problem for problem in listed["problems"]] == [True]
    assert tools.ok("list_graphs", kind="tasks", query="keep")["tasks"][0]["id"] == "mcp.notes.notes.save"
