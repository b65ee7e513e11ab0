"""What only 4.12 has, in a graph or a flow that runs as 4.11: on each way in."""

import json

import pytest

from tests.dialects.sketches import script
from tests.support.dialects import current, deploy, in_dialect
from tests.support.flows import task, text_of
from tests.support.server import minigraph
from tests.support.tools import Tools

MONEY = script(
    a="DECIMAL: net -> {input.body.price} * 3 ; CONDITION: big -> {a.result.net} > 9",
    end="f:decimalAdd(a.result.net, text(0.10)) -> output.body.total",
)
GOLD = "f:eq(input.body.tier, text(gold), text(ignoreCase))"
ADD_THE_LINE = "Add the line mercury=4.12 to root."


@pytest.fixture
def tools(tmp_path):
    with Tools(tmp_path) as opened:
        yield opened


def serious(reply):
    return [each for each in reply.get("findings", ()) if each["severity"] != "hint"]


def codes(rows):
    return [each["code"] for each in rows]


def write_flow(workspace, flow_id, *rules):
    (workspace / "flows").mkdir(exist_ok=True)
    text = text_of(task("only", input=list(rules), output=["result -> output.body"]), flow_id=flow_id)
    (workspace / "flows" / f"{flow_id}.yml").write_text(text, encoding="utf-8")


def test_one_error_lists_the_lines_and_its_replacement_mends_them_all(tools):
    (error,) = serious(tools.ok("build", script=MONEY))
    assert (error["code"], error["node"], error["fix"]) == ("needs-dialect", "root", ADD_THE_LINE)
    assert all(line in error["message"] for line in ("DECIMAL: net", "CONDITION: big", "f:decimalAdd(a.result.net"))
    assert serious(tools.tool("check_graph")) == [error]
    refused = tools.tool("deploy_graph", graph_id="money")
    assert (refused["code"], refused["fix"]) == ("needs-dialect", ADD_THE_LINE)
    mended = MONEY.replace("create node root\n", f"create node root\n{error['replacement']}\n")
    assert serious(tools.ok("build", script=mended)) == []


@pytest.mark.parametrize("line", ["DECIMAL: x -> 1", "CONDITION: x -> true", "f:json(text([])) -> output.body"])
def test_a_run_fails_with_the_line_to_add(tools, line):
    run = tools.run(script(a=line))
    assert (run["ok"], run["fix"]) == (False, ADD_THE_LINE)


def test_a_query_that_4_11_cuts_at_its_comma_needs_the_line_too(tools):
    reply = tools.ok("build", script=script(a="f:length($.input.body['a','b']) -> output.body"))
    assert codes(serious(reply)) == ["needs-dialect"]


def test_another_mistake_on_such_a_line_is_still_reported(tools):
    reply = tools.ok("build", script=script(a="f:json(input.body.t) -> input.body.t"))
    assert codes(serious(reply)) == ["needs-dialect", "bad-target"]


@pytest.mark.parametrize(("root", "expected"), [("mercury=4.12", []), ("purpose=Test", ["needs-dialect"])])
def test_a_console_waits_for_a_root_that_comes_later(tools, root, expected):
    early = tools.ok("command", command="create node a\nskill=graph.data.mapper\nmapping[]=f:json(text([])) -> model.l")
    assert serious(early) == []
    assert codes(serious(tools.ok("command", command=f"create node root\n{root}"))) == expected


def test_an_edit_reports_its_own_lines_and_a_change_of_dialect_all(tools):
    tools.ok("build", script=MONEY)
    (error,) = serious(tools.ok("command", command="create node b\nskill=graph.math\nstatement[]=DECIMAL: own -> 1"))
    assert "DECIMAL: own" in error["message"] and "DECIMAL: net" not in error["message"]
    tools.ok("build", script=current(script(a="COMPUTE: x -> 2 > 1 ? 5 : 9", end="f:json(text([])) -> output.body")))
    older = tools.ok("command", command="update node root\npurpose=Test\nmercury=4.11")
    assert codes(serious(older)) == ["needs-dialect", "compute-is-boolean"]


@pytest.mark.parametrize(
    "nodes",
    [
        {"root": "purpose=Test ; schema.body.required[]=name"},
        {"a": "extension=example-echo ; input[]=int(1) -> n ; async=true"},
        {"a": "task=no.op ; progress=Working"},
        {"a": "progress=Halfway"},
        {"a": "task=no.op ; server.url=http://127.0.0.1:1 ; server.header[]=Authorization: hush-hush"},
        {"a": "COMPUTE: x -> 1 ; precision=2"},
        {"a": f"{GOLD} -> model.gold"},
        {"a": "input.parent_graph -> model.caller"},
        {"a": "model.iteration_index -> model.position"},
    ],
)
def test_what_4_11_ignores_is_a_warning_and_the_graph_runs_as_before(tools, nodes):
    built = tools.ok("build", script=script(end="int(1) -> output.body.n", **nodes))
    assert [(each["code"], each["severity"]) for each in serious(built)] == [("dialect-ignored", "warning")]
    assert "hush-hush" not in json.dumps(built)
    tools.ok("deploy_graph", graph_id="old")
    run, call = tools.ok("run", body={}), tools.ok("call_graph", graph_id="old", body={})
    assert run["output"]["body"] == call["body"] == {"n": 1}
    assert "dialect-ignored" in codes(run["warnings"]) and "dialect-ignored" in codes(call["warnings"])


