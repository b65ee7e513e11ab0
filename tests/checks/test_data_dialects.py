"""The rules on statements, expressions, mappings, plugins and queries, in each dialect."""

from dataclasses import replace

import pytest

from engine.language.dialects import MERCURY_4_12
from tests.checks.drafts import ENVIRONMENT, check_commands, serious, sketch, with_replacement
from tests.checks.test_corpus import MISTAKES

ZONES = 'keys=["near", "far"] ; near=["PT"] ; far=0..9 ; rate=2.50 ; off=false ; word=gold ; fee=3 + 4'


def graph(lines, dialect):
    return sketch("root>a>end", root=f"purpose=Test ; mercury={dialect}", a=lines, zones=ZONES)


def codes(lines, dialect, environment=ENVIRONMENT):
    found = check_commands(graph(lines, dialect), environment)
    return " ".join(finding.code for finding in found if finding.node == "a")


@pytest.mark.parametrize(
    ("lines", "old", "new"),
    [
        ("COMPUTE: x -> {input.body.n} > 3 ? 10 : 20", "compute-is-boolean", ""),
        ("COMPUTE: x -> ({input.body.n} > 3) * 20", "compute-is-boolean", "bad-expression"),
        ("COMPUTE: x -> {input.body.n} > 3 ? true : false", "", "bad-expression"),
        ("COMPUTE: x -> {input.body.n} > 3 ? 1 : false", "compute-is-boolean", "bad-expression"),
        ("COMPUTE: x -> '{input.body.n}' == 'gold'", "bad-expression", ""),
        ("COMPUTE: x -> \"{input.body.n}\" == 'gold'", "text-comparison", ""),
        ('COMPUTE: x -> "{input.body.n}" == "null"', "", "text-comparison"),
        ("COMPUTE: x -> 1 < {input.body.n} < 3", "chained-comparison", "bad-expression"),
        ("COMPUTE: x -> {input.body.n} / 0.0", "", "bad-expression"),
        ("COMPUTE: x -> max()", "", "bad-expression"),
        ("COMPUTE: x -> 'a' + true == {input.body.n}", "", ""),
        ("COMPUTE: t -> {input.body.n} > 3 ; COMPUTE: x -> {a.result.t} * 40", "", "bad-expression"),
        ("COMPUTE: t -> {input.body.n} > 3 ; COMPUTE: x -> {a.result.t} ? 40 : 0", "", ""),
        ("COMPUTE: x -> {zones.rate} > 2", "text-comparison", ""),
        ("COMPUTE: x -> {zones.rate} * 2 > 2", "text-comparison", "text-comparison"),
        ("COMPUTE: x -> {zones.fee} * 2", "", "bad-expression"),
        ("COMPUTE: x -> {zones.word} == 'gold' ? 1 : 2", "compute-is-boolean", "bad-expression"),
        ("COMPUTE: x -> {$.input.body.n} + 1", "", "bad-mapping"),
        ("DELAY: 0 ; MAPPING: text({$.input.body.n}) -> model.x", "", "bad-mapping"),
        ("precision=two ; COMPUTE: x -> 1", "", "bad-precision"),
        ("precison=2 ; COMPUTE: x -> 1", "", "ignored-property"),
        ("precision=two ; int(1) -> output.body", "", ""),
        ("text(Hi {input.body.n}!) -> output.body", "quoted-variable", ""),
        ("$.input.body.l[*] -> output.body", "wildcard-one-match", ""),
        ("$.input.body.l[?(@.a = 1)] -> output.body", "not-portable", "bad-mapping"),
        ("$.input.body.l[?@.a == '{input.body.k}'] -> output.body", "", ""),
        ("$.input.body.l[0]{input.body.k} -> output.body", "", "bad-mapping"),
        ("model.none -> output.body.a", "", "bad-source"),
        ("model.none -> model.a", "", ""),
        ("f:eq(input.body.a, input.body.b, input.body.c) -> output.body", "", "plugin-arguments"),
        ("f:eq(input.body.a, int(1), int(1)) -> output.body", "", "plugin-arguments"),
    ],
)
def test_a_line_is_judged_by_its_dialect(lines, old, new):
    assert (codes(lines, "4.11"), codes(lines, "4.12")) == (old, new)


