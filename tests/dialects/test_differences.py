"""The lines that are listed as differing between the dialects, and those that are not."""

from dataclasses import fields, replace

import pytest

from engine.analysis.checks import check_graph
from engine.analysis.checks.upgrade import graph_upgrade
from engine.analysis.dialects import table
from engine.language.dialects import DIFFERENCES, MERCURY_4_12, Dialect
from engine.language.model import Node
from tests.checks.drafts import ENVIRONMENT, from_script
from tests.dialects.sketches import script
from tests.support.dialects import in_dialect
from tests.support.tools import Tools

SHOW = " ; MAPPING: a.result -> output.body.result"


def listed(text):
    return {each.difference for each in graph_upgrade(from_script(text), ENVIRONMENT).sightings}


# For each difference: a graph, and a body for which the dialects really give two answers.
WITNESSES = [
    ("typed_statements", script(a="DECIMAL: x -> 0.1 + 0.2" + SHOW), {}),
    ("typed_statements", script(a="precision=high ; COMPUTE: x -> 1"), {}),
    ("numeric_ternaries", script(a="COMPUTE: x -> 2 > 1 ? 5 : 9" + SHOW), {}),
    ("strict_booleans", script(a="COMPUTE: big -> 2 > 1 ; COMPUTE: x -> {a.result.big} * 40"), {}),
    ("strict_booleans", script(a="COMPUTE: x -> {input.body.is_gold} * 40"), {"is_gold": True}),
    ("strict_booleans", script(a="COMPUTE: x -> 3 > 2 > 0"), {}),
    ("strict_booleans", script(a="COMPUTE: x -> true"), {}),
    ("finite_arithmetic", script(a="COMPUTE: x -> min(1, 4 / {input.body.n})"), {"n": 0}),
    ("finite_arithmetic", script(a="COMPUTE: x -> sqrt({input.body.n})"), {"n": -4}),
    ("decimal_text_comparison", script(a="COMPUTE: x -> {input.body.n} < '30'" + SHOW), {"n": "8"}),
    (
        "decimal_text_comparison",
        script(a="COMPUTE: x -> {input.body.n} < {input.body.m}" + SHOW),
        {"n": "8", "m": "30"},
    ),
    ("decimal_text_comparison", script(a="limit=10 ; COMPUTE: x -> {a.limit} > 3"), {}),
    ("round_half_away", script(a="COMPUTE: x -> round({input.body.n})" + SHOW), {"n": -2.5}),
    ("required_variables", script(a="COMPUTE: x -> true || {input.body.n} > 1"), {}),
    ("required_variables", script(a="COMPUTE: x -> '{input.body.n}' == 'null'"), {}),
    ("bare_text_in_strings", script(a="COMPUTE: x -> \"{input.body.t}\" == 'a'" + SHOW), {"t": "a"}),
    ("checked_text_variables", script(a="COMPUTE: x -> {rules.sum}", rules="sum=1 + 2"), {}),
    ("checked_text_variables", script(a="COMPUTE: x -> {input.body.t}.5"), {"t": "-3"}),
    ("bare_source_variables", script(a="text(Hi {input.body.t}!) -> output.body.x"), {"t": "a"}),
    ("no_query_variables", script(a="text({$.input.body.t}) -> output.body.x"), {"t": "a"}),
    ("reserved_iteration_index", script(a="int(1) -> model.iteration_index"), {}),
    ("absent_source_keeps_target", script(a="int(1) -> output.body.x ; input.body.x -> output.body.x"), {}),
    ("absent_source_keeps_target", script(a="input.body.x -> output.body.l[] ; int(1) -> output.body.l[]"), {}),
    ("absent_source_keeps_target", script(a="input.body -> output.body", end="model.none -> output.body.x"), {"x": 1}),
    (
        "call_output_clears_model",
        script(root="int(1) -> model.x", a="task=no.op ; output[]=result.x -> model.x", end="model.x -> output.body.x"),
        {},
    ),
    ("plugin_sets", script(a="f:eq(int(1), int(1), int(1)) -> output.body.x"), {}),
    ("plugin_sets", script(a="f:eq(text(a), text(A), text(ignoreCase)) -> output.body.x"), {}),
    ("indefinite_queries_give_lists", script(a="$.input.body.l[*] -> output.body.x"), {"l": [1]}),
    (
        "placed_query_variables",
        script(a="$.input.body.l[?(@ == '{input.body.t}')] -> output.body.x"),
        {"l": ["a", "a"], "t": "a"},
    ),
    ("whole_query_arguments", script(a="f:length($.input.body.l[0,1]) -> output.body.x"), {"l": [1, 2]}),
    ("queries_checked_first", script(idle="$.input.body[ -> output.body.x"), {}),
    (
        "failure_ends_node",
        script(
            "root>a>end h>end",
            a="extension=example-fetch ; for_each[]=input.body.l -> model.n ; input[]=model.n -> person_id"
            " ; output[]=text(mapped) -> output.body.x ; exception=h",
            h="error.code -> output.body.code",
        ),
        {"l": [1]},
    ),
    ("task_headers", script(a="task=no.op", end="a.header -> output.body.x"), {}),
    ("async_children", script(a="async=no ; int(1) -> output.body.x"), {}),
    ("progress_events", script(a="task=no.op ; input[]=text(x) -> header.x-return-path"), {}),
    ("node_servers", script(a="server=east"), {}),
    ("task_needs_its_skill", script(a="task=laundry ; skill="), {}),
    ("empty_values_dropped", script(a="note=${nothing}"), {}),
    ("declared_schemas", script(root="schema.body.required[]=name"), {}),
]


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    with Tools(tmp_path_factory.mktemp("workspace")) as opened:
        yield opened


