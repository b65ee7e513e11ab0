"""An author who is right hears nothing, and one who is wrong hears everything at once."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from engine.base.suggest import did_you_mean
from tests.surprises.cases import DIALECTS, URL, Built, commands_of, computing, end_with

each_dialect = pytest.mark.parametrize("dialect", DIALECTS)
BODY = {"name": "Ann", "due": None, "list": [None], "rows": [{"id": 1, "mail": None}], "yes": True}
COPY = "input.body.note -> model.note"


@each_dialect
@pytest.mark.parametrize(
    "lines",
    [
        f"{COPY} ; f:defaultValue(model.note, text(none)) -> output.body",
        f"{COPY} ; model.note -> model.again ; f:isNull(model.again) -> output.body",
        f"{COPY} ; f:validate(model.note, text(note; String)) -> model.x ; f:notNull(model.x) -> output.body",
        "input.body.home -> model.home ; f:defaultValue(model.home.city, text(none)) -> output.body",
        "f:notNull(input.body.note) -> model.has ; f:ternary(model.has, input.body.note, text(x)) -> output.body",
        "f:ternary(input.body.yes, input.body.name, input.body.nick) -> output.body",
        "f:defaultValue(input.body.name, input.body.nick) -> output.body",
        "input.body.due -> output.body.due",
        "input.body.due.day -> output.body.day",
        "input.body.list[0] -> output.body.first",
        "input.body.due -> model.due ; model.due -> output.body.due",
        "for_each[]=input.body.rows -> model.row ; DELAY: 0 ; MAPPING: model.row.mail -> model.mails[]",
    ],
)
def test_an_absence_that_is_handled_or_an_explicit_null_gives_no_warning(tools, dialect, lines):
    built = end_with(tools, dialect, lines, BODY)
    assert (built.run["ok"], built.warnings) == (True, [])


@each_dialect
@pytest.mark.parametrize(
    "lines",
    [
        COPY,
        "input.body.mail -> output.body.mail",
        "f:defaultValue(input.body.note, text(x)) -> model.a ; text(Re {input.body.note}) -> output.body",
        f"{COPY} ; f:defaultValue(model.note, text(x)) -> model.a ; model.note -> output.body",
        f"{COPY} ; text(x) -> model.note ; f:defaultValue(model.note, text(y)) -> output.body",
        "f:ternary(input.body.yes, input.body.nick, input.body.name) -> output.body",
        "f:defaultValue(input.body.note, input.body.nick) -> output.body",
    ],
)
def test_any_other_absence_still_does(tools, dialect, lines):
    assert end_with(tools, dialect, lines, BODY).warnings == ["no-value"]


@each_dialect
@pytest.mark.parametrize(("answer", "optional"), [({"mail": None}, ""), ({}, " ; optional[]=response.mail")])
def test_a_call_with_a_default_and_a_null_or_optional_field_gives_no_warning(tools, dialect, answer, optional):
    commands = commands_of(
        dialect,
        shop=f"{URL} ; input[]=page -> query.page",
        d=f"provider=shop ; input[]=page:1 ; output[]=response.mail -> result.mail{optional}",
        end="dictionary[]=d ; input[]=input.body.page -> page ; output[]=result.mail -> output.body.mail",
    )
    assert Built(tools, commands, mocks=[{"target": "shop", "body": answer}]).warnings == []


@pytest.mark.parametrize(("read", "warnings"), [('body.get("note", 1)', []), ('body["note"]', ["no-value"])])
def test_a_step_that_is_ready_for_an_absent_key_gives_no_warning(tools, read, warnings):
    lines = f"task=my.step ; input[]=input.body.note -> note ; python='''\ndef run(body):\n    return {read}\n'''"
    assert end_with(tools, "4.12", lines).warnings == warnings


def test_a_null_that_a_step_returns_gives_no_warning(tools):
    code = "def run(body):\n    return {'z': 1, 'a': 2, 'due': None}"
    assert (
        end_with(tools, "4.12", f"task=my.step ; output[]=result.due -> model.x ; python='''\n{code}\n'''").warnings
        == []
    )


def test_a_mock_is_unused_only_if_no_run_of_the_build_used_it(tools):
    commands = commands_of("4.12", end="task=no.op ; input[]=input.body.n -> n")
    mocks = [{"target": "no.op", "when": {"n": n}} for n in (1, 2, 3)]
    runs = tools.ok("build", script="\n".join(commands), bodies=[{"n": 1}, {"n": 2}], mocks=mocks)["runs"]
    messages = [[each["message"] for each in run["warnings"]] for run in runs]
    assert messages == [[], ["mocks[2], for no.op, answered no call"]]


def deployed(tools, dialect="4.11", links="root>end", **nodes):
    tools.ok("build", script="\n".join(commands_of(dialect, links, **{"end": "text(hi) -> output.body"} | nodes)))
    return tools.tool("deploy_graph", graph_id="spare")


@each_dialect
@pytest.mark.parametrize(
    ("lines", "code"),
    [
        ("IF: 1 > 0 ? gone : end", "unknown-node"),
        ("skill=graph.js", "graph-js"),
        ("task=no.such.task", "unknown-callee"),
        ("COMPUTE: x -> 1 +", "bad-expression"),
        ("provider=gone", "unknown-node"),
    ],
)
def test_an_error_that_no_run_can_meet_is_a_warning(tools, dialect, lines, code):
    reply = deployed(tools, dialect, spare=lines)
    assert reply["ok"] and (code, "warning") in [(each["code"], each["severity"]) for each in reply["findings"]]
    assert tools.ok("call_graph", graph_id="spare", body={})["body"] == "hi"


@pytest.mark.parametrize(
    ("links", "nodes", "code"),
    [
        ("root>end", {"end": "EXECUTE: spare", "spare": "COMPUTE: x -> 1 +"}, "bad-expression"),
        ("root>end", {"end": "dictionary[]=spare", "spare": "provider=shop", "shop": "method=GET"}, "missing-property"),
        ("root>a", {"a": "DELAY: 0 ; NEXT: {input.body.to}", "spare": "COMPUTE: x -> 1 +"}, "bad-expression"),
        ("root>end", {"spare": "text(x) -> model.cid"}, "bad-target"),
        ("root>a", {"spare": "IF: 1 > 0 ? gone : end"}, "end-unreachable"),
    ],
)
def test_an_error_that_a_run_can_meet_still_blocks_deployment(tools, links, nodes, code):
    assert deployed(tools, links=links, **nodes)["code"] == code


def test_a_refused_script_names_all_its_mistakes_and_no_echo(tools):
    script = """create node root