def test_a_node_can_say_that_the_property_is_its_own_data(tools):
    built = tools.ok("build", script=script(a="task=no.op ; progress=50% ; ignore[]=dialect-ignored"), bodies=[{}])
    assert serious(built) == [] and not built["runs"][0].get("warnings")


def test_a_column_named_progress_is_data_if_the_graph_reads_it(tools):
    assert serious(tools.ok("build", script=script(a="labels.progress -> output.body", labels="progress=Avance"))) == []


def test_a_graph_that_writes_the_iteration_index_owns_it(tools):
    text = script(root="purpose=Test ; int(1) -> model.iteration_index", a="model.iteration_index -> output.body.n")
    assert serious(tools.ok("build", script=text)) == []


def test_a_run_is_warned_of_its_children_too(tools, tmp_path):
    deploy(tmp_path, "child", script(a="task=no.op ; progress=Working"))
    write_flow(tmp_path, "gold", f"{GOLD} -> gold")
    calls = {
        name: f"extension={callee} ; input[]=text(GOLD) -> tier"
        for name, callee in (("a", "child"), ("b", "flow://gold"))
    }
    of_graph, of_flow = tools.run(current(script("root>a>b>end", **calls)))["warnings"]
    assert of_graph["message"].startswith("child: ") and of_graph["fix"].startswith(ADD_THE_LINE)
    assert of_flow["message"].startswith("gold: ") and "[compat]" in of_flow["fix"]


@pytest.mark.parametrize(("value", "meant"), [("4.12.30", "mercury=4.12"), ("5", None), ("4.1", None)])
def test_an_unknown_dialect_is_a_warning(tools, value, meant):
    built = tools.ok("build", script=in_dialect(value, script(a="int(1) -> output.body.n")), bodies=[{}])
    (warning,) = serious(built)
    assert (warning["code"], warning["line"], warning.get("replacement")) == (
        "unknown-dialect",
        f"mercury={value}",
        meant,
    )
    assert built["runs"][0]["ok"] and codes(tools.ok("run", body={})["warnings"]) == ["unknown-dialect"]


def test_a_flow_gets_one_error_whose_fix_is_the_workspaces_setting(tools, tmp_path):
    write_flow(tmp_path, "late", "f:addDays(input.body.day, int(1)) -> day", "f:json(input.body.t) -> more")
    (error,) = json.loads(minigraph("check", "--workspace", ".", "--json", cwd=tmp_path).stdout)["findings"]
    assert error["code"] == "needs-dialect" and "f:addDays and f:json" in error["message"]
    caller = script(a="extension=flow://late ; input[]=text(2030-01-31) -> day ; input[]=text([]) -> t")
    assert 'mercury = "4.12" under [compat]' in error["fix"] and "[compat]" in json.dumps(tools.run(caller))
    (tmp_path / "minigraph.toml").write_text('[compat]\nmercury = "4.12"', encoding="utf-8")
    assert tools.run(caller)["ok"]


def test_upgrade_lists_the_graphs_and_flows_of_a_workspace(tmp_path):
    rounding = script(a="COMPUTE: x -> round({input.body.n})")
    for graph_id, text in {"new": current(rounding), "old": in_dialect("4.11", rounding), "same": script()}.items():
        deploy(tmp_path, graph_id, text)
    write_flow(tmp_path, "ids", "$.input.body.l[*].id -> ids", "input.header.X-Id -> id", "input.body.n -> n")
    report = json.loads(minigraph("check", "--workspace", ".", "--upgrade", "--json", cwd=tmp_path).stdout)
    assert {each["file"]: [found["difference"] for found in each["differences"]] for each in report["files"]} == {
        "graphs/new.json": [],
        "graphs/old.json": ["round_half_away"],
        "graphs/same.json": [],
        "flows/ids.yml": ["indefinite_queries_give_lists", "flow_headers_in_any_case"],
    }
    (line,) = report["files"][3]["differences"][0]["lines"]
    assert line["line"] in (tmp_path / "flows/ids.yml").read_text("utf-8").split("\n")[line["line_number"] - 1]
    assert report["ok"]
    strict = minigraph("check", "--workspace", ".", "--upgrade", "--strict", cwd=tmp_path)
    assert strict.returncode == 1 and "4 checked: 3 lines differ" in strict.stdout
    assert "  a: statement[]=COMPUTE: x -> round({input.body.n})\n    4.11: round()" in strict.stdout


def test_upgrade_fails_on_a_file_that_it_cannot_read(tmp_path):
    deploy(tmp_path, "torn", script())
    (tmp_path / "graphs/torn.json").write_text("{", encoding="utf-8")
    done = minigraph("check", "--workspace", ".", "--upgrade", cwd=tmp_path)
    assert done.returncode == 1 and "graphs/torn.json: error" in done.stdout
