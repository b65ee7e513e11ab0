"""describe_graph format=diff."""

import pytest

from tests.review.vat import DEARER, HUNDRED, ORDER, VAT, deployed
from tests.support import workflows
from tests.support.tools import Tools

FETCH = """create node root
name=look
purpose=Look something up
create node ask
skill=graph.task
task=async.http.request
input[]=text(HOST) -> host
input[]=text(/echo) -> url
input[]=input.body.q -> parameters.query.q
output[]=result.path -> output.body.path
create node end
skill=graph.data.mapper
mapping[]=f:uuid() -> output.body.id
mapping[]=f:now(text(ms)) -> output.body.at
connect root to ask with then
connect ask to end with then"""
BRANCHING = """create node root
name=vat
purpose=Add VAT
create node calc
skill=graph.math
statement[]='''
IF: {input.body.net} > 1000
THEN: next
ELSE: end
'''
statement[]=COMPUTE: gross -> {input.body.net} * 1.25
statement[]=MAPPING: calc.result.gross -> output.body.gross
create node end
connect root to calc with then
connect calc to end with then"""


def diff(tools, **arguments):
    return tools.ok("describe_graph", format="diff", **arguments)


def test_a_changed_rate_shows_its_line_and_the_answers_of_tests_and_runs(tools):
    deployed(tools)
    tools.ok("test_graph", cases=[HUNDRED], save=True)
    call = tools.ok("call_graph", graph_id="vat", body={"net": 8})
    tools.ok("call_graph", graph_id="vat", body={"net": 8})
    tools.ok("build", script=DEARER, bodies=[{"net": 0}])
    found = diff(tools)
    line = "statement[]=COMPUTE: gross -> {input.body.net} * "
    assert found["nodes"] == [
        {"node": "calc", "change": "changed", "lines": [{"was": line + "1.25", "now": line + "1.5"}]}
    ]
    assert (found["against"], found["contract"], found["effects"]) == ("version 1", [], [])
    answers = found["answers"]
    assert (answers["played"], answers["same"], answers["not_played"], answers["unreached"]) == (3, 1, [], [])
    test, run = answers["changed"]
    assert (test["name"], test["text"]) == ("hundred", 'For {"net":100}, gross was 125 and is now 150')
    assert run["differences"] == [{"path": "body.gross", "was": call["body"]["gross"], "now": 12}]
    assert found["tests"]["failed"] == 1


def test_a_rename_is_a_rename_and_changes_nothing_else(tools):
    deployed(tools, bodies=[{"net": 100}])
    tools.ok("update_node", name="calc", rename="add-vat")
    found = diff(tools)
    assert found["nodes"] == [{"node": "add-vat", "change": "renamed", "was": "calc", "lines": []}]
    assert (found["connections"], found["answers"]["same"]) == ([], 1)


def test_a_rename_is_found_beside_an_edit_but_not_in_another_node(tools):
    deployed(tools)
    tools.ok("build", script=DEARER.replace("calc", "tax"))
    (node,) = diff(tools)["nodes"]
    assert (node["change"], len(node["lines"])) == ("renamed", 1)
    tools.ok(
        "build", script=VAT.replace("calc", "tax").replace("COMPUTE: gross -> {input.body.net} * 1.25", "RESET: end")
    )
    found = diff(tools)
    assert {each["node"]: each["change"] for each in found["nodes"]} == {
        "calc": "removed",
        "tax": "added",
        "end": "changed",
    }
    assert len(found["connections"]) == 4


def test_a_draft_like_its_deployment_has_no_change_even_as_a_tool(tools):
    tools.ok("build", script=VAT, bodies=[{"net": 1}])
    tools.ok("deploy_graph", as_tool=True)
    assert diff(tools)["summary"] == ["Nothing differs from version 1."]


def test_a_new_graph_is_compared_with_nothing_and_a_wrong_id_is_refused(tools):
    assert tools.tool("describe_graph", format="diff")["code"] == "unknown-graph"
    tools.ok("build", script=VAT)
    assert {each["change"] for each in diff(tools)["nodes"]} == {"added"}
    assert tools.tool("describe_graph", format="diff", graph_id="nope")["code"] == "unknown-graph"
    assert "did not come from" not in str(diff(tools))


def test_recorded_calls_answer_after_a_restart_and_nothing_is_sent(tmp_path, stub):
    script = FETCH.replace("HOST", stub.url)
    with Tools(tmp_path) as tools:
        deployed(tools, script, bodies=[{"q": "a"}])
    with Tools(tmp_path) as tools:
        tools.ok("build", script=script.replace("result.path ->", "result.method ->"))
        (changed,) = diff(tools)["answers"]["changed"]
        assert changed["differences"] == [{"path": "body.path", "was": "/echo", "now": "GET"}]
        tools.ok("build", script=script.replace("/echo", "/echo/2"))
        answers = diff(tools)["answers"]
    assert "The draft calls GET" in answers["not_played"][0]["reason"]
    assert answers["unreached"] == [{"node": "ask", "line": "input[]=text(/echo/2) -> url"}]
    assert len(stub.requests) == 1


