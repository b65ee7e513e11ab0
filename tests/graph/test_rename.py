import pytest

from engine.language.commands import PatchNode
from engine.language.graph.editor import Editor
from engine.language.graph.file_format import graph_to_json
from tests.support.graphs import LIMITS, graph_of


def renamed(graph, new="net"):
    editor = Editor(graph, LIMITS)
    editor.apply(PatchNode("tax", rename=new))
    return editor.graph()


# ¤ marks a reference: it is `tax` before the rename and `net` after it. Every other `tax` must stay.
@pytest.mark.parametrize(
    ("key", "entry"),
    [
        ("mapping", "¤.result.tax  ->  output.body.tax"),
        ("mapping", "¤ -> ¤.copy[]"),
        ("mapping", "tax-rate.x -> taxes.y"),
        ("mapping", "TAX.x -> model.tax"),
        ("mapping", "text(tax.rate is {¤.rate}, ${tax.rate} -> tax) -> model.a"),
        ("mapping", "f:concat(text(tax, tax.x), ¤.x,¤[0], model.l[{¤.n}]) -> model.a"),
        ("mapping", "map(tax=tax, b={¤.b}) -> model.a"),
        ("mapping", "map(tax.rate) -> model.a"),
        ("mapping", "$.¤.rows[?(@.tax == '$.tax' && @.n > $.¤.n)].tax -> model.a"),
        ("mapping", "$['¤'].tax -> model.a"),
        ("mapping", "$.tax-rate.tax -> model.a"),
        ("for_each", "¤.rows -> model.tax"),
        ("input", "¤.rate -> tax.rate"),
        ("output", "result.tax -> ¤.kept"),
        ("statement", "COMPUTE: tax -> {¤.rate} * {$.¤.n} + {model.tax}"),
        ("statement", "IF: {¤.on} && {model.k} == 'tax'\n  then: ¤\nELSE:\n¤ tax"),
        ("statement", "IF: true\nTHEN: tax-free\nELSE: {¤.fallback}"),
        ("statement", "mapping: ¤.a -> ¤.b"),
        ("statement", "NEXT: ¤, tax"),
        ("statement", "RESET: taxi, ¤;TAX [¤] tax.rate"),
        ("statement", "DELAY: {¤.wait}"),
        ("statement", " Execute: ¤ "),
        ("dictionary", "¤"),
        ("notes", "tax.rate -> {tax.rate}"),
    ],
)
def test_a_rename_changes_references_and_nothing_else(key, entry):
    graph = graph_of(tax={}, user={"skill": "graph.math", key: [entry.replace("¤", "tax")], "purpose": "tax"})
    expected = {"skill": "graph.math", key: [entry.replace("¤", "net")], "purpose": "tax"}
    assert renamed(graph).node("user").properties == expected


def test_jumps_are_followed_in_any_case():
    graph = renamed(graph_of(tax={}, user={"skill": "graph.task", "exception": "TAX", "statement": ["NEXT: Tax"]}))
    assert graph.node("user").properties == {"skill": "graph.task", "exception": "net", "statement": ["NEXT: net"]}


def test_connections_and_the_nodes_own_text_follow():
    before = graph_of("a tax", "tax b", a={}, b={}, tax={"mapping": ["tax.a -> tax.b"]})
    after = renamed(before, "Tax")
    assert [(link["source"], link["target"]) for link in graph_to_json(after)["connections"]] == [
        ("Tax", "b"),
        ("a", "Tax"),
    ]
    assert after.node("tax").properties == {"mapping": ["Tax.a -> Tax.b"]}
    assert after.nodes["a"] is before.nodes["a"]


def test_a_dictionary_follows_its_provider_and_defaults():
    graph = renamed(graph_of(tax={"url": "/"}, word={"provider": "tax", "input": ["tax", "rate: tax.rate"]}))
    assert graph.node("word").properties == {"provider": "net", "input": ["tax", "rate: net.rate"]}


def test_plain_data_that_matches_the_name_stays():
    data = {"provider": "tax", "exception": "tax"}
    assert renamed(graph_of(tax={}, data=data)).node("data").properties == data


@pytest.mark.parametrize(("declared", "source"), [("tax", "tax"), ("other", "net")])
def test_a_providers_source_stays_if_it_is_a_declared_parameter(declared, source):
    service = {"url": "/", "input": ["tax -> query.tax"]}
    graph = renamed(graph_of(tax={}, word={"provider": "service", "input": [declared]}, service=service))
    assert graph.node("service").lines("input") == [f"{source} -> query.tax"]


@pytest.mark.parametrize(
    ("new", "query"), [("a-b", "$.a-b.l[?(@ > $['a-b'].n)]"), ("2nd", "$['2nd'].l[?(@ > $['2nd'].n)]")]
)
def test_a_query_stays_valid_under_any_new_name(new, query):
    graph = renamed(graph_of(tax={}, user={"mapping": ["$.tax.l[?(@ > $.tax.n)] -> model.a"]}), new)
    assert graph.node("user").lines("mapping") == [f"{query} -> model.a"]


def test_beside_an_execute_a_path_names_the_node_in_any_case():
    statements = ["EXECUTE: module", "MAPPING: Tax.rate -> model.Tax"]
    graph = renamed(graph_of(tax={}, user={"skill": "graph.math", "statement": statements}))
    assert graph.node("user").lines("statement")[1] == "MAPPING: net.rate -> model.Tax"
