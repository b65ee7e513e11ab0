import pytest

from tests.support.scripts import mapper


@pytest.fixture
def call(tools):
    """Deploys a mapper, and gives a function that calls it."""

    def deployed(*mappings):
        tools.ok("build", script=mapper(*mappings))
        tools.ok("deploy_graph", graph_id="sample")
        return lambda **arguments: tools.tool("call_graph", graph_id="sample", **arguments)

    return deployed


def test_a_status_counts_only_between_100_and_599(call):
    answer = call("input.body.status -> output.status")
    given = [99, 100, "0201", 599, 600, -404, " 404", True]
    assert [answer(body={"status": each})["status"] for each in given] == [200, 100, 201, 599, 200, 200, 200, 200]


def test_an_error_response_has_none_of_the_graphs_headers(call):
    answer = call("input.body.status -> output.status", "int(5) -> output.header.n")
    assert answer(body={"status": 201})["headers"] == {"n": "5"}
    assert not answer(body={"status": 409}).get("headers")


def test_a_write_to_a_nodes_data_does_not_reach_the_next_call(call):
    answer = call("text(x) -> root.log[]", "root.log -> output.body")
    assert [answer(body={})["body"] for _ in range(2)] == [["x"], ["x"]]