@pytest.mark.parametrize(
    ("lines", "code"),
    [
        ("CONDITION: x -> {input.body.n} > 3 ? 1 : 0", ""),
        ("CONDITION: x -> n > 3", "missing-braces"),
        ("CONDITION: x -> {zones.off}", "text-comparison"),
        ("CONDITION: model.x -> true", "result-name"),
        ("DECIMAL: x -> round('{input.body.n}' * '1.5', 2, half_up)", ""),
        ("DECIMAL: x -> '{input.body.day}' < '2031-01-01' ? 1 : 2", ""),
        ("DECIMAL: x -> round({input.body.n}, 2)", "bad-expression"),
        ("DECIMAL: x -> round({input.body.n}, 2, NEAREST)", "bad-expression"),
        ("DECIMAL: x -> round({input.body.n}, 7, UP)", "precision-overrides-round"),
        ("DECIMAL: x -> sqrt({input.body.n})", "bad-expression"),
        ("DECIMAL: x -> 2 * PI", "bad-expression"),
        ("DECIMAL: x -> '06' + 1", "bad-expression"),
        ("DECIMAL: x -> 1e1500", "bad-expression"),
        ("DECIMAL: x -> 1 / 1e-400", ""),
        ("DECIMAL: x -> 1 ; CONDITION: y -> {a.result.x} > 5", ""),
        ("DECIMAL: x -> 1 ; CONDITION: y -> {a.result.x} * 2 > 5", "text-comparison"),
        ("DECIMAL: x -> 1 ; MAPPING: a.result.y -> output.body", "unwritten-read"),
        ("for_each[]=input.body.l -> model.n ; DECIMAL: x -> 0 ; DECIMAL: x -> {a.result.x} + 1", "accumulator-reset"),
        ("f:addDays(text(2031-02-30), int(1)) -> output.body", "plugin-arguments"),
        ("f:addDays(input.body.day) -> output.body", "plugin-arguments"),
        ("f:decimalRound(input.body.n, int(2), text(NEAREST)) -> output.body", "plugin-arguments"),
        ("f:decimalAdd(zones.word, zones.rate) -> output.body", "plugin-arguments"),
        ("f:lookup(zones, input.body.n) -> output.body", "plugin-arguments"),
        ("f:lookup(input.body.table, input.body.n) -> output.body", ""),
        ("f:minRange(zones.far) -> output.body", ""),
        ("f:minRange(zones.near) -> output.body", "plugin-arguments"),
    ],
)
def test_what_4_12_brought_is_checked(lines, code):
    assert codes(lines, "4.12") == code


@pytest.mark.parametrize(
    "lines",
    [
        "COMPUTE: x -> {input.body.n} > 3 ? true : false",
        "DECIMAL: x = 1 + 2",
        "f:eq(input.body.a, input.body.b, ignoreCase) -> output.body",
        "f:json(text({})) -> output.body",
    ],
)
def test_the_offered_line_mends_the_mistake(lines):
    commands = graph(lines, "4.12")
    (finding,) = (each for each in check_commands(commands) if each.node == "a")
    assert [each for each in check_commands(with_replacement(commands, finding)) if each.node == "a"] == []


@pytest.mark.parametrize(
    ("modifier", "severity"),
    [
        ("model.mode", "hint"),
        ("input.body.mode", "warning"),
        ("$.input.body.mode", "warning"),
        ("nobody.mode", "error"),
        ("ignoreCase", "error"),
        ("int(1)", "error"),
    ],
)
def test_a_modifier_that_a_run_may_supply_does_not_block_deployment(modifier, severity):
    lines = f"text(ignoreCase) -> model.mode ; f:eq(input.body.a, input.body.b, {modifier}) -> output.body"
    found = [each for each in check_commands(graph(lines, "4.12")) if each.node == "a"]
    assert [(each.code, each.severity) for each in found] == [("plugin-arguments", severity)]


