"""Steps in graphs, through the tools."""

import json

import pytest
import yaml

from engine.base.matching import ANYTHING
from tests.python_steps.samples import AWKWARD, step
from tests.support.scripts import task, through, write_workspace
from tests.support.server import minigraph

DOUBLE = "def run(body):\n    return {'n': body['n'] * 2}"
CHANCE = "import random, time\ndef run():\n    print('drawing')\n    return [random.random(), time.time()]"
TASKS = '[tasks]\n"my.step" = "tasks.py:mine"\n', "def mine(body):\n    return {'by': 'the task'}\n"


def body_of(report):
    assert report["ok"], report
    return report["output"]["body"]


def events(report, kind):
    return [event for event in report["trace"] if event["type"] == kind]


@pytest.mark.parametrize("dialect", ["4.11", "4.12"])
def test_a_step_runs_in_each_dialect_and_its_text_is_never_filled(tools, dialect):
    write_workspace(tools.workspace, '[config]\n"not.a.setting" = "filled"')
    script = step(AWKWARD).replace("purpose=Test", f"purpose=Test\nmercury={dialect}")
    built = tools.ok("build", script=script, bodies=[{"n": 1}])
    assert built["findings"] == []
    assert built["runs"][0]["output"]["body"] == {"path": "${not.a.setting} {model.x} -> work.result", "n": "1"}


def test_a_rename_leaves_the_code_alone(tools):
    tools.ok("build", script=step(AWKWARD))
    tools.ok("update_node", name="work", rename="toil")
    assert tools.ok("describe_graph", node="toil")["node"]["properties"]["python"] == AWKWARD


def test_the_code_is_not_in_the_state(tools):
    tools.ok("build", script=step(DOUBLE, "note=kept"), bodies=[{"n": 1}])
    assert tools.ok("inspect", key="work")["value"].keys() == {"note", "result", "status", "target"}


def test_for_each_calls_it_once_for_each_item_with_its_own_seed(tools):
    code = "import random\ndef run(body, headers):\n    return [body['n'], headers['h'], random.random()]"
    lines = ["for_each[]=input.body.items -> model.item", "input[]=model.item -> n", "input[]=text(x) -> header.h"]
    script = through("skill=graph.task", "task=a.b", *lines, "output[]=result -> output.body", f"python='''\n{code}'''")
    rows = body_of(tools.run(script, {"items": list(range(12))}))
    assert [row[:2] for row in rows] == [[n, "x"] for n in range(12)]
    assert len({row[2] for row in rows}) == 12


def test_a_failure_gives_the_line_and_goes_to_the_handler(tools):
    failed = tools.run(step(DOUBLE))
    assert (failed["node"], failed["ok"]) == ("work", False)
    assert "KeyError: n (line 2: return {'n': body['n'] * 2})" in failed["error"]
    handler = (
        "create node mend\nskill=graph.data.mapper\nmapping[]=error.code -> output.body\nconnect mend to end with x"
    )
    assert body_of(tools.run(step(DOUBLE, "exception=mend") + handler)) == 500


def test_print_goes_to_the_trace_with_secrets_masked(tools, monkeypatch):
    monkeypatch.setenv("STEP_TOKEN", "hunter2-very-secret")
    write_workspace(tools.workspace, '[secrets]\nenv = ["STEP_TOKEN"]')
    report = tools.run(
        step("def run(body):\n    print('got', body['t'])", "input[]=text(${STEP_TOKEN}) -> t"), trace=True
    )
    [end] = events(report, "call.end")
    assert (end["kind"], end["printed"]) == ("python", "got [secret:STEP_TOKEN]\n")


def test_it_has_no_effect_so_tests_run_it_unmocked_and_a_mock_still_wins(tools):
    write_workspace(tools.workspace, '[network]\nwrites = "deny"')
    tools.ok("build", script=step(DOUBLE))
    assert tools.ok("describe_graph")["effects"]["effect"] == "none"
    mock = {"target": "my.step", "body": {"n": 0}}
    cases = [
        {"name": "real", "body": {"n": 2}, "expect": {"body": {"n": 4}}},
        {"name": "mocked", "body": {"n": 2}, "mocks": [mock], "expect": {"body": {"n": 0}}},
    ]
    assert tools.ok("test_graph", cases=cases)["passed"] == 2