def test_each_field_of_a_dialect_has_a_way_to_find_its_lines_or_a_reason_why_none_shows_it():
    found = {*table.IN_EXPRESSIONS, *table.IN_SOURCES, *table.IN_NODES, *table.FOUND_ELSEWHERE}
    assert found | set(table.NO_LINE) == {each.name for each in fields(Dialect)} - {"name"} == set(DIFFERENCES)
    assert found.isdisjoint(table.NO_LINE)


@pytest.mark.parametrize(("difference", "text", "body"), WITNESSES, ids=[each[0] for each in WITNESSES])
def test_a_line_that_gives_two_answers_is_listed(tools, difference, text, body):
    old, new = (tools.run(in_dialect(name, text), body) for name in ("4.11", "4.12"))
    assert (old["ok"], old.get("output")) != (new["ok"], new.get("output"))
    assert difference in listed(text)


@pytest.mark.parametrize(
    ("difference", "nodes"),
    [
        ("escaped_target_backslashes", {"a": "DELAY: 0 ; NEXT: {input.body.to} !"}),
        ("item_positions", {"a": "extension=piggy-bank ; for_each[]=input.body.l -> model.n ; input[]=model.n -> n"}),
        ("caller_in_input", {"a": "input -> output.body"}),
        ("queries_checked_first", {"prices": "provider=shop ; input[]=price:$5"}),
    ],
)
def test_a_line_whose_difference_takes_more_than_one_dry_run_to_show_is_listed(difference, nodes):
    assert difference in listed(script(**nodes))


def test_a_line_that_reads_a_ternarys_number_is_not_said_to_fail():
    text = script(a="COMPUTE: fee -> {input.body.n} > 3 ? 10 : 20 ; COMPUTE: x -> {a.result.fee} + 1")
    assert listed(text) == {"numeric_ternaries"}


def test_an_empty_list_from_a_file_is_listed():
    graph = from_script(script())
    graph = replace(graph, nodes=graph.nodes | {"a": Node("a", ("Step",), {"rules": {"none": []}})})
    assert [each[:3] for each in graph_upgrade(graph, ENVIRONMENT).sightings] == [
        ("empty_values_dropped", "a", "rules.…")
    ]