def test_a_bad_setting_is_reported_where_no_precision_replaces_it():
    environment = replace(ENVIRONMENT, setting={"big.decimal.precision": -1}.get)
    assert codes("COMPUTE: x -> 1", "4.12", environment) == "bad-precision"
    assert codes("precision=2 ; COMPUTE: x -> 1", "4.12", environment) == ""
    assert codes("COMPUTE: x -> 1", "4.11", environment) == ""


def test_a_rounding_mode_may_have_capitals_beside_an_execute():
    lines = {"a": "EXECUTE: m ; DECIMAL: y -> round({a.result.x}, 2, HALF_UP)", "m": "DECIMAL: x -> 1"}
    found = check_commands(sketch("root>a>end", root="purpose=Test ; mercury=4.12", **lines))
    assert [finding.code for finding in found if finding.node == "a"] == []


def test_the_known_mistakes_are_judged_alike_but_for_the_traps_that_are_gone():
    environment = replace(ENVIRONMENT, dialect=MERCURY_4_12)
    changed = {
        case["id"]: [code for code, _ in new]
        for case in MISTAKES
        for commands in (case["commands"], case["fixed"])
        if (new := serious(check_commands(commands, environment))) != serious(check_commands(commands))
    }
    assert changed == {
        "bad-expression/quoted-placeholder": [],
        "compute-is-boolean/ternary": [],
        "compute-is-boolean/clamp": ["bad-expression"],
    }


PICK = "$.input.body.rows[?@.id == 7]"


@pytest.mark.parametrize(
    "lines",
    [
        f"{PICK} -> model.row ; model.row.name -> output.body.x",
        f"{PICK} -> model.row ; f:concat(model.row.name, text(!)) -> output.body.x",
        f"MAPPING: {PICK}.price -> model.price ; COMPUTE: x -> {{model.price}} * 2",
    ],
)
def test_a_list_that_is_read_as_its_one_match_is_named_once_the_graph_moves_to_4_12(lines):
    assert (codes(lines, "4.11"), codes(lines, "4.12")) == ("", "list-as-item")
    commands = graph(lines, "4.12")
    (finding,) = (each for each in check_commands(commands) if each.node == "a")
    assert [each for each in check_commands(with_replacement(commands, finding)) if each.node == "a"] == []


@pytest.mark.parametrize(
    "lines",
    [
        f"{PICK} -> model.row ; model.row[0].name -> output.body.x ; model.row -> output.body.y",
        f"{PICK} -> model.row ; f:getFirst(model.row) -> model.row ; model.row.name -> output.body.x",
        f"{PICK} -> model.row ; $.model.row..name -> output.body.x",
        "$.input.body.rows[0] -> model.row ; model.row.name -> output.body.x",
    ],
)
def test_a_list_that_is_read_as_one_is_sound(lines):
    assert codes(lines, "4.12") == ""


@pytest.mark.parametrize("pattern", ["BK-[0-9]{3}", "a{2,4}", "a{2,}", r"\\p{Lu}+"])
def test_braces_in_a_pattern_get_advice_that_works(tools, pattern):
    def built(argument):
        root = f"create node root\nmercury=4.12\npurpose=Test\npattern={pattern.replace(chr(92) * 2, chr(92))}"
        end = f"create node end\nskill=graph.data.mapper\nmapping[]=$.input.body[?match(@, {argument})] -> output.body"
        return tools.ok(
            "build", script=f"{root}\n{end}\nconnect root to end with done", bodies=[["BK-123", "aa", "AB"]]
        )

    wrong, right = built(f"'{pattern}'"), built("$.root.pattern")
    (finding,), (warning,) = wrong["findings"], wrong["runs"][0]["warnings"]
    assert "$.root.pattern" in finding["fix"] == warning["fix"]
    assert "replacement" not in finding
    assert (right["findings"], len(right["runs"][0]["output"]["body"])) == ([], 1)