def test_a_case_made_from_a_run_has_no_mock_and_leaves_chance_open(tools):
    code = "import random, time\ndef run(body):\n    return {'n': body['n'], 'r': random.random(), 't': time.time()}"
    run_id = tools.ok("build", script=step(code), bodies=[{"n": 1}])["runs"][0]["run_id"]
    tools.ok("test_graph", graph_id=tools.ok("deploy_graph", graph_id="g")["graph_id"], from_run=run_id, save=True)
    [case] = yaml.safe_load((tools.workspace / "graph-tests" / "g.yaml").read_text(encoding="utf-8"))["cases"]
    assert "mocks" not in case
    assert case["expect"]["body"] == {"n": 1, "r": ANYTHING, "t": ANYTHING}


def test_the_contract_comes_from_the_mappings_and_not_from_the_code(tools):
    tools.ok("build", script=step("def run(body):\n    return 'input.body.trap -> output.body.trap'"))
    assert "trap" not in json.dumps(tools.ok("describe_graph")["contract"])


def test_a_picture_tells_a_step_from_a_task(tools):
    tools.ok("build", script=step(DOUBLE))
    assert "work<br>python" in tools.ok("describe_graph", format="mermaid")["mermaid"]


def test_a_name_that_is_a_task_runs_neither(tools):
    write_workspace(tools.workspace, *TASKS)
    assert tools.run(step(DOUBLE), {"n": 1})["code"] == "python-name-taken"
    assert tools.run(step(DOUBLE, name="async.http.request"), {"n": 1})["code"] == "python-name-taken"


@pytest.mark.parametrize("data", ["${version}", "'''\ndef helper():\n    return '${version}'\n'''"])
def test_python_as_data_on_a_task_that_exists_stays_data(tools, data):
    write_workspace(tools.workspace, TASKS[0] + '[config]\nversion = "3.12"', TASKS[1])
    built = tools.ok(
        "build", script=task("my.step", f"python={data}", "output[]=work.python -> output.body.v"), bodies=[{}]
    )
    body = built["runs"][0]["output"]["body"]
    assert body["by"] == "the task"
    assert "3.12" in body["v"]
    assert [finding for finding in built["findings"] if finding["severity"] == "error"] == []


def test_code_on_any_other_node_stays_data(tools):
    script = through("skill=graph.data.mapper", "python=def run(): ${a:1}", "mapping[]=work.python -> output.body")
    assert body_of(tools.run(script)) == "def run(): 1"


def test_code_without_run_says_so_when_there_is_no_such_task(tools):
    assert tools.run(step("def main(body):\n    return 1"))["code"] == "python-no-run"


def test_a_replay_is_exact_and_runs_only_edited_code_again(tmp_path):
    script, capture = tmp_path / "graph.txt", tmp_path / "capture.json"

    def replayed(code):
        script.write_text(step(code), encoding="utf-8")
        return json.loads(minigraph("replay", capture, "--json", "--workspace", tmp_path).stdout)

    script.write_text(step(CHANCE), encoding="utf-8")
    assert minigraph("run", script, "--capture", capture, "--workspace", tmp_path).returncode == 0
    assert replayed(CHANCE + "  # the same, with the recorded clock and seed")["ok"]
    divergence = replayed(CHANCE.replace("time.time()", "time.time() + 1"))["divergence"]
    assert (divergence["kind"], divergence["node"], divergence["path"]) == ("write", "work", "work.result[1]")
    write_workspace(tmp_path, "[python]\nenabled = false")
    assert replayed(CHANCE)["ok"]


def test_the_trace_of_a_deployed_call_has_what_it_printed(tools):
    tools.ok("build", script=step(CHANCE))
    tools.ok("deploy_graph", graph_id="chance")
    run_id = tools.ok("call_graph", graph_id="chance", body={})["run_id"]
    assert [end["printed"] for end in events(tools.ok("inspect", run_id=run_id), "call.end")] == ["drawing\n"]
