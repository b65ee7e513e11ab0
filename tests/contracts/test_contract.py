import itertools

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.analysis.contracts import Callees, Field, contract_of, effects_of, rank
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import Context
from tests.support.graphs import graph_of


def mapper(*lines):
    return {"skill": "graph.data.mapper", "mapping": list(lines)}


def math(*lines, **more):
    return {"skill": "graph.math", "statement": list(lines), **more}


def straight(*steps, **others):
    names = ["root", *(f"n{index}" for index in range(len(steps))), "end"]
    links = [f"{a} {b}" for a, b in itertools.pairwise(names)]
    return contract_of(as_written(graph_of(*links, **dict(zip(names, [{}, *steps, {}], strict=True)), **others)))


def required(contract):
    return {field.path.removeprefix("input.body.") for field in contract.inputs if field.required} - {"input.body"}


def accepts(contract, body):
    return jsonschema.Draft202012Validator(contract.input_schema()).is_valid(body)


BASKET = math(
    "MAPPING: int(0) -> model.sum",
    "BEGIN",
    "COMPUTE: sum -> {model.sum} + {model.item.price}",
    "MAPPING: n0.result.sum -> model.sum",
    "END",
    "MAPPING: model.sum -> output.body.total",
    for_each=["input.body.items -> model.item"],
)
LOOKUP = {
    "people": {"method": "GET", "url": "http://localhost/p/{id}", "input": ["id -> path_parameter.id", "n -> query.n"]},
    "person": {"provider": "people", "input": ["id", "n:10"], "output": ["response.name -> result.name"]},
}
FETCH = {
    "skill": "graph.api.fetcher",
    "dictionary": ["person"],
    "input": ["input.body.person_id -> id", "input.body.limit -> n"],
    "output": ["result -> output.body"],
}


def as_written(graph, **settings):
    return GraphPlan(graph, Context(setting=settings.get))


def test_types_are_followed_through_loops_model_keys_and_results():
    contract = straight(BASKET)
    assert contract.inputs == (
        Field("input.body.items", "array", True),
        Field("input.body.items[].price", "number", True),
    )
    assert [field[:2] for field in contract.outputs] == [("output.body.total", "number")]
    assert contract.signature() == "(items: array) -> {total: number}"


def test_the_schema_refuses_only_what_the_graph_fails_on():
    contract = straight(BASKET)
    assert all(accepts(contract, {"items": items, "more": 1}) for items in ([], [{"price": 2}], [{"price": "2.5"}]))
    assert not any(accepts(contract, body) for body in ({}, {"items": 3}, {"items": [{}]}, {"items": [3]}))


def test_a_path_parameter_is_required_and_one_with_a_default_is_optional():
    assert straight(FETCH, **LOOKUP).signature() == "(person_id, limit?) -> {name}"
    assert required(straight(FETCH, **LOOKUP)) == {"person_id"}
    assert required(straight(FETCH | {"exception": "end"}, **LOOKUP)) == set()


@pytest.mark.parametrize(
    ("steps", "needed"),
    [
        ([mapper("input.body.a -> output.body.a")], set()),
        ([mapper("f:add(input.body.a, int(1)) -> model.x")], {"a"}),
        ([mapper("f:or(input.body.a, input.body.b) -> model.x")], {"a"}),
        ([mapper("f:validate(input.body.a, text(a; String; required)) -> model.x")], {"a"}),
        ([mapper("f:validate(input.body.a, text(a; String; required; evaluate)) -> model.x")], set()),
        ([mapper("input.body -> model.in"), math("COMPUTE: x -> {model.in.a} * 2")], {"a"}),
        ([mapper("f:defaultValue(input.body.a, int(1)) -> model.a"), math("COMPUTE: x -> {model.a} * 2")], set()),
        ([mapper("input.body.a -> model.a", "int(1) -> model.a"), math("COMPUTE: x -> {model.a}")], set()),
        ([math("COMPUTE: x -> {input.body.a} ? {input.body.b} : 1")], {"a"}),
        ([math("COMPUTE: x -> {input.body.a} > 1 && {input.body.b} > 1")], {"a"}),
        ([math('COMPUTE: x -> "{input.body.a}" == "null"')], set()),
        ([math("IF: {input.body.a}\nTHEN: end\nELSE: next", "COMPUTE: x -> {input.body.b}")], {"a"}),
        ([math("IF: {input.body.a}\nTHEN: end\nELSE: next"), math("COMPUTE: x -> {input.body.b}")], {"a"}),
        ([math("DELAY: 0", "NEXT: {input.body.to}"), math("COMPUTE: x -> {input.body.b}")], set()),
        ([{"skill": "graph.resume", "task": "store"}, math("COMPUTE: x -> {input.body.b}")], set()),
        ([math("COMPUTE: x -> {input.body.rate}", for_each=["input.body.l -> model.i"])], {"l"}),
        ([math("DELAY: 0", for_each=["input.body.l -> model.i", "input.body.m -> model.j"])], set()),
        ([math("DELAY: 0", for_each=["input.body.l -> model.i"]), math("COMPUTE: x -> {model.i.p}")], {"l"}),
    ],
)
def test_an_input_is_required_only_if_no_run_succeeds_without_it(steps, needed):
    contract = straight(*steps)
    assert required(contract) == needed
    assert set(contract.input_schema().get("required", ())) == needed


