"""The real process, driven by the SDK's client."""

import json

import anyio
import pytest
from mcp.shared.exceptions import MCPError
from mcp_types import ResourceTemplateReference

from tests.support.clients import assert_clients_take, both_eras, ok, sdk_client
from tests.support.scripts import GREETER, through

pytestmark = pytest.mark.anyio


@both_eras
async def test_help_then_build_gives_a_graph_that_can_be_deployed_and_called(tmp_path, era):
    async with sdk_client(tmp_path, era) as client:
        assert client.protocol_version == ("2025-11-25" if era == "legacy" else "2026-07-28")
        assert "help" in client.instructions and "build" in client.instructions
        assert "create node root" in (await client.call_tool("help", {})).content[0].text
        assert list(tmp_path.iterdir()) == []
        built = await ok(client, "build", script=GREETER, bodies=[{"name": "Zoë"}])
        assert built["findings"] == []
        assert built["runs"][0]["output"] == {"body": {"greeting": "Hello Zoë"}}
        await ok(client, "deploy_graph")
        called = await ok(client, "call_graph", graph_id="greeter", body={"name": "Bo"})
        assert (called["status"], called["body"]) == (200, {"greeting": "Hello Bo"})
        failed = await client.call_tool("delete_node", {"name": "edn"})
        assert failed.is_error and failed.structured_content["code"] == "unknown-node"
        assert "Did you mean end?" in failed.content[0].text


@both_eras
async def test_a_long_run_reports_progress_and_can_be_cancelled(tmp_path, era):
    script = through("skill=graph.math", "statement[]=DELAY: 29000")
    script += "create node spare\nskill=graph.island"
    messages = []
    async with sdk_client(tmp_path, era) as client:
        await ok(client, "build", script=script)
        with anyio.fail_after(20), anyio.CancelScope() as scope:

            async def on_progress(progress, total, message):
                messages.append(message)
                scope.cancel()

            await client.call_tool("run", {"body": {}}, progress_callback=on_progress)
        assert messages[0].startswith("At work")
        # Runs of one instance take turns, so this would wait out the delay if the first were still going.
        with anyio.fail_after(20):
            await ok(client, "execute_node", name="spare")


async def test_resources_prompts_and_completion_are_served(tmp_path):
    async with sdk_client(tmp_path) as client:
        for resource in (await client.list_resources()).resources:
            assert (await client.read_resource(resource.uri)).contents[0].text
        await ok(client, "build", script=GREETER, session="my draft")
        draft = await client.read_resource("minigraph://sessions/my%20draft")
        assert [node["alias"] for node in json.loads(draft.contents[0].text)["nodes"]] == ["end", "root"]
        assert "COMPUTE" in (await client.read_resource("minigraph://guide/graph.math")).contents[0].text
        graphs = ResourceTemplateReference(uri="minigraph://graphs/{id}")
        completed = await client.complete(graphs, {"name": "id", "value": "example-fe"})
        assert completed.completion.values == ["example-fetch"]
        with pytest.raises(MCPError, match="Did you mean starter"):
            await client.read_resource("minigraph://graphs/startr")
        prompt = await client.get_prompt("author_graph", {"contract": "Add {a} and {b}"})
        assert "Add {a} and {b}" in prompt.messages[0].content.text


async def test_the_tool_list_is_small_flat_and_annotated(tmp_path):
    async with sdk_client(tmp_path) as client:
        tools = (await client.list_tools()).tools
    listed = json.dumps([{"name": t.name, "description": t.description, "inputSchema": t.input_schema} for t in tools])
    assert len(listed.encode()) <= 16_000
    assert not [word for word in ("$ref", "oneOf", "allOf", "additionalProperties") if f'"{word}"' in listed]
    for tool in tools:
        assert_clients_take(tool.input_schema)
    assert {tool.name for tool in tools if tool.annotations.read_only_hint} == {
        *("help", "inspect", "check_graph", "describe_graph", "list_graphs", "list_workflows", "follow_run")
    }
    assert {tool.name for tool in tools if tool.annotations.open_world_hint} == {
        *("build", "command", "run", "execute_node", "call_graph", "test_graph", "deploy_graph", "import_openapi")
    }
