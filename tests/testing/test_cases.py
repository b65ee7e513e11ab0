import json

import pytest

from mcp_server.tools import TOOLS
from tests.support.scripts import GREETER, fetcher, mapper, through, write_workspace

HELLO = {"name": "greets", "body": {"name": "Ann"}, "expect": {"body": {"greeting": "Hello Ann"}}}


def decision(tools, **expect):
    return tools.tool("test_graph", graph_id="example-decision", cases=[{"body": {"kg": 30}, "expect": expect}])


def test_the_listing_stays_within_its_share():
    listing = TOOLS["test_graph"].listing()
    assert len(listing.description) + len(json.dumps(listing.input_schema)) <= 1100


def test_a_failure_gives_each_difference_by_path_and_a_run_to_inspect(server):
    wrong = {"status": 201, "body": {"price": 49, "service": "courier", "tax": "<any>"}, "headers": {"X-A": 1}}
    cases = [{"name": "right", "body": {"kg": 1}}, {"name": "wrong", "body": {"kg": 30}, "expect": wrong}]
    report = server.tool("test_graph", graph_id="example-decision", cases=cases)
    assert (report["ok"], report["code"], report["passed"], report["failed"]) == (False, "tests-failed", 1, 1)
    (failure,) = report["failures"]
    assert failure["differences"] == [
        {"path": "status", "expected": 201, "actual": 200},
        {"path": "body.service", "expected": "courier", "actual": "freight"},
        {"path": "body.tax", "expected": "<any>", "actual": None},
        {"path": "headers.x-a", "expected": "1", "actual": None},
    ]
    assert server.ok("inspect", run_id=failure["run_id"], key="output.body.service")["value"] == "freight"


@pytest.mark.parametrize(
    ("visits", "ok"),
    [(["Root", "freight"], True), (["freight", "weigh"], False), (["courier"], False), (["weigh", "weigh"], False)],
)
def test_visits_are_checked_in_order(tools, visits, ok):
    assert decision(tools, visits=visits)["ok"] is ok


def test_a_misspelt_visit_gets_the_nearest_node(tools):
    assert decision(tools, visits=["frieght"])["failures"][0]["warnings"][0]["fix"] == "Did you mean freight?"


@pytest.mark.parametrize("expect", [{}, {"visits": ["root"]}, {"body": {"type": "error"}}])
def test_a_run_that_fails_fails_a_case_that_names_no_status(tools, expect):
    tools.ok("build", script=through("skill=graph.math", "statement[]=COMPUTE: x -> {input.body.n} + 1"))
    (failure,) = tools.tool("test_graph", cases=[{"expect": expect}])["failures"]
    assert failure["differences"] == [{"path": "status", "expected": "below 400", "actual": 400}]
    assert failure["node"] == "work" and "input.body.n" in failure["error"]


def test_the_graphs_own_refusal_passes_only_if_it_is_expected(tools):
    cases = [{}, {"expect": {"status": 422}}, {"expect": {"body": {"problem": "kg is required"}}}]
    report = tools.tool("test_graph", graph_id="example-decision", cases=cases)
    assert [failure["name"] for failure in report["failures"]] == ["case 1"]


@pytest.mark.parametrize(
    ("cases", "words"),
    [
        ([{"expcet": {}}], "Did you mean expect?"),
        ([{"status": 200}], "Move it into expect"),
        ([{"expect": {"visit": []}}], "Did you mean visits?"),
        ([{"expect": {"status": "200"}}], "cases[0].expect.status"),
        ([{"expect": {"visits": "end"}}], "a list of node names"),
        ([{"expect": []}], "an object"),
        ([{"name": "a"}, {"name": "a"}], "Two cases"),
        ([{"live": "yes"}], "true or false"),
        ([{"steps": []}], "a list of calls"),
        ([{"steps": [{}], "body": {}}], "both steps and body"),
        ([{"steps": [{}, {"mocks": []}]}], "cases[0].steps[1] has mocks"),
        ([{}, {"mocks": [{"target": "people", "times": 0}]}], "In cases[1], mocks[0].times"),
        ([{"mocks": [{"target": "peeple"}]}], "Did you mean people?"),
        ([{"expect": {"body": json.loads("[" * 150 + "]" * 150)}}], "nested too deeply"),
    ],
)
def test_a_malformed_case_is_refused_with_its_fix(tools, cases, words):
    report = tools.tool("test_graph", graph_id="example-fetch", cases=cases)
    assert not report["ok"] and "passed" not in report
    assert words in f"{report['error']} {report['fix']}"