def test_a_mocked_request_that_changes_is_shown_and_a_live_case_is_not_played(tools, stub):
    script = FETCH.replace("HOST", stub.url)
    deployed(tools, script)
    mocked = {
        "name": "mocked",
        "mocks": [{"target": "async.http.request", "body": {}}],
        "body": {"q": "a"},
        "expect": {"status": 200},
    }
    live = {"name": "live", "live": True, "body": {"q": "a"}, "expect": {"status": 200}}
    tools.ok("test_graph", cases=[mocked, live], save=True)
    tools.ok("build", script=script.replace("input.body.q ->", "text(b) ->"))
    sent = len(stub.requests)
    answers = diff(tools)["answers"]
    assert "q=b" in answers["changed"][0]["calls"][0]
    assert answers["changed"][0]["differences"] == []
    assert ([each["name"] for each in answers["not_played"]], len(stub.requests)) == (["live"], sent)


def test_a_call_that_is_dropped_is_named_alone(tools):
    def script(*names):
        steps = [
            workflows.node(
                name,
                "task",
                "task=async.http.request",
                "input[]=text(http://api.example) -> host",
                f"input[]=text(/{name}) -> url",
            )
            for name in names
        ]
        ends = [workflows.node("root", None, "name=calls", "purpose=Call"), workflows.node("end")]
        return "".join([*ends, *steps, workflows.links(f"root {' '.join(names)} end")])

    deployed(tools, script("a", "b", "c"), bodies=[{}], mocks=[{"target": "async.http.request", "body": {}}])
    tools.ok("build", script=script("b", "c"))
    assert diff(tools)["answers"]["changed"][0]["calls"] == ["it no longer calls GET http://api.example/a"]


@pytest.mark.parametrize(("net", "unreached"), [(5, 1), (5000, 0)])
def test_a_changed_line_behind_a_jump_is_named_until_a_run_reaches_it(tools, net, unreached):
    deployed(tools, BRANCHING, bodies=[{"net": net}])
    tools.ok("build", script=BRANCHING.replace("1.25", "1.5"))
    assert len(diff(tools)["answers"]["unreached"]) == unreached


def test_the_runs_of_a_workflow_are_played_without_touching_its_record(tools):
    script = workflows.piggy_bank().replace("purpose=", "name=bank\npurpose=")
    deployed(tools, script)
    for _ in range(2):
        tools.ok("call_graph", graph_id="bank", body={"coins": 10}, headers={"x-correlation-id": "c"})
    tools.ok("build", script=script.replace("f:add(", "f:subtract("))
    changed = diff(tools)["answers"]["changed"]
    assert sorted((each["differences"][0]["was"], each["differences"][0]["now"]) for each in changed) == [
        (10, -10),
        (20, 0),
    ]
    assert (
        tools.ok("call_graph", graph_id="bank", body={"coins": 1}, headers={"x-correlation-id": "c"})["body"]["saved"]
        == 21
    )


def test_a_new_host_write_and_secret_and_a_lost_field_are_named_and_masked(tmp_path, monkeypatch):
    monkeypatch.setenv("TOK", "s3cret-value")
    (tmp_path / "minigraph.toml").write_text('[secrets]\nenv = ["TOK"]\n')
    with Tools(tmp_path) as tools:
        deployed(tools, bodies=[{"net": 1}])
        deployed(tools, ORDER, session="order")
        tools.ok("update_node", name="end", set={"mapping": ["text(${TOK}) -> output.body.total"]})
        assert diff(tools)["answers"]["changed"][0]["differences"][1]["now"] == "[secret:TOK]"
        lines = ["text(https://crm.example.com) -> host", "text(POST) -> method", "text(hunter22) -> headers.x-api-key"]
        tools.ok(
            "create_node", name="tell", properties={"skill": "graph.task", "task": "async.http.request", "input": lines}
        )
        found = diff(tools)
    assert {(each["kind"], each["name"]) for each in found["effects"]} == {
        ("host", "crm.example.com"),
        ("write", "POST to crm.example.com"),
        ("secret", "TOK"),
    }
    assert "output.body.gross is gone" in [each["text"] for each in found["contract"]]
    assert found["broken_callers"] == [{"graph_id": "order", "reasons": ["tax reads gross, which vat does not give"]}]
    assert "s3cret" not in str(found)
    assert "hunter22" not in str(found)


def test_a_draft_that_cannot_run_says_so_for_each_play(tools):
    deployed(tools, bodies=[{"net": 1}])
    tools.ok("delete_node", name="end")
    assert "The draft cannot run" in diff(tools)["answers"]["not_played"][0]["reason"]


def test_many_changed_nodes_come_in_pages(tools):
    deployed(tools)
    tools.ok("build", script="\n".join(f"create node n{i}\nnote={'x' * 200}" for i in range(200)), replace=False)
    pages = [diff(tools)]
    while "truncated" in pages[-1]:
        pages.append(diff(tools, offset=pages[-1]["truncated"]["next_offset"]))
    assert len(pages) > 1
    assert len({each["node"] for page in pages for each in page["nodes"]}) == 200
