import pytest

from tests.support.replays import links, node
from tests.support.scripts import task, through

EACH = "skill=graph.task", "task=no.op", "for_each[]=input.body -> model.n", "input[]=model.n -> n"


def test_a_list_in_a_task_header_is_the_text_that_a_provider_would_send(tools):
    script = task("no.op", "input[]=input.body.v -> header.v", "output[]=work.header.v -> output.body")
    assert tools.run(script, {"v": [1, "a"]})["output"] == {"body": '[1, "a"]'}


def test_a_field_added_to_a_whole_body_leaves_its_source_alone(tools):
    script = task("no.op", "input[]=int(2) -> inner.b", "output[]=f:defaultValue(input.body) -> output.source")
    output = tools.run(script, {"inner": {"a": 1}})["output"]
    assert output == {"body": {"inner": {"a": 1, "b": 2}}, "source": {"inner": {"a": 1}}}


def test_a_field_cannot_be_added_to_a_body_that_is_a_list(tools):
    assert tools.run(task("no.op", "input[]=int(2) -> b", "exception=end"), [1])["code"] == "bad-target"


@pytest.mark.parametrize(("written", "most"), [("", 3), ("-2", 3), ("many", 3), ("0", 1), ("5", 5), ("99", 30)])
def test_concurrency_bounds_the_calls_in_flight(tools, written, most):
    # No call is answered before the other branch ends the run, so the mocks spent by then are the calls in flight.
    script = through(*EACH, f"concurrency={written}") + node("other", "task", "task=v1.other") + links("root other end")
    slow = [{"target": "no.op", "times": 1, "delay_ms": 20_000}] * (most + 1)
    report = tools.run(script, list(range(40)), mocks=[*slow, {"target": "v1.other"}])
    assert [warning["message"] for warning in report["warnings"]] == [f"mocks[{most}], for no.op, answered no call"]
