import pytest

from tests.support.dialects import current, in_dialect
from tests.support.replays import links, mapper, node
from tests.support.scripts import task, through

REPORT = mapper("rescue", "work -> output.body", "model.mapped -> output.mapped") + links("rescue end")
EACH = "for_each[]=input.body -> model.n", "input[]=model.n -> n", "output[]=text(yes) -> model.mapped"
MOCKS = [
    {"target": "v1.step", "when": {"n": 2}, "status": 409, "body": "second", "delay_ms": 30},
    {"target": "v1.step", "when": {"n": 3}, "status": 422, "body": "third"},
    *({"target": "v1.step", "when": {"n": n}, "body": n} for n in (1, 4, 5)),
]


def each_of_five(tools, dialect, concurrency):
    lines = "skill=graph.task", "task=v1.step", *EACH, f"concurrency={concurrency}", "exception=rescue"
    return tools.run(in_dialect(dialect, through(*lines) + REPORT), [1, 2, 3, 4, 5], mocks=MOCKS)["output"]


@pytest.mark.parametrize(("concurrency", "kept"), [(1, [1]), (2, [1]), (3, [1]), (4, [1, 4]), (5, [1, 4, 5])])
def test_the_batch_of_the_first_failure_is_the_last(tools, concurrency, kept):
    body = {"target": "v1.step", "status": 409, "error": "second", "result": kept}
    assert each_of_five(tools, "4.12", concurrency) == {"body": body}


def test_in_4_11_every_item_is_called_and_the_last_failure_counts(tools):
    body = {"target": "v1.step", "status": 422, "error": "third", "result": [1, 4, 5]}
    assert each_of_five(tools, "4.11", 2) == {"body": body, "mapped": "yes"}


def test_a_fetcher_under_for_each_stops_at_the_first_dictionary_that_fails(tools):
    script = through("skill=graph.api.fetcher", "dictionary[]=one", "dictionary[]=two", *EACH, "exception=rescue")
    for name in ("one", "two"):
        script += node(
            f"{name}-api", None, "url=https://shop.example/{n}", "method=GET", "input[]=n -> path_parameter.n"
        )
        script += node(
            name,
            None,
            "with type Dictionary",
            f"provider={name}-api",
            "input[]=n",
            f"output[]=text(x) -> result.{name}",
        )
    mocks = [{"target": "one-api", "when": {"n": 1}, "status": 404, "body": "gone"}, {"target": "one-api"}]
    report = tools.run(current(script + REPORT), [1, 2, 3, 4], mocks=[*mocks, {"target": "two-api"}])
    assert report["output"] == {
        "body": {"target": "one", "status": 404, "error": "gone", "result": {"one": ["x", "x"]}}
    }
    assert [warning["code"] for warning in report["warnings"] if "two-api" in warning["message"]] == ["unused-mock"]


@pytest.mark.parametrize(
    ("dialect", "headers"),
    [("4.11", {"X-Node": "mine", "a": "b"}), ("4.12", {"a": "b", "x-graph-id": "untitled", "x-node": "work"})],
)
def test_a_task_is_told_its_graph_and_node_in_place_of_mapped_headers(tools, dialect, headers):
    lines = "input[]=text(mine) -> header.X-Node", "input[]=text(b) -> header.a", "output[]=work.header -> output.body"
    assert tools.run(in_dialect(dialect, task("no.op", *lines)))["output"] == {"body": headers}
