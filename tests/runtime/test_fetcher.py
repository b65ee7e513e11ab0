import pytest

from tests.support.replays import node
from tests.support.scripts import through


def echoed(tools, url, provider_inputs, parameters, *fetcher_lines, body=None):
    """What the stub received from a fetcher with one Dictionary."""
    provider = node("service", None, f"url={url}", "method=POST", *(f"input[]={line}" for line in provider_inputs))
    declared = (f"input[]={line}" for line in parameters)
    dictionary = node(
        "item", None, "with type Dictionary", "provider=service", *declared, "output[]=response -> result.all"
    )
    fetcher = through(
        "skill=graph.api.fetcher", "dictionary[]=item", "output[]=result.all -> output.body", *fetcher_lines
    )
    report = tools.run(provider + dictionary + fetcher, body, confirm_writes=True)
    assert report["ok"], report
    return report["output"]["body"]


@pytest.mark.parametrize(
    ("default", "sent"),
    [("$5", "$5"), ("$", "$"), ("$ (US)", "$ (US)"), ("", ""), ("10:30", "10:30"), ("$.input.body.price", 7)],
)
def test_a_default_that_reads_nothing_from_the_state_is_literal_text(tools, stub, default, sent):
    seen = echoed(tools, f"{stub.url}/echo", ["v -> body.v"], [f"v:{default}"], body={"price": 7})
    assert seen["body"] == {"v": sent}


def test_a_list_is_the_same_text_in_a_path_a_query_and_a_header(tools, stub):
    targets = [f"input.body.v -> {place}.v" for place in ("path_parameter", "query", "header")]
    seen = echoed(tools, f"{stub.url}/echo/{{v}}", targets, [], body={"v": [1, "a"]})
    assert seen["path"] == "/echo/%5B1,%20%22a%22%5D"
    assert seen["query"]["v"] == [seen["headers"]["v"]] == ['[1, "a"]']


def test_under_for_each_a_named_parameter_that_is_absent_does_not_take_its_default(tools, stub):
    each = "for_each[]=input.body -> model.row", "input[]=model.row.size -> size"
    seen = echoed(
        tools,
        f"{stub.url}/echo",
        ["size -> size", "unit -> unit"],
        ["size:M", "unit:cm"],
        *each,
        body=[{"size": "S"}, {}],
    )
    assert [call["body"] for call in seen] == [{"size": "S", "unit": "cm"}, {"unit": "cm"}]


def test_a_provider_that_reads_the_loop_key_sees_the_last_item(tools, stub):
    each = "for_each[]=input.body -> model.n", "input[]=model.n -> n"
    seen = echoed(tools, f"{stub.url}/echo", ["n -> own", "model.n -> shared"], ["n"], *each, body=[1, 2])
    assert [call["body"] for call in seen] == [{"own": 1, "shared": 2}, {"own": 2, "shared": 2}]
