"""MCP and the Playground on the same sessions: over HTTP, and beside stdio."""

import json
import socket

import mcp
import mcp_types as types
import pytest

from tests.support.scripts import GREETER
from tests.support.served import Clients, mapper, task
from tests.support.server import ServerProcess, minigraph

ERAS = pytest.mark.parametrize("mode", ["legacy", "auto"])


@pytest.mark.anyio
@ERAS
async def test_mcp_over_http_shares_sessions_with_the_routes(served, console, mode):
    async with mcp.Client(f"{served.url}/mcp", mode=mode) as client:
        assert client.protocol_version == ("2025-11-25" if mode == "legacy" else "2026-07-28")
        built = await client.call_tool("build", {"script": "create node root", "session": mode})
        assert built.structured_content["playground"] == f"{served.url}/?session={mode}"
        assert served.nodes(mode) == ["root"]
        await client.call_tool("command", {"command": "create node a", "session": console.id})
        assert console.say() == ["> create node a", "node a created"]
        stored = await client.call_tool("list_graphs", {"kind": "sessions"})
        sessions = {row["id"]: row for row in stored.structured_content["sessions"]}
        assert "socket" not in sessions[mode]
        assert sessions[console.id] == {"id": console.id, "purpose": "", "nodes": 1, "revision": 1, "socket": True}
        console.say(f"session subscribe {mode}", "create node b")
        described = await client.call_tool("describe_graph", {"format": "json", "session": console.id})
        assert [node["alias"] for node in described.structured_content["graph"]["nodes"]] == ["b", "root"]


@pytest.mark.anyio
@ERAS
async def test_mcp_over_http_can_ask_the_person(served, console, mode):
    async def accept(context, params):
        return types.ElicitResult(action="accept", content={"approve": True})

    before = served.notified()
    console.say(*task("v1.notify"))
    async with mcp.Client(f"{served.url}/mcp", mode=mode, elicitation_callback=accept) as client:
        assert (await client.call_tool("run", {"body": {}, "session": console.id})).structured_content["ok"]
    assert served.notified() == before + 1


def test_a_console_watches_and_steers_the_stdio_agent_even_if_the_port_was_busy(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        with ServerProcess(tmp_path, "--playground", str(port)) as agent:
            web = Clients(agent.ok("build", script="create node root")["playground"])
            assert web.port != port
            assert f"Port {port} of 127.0.0.1 is in use" in agent.stderr()
            assert web.url in agent.stderr()
            with web.console() as console:
                console.say("session subscribe default")
                agent.ok("build", script="\n".join(mapper("int(1) -> output.body.n")), bodies=[{}])
                assert '{"output":{"body":{"n":1}}}' in console.say()
                console.say("delete node step")
                assert len(agent.ok("describe_graph", format="json")["graph"]["nodes"]) == 2
                assert not agent.tool("command", command="session reset")["ok"]
                agent.process.stdin.close()
                assert agent.process.wait(10) == 0


def test_the_playground_leaves_signals_to_the_stdio_server(tmp_path):
    with ServerProcess(tmp_path, "--playground", "0") as agent:
        assert Clients(agent.ok("build", script="create node a")["playground"]).http.get("/health").is_success
        agent.process.terminate()
        assert agent.process.wait(10) != 0


def test_serve_on_a_busy_port_says_so(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        done = minigraph("serve", "--port", port, "--workspace", tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert f"Port {port} of 127.0.0.1 is in use" in done.stderr


def test_a_watcher_sees_the_agents_tests_checks_calls_and_deletions(tmp_path):
    with ServerProcess(tmp_path, "--playground", "0") as agent:
        clients = Clients(agent.ok("build", script=GREETER, session="work")["playground"])
        agent.ok("deploy_graph", as_tool=True, session="work")
        with clients.http, clients.console() as watcher:
            watcher.say("session subscribe work")
            agent.ok("test_graph", cases=[{"body": {"name": "A"}}], session="work")
            agent.tool("test_graph", cases=[{"name": "a", "expect": {"status": 404}}], session="work")
            agent.ok("check_graph", session="work")
            agent.ok("call_graph", graph_id="greeter", body={"name": "A"})
            agent.ok("greeter", name="A")
            agent.ok("list_graphs")
            agent.ok("delete_graph", graph_id="greeter", kind="deployment")
            agent.tool("call_graph", graph_id=[1])
            *lines, refusal = watcher.say()
    assert lines == [
        *("> test_graph", "1 passed, 0 failed; 2 of 2 nodes and branches reached"),
        *("> test_graph", "1 of 1 cases failed. In 'a', status: expected 404, got 200"),
        *("> check_graph", "Found nothing"),
        *("> call_graph greeter", "Answered with status 200"),
        *("> greeter", "Answered with status 200"),
        *("> delete_graph greeter", "Deleted the deployment greeter"),
        "> call_graph",
    ]
    assert refusal.startswith("graph_id should be")


def test_a_watcher_sees_what_an_import_brought(tmp_path):
    paths = {"/a": {"get": {"operationId": "a", "responses": {}}}}
    (tmp_path / "api.json").write_text(json.dumps({"openapi": "3.0.0", "paths": paths}), encoding="utf-8")
    with ServerProcess(tmp_path, "--playground", "0") as agent:
        clients = Clients(agent.ok("build", script="create node root")["playground"])
        with clients.http, clients.console() as watcher:
            watcher.say("session subscribe default")
            agent.ok("import_openapi", source="api.json", operations=["a"])
            assert watcher.say() == ["> import_openapi a", "Draft now has 4 nodes and 3 connections"]
