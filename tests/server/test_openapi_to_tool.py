"""The whole loop that docs/tools-from-graphs.md walks through."""

from pathlib import Path

import pytest

from tests.support.clients import ok, sdk_client
from tests.support.shop_api import running_shop

PAGE = (Path(__file__).parents[2] / "docs" / "tools-from-graphs.md").read_text(encoding="utf-8")
JOIN_BOTH = PAGE.split("```")[3]


@pytest.mark.anyio
async def test_an_api_description_becomes_a_tested_tool_that_survives_a_restart(tmp_path):
    request, answer = {"item_id": 3, "model": "X 1"}, {"name": "lamp", "model": "X 1"}
    with running_shop() as shop:
        async with sdk_client(tmp_path) as client:
            await ok(
                client, "build", script="create node root\nname=item-card\npurpose=Describe an item\ncreate node end"
            )
            operations = ["GET /items/{item_id}", "GET /search/{end}"]
            await ok(client, "import_openapi", source=f"{shop}/openapi.json", operations=operations)
            built = await ok(client, "build", script=JOIN_BOTH, replace=False, bodies=[request])
            assert (built["findings"], built["runs"][0]["output"]["body"]) == ([], answer)
            tested = await ok(client, "test_graph", from_run=built["runs"][0]["run_id"], save=True)
            assert (tested["passed"], tested["failed"]) == (1, 0)
            assert (await ok(client, "deploy_graph", as_tool=True))["tool"] == "item_card"
            (tool,) = [tool for tool in (await client.list_tools()).tools if tool.name == "item_card"]
            assert tool.description == "Describe an item"
            assert tool.input_schema["properties"] == {"item_id": {"type": "number"}, "model": {"type": "string"}}
            assert (await ok(client, "item_card", **request))["body"] == answer
        async with sdk_client(tmp_path, "legacy", "--only-published") as client:
            assert (await ok(client, "item_card", item_id=4, model="Y"))["body"] == {"name": "lamp", "model": "Y"}
