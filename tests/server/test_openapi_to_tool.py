"""The whole loop that docs/tools-from-graphs.md walks through."""

import pytest

from tests.support.clients import ok, sdk_client
from tests.support.shop_api import running_shop

JOIN_BOTH = """
create node item
skill=graph.api.fetcher
dictionary[]=read_item
input[]=input.body.item_id -> item_id
output[]=result.name -> output.body.name
create node similar
skill=graph.api.fetcher
dictionary[]=search
input[]=text(near) -> path_end
input[]=input.body.model -> query_model
output[]=result.body.model -> output.body.model
create node both
skill=graph.join
connect root to item with then
connect root to similar with then
connect item to both with then
connect similar to both with then
connect both to end with then
"""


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
