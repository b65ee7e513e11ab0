import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.language.commands import parse_command
from engine.language.graph.editor import Editor
from engine.language.graph.file_format import graph_from_json, graph_to_json, read_graph, write_graph
from engine.language.graph.script_format import to_commands, to_script
from engine.language.model import Graph
from tests.support.graphs import LIMITS, built, graph_of, refusal

A, B = {"alias": "a", "types": ["T"]}, {"alias": "B", "types": ["T"]}
LOOSE = {
    "nodes": [A | {"types": ["Z", "T", "Z"], "id": 7, "properties": {"z": [None, 1.5], "city": "Zürich"}}, B],
    "connections": [
        {"source": "A", "target": "b", "relations": [{"type": "y", "properties": {"w": 1}}, {"type": 3}, "x"]},
        {"source": "a", "target": "b", "relations": [{"type": "x"}]},
        {"source": "b", "target": "a"},
    ],
}
WRITTEN = {
    "nodes": [B | {"properties": {}}, A | {"types": ["T", "Z"], "properties": {"city": "Zürich", "z": [None, 1.5]}}],
    "connections": [
        {"source": "B", "target": "a", "relations": []},
        {
            "source": "a",
            "target": "B",
            "relations": [{"type": "x", "properties": {}}, {"type": "y", "properties": {"w": 1}}],
        },
    ],
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_a_loose_file_is_written_back_in_full_and_in_order(encoding):
    graph = read_graph(json.dumps(LOOSE, ensure_ascii=False).encode(encoding), "g.json", LIMITS)
    assert json.loads(write_graph(graph).decode("utf-8")) == WRITTEN


@pytest.mark.parametrize(
    ("data", "said"),
    [
        ([], "The graph is a list"),
        ({}, '"nodes" is missing'),
        ({"nodes": [A, 3]}, "nodes[1]: It is a whole number"),
        ({"nodes": [{"alias": "a", "types": []}]}, 'nodes[0] (a): "types"'),
        ({"nodes": [A, A | {"alias": "A"}]}, "nodes[1] (A): An earlier node"),
        ({"nodes": [A | {"alias": "Input"}]}, "reserved"),
        ({"nodes": [A | {"properties": {"k": None}}]}, "nodes[0] (a): Property 'k' is null"),
        ({"nodes": [A | {"properties": {"a b": 1}}]}, "'a b' is not a valid property key"),
        ({"nodes": [A | {"properties": {"l[]": 1}}]}, "'l[]' is not a valid property key"),
        ({"nodes": [A], "connections": [{"source": "a", "target": "c"}]}, "connections[0] (a -> c): There is no node"),
        ({"nodes": [A], "connections": [{"source": "a", "target": "A"}]}, "itself"),
        ({"nodes": [A], "connections": [{"source": "a"}]}, '"target" is missing'),
    ],
)
def test_a_bad_graph_names_the_entry_at_fault(data, said):
    problem = refusal(graph_from_json, data, LIMITS)
    assert problem.code == "bad-graph-file"
    assert said in problem.message


@pytest.mark.parametrize(
    ("raw", "said"),
    [
        (b'{\r\n  "nodes": [oops]}', "g.json, line 2, column 13"),
        (b" ", "g.json is empty"),
        (b'{"nodes": NaN}', "NaN is not JSON"),
        (b"[" * 100_000, "nested too deeply"),
        (b"9" * 5000, "g.json"),
    ],
    ids=["syntax", "empty", "nan", "deep", "long number"],
)
def test_a_file_that_is_not_json_says_where(raw, said):
    assert said in refusal(read_graph, raw, "g.json", LIMITS).message


def test_a_script_reads_in_the_order_of_a_run():
    graph = graph_of("root z", "z end", end={}, aside={}, z={"mapping": ["a -> b"], "skill": "s"}, root={})
    assert to_script(graph) == (
        "create node root\nwith type Step\n\n"
        "create node z\nwith type Step\nwith properties\nskill=s\nmapping[]=a -> b\n\n"
        "create node aside\nwith type Step\n\n"
        "create node end\nwith type Step\n\n"
        "connect root to z with then\nconnect z to end with then\n",
        [],
    )


def test_a_script_says_what_it_loses():
    script, losses = to_script(graph_from_json(LOOSE, LIMITS))
    assert losses == [
        "Nodes keep only one of their types: a.",
        "Numbers and booleans become text: a.z[1].",
        "Relations lose their properties: a -> B.",
        "Connections with no relation get the relation 'then': B -> a.",
    ]
    assert built(script).node("a").properties == {"city": "Zürich", "z": [None, "1.5"]}


@pytest.mark.parametrize(("entry", "said"), [("no arrow", "is refused"), ("model.a:int -> model.b", "plugin calls")])
def test_a_script_says_when_create_would_not_store_a_mapping_as_it_is(entry, said):
    [loss] = to_script(graph_of(a={"mapping": [entry]}))[1]
    assert said in loss


TEXT = st.lists(st.sampled_from(["a", "run", "'''", "create node b", "```", *" \n\r=.[]#'é"]), max_size=4).map("".join)
VALUES = st.recursive(
    TEXT | st.integers(0, 3),
    lambda inner: st.lists(inner | st.none(), max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=5,
)


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.dictionaries(st.sampled_from(["k", "run", "with", "help"]), VALUES, max_size=2))
def test_a_script_rebuilds_the_graph_unless_it_says_otherwise(properties):
    graph = graph_of("a b", a=properties, b={})
    script, losses = to_script(graph)
    rebuilt = built(script)
    assert (graph_to_json(rebuilt) == graph_to_json(graph)) == (not losses)
    assert graph_to_json(built(to_script(rebuilt)[0])) == graph_to_json(rebuilt)

    editor = Editor(Graph(), LIMITS)
    for command in to_commands(graph)[0]:
        editor.apply(parse_command(command))
    assert graph_to_json(editor.graph()) == graph_to_json(rebuilt)
