"""What is shown, in which order, and what never is."""

import random
from dataclasses import replace
from itertools import pairwise

import pytest

from engine.analysis.checks import Finding, check_graph, new_findings
from engine.base.errors import Problem
from engine.language.model import Connection, Graph, Node
from tests.checks.drafts import ENVIRONMENT, check_commands, from_script, serious, sketch
from tests.checks.test_corpus import MISTAKES
from tests.checks.test_rules import ASK, CALL, CORRECT, COUNT, FAULTY, OUT, fetch, one


def graph_of(commands):
    return from_script("\n".join(commands))


def brought_by(script, commands):
    before = graph_of(commands)
    return [(f.code, f.node) for f in new_findings(before, from_script(script, before), ENVIRONMENT)]


def everything_said(commands):
    return " ".join(f"{finding} {finding.to_json()}" for finding in check_commands(commands)).lower()


def test_errors_come_before_warnings_and_hints():
    findings = check_commands(one("5 -> model.a ; int(1) -> input.x", root="name=x"))
    assert [f.severity for f in findings] == ["error", "warning", "hint"]


def test_a_line_gets_only_the_first_finding_that_fits():
    assert serious(check_commands(one("5 -> nowhere"))) == [("bad-target", "a")]


def test_a_broken_node_silences_flow_and_read_rules():
    commands = sketch("root>a", a="skill=graph.nope", root="purpose=x ; model.v -> output.body")
    assert serious(check_commands(commands)) == [("unknown-skill", "a")]


def test_an_error_cannot_be_ignored():
    assert serious(check_commands(one("int(1) -> x ; ignore[]=bad-target"))) == [("bad-target", "a")]


def test_a_finding_reads_as_one_entry():
    (finding,) = check_commands(one("input.name -> output.body"))
    assert str(finding).splitlines()[0].startswith("warning bad-source in a: input.name has no value")
    assert str(finding).splitlines()[1:] == [
        "  line: mapping[]=input.name -> output.body",
        "  fix: Write input.body.name.",
        "  use: mapping[]=input.body.name -> output.body",
    ]


def test_a_refusal_of_any_code_has_a_severity_and_a_fix():
    unknown, known = Finding.of(Problem("bad-name", "No")), Finding.of(Problem("no-purpose", "No"))
    assert (unknown.severity, known.severity) == ("error", "hint")
    assert unknown.fix
    assert known.fix


def test_connecting_to_a_refused_node_points_back_at_that_refusal():
    refusal, echo, other = check_commands(
        [*sketch("root>end"), "create node api", "connect root to api with x", "connect root to b with x"]
    )
    assert [f.severity for f in (refusal, echo, other)] == ["error", "hint", "error"]
    assert "reserved-name" in echo.message


@pytest.mark.parametrize(
    "line",
    [
        "input[]=text(hunter2-abc) -> header.x-api-key",
        "input[]=text(hunter2-abc) -> headers.x-api-key",
        "input[]=text(hunter2-abc) => header.x-api-key",
        "inputs[]=text(hunter2-abc) -> header.x-api-key",
        "input=text(hunter2-abc) -> header.x-api-key",
    ],
)
def test_no_finding_repeats_a_credential(line):
    said = everything_said(fetch(p=line, url=""))
    assert "x-api-key" in said
    assert "hunter2" not in said


@pytest.mark.parametrize(
    "lines", ["${TOKEN} -> model.x", "COMPUTE: x -> ${TOKEN}", "task=${TOKEN}", f"{CALL} ; ttl=${{TOKEN}}"]
)
def test_no_finding_repeats_a_configured_value(lines):
    said = everything_said(one(lines))
    assert "${token}" in said
    assert "s3cret" not in said


def test_a_changed_setting_is_noticed():
    graph = graph_of(one("task=${job}"))
    for value, expected in (("no.op", []), ("gone", [("unknown-callee", "a")]), (None, [("missing-setting", "a")])):
        assert serious(check_graph(graph, replace(ENVIRONMENT, setting={"job": value}.get))) == expected


def test_a_retry_is_reported_only_for_a_call_that_writes():
    handler = f"{COUNT} ; IF: {{model.n}} > 2 ? end : next ; RESET: a, h ; NEXT: a"
    reads, writes = (fetch(a="exception=h", d="", p=f"method={verb}", url="", h=handler) for verb in ("GET", "POST"))
    assert serious(check_commands(reads)) == []
    assert serious(check_commands(writes)) == [("single-shot-retry", "a")]


def test_a_handler_that_skips_an_item_is_no_retry():
    commands = sketch(
        "root>a>c>end", a=f"{CALL} ; exception=c", c=f"{COUNT} ; RESET: a, c ; IF: {{model.n}} < 3 ? a : next"
    )
    assert check_commands(commands, replace(ENVIRONMENT, single_shot=lambda graph, node: True)) == []