@pytest.mark.parametrize(
    "text",
    [
        script(a="input.body.x -> output.body.x ; input.body.y -> output.body.y"),
        script(a="COMPUTE: x -> {input.body.n} / -2 + {input.body.n} % +3"),
        script(a="int(1) -> output.body.x ; f:defaultValue(input.body.x, int(2)) -> output.body.x"),
        script(root="int(1) -> output.body.x ; int(2) -> model.x", a="model.x -> output.body.x"),
        script(
            "root>a b>end c>end",
            a="IF: {input.body.n} > 1 ? b : c",
            b="input.body.b -> output.body.x",
            c="input.body.c -> output.body.x",
        ),
        script(a="COMPUTE: x -> {input.body.a} * {input.body.b} / 100 + {input.body.a} ** 2"),
        script(a="COMPUTE: x -> round(abs({input.body.a}))"),
        script(a="IF: {input.body.tier} == 'gold' ? end : next"),
        script(a="IF: {input.body.n} > 1 && {input.body.n} < 9 ? end : next"),
        script(root="int(0) -> model.n", a="IF: {input.body.m} > 1 && {model.n} < {input.body.m} ? end : next"),
        script(a="text(Hi {input.body.t}) -> output.body.x ; $.input.body.l[0].{input.body.t} -> model.y"),
        script(a="task=no.op ; output[]=result.x -> model.x ; output[]=result -> output.body"),
        script(a="task=no.op ; output[]=result -> model.x ; exception=h", h="RESET: a, h ; NEXT: a"),
        script(a="extension=child ; input[]=input.body.n -> n ; async=false"),
    ],
)
def test_a_line_that_means_the_same_is_not_listed(text):
    assert listed(text) == set()


def test_a_value_that_only_one_branch_sets_may_be_missing():
    nodes = {"a": "IF: {input.body.n} > 1 ? b : end", "b": "int(1) -> model.x", "end": "model.x -> output.body.x"}
    assert listed(script("root>a b>end", root="int(0) -> output.body.x", **nodes)) == {"absent_source_keeps_target"}


def hints(text, environment=ENVIRONMENT):
    return [each for each in check_graph(from_script(text), environment) if each.code == "dialect-differs"]


@pytest.mark.parametrize(("count", "is_cut"), [(15, False), (16, True)])
def test_the_hint_lists_a_small_graphs_every_line_and_else_says_how_to_see_more(count, is_cut):
    (hint,) = hints(script(a=" ; ".join(f"$.input.body.l[{n}:] -> model.l{n}" for n in range(count))))
    assert hint.message.count("$.input.body.l[") == 15
    assert ("and 1 more" in hint.message, "ignore[]=dialect-differs" in hint.message) == (is_cut, is_cut)


def test_one_hint_lists_the_lines_with_both_meanings():
    text = script(a="COMPUTE: x -> round({input.body.n})", end="$.input.body.l[?(@ > 1)] -> output.body.l")
    (hint,) = hints(text)
    assert (hint.severity, hint.node, hint.replacement) == ("hint", "root", "mercury=4.11")
    assert "statement[]=COMPUTE: x -> round({input.body.n}) in a" in hint.message
    for difference in ("round_half_away", "indefinite_queries_give_lists"):
        assert all(meaning in hint.message for meaning in DIFFERENCES[difference])
    assert hints(in_dialect("4.11", text)) == hints(in_dialect("4.12", text)) == []


def test_a_graph_that_leans_on_the_workspaces_dialect_is_told_so():
    (hint,) = hints(script(a="DECIMAL: x -> 1"), replace(ENVIRONMENT, dialect=MERCURY_4_12))
    assert hint.replacement == "mercury=4.12" and "DECIMAL: x -> 1 in a" in hint.message


def test_the_hint_shows_no_credential_and_no_configured_value():
    (hint,) = hints(script(a="task=no.op ; input[]=f:eq(text(${TOKEN}), int(1), int(1)) -> x"))
    assert "${TOKEN}" in hint.message and "s3cret" not in hint.message