def test_a_case_runs_as_a_deployed_call(tools):
    tools.ok("build", script=mapper("input.method -> output.body.m", "input.query.q -> output.body.q"))
    tools.ok("test_graph", cases=[{"query": {"q": 5}, "expect": {"body": {"m": "POST", "q": "5"}}}])


def test_a_body_may_come_as_a_string_of_json(tools):
    step = {"body": json.dumps(HELLO["body"]), "expect": HELLO["expect"]}
    tools.ok("test_graph", graph_id="starter", cases=[step, {"steps": [step]}])


def test_the_first_failures_can_be_inspected_however_many_cases_ran(tools, tmp_path):
    write_workspace(tmp_path, "[limits]\nstored_runs = 2")
    report = tools.tool("test_graph", graph_id="starter", cases=[{"expect": {"status": 500}}] * 3 + [HELLO])
    tools.ok("inspect", run_id=report["failures"][0]["run_id"], key="output")


def test_a_failing_step_is_named_and_ends_its_case(tools):
    steps = [{"body": {"item": "lamp"}}, {"expect": {"body": {"waiting_for": "delivery"}}}, {}]
    report = tools.tool("test_graph", graph_id="example-purchase", cases=[{"steps": steps}])
    assert report["failures"][0]["step"] == 2
    assert "pay" in report["coverage"]["unreached"]["nodes"]


def test_steps_spend_the_same_mocks(tools):
    tools.ok("build", script=fetcher("http://127.0.0.1/a"))
    mocks = [{"target": "service", "status": 503, "times": 1}, {"target": "service", "body": {"n": 1}}]
    steps = [{"expect": {"status": 503}}, {"expect": {"body": {"n": 1}}}]
    assert tools.ok("test_graph", cases=[{"mocks": mocks, "steps": steps}])["warnings"] == []


def test_the_reply_says_which_graph_was_tested_all_through_an_authors_loop(tools):
    assert tools.tool("test_graph", cases=[HELLO])["code"] == "missing-root-or-end"
    assert tools.tool("test_graph", graph_id="startr", cases=[HELLO])["fix"] == "Did you mean starter?"
    tools.ok("build", script=GREETER)
    assert tools.tool("test_graph")["code"] == "no-tests"
    assert tools.ok("test_graph", graph_id="greeter", cases=[HELLO], save=True)["tested"].startswith("the draft")
    assert tools.ok("deploy_graph", as_tool=True)["tests_passed"] == 1
    assert tools.ok("test_graph", graph_id="greeter")["warnings"] == []
    tools.ok("build", script=GREETER.replace("Hello", "Bye"))
    deployed = tools.ok("test_graph", graph_id="greeter")
    assert (deployed["tested"], deployed["warnings"][0]["code"]) == ("the deployed graph greeter", "draft-not-tested")
    assert tools.tool("test_graph")["failed"] == 1


def test_coverage_names_the_nodes_branches_and_routes_not_reached(tools):
    coverage = tools.ok("test_graph", graph_id="example-retry", cases=[{"body": {"person_id": 100}}])["coverage"]
    branch = {"node": "retry", "condition": "{model.fails} < 3"}
    assert (coverage["complete"], coverage["reached"], coverage["total"]) == (False, 3, 8)
    assert coverage["unreached"] == {
        "nodes": ["retry", "stand-in"],
        "branches": [
            branch | {"branch": "THEN", "target": "lookup"},
            branch | {"branch": "ELSE", "target": "stand-in"},
        ],
        "exceptions": [{"node": "lookup", "handler": "retry"}],
    }


def test_a_modules_branches_count_for_the_module_which_is_itself_never_unreached(tools):
    module = "create node rule\nskill=graph.math\nstatement[]='''\nIF: {input.body.n} > 1\nTHEN: end\nELSE: next\n'''\n"
    tools.ok("build", script=module + through("skill=graph.math", "statement[]=EXECUTE: rule"))
    unreached = tools.ok("test_graph", cases=[{"body": {"n": 2}}])["coverage"]["unreached"]
    assert unreached["nodes"] == []
    assert [(each["node"], each["branch"]) for each in unreached["branches"]] == [("rule", "ELSE")]
    assert tools.ok("test_graph", cases=[{"body": {"n": 2}}, {"body": {"n": 0}}])["coverage"]["complete"]