@pytest.mark.parametrize("commands", [*(case["fixed"] for case in MISTAKES[::3]), *CORRECT.values()])
def test_building_a_correct_graph_edit_by_edit_brings_no_error_or_warning(commands):
    graph = Graph()
    for command in commands:
        before, graph = graph, from_script(command, graph)
        assert serious(new_findings(before, graph, ENVIRONMENT)) == [], command


def test_an_edit_brings_its_own_mistake_and_not_older_ones():
    update = "update node a\nskill=graph.data.mapper\nmapping[]=5 -> model.a\nmapping[]=int(x) -> model.b"
    assert brought_by(update, one("5 -> model.a", end="6 -> model.c")) == [("bad-constant", "a")]


def test_a_connection_can_bring_a_mistake_elsewhere():
    assert brought_by("connect b to end with x", sketch("root>a>end root>b")) == [("missing-join", "end")]
    unjoined = sketch("root>a>b>j>end a>c", a=f"{ASK} ? b : c", j="join")
    assert brought_by("connect c to j with x", unjoined) == [("starved-join", "j")]


def test_editing_a_dictionary_brings_the_mistakes_of_those_around_it():
    found = brought_by("update node d\nwith type Dictionary\nprovider=p\ninput[]=key", fetch())
    assert set(found) == {("missing-parameter", "a"), ("undeclared-parameter", "a"), ("undeclared-parameter", "p")}


def test_deleting_what_is_still_needed_is_reported():
    assert brought_by("delete node b", one(f"{ASK} ? b : next", b=OUT)) == [("unknown-node", "a")]
    assert brought_by("delete node rules", one("rules.n -> output.body", rules="n=1")) == [("bad-source", "a")]
    assert brought_by("delete node end", one(OUT)) == [("missing-root-or-end", "end")]


def test_a_very_deep_graph_needs_no_recursion():
    names = ["root", *(f"n{number}" for number in range(3000))]
    nodes = {name: Node(name, ("Step",), {"purpose": "x"}) for name in [*names, "end"]}
    links = {link: Connection(*link, ()) for link in pairwise(names)}
    assert serious(check_graph(Graph(nodes, links), ENVIRONMENT)) == [("end-unreachable", "n2999")]


ODD_TEXTS = [
    *"{}[]().,:$*'\" \n-",
    "->",
    "${",
    "${rate}",
    "f:",
    "{error.source}",
    "result",
    "model",
    "root",
    "a",
    "\0",
    "é",
]
ODD_VALUES = [0, 1.5, True, "", [], {}, [None], [[1]], {"a": {"": None}}, ["->"], "end", "suspend", "graph.join"]


def mutated(value, chance):
    if type(value) is list and value and chance.random() < 0.9:
        return [mutated(item, chance) if chance.random() < 0.5 else item for item in value]
    if type(value) is not str or chance.random() < 0.1:
        return chance.choice(ODD_VALUES)
    at = chance.randrange(len(value) + 1)
    return value[:at] + chance.choice(["", *ODD_TEXTS]) + value[at + chance.choice((0, 1, 3, 99)) :]


def test_no_graph_makes_the_checker_raise(rounds=1500):
    chance = random.Random(4)
    environment = replace(ENVIRONMENT, single_shot=lambda graph, node: True)
    seeds = [graph_of(commands) for commands in (*CORRECT.values(), *(fault[2] for fault in FAULTY))]
    seeds += [graph_of(case["fixed"]) for case in MISTAKES]
    for _ in range(rounds):
        before, donor = chance.choices(seeds, k=2)
        node, other = (chance.choice(list(graph.nodes.values())) for graph in (before, donor))
        properties = node.properties | (other.properties if chance.random() < 0.3 else {})
        properties |= {key: mutated(value, chance) for key, value in properties.items() if chance.random() < 0.4}
        links = [tuple(chance.sample(list(before.nodes), 2)) for _ in range(chance.randrange(3))]
        connections = before.connections | {link: Connection(*link, ()) for link in links}
        after = Graph(before.nodes | {node.key: replace(node, properties=properties)}, connections)
        for finding in (*check_graph(after, environment), *new_findings(before, after, environment)):
            assert finding.message
            assert finding.fix


@pytest.mark.parametrize(
    ("lines", "code"),
    [
        ("COMPUTE: x -> {input.body.n} ** 2", "not-portable"),
        ("$.input.body.l[?(@.k = 1)] -> output.body", "not-portable"),
        ("f:concat(text(Hi {input.body.name}), text(!)) -> output.body", "quoted-variable"),
        ("COMPUTE: x -> ({input.body.n}) ** 2", None),
        ("text(Hi {input.body.name}) -> output.body", None),
    ],
)
def test_a_hint_is_given_only_where_it_applies(lines, code):
    found = [finding.code for finding in check_commands(one(lines)) if finding.code != "dialect-differs"]
    assert found == ([code] if code else [])
