import pytest

from engine.base.errors import Problem, Site
from engine.base.limits import Limits
from engine.language.dialects import MERCURY_4_11
from engine.language.formulas import find_formulas
from engine.language.model import MAPPER, MATH, Graph, Node
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import Context
from engine.language.statements import (
    Begin,
    Compute,
    if_target,
    next_target,
    parse_statement,
    reset_names,
)


def math(alias, *statements, **properties):
    return Node(alias, ("Step",), {"skill": MATH, "statement": list(statements), **properties})


def graph_of(*nodes):
    return Graph({node.key: node for node in nodes})


def expand(node, *others):
    return GraphPlan(graph_of(node, *others)).of(node)


def texts(lines):
    return [line.statement.text for line in lines]


def test_compute_splits_at_the_last_arrow_and_ignores_line_feeds():
    text = " cOmPuTe:a -> b ->1 +\n2"
    assert parse_statement(text, MERCURY_4_11) == Compute(text, "a -> b", "1 + 2")
    assert parse_statement(" begin ", MERCURY_4_11) == Begin(" begin ")


def test_the_parts_of_an_if_span_lines_and_the_first_of_each_counts():
    statement = parse_statement("if:\n1 &&\n2\nELSE: low\nthen:\nhigh\nTHEN: other\nmore", MERCURY_4_11)
    assert (statement.condition, statement.then.text, statement.otherwise.text) == ("1 && 2", "high", "low")
    assert not statement.indented
    assert parse_statement("IF: 1\n  THEN: a\nELSE: b", MERCURY_4_11).indented


def test_each_kind_of_target_is_cut_its_own_way():
    assert if_target(" a,b c") == "a,b"
    assert next_target(" ,a,b c") == "a"
    assert next_target(" , ") == ""
    assert reset_names('[a, b;c "d"]') == ["a", "b", "c", '"d"']


@pytest.mark.parametrize(
    ("text", "code", "fix"),
    [
        ("COMPUTE : a -> 1", "bad-statement", "no space before the colon"),
        ("model.a -> output.body.a", "bad-statement", "MAPPING:"),
        ("BEGIN:", "bad-statement", "no colon"),
        ("", "bad-statement", "COMPUTE:, IF:"),
        ("THEN: end", "incomplete-if", "three lines"),
    ],
)
def test_an_unknown_keyword_stops_the_node_before_any_statement(text, code, fix):
    (problem,) = expand(math("m", "COMPUTE: a -> 1", text)).refusals
    assert (problem.code, problem.node) == (code, "m")
    assert fix in problem.fix


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("COMPUTE: a = 1", "bad-statement"),
        ("COMPUTE: -> 1", "bad-statement"),
        ("MAPPING: int(1)", "bad-statement"),
        ("IF: 1 THEN: a ELSE: b", "incomplete-if"),
        ("IF:\nTHEN: a\nELSE: b", "incomplete-if"),
        ("IF: 1\nTHEN: a\nELSE:", "incomplete-if"),
    ],
)
def test_a_mistake_after_the_keyword_waits_until_it_is_reached(text, code):
    program = expand(math("m", "DELAY: 0", text))
    statement = program.expanded[1]
    assert not program.refusals
    assert statement.statement is None
    assert (statement.problem.code, statement.written) == (code, text)
    with pytest.raises(Problem):
        parse_statement(text, MERCURY_4_11)


@pytest.mark.parametrize(
    ("node", "code"),
    [
        (math("m"), "missing-property"),
        (math("m", statement="COMPUTE: a -> 1"), "missing-property"),
        (math("m", "MAPPING: a -> model.b", "NEXT: end"), "bad-statement"),
        (math("m", "EXECUTE: ghost"), "unknown-node"),
        (math("m", "EXECUTE: m"), "bad-statement"),
        (math("m", "EXECUTE: mapper"), "bad-statement"),
        (math("m", "EXECUTE: empty"), "missing-property"),
    ],
)
def test_a_node_without_runnable_statements_is_refused(node, code):
    program = expand(node, Node("mapper", (), {"skill": MAPPER}), math("empty"))
    assert [problem.code for problem in program.refusals] == [code]


def test_execute_borrows_statements_and_lowers_only_the_callers():
    module = math("Area", "COMPUTE: Size -> PI")
    program = expand(math("m", "EXECUTE: AREA", "COMPUTE: Net -> 1", "COMPUTE: net -> 1", "NEXT: End"), module)
    assert texts(program.expanded) == ["COMPUTE: Size -> PI", "compute: net -> 1", "compute: net -> 1", "next: end"]
    assert [line.site for line in program.expanded[:2]] == [
        Site("Area", "COMPUTE: Size -> PI"),
        Site("m", "COMPUTE: Net -> 1"),
    ]
    assert [bool(line.with_capitals) for line in program.expanded] == [False, True, False, False]
    assert [each.node for each in program.modules] == [module]


def test_execute_cannot_multiply_statements_without_limit():
    caller, module = math("m", *["EXECUTE: big"] * 3), math("big", *["DELAY: 0"] * 4)
    (problem,) = GraphPlan(graph_of(caller, module), Context(Limits(loop_items=10))).of(caller).refusals
    assert problem.code == "limit-exceeded"


@pytest.mark.parametrize(
    ("listed", "blocks"),
    [
        ("a BEGIN b END c", ("a", "b", "c")),
        ("a END b", ("", "a END b", "")),
        ("END a BEGIN b", ("END a", "b", "")),
        ("BEGIN a BEGIN END b END", ("", "a BEGIN", "b END")),
    ],
)
def test_the_first_begin_and_the_end_after_it_cut_the_list(listed, blocks):
    node = math(
        "m",
        *(word if word.isupper() else f"RESET:{word}" for word in listed.split()),
        for_each=["input.body -> model.item"],
    )
    found = (" ".join(texts(block)).replace("RESET:", "") for block in expand(node).blocks)
    assert tuple(found) == blocks


def test_only_text_that_nothing_can_write_is_a_formula():
    properties = {"f": "1 + 2", "deep": {"f": "3 * 4"}, "open": {"f": "5 - 6"}, "n": " 7", "yes": "true"}
    graph = graph_of(Node("r", (), properties), math("m", "MAPPING: input.body -> r.open", result={"f": "1 / 2"}))
    text = "{r.f} + {r.deep.f} + {r.open.f} + {r.n} + {r.yes} + {R.f} + {r} + {m.skill} + {m.result.f}"
    assert find_formulas(text, graph, MERCURY_4_11) == {"r.f": "1 + 2", "r.deep.f": "3 * 4"}
    assert find_formulas("{r.f} > 1", graph, MERCURY_4_11) == {}
