import pytest

from tests.support.flows import task
from tests.support.tools import Tools


@pytest.fixture
def tools(bench):
    with Tools(bench.root) as opened:
        yield opened


def graph_with(*properties):
    node = ["create node call", "with type Step", "with properties", *properties, "output[]=result -> output.body"]
    links = ["connect root to call with next", "connect call to end with next"]
    return "\n".join(["create node root", *node, "create node end", *links])


def test_a_node_takes_the_flows_answer_and_sets_its_deadline(bench, tools):
    bench.add("echo", task("a", output=["input -> output.body"]))
    script = graph_with("skill=graph.extension", "extension=flow://echo", "input[]=input.body.n -> n", "ttl=7s")
    assert tools.run(script, {"n": 1})["output"]["body"] == {"body": {"n": 1}, "header": {}, "ttl": 7000}


def test_graph_task_can_call_the_resilience_handler(tools):
    script = graph_with("skill=graph.task", "task=resilience.handler", "input[]=int(503) -> status")
    assert tools.run(script)["output"]["body"] == {"attempt": 1, "cumulative": 0, "decision": 1}
