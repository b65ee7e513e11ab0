"""Whole graphs, sound or not, through the tools. Here a bug is an exception, where a client would see `internal`."""

import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fuzz.targets import seeds
from tests.support.scripts import write_workspace
from tests.support.tools import Tools

NAMES = ["root", "a", "b", "c", "suspend", "end"]
SKILLS = ["data.mapper", "math", "task", "extension", "api.fetcher", "join", "island", "suspend", "resume", "js"]
NAME = st.sampled_from([*NAMES, "nowhere", "next", ".sink"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.sampled_from(["", "a", "${k}", "{model.n}"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["n", "list", "a.b", "x[1]"]), inner),
    max_leaves=4,
)
MAPPING = st.sampled_from([seed for seed in seeds("mapping") if "file(" not in seed]) | st.builds(
    "{} -> {}".format,
    st.sampled_from(["input.body", "input.body.list", "model", "result", "response", "a", "error", "int(404)", "n"]),
    st.sampled_from(
        ["*", "n", "header.h", "model.n", "result.n", "output.status", "output.header", "output[0]", "a.delay"]
    ),
)
STATEMENT = st.one_of(
    st.builds("COMPUTE: r -> {}".format, st.sampled_from(seeds("expression"))),
    st.builds("IF: {{input.body.n}} > 1\nTHEN: {}\nELSE: {}".format, NAME, NAME),
    st.builds("{}: {}".format, st.sampled_from(["NEXT", "RESET", "EXECUTE"]), NAME),
    st.builds("MAPPING: {}".format, MAPPING),
    st.sampled_from(["BEGIN", "END", "DELAY: 1"]),
)
MAPPINGS = st.lists(MAPPING, min_size=1, max_size=2)
USUAL = {
    "mapping": MAPPINGS,
    "statement": st.lists(STATEMENT, min_size=1, max_size=3),
    "input": MAPPINGS,
    "task": st.sampled_from(["no.op", "resilience.handler", "v1.redis.persist.model", "v1.redis.retrieve.model"]),
    "extension": st.sampled_from(["example-echo", "flow://echo-flow", "flow://none", "none"]),
    "dictionary": st.just(["item"]),
}
OPTIONAL = {"output": MAPPINGS, "for_each": st.just(["input.body.list -> model.item"]), "exception": NAME}
OPTIONAL |= {"ttl": st.just("5s")}
ODD = st.dictionaries(st.sampled_from([*USUAL, *OPTIONAL, "skill", "name", "concurrency", "effect"]), JSON, max_size=1)
WORKING = st.fixed_dictionaries({"skill": st.sampled_from(SKILLS).map("graph.{}".format), **USUAL}, optional=OPTIONAL)
PROPERTIES = st.builds(dict.__or__, WORKING | st.just({"purpose": "Test"}), ODD)
SERVICE = {
    "item": {"provider": "service", "input": ["n"], "output": ["response -> result.n"]},
    "service": {"url": "http://service.invalid/{n}", "method": "GET", "input": ["n -> path_parameter.n"]},
}


@st.composite
def graphs(draw):
    names = ["root", *draw(st.lists(st.sampled_from(NAMES[1:-1]), unique=True, max_size=3)), "end"]
    nodes = {name: {key: item for key, item in draw(PROPERTIES).items() if item is not None} for name in names}
    links = [*pairwise(names), *draw(st.lists(st.permutations(names), max_size=2))]
    return {
        "nodes": [{"alias": name, "types": ["Step"], "properties": given} for name, given in (nodes | SERVICE).items()],
        "connections": [{"source": a, "target": b, "relations": [{"type": "then"}]} for a, b, *_ in links],
    }


@pytest.fixture(scope="module")
def offline(tmp_path_factory):
    root = tmp_path_factory.mktemp("offline")
    write_workspace(root, "[network]\nallow = []\n")
    with Tools(root) as tools:
        yield tools


@settings(derandomize=True, database=None, deadline=None, max_examples=120)
@given(graphs(), st.just({"n": 2, "list": [1, {"n": 2}]}) | JSON)
def test_any_graph_gets_an_answer_from_every_tool(offline, graph, body):
    calls = [
        ("build", {"graph": graph, "bodies": [body], "model": {"ttl": 1_000}}),
        ("check_graph", {}),
        ("run", {"trace": True}),
        ("execute_node", {"name": "end"}),
        ("inspect", {"key": "output"}),
        ("command", {"command": "describe node root"}),
        ("update_node", {"name": "a", "rename": "renamed"}),
        *(("describe_graph", {"format": form}) for form in ("summary", "script", "json", "mermaid")),
    ]
    for tool, arguments in calls:
        result = offline.tool(tool, **arguments)
        assert result["ok"] or (result["code"] and result["error"]), (tool, result)
        json.dumps(result, allow_nan=False)
