import json

import pytest

from engine.base.limits import Limits
from tests.limits.flooding import flooding_server
from tests.limits.overloads import OVERLOADS, answer_to
from tests.support.scripts import GREETER, write_workspace
from tests.support.server import ServerProcess

SMALL = {
    **{"state_bytes": 1_000_000, "run_bytes": 4_000_000, "list_padding": 1_000, "script_bytes": 200_000, "nodes": 100},
    **{"connections": 200, "loop_items": 1_000, "request_bytes": 400_000, "response_bytes": 100_000},
    **{"file_bytes": 300_000, "yaml_nodes": 10_000, "query_steps": 10_000, "nested_calls": 1_000},
    **{"node_lines": 4_000, "graph_lines": 10_000, "mocks": 100, "branches": 2_000},
}


@pytest.fixture(scope="module")
def url():
    with flooding_server() as address:
        yield address


@pytest.fixture(scope="module")
def strict_server(tmp_path_factory):
    """One process meets every overload."""
    root = tmp_path_factory.mktemp("strict")
    write_workspace(root, "[limits]\n" + "".join(f"{name} = {number}\n" for name, number in SMALL.items()))
    with ServerProcess(root) as server:
        yield server


@pytest.mark.parametrize("overload", OVERLOADS, ids=lambda overload: overload.name)
def test_too_much_is_refused_by_name_and_the_next_call_works(strict_server, url, overload):
    strict_server.tool("delete_graph", graph_id="default", kind="session")
    tool, arguments = overload.prepare(strict_server, Limits(**SMALL), url)
    answer = answer_to(strict_server, strict_server.begin("tools/call", name=tool, arguments=arguments))
    assert not answer["ok"]
    assert f"([limits] {overload.limit})" in json.dumps(answer)
    [run] = strict_server.ok("build", script=GREETER, bodies=[{"name": "Ann"}])["runs"]
    assert run["output"]["body"] == {"greeting": "Hello Ann"}
