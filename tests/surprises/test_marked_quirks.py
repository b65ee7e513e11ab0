"""Every quirk that is kept for Mercury's sake is named: by the checker if the graph shows it, else by the run."""

import pytest

from tests.surprises.cases import DIALECTS, computing, end_with

OLD, NEW = DIALECTS[:1], DIALECTS[1:]
DATA = {"rules": "limit=9 ; other=10 ; flag=false", "sums": "COMPUTE: y -> 1"}
BODY = {"n": 5, "zero": 0, "nine": "9", "ten": "10", "off": "false", "fruit": "plum", "unitCost": 2, "places": 9}
IF_WITH_MORE = "statement[]='''\nIF: true\nTHEN: {}\nELSE: next\n'''"

# What happens, in which dialects, the lines of `end`, the finding, and the run's warning or failure.
QUIRKS = [
    ("a chain compares a boolean", OLD, computing("5 > 4 > 3"), "chained-comparison", "chained-comparison"),
    ("a chain fails", NEW, computing("5 > 4 > 3"), "bad-expression", "wrong-type"),
    ("quotes gain apostrophes", OLD, computing('"{input.body.fruit}" == "plum"'), "text-comparison", "quoted-variable"),
    ("sent text is ordered as text", OLD, computing("{input.body.nine} > {input.body.ten}"), None, "text-comparison"),
    ("a property is text", OLD, computing("{rules.limit} > {rules.other}"), "text-comparison", "text-comparison"),
    ("text fails beside a number", OLD, computing("{rules.limit} > 5"), "text-comparison", "wrong-type"),
    ("the text false is true", DIALECTS, computing("{input.body.off} && true"), None, "text-comparison"),
    ("a test does not convert text", DIALECTS, computing("{rules.limit} * 2 > 5"), "text-comparison", "wrong-type"),
    ("+ joins in a test", DIALECTS, computing("{input.body.nine} + {input.body.ten} == '19'"), None, "text-comparison"),
    ("null is no operand", DIALECTS, computing("{input.body.n} == null"), "bad-expression", "bad-expression"),
    ("a result stays under its node", DIALECTS, "COMPUTE: model.v -> 1", "result-name", "result-name"),
    ("a ternary is a truth", OLD, computing("{input.body.n} > 3 ? 10 : 20"), *["compute-is-boolean"] * 2),
    ("a scaled test is a truth", OLD, computing("({input.body.n} > 3) * 100"), *["compute-is-boolean"] * 2),
    ("infinity is stored", OLD, computing("1 / {input.body.zero}"), None, "not-finite"),
    ("NaN is stored", OLD, computing("sqrt(0 - {input.body.n})"), None, "not-finite"),
    ("a target is one word", DIALECTS, IF_WITH_MORE.format("next please"), *["ignored-target-text"] * 2),
    ("later lines are dropped", DIALECTS, IF_WITH_MORE.format("next\nRESET: end"), *["ignored-target-text"] * 2),
    ("a comma stays in a target", DIALECTS, IF_WITH_MORE.format("sums, end"), *["unknown-node"] * 2),
    (
        "RESET takes properties too",
        DIALECTS,
        "RESET: rules ; MAPPING: rules.limit -> output.body",
        "reset-order",
        "reset-drops-properties",
    ),
    ("EXECUTE lowers case", DIALECTS, "EXECUTE: sums ; MAPPING: input.body.unitCost -> model.c", *["execute-case"] * 2),
    ("precision beats round", NEW, "DECIMAL: x -> round(1 / 3, 9, HALF_UP)", *["precision-overrides-round"] * 2),
    (
        "precision beats sent places",
        NEW,
        "DECIMAL: x -> round(1 / 3, {input.body.places}, HALF_UP)",
        None,
        "precision-overrides-round",
    ),
    ("empty braces are a variable", NEW, "f:json(text({})) -> output.body", "plugin-arguments", "plugin-failed"),
]


@pytest.mark.parametrize(
    ("dialect", "lines", "finding", "in_run"),
    [pytest.param(each, *rest, id=f"{name} in {each}") for name, dialects, *rest in QUIRKS for each in dialects],
)
def test_a_quirk_is_named(tools, dialect, lines, finding, in_run):
    built = end_with(tools, dialect, lines, BODY, **{name: text for name, text in DATA.items() if name in lines})
    assert built.findings[:1] == ([finding] if finding else [])
    told = [built.run, *built.run["warnings"]]
    assert [each for each in told if each.get("code") == in_run and each["fix"]]