@pytest.mark.parametrize(("meeting", "needed"), [({"skill": "graph.join"}, {"a", "b"}), ({}, set())])
def test_a_join_needs_both_branches(meeting, needed):
    sides = {side: math(f"COMPUTE: x -> {{input.body.{side}}}") for side in "ab"}
    graph = graph_of("root a", "root b", "a j", "b j", "j end", root={}, j=meeting, end={}, **sides)
    assert required(contract_of(as_written(graph))) == needed


def test_one_indexed_item_says_nothing_of_the_others():
    contract = straight(math("COMPUTE: x -> {input.body.rows[1].n} + 1"))
    assert accepts(contract, {"rows": ["heading", {"n": 1}]})
    assert not accepts(contract, {"rows": {}})


def test_validate_gives_an_enforced_type_that_reaches_the_output():
    contract = straight(
        mapper("f:validate(input.body.n, text(n; Integer)) -> model.n", "model.n -> output.body.n"),
        mapper("input.header.x-app -> output.header.x-app", "text(ok) -> output.body.state"),
    )
    assert contract.input_schema() == {"type": "object", "properties": {"n": {"type": "integer"}}}
    assert contract.to_json() == {
        "inputs": [{"path": "input.body.n", "type": "integer"}, {"path": "input.header.x-app"}],
        "outputs": [
            {"path": "output.body.n", "type": "integer"},
            {"path": "output.header.x-app"},
            {"path": "output.body.state", "type": "string", "required": True},
        ],
    }


def test_queries_and_variables_show_the_path_they_start_with():
    contract = straight(mapper("$.input.body.l[*].sku -> model.a", "input.body.prices.{input.body.k} -> model.b"))
    assert {field.path for field in contract.inputs} == {"input.body.l[].sku", "input.body.prices", "input.body.k"}


def test_a_signature_stays_short():
    contract = straight(mapper(*(f"input.body.field_{n} -> output.body.field_{n}" for n in range(300))))
    assert len(contract.signature()) < 240
    assert contract.signature().endswith("more}")


def test_long_chains_and_cycles_of_copies_end():
    chain = [f"model.k{n}.x -> model.k{(n + 1) % 3000}" for n in range(3000)]
    assert straight(mapper(*chain, "model.k0 -> output.body")).signature() == "() -> any"


PIECES = st.sampled_from(
    [
        " -> ",
        "input.body",
        "model",
        "output.body",
        "a",
        ".",
        ".x",
        "[]",
        "[0]",
        "{",
        "}",
        "$",
        "${k}",
        "(",
        ")",
        ",",
        "f:validate(",
        "f:defaultValue(",
        "text(",
        "file(",
        ":",
        "COMPUTE: ",
        "MAPPING: ",
        "NEXT: ",
        "result",
        "host",
    ]
)
LINES = st.lists(st.lists(PIECES, max_size=9).map("".join), max_size=4)
SKILLS = ["graph.data.mapper", "graph.math", "graph.api.fetcher", "graph.task", "graph.extension"]


@settings(max_examples=300, deadline=None)
@given(st.sampled_from(SKILLS), LINES, LINES)
def test_a_faulty_graph_still_has_a_contract_and_effects(skill, lines, more):
    node = dict.fromkeys(("mapping", "statement", "input", "output"), lines) | {"for_each": more, "skill": skill}
    node |= {"dictionary": ["a", "b"], "provider": "a", "task": "async.http.request", "url": more}
    graph = graph_of("root a", "a end", root={}, a=node, end={})
    jsonschema.Draft202012Validator.check_schema(contract_of(as_written(graph)).input_schema())
    assert " -> " in contract_of(as_written(graph)).signature()
    assert "a" in effects_of(graph, Callees({}.get, {}.get, {}.get, {}.get, ())).nodes


def test_ranking_stems_splits_names_and_favours_rare_words():
    none = straight()
    entries = [
        ("list-orders", "List the orders of a customer", none),
        ("quoteShipping", "Quote the delivery of an order", none),
        ("basket", "Add up an order", straight(BASKET)),
        ("echo", "Return the body", none),
    ]
    assert rank("ship order", entries) == ["quoteShipping", "list-orders", "basket"]
    assert rank("the prices", entries) == ["basket"]
    assert rank("deliveries", entries) == ["quoteShipping"]
    assert rank("weather", entries) == []
    assert len(rank(" ", entries)) == 4


def declaring(**root):
    rows = {"type": "array", "items": {"required": ["n"], "properties": {"n": {"type": "integer"}}}}
    fields = {"id": {"type": "string"}, "rows": rows, "address": {"required": ["town"]}}
    schema = {"body": {"required": ["id"], "properties": fields}, "header": {"required": ["X-Shop"]}}
    end = mapper("input.body.id -> output.body.id") | {"schema": {"body": {"properties": {"n": {"type": "integer"}}}}}
    return contract_of(GraphPlan(graph_of("root end", root={"mercury": "4.12", "schema": schema} | root, end=end)))


def test_a_schema_types_the_contract_and_adds_what_no_line_reads():
    contract = declaring()
    assert set(contract.inputs) == {
        Field("input.body.id", "string", True),
        Field("input.body.rows[].n", "integer", True),
        Field("input.body.address.town", None, False),
        Field("input.header.x-shop", None, True),
    }
    assert contract.outputs == (Field("output.body.id", "string", True), Field("output.body.n", "integer", False))
    assert contract.signature() == "(id: string, address?, rows?: array, header.x-shop) -> {id: string, n: integer}"


def test_a_schema_demands_nothing_if_a_handler_takes_other_input_or_in_4_11():
    assert required(declaring(exception="end")) == set()
    assert declaring(mercury="4.11").inputs == (Field("input.body.id", None, False),)
