"""Mappings, queries and precision in whole 4.12 graphs and flows, on the real server."""

import re

import pytest

from tests.support.flows import task, text_of
from tests.support.server import ServerProcess

CONFIG = '[config]\n"big.decimal.precision" = {places}\n[compat]\nmercury = "4.12"\n'
ROWS = [{"id": 1, "tag": "it's", "on": True}, {"id": 2, "tag": 'a"\\\n', "on": False}, {"id": 3, "tag": "3"}]
FAILS = "fails"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    root = tmp_path_factory.mktemp("dialect")
    (root / "minigraph.toml").write_text(CONFIG.format(places=2), encoding="utf-8")
    (root / "flows").mkdir()
    flows = {
        "find": ["input.body.k -> model.k", "$.input.body.rows[?@.id == {model.k}].tag -> found"],
        "broken": ["f:length($.input[) -> found"],
    }
    for name, rules in flows.items():
        text = text_of(task("only", input=rules, output=["result.found -> output.body"]), flow_id=name)
        (root / "flows" / f"{name}.yml").write_text(text, encoding="utf-8")
    with ServerProcess(root) as running:
        yield running


def built(server, lines, body=None, more="", root=""):
    script = f"create node root\n{root}\ncreate node end\n{lines}\nconnect root to end with then\n{more}"
    return server.tool("build", script=script, bodies=[body or {}])


def answer(server, *lines, body=None, skill="data.mapper", **options):
    key = {"data.mapper": "mapping[]=", "math": "statement[]="}.get(skill, "")
    written = (line if re.match(r"\w+(\[\])?=", line) else key + line for line in lines)
    (run,) = built(server, "\n".join([f"skill=graph.{skill}", *written]), body, **options)["runs"]
    return run["output"].get("body") if run["ok"] else FAILS


def test_a_stored_null_is_written_and_an_absent_value_is_not(server):
    lines = (
        "input.body.l[0] -> output.body.l[]",
        "input.body.l[5] -> output.body.l[]",
        "$.input.body.l[0] -> output.body.l[]",
        "input.body.l[{input.body.i}] -> model.m.stored",
        "$.input.body.l[0] -> model.m.queried",
        "f:text(model.m) -> output.body.m",
    )
    assert answer(server, *lines, body={"l": [None], "i": 0}) == {"l": [None], "m": '{"stored":null}'}


def test_a_null_item_of_for_each_keeps_its_place(server):
    lines = ("for_each[]=input.body.l -> model.item", "DELAY: 0", "MAPPING: model.item -> output.body[]")
    assert answer(server, *lines, body={"l": [1, None]}, skill="math") == [1, None]


def test_a_call_output_writes_a_stored_null_only_to_the_model(server):
    lines = (
        "task=no.op",
        "input[]=input.body.l -> l",
        "output[]=result.l[0] -> output.body.l[]",
        "output[]=result.l[0] -> model.m.a",
        "output[]=result.l[1] -> model.m.l[]",
        "output[]=f:text(model.m) -> output.body.m",
    )
    assert answer(server, *lines, body={"l": [None]}, skill="task") == {"m": '{"a":null,"l":[null]}'}


@pytest.mark.parametrize(
    ("query", "value", "found"),
    [
        ("rows[?@.tag == {K}].id", "it's", [1]),
        ('rows[?@.tag == "{K}"].id', 'a"\\\n', [2]),
        ("rows[?@.tag == {K}].id", 3, []),
        ("rows[?@.id == {K}].id", "3", []),
        ("rows[?@.on == {K}].id", False, [2]),
        ("rows[?@.id != {K}].id", None, [1, 2, 3]),
        ("rows[?@.{K} == 2].id", "id", [2]),
        ("rows[?@.id == {K}]", {"a": 1}, FAILS),
        ("rows[{K}].id", "-1", 3),
        ("rows[{K}:].id", 2, [3]),
        ("rows[{K}].id", "0,1", FAILS),
        ("rows[{K}].id", 1.0, FAILS),
        ("rows[{K}].id", None, FAILS),
        ("ro{K}.id", "ws[1]", 2),
        ("{K}", "rows..id", FAILS),
        ("rows[0]{K}", ".id", FAILS),
        ("rows[?@.tag == '\\{K}']", "n", FAILS),
    ],
)
def test_a_variable_in_a_query_is_data_of_its_place(server, query, value, found):
    source = "$.input.body." + query.replace("{K}", "{input.body.k}")
    assert answer(server, f"{source} -> output.body", body={"rows": ROWS, "k": value}) == found


@pytest.mark.parametrize(
    "line",
    [
        "mapping[]=$.a[ -> model.x",
        "output[]=f:length($.a[?(@.b = 1)]) -> model.x",
        "for_each[]=text({ $.a}) -> model.x",
        "statement[]=NEXT: {$.a}",
        "statement[]=mapping: $5 -> model.x",
    ],
)
def test_a_line_that_never_runs_still_refuses_the_graph_in_4_12_only(server, line):
    options = {"more": f"create node unused\n{line}"}
    assert answer(server, "int(1) -> output.body", root="mercury=4.11", **options) == 1
    reply = built(server, "", **options)
    assert [reply["runs"][0]["code"], reply["findings"][0]["code"]] == ["bad-mapping", "bad-mapping"]


def test_the_setting_limits_places_unless_the_node_does(server):
    lines = ("MAPPING: f:setConfig(text(big.decimal.precision), int(5)) -> model.x", "DECIMAL: a -> 2 / 3")
    lines += ("MAPPING: end.result.a -> output.body",)
    assert answer(server, *lines, skill="math") == "0.67"
    assert answer(server, "precision=${places:3}", *lines, skill="math") == "0.667"


def test_a_bad_setting_fails_each_math_node_that_has_no_precision(tmp_path):
    (tmp_path / "minigraph.toml").write_text(CONFIG.format(places=2.0), encoding="utf-8")
    lines = ("COMPUTE: a -> 1", "MAPPING: end.result.a -> output.body")
    with ServerProcess(tmp_path) as server:
        assert answer(server, *lines, skill="math") == FAILS
        assert answer(server, "precision=2", *lines, skill="math") == 1.0
        assert answer(server, *lines, skill="math", root="mercury=4.11") == 1.0


def test_a_run_warns_when_the_limit_overrides_a_round(server):
    lines = "skill=graph.math\nstatement[]=DECIMAL: a -> round(1 / 3, {input.body.n}, UP)"
    (run,) = built(server, lines, {"n": 4})["runs"]
    assert [warning["code"] for warning in run["warnings"]] == ["precision-overrides-round"]


@pytest.mark.parametrize(
    ("flow", "key", "found"), [("find", "3", ["3"]), ("find", "1 || @.id", []), ("broken", 1, FAILS)]
)
def test_a_flow_takes_the_workspace_dialect_whatever_its_caller_has(server, flow, key, found):
    lines = (f"extension=flow://{flow}", "input[]=input.body.rows -> rows", "input[]=input.body.k -> k")
    lines += ("output[]=result -> output.body",)
    assert answer(server, *lines, body={"rows": ROWS, "k": key}, skill="extension", root="mercury=4.11") == found
