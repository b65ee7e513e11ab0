"""Lone matches, columns that slip, null in a filter, and offsets that are dropped."""

import pytest

from engine.analysis.checks import Finding
from engine.language.plugins.offsets import OFFSET_FIX
from tests.checks.drafts import with_replacement
from tests.surprises.cases import DIALECTS, URL, Built, commands_of, end_with

each_dialect = pytest.mark.parametrize("dialect", DIALECTS)
WHO = {"who": ["alexander", "bo", "bo"], "orders": [{"id": 1, "lines": [7, 8]}, {"id": 2, "lines": [9]}]}
ONE = "$.input.body.who[?(@ == 'alexander')]"


def mended(commands, built):
    return with_replacement(commands, Finding(**built.reply["findings"][0]))


@pytest.mark.parametrize(
    ("lines", "bare", "listed"),
    [
        (f"{ONE} -> model.hits ; f:length(model.hits) -> output.body", 9, 1),
        (f"f:length({ONE}) -> output.body", 9, 1),
        (f"{ONE} -> model.a ; model.a -> model.b ; f:includes(model.b, text(alex)) -> output.body", True, False),
        (f"{ONE} -> model.a ; f:defaultValue(model.a, text()) -> model.a ; f:length(model.a) -> output.body", 9, 1),
        ("$.input.body.who[:1] -> model.a ; f:uniqueSet(model.a) -> output.body", None, ["alexander"]),
        (f"{ONE} -> model.a ; model.a[0] -> output.body", None, "alexander"),
        (f"{ONE} -> output.body.a ; text(x) -> output.body.a[]", {"a": ["x"]}, {"a": ["alexander", "x"]}),
        (f"for_each[]={ONE} -> model.w ; DELAY: 0 ; MAPPING: model.w -> output.body[]", None, ["alexander"]),
    ],
)
def test_a_lone_match_is_named_and_4_12_mends_it(tools, lines, bare, listed):
    old, new = (end_with(tools, dialect, lines, WHO) for dialect in DIALECTS)
    assert (old.body, old.findings, old.warnings[0]) == (bare, ["lone-match"], "lone-match")
    assert "mercury=4.12" in old.run["warnings"][0]["fix"]
    assert (new.body, new.findings, new.warnings) == (listed, [], [])


@pytest.mark.parametrize(
    "lines",
    [
        f"{ONE} -> output.body",
        "$.input.body.who[0] -> model.a ; f:length(model.a) -> output.body",
        f"{ONE} -> model.a ; input.body.who -> model.a ; f:length(model.a) -> output.body",
        "$.input.body.orders[?@.id == 1].lines -> model.a ; f:length(model.a) -> output.body",
    ],
)
def test_a_query_that_is_meant_to_give_one_value_is_left_alone(tools, lines):
    built = end_with(tools, "4.11", lines, WHO)
    assert (built.findings, built.warnings) == ([], [])


def test_a_column_of_one_match_is_a_hint_before_the_run_and_a_warning_in_it(tools):
    built = end_with(tools, "4.11", f"{ONE} -> model.c.who ; f:listOfMap(model.c) -> output.body", WHO)
    assert (built.body, built.findings, built.warnings) == ([], [], ["lone-match"])
    assert built.reply["findings"][0]["code"] == "lone-match"


def test_several_matches_give_no_warning_in_the_run(tools):
    built = end_with(tools, "4.11", "f:length($.input.body.who[*]) -> output.body", WHO)
    assert (built.body, built.findings, built.warnings) == (3, ["lone-match"], [])


def customers(dialect, end, optional=" ; optional[]=response.email"):
    outputs = "output[]=response.id -> result.id ; output[]=response.email -> result.email"
    return commands_of(
        dialect,
        "root>f>end",
        shop=f"{URL} ; input[]=id -> query.id",
        d=f"provider=shop ; input[]=id ; {outputs}{optional}",
        f="dictionary[]=d ; for_each[]=input.body -> model.id ; input[]=model.id -> id",
        end=end,
    )


def fetched(tools, commands, second=None):
    answers = [{"id": 4, "email": "d@"}, second or {"id": 5}, {"id": 6, "email": "f@"}]
    return Built(tools, commands, [4, 5, 6], mocks=[{"target": "shop", "times": 1, "body": each} for each in answers])