create node end
mapping[]=f:sort(input.body.l) -> output.body.a
mapping[]=f:split(input.body.s) -> output.body.b
craete node other
purpose=Lost with its node
create node test
statement[]=IF: true
THEN: end
ELSE: end
create node model
connect root to end with then
connect other to model with then
connect root to nowhere with then"""
    reply = tools.tool("build", script=script)
    assert (reply["code"], reply["script_line"], reply["draft"]) == ("unknown-plugin", 3, "unchanged")
    told = [(each["code"], each["script_line"]) for each in reply["more_mistakes"]]
    assert told == [
        ("unknown-plugin", 4),
        ("bad-command", 5),
        ("unquoted-multiline", 9),
        ("reserved-name", 11),
        ("unknown-node", 14),
    ]


@pytest.mark.parametrize("command", ["check", "run"])
def test_the_command_line_names_all_mistakes_too(tmp_path, command):
    (tmp_path / "two.txt").write_text("create node root\nmapping[]=a\nconnect root to nowhere with then", "utf-8")
    program = Path(sys.executable).with_name("minigraph")
    done = subprocess.run(
        [program, command, "two.txt"], cwd=tmp_path, capture_output=True, encoding="utf-8", check=False
    )
    assert re.findall(r"error ([a-z-]+)", done.stdout + done.stderr) == ["bad-mapping", "unknown-node"]


def test_mistakes_of_reading_and_of_applying_come_together(tools):
    reply = tools.tool("build", script="create node root\nmapping[]=a\nconnect root to nowhere with then")
    assert reply["code"] == "bad-mapping" and "nowhere" in reply["more_mistakes"][0]["error"]


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        *[(name, "help python") for name in ("sort", "sortBy", "split", "trim", "toUpperCase", "sum", "frobnicate")],
        ("floor", "COMPUTE: n -> floor("),
        ("filter", "help filter"),
        ("lenght", "Did you mean f:length"),
        ("divide", "Did you mean f:div("),
    ],
)
def test_an_unknown_plugin_points_to_the_real_way(tools, name, advice):
    script = "\n".join(commands_of("4.12", end=f"f:{name}(input.body) -> output.body"))
    assert advice in tools.tool("build", script=script)["fix"]


def test_a_suggestion_is_neither_the_input_nor_nonsense(tools):
    assert did_you_mean("sort", ["sort", "or"], "none") == "none"
    assert "help python" in end_with(tools, "4.12", computing("sort(1)")).reply["findings"][0]["fix"]


@each_dialect
def test_a_key_with_a_dot_is_offered_a_query_that_reaches_it(tools, dialect):
    body = {"k": "ann@x.com", "rates": {"ann@x.com": 7}}
    fix = end_with(tools, dialect, "input.body.rates.{input.body.k} -> output.body", body).run["warnings"][0]["fix"]
    query = fix.removeprefix("Did you mean ").removesuffix("?")
    assert end_with(tools, dialect, f"{query} -> output.body", body).body == 7


def test_a_read_of_what_execute_lowered_has_no_finding(tools):
    calc = "EXECUTE: sums ; MAPPING: input.body.x -> model.userId"
    commands = commands_of(
        "4.11", "root>calc>end", sums="COMPUTE: y -> 1", calc=calc, end="model.userid -> output.body"
    )
    built = Built(tools, commands, {"x": 5})
    assert (built.body, built.findings) == (5, ["execute-case"])