@each_dialect
def test_columns_out_of_step_are_named_and_the_replacement_mends_them(tools, dialect):
    commands = customers(dialect, "f:listOfMap(f.result) -> output.body")
    built = fetched(tools, commands)
    assert built.body[1] == {"id": 5, "email": "f@"}
    assert (built.findings, set(built.warnings)) == (["columns-out-of-step"], {"columns-out-of-step"})
    fixed = fetched(tools, mended(commands, built))
    assert ([row["email"] for row in fixed.body], fixed.findings, fixed.warnings) == (["d@", "", "f@"], [], [])


@each_dialect
def test_a_null_cell_in_columns_that_go_out_together_is_named(tools, dialect):
    built = fetched(tools, customers(dialect, "f.result -> output.body", ""), {"id": 5, "email": None})
    assert (built.findings, built.warnings) == ([], ["columns-out-of-step"])


@each_dialect
def test_an_optional_column_that_is_used_alone_is_left_alone(tools, dialect):
    built = fetched(tools, customers(dialect, "f.result.email -> output.body"))
    assert (built.body, built.findings, built.warnings) == (["d@", "f@"], [], [])


@pytest.mark.parametrize(
    "call",
    [
        "listOfMap(input.body.ab)",
        "listOfMap(input.body.a, input.body.b)",
        "updateListOfMap(input.body.r, input.body.a)",
    ],
)
def test_columns_of_different_lengths_are_named(tools, call):
    body = {"ab": {"a": [1, 2], "b": [1]}, "a": {"a": [1, 2]}, "b": {"b": [1]}, "r": [{"r": 1}]}
    assert end_with(tools, "4.12", f"f:{call} -> output.body", body).warnings == ["columns-out-of-step"]


@each_dialect
@pytest.mark.parametrize(("test", "ids"), [("@.due == null", [1, 2]), ("null != @['due']", [3, 4])])
def test_null_in_a_filter_is_named_and_the_replacement_mends_it(tools, dialect, test, ids):
    rows = [{"id": 1, "due": None}, {"id": 2, "due": None}, {"id": 3, "due": 0}, {"id": 4, "due": False}]
    commands = commands_of(dialect, end=f"$.input.body[?({test})].id -> output.body")
    built = Built(tools, commands, rows)
    assert built.body != ids and (built.findings, built.warnings[0]) == (["null-in-filter"], "null-in-filter")
    fixed = Built(tools, mended(commands, built), rows)
    assert (fixed.body, fixed.findings, fixed.warnings) == (ids, [], [])


@pytest.mark.parametrize("test", ["@ == null", "@.a == null || !@.a", "@.a == '@.b == null'"])
def test_other_mentions_of_null_are_left_alone(tools, test):
    built = end_with(tools, "4.12", f"$.input.body[?({test})] -> output.body", [None, {"a": 1}])
    assert (built.findings, built.warnings) == ([], [])


@each_dialect
@pytest.mark.parametrize(
    ("zone", "pattern", "ending", "findings", "warnings"),
    [
        ("UTC", "XXX", "+05:30", ["offset-ignored"], ["offset-ignored"]),
        ("UTC", "XXX", "+00:00", ["offset-ignored"], []),
        ("UTC", " z", " EST", ["offset-ignored"], ["offset-ignored"]),
        ("UTC", "'Z'", "Z", [], []),
        ("Asia/Kolkata", "'Z'", "Z", [], ["offset-ignored"]),
        ("Asia/Kolkata", "Z", "+0530", ["offset-ignored"], []),
    ],
)
def test_an_ignored_offset_is_named(tools, monkeypatch, dialect, zone, pattern, ending, findings, warnings):
    monkeypatch.setattr("engine.runtime.run.Run.zone", lambda run: zone)
    line = f"f:parseDateTime(input.body.t, text(yyyy-MM-dd HH:mm{pattern}; local)) -> output.body"
    built = end_with(tools, dialect, line, {"t": f"2026-03-01 09:00{ending}"})
    assert (built.body, built.findings, built.warnings) == ("2026-03-01 09:00:00.000", findings, warnings)


@pytest.mark.parametrize("time", ["2026-03-01T09:00:00+05:30", "2026-03-01T03:30:00Z"])
def test_the_step_that_the_offsets_fix_gives_works(tools, time):
    code = f"import datetime\ndef run(body):\n    return {OFFSET_FIX.partition(': ')[2].removesuffix('.')}"
    lines = f"task=to.utc ; input[]=input.body -> * ; output[]=result -> output.body ; python='''\n{code}\n'''"
    assert end_with(tools, "4.12", lines, {"time": time}).body == "2026-03-01T03:30:00+00:00"
