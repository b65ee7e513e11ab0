import json
import time

import pytest

from engine.authoring.pictures.model import picture_of
from engine.language.dialects import MERCURY_4_12
from tests.support.dialects import current, deploy
from tests.support.graphs import built
from tests.support.replays import links, mapper, node
from tests.support.scripts import task, through, write_workspace
from tests.support.server import ServerProcess, minigraph

CONFIG = """
[tasks]
"v1.note" = { call = "tasks.py:note", effect = "read" }
"v1.pay" = { call = "tasks.py:note", effect = "write" }
"v1.flaky" = { call = "tasks.py:flaky", effect = "read" }
"""
TASKS = """
import json, pathlib, time

HERE = pathlib.Path(__file__).parent

def note(body):
    with open(HERE / "notes", "a", encoding="utf-8") as file:
        file.write(json.dumps(body) + "\\n")
    while (HERE / "held").exists():
        time.sleep(0.01)
    return "noted", body.get("status", 200)

def flaky(body):
    return "", 503 if (HERE / "down").exists() else 200
"""
FLOW = """
flow: {id: noting, description: Note the request, ttl: 7s}
first.task: note
tasks:
  - {name: note, process: v1.note, description: Note, execution: end,
     input: ["input.body -> *", "model.ttl -> ttl"], output: ["result -> output.body"]}
"""
CONTEXT = "model.cid -> cid", "model.ttl -> ttl", "model.iteration_index -> index", "input.parent_graph -> parent"
RESCUE = mapper("rescue", "error.code -> output.body.code") + links("rescue end")
EACH = "for_each[]=input.body -> model.item", "input[]=model.item -> status"


def starting(callee, *lines):
    lines = lines or ("input[]=int(200) -> status",)
    return current(through("skill=graph.extension", f"extension={callee}", "async=true", *lines))


@pytest.fixture
def home(tmp_path):
    write_workspace(tmp_path, CONFIG, TASKS)
    deploy(tmp_path, "noter", task("v1.note"))
    deploy(tmp_path, "payer", task("v1.pay"))
    deploy(tmp_path, "context", current(task("v1.note", *(f"input[]={line}" for line in CONTEXT))))
    (tmp_path / "flows").mkdir()
    (tmp_path / "flows" / "noting.yml").write_text(FLOW, encoding="utf-8")
    return tmp_path


def notes(home):
    path = home / "notes"
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()] if path.exists() else []


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_each_child_has_the_cid_its_position_and_its_own_deadline(home, tools):
    report = tools.run(starting("context", *EACH, "concurrency=1"), [500, 200], model={"cid": "c1"})
    tools.drain()
    common = {"cid": "c1", "ttl": 60_000, "parent": "untitled"}
    assert notes(home) == [{"status": 500, **common, "index": "0"}, {"status": 200, **common, "index": "1"}]
    assert (report["ok"], report["children_started"]) == (True, 2)
    ends = [tools.tool("inspect", run_id=child["run_id"])["trace"][-1] for child in report["children"]]
    assert [end["ok"] for end in ends] == [False, True]
    started = [event for event in tools.ok("inspect", run_id=report["run_id"])["trace"] if "run_id" in event]
    assert [event["run_id"] for event in started] == [child["run_id"] for child in report["children"]]


@pytest.mark.parametrize(
    ("callee", "line", "ttl"),
    [("flow://noting", "", 7_000), ("flow://noting", "ttl=9s", 9_000), ("context", "ttl=2d", 172_800_000)],
)
def test_the_deadline_is_the_nodes_or_the_flows_own(home, tools, callee, line, ttl):
    report = tools.run(starting(callee, "input[]=int(200) -> status", line))
    tools.drain()
    assert [note["ttl"] for note in notes(home)] == [ttl]
    assert tools.ok("inspect", key="output.body", run_id=report["children"][0]["run_id"])["value"] == "noted"


@pytest.mark.parametrize("status", [200, 500])
def test_a_flow_that_a_deployed_graph_started_is_traced_by_replay(home, tools, status):
    deploy(home, "parent", starting("flow://noting", *EACH))
    [child] = tools.ok("call_graph", graph_id="parent", body=[status])["children"]
    tools.drain()
    assert tools.ok("inspect", run_id=child["run_id"])["trace"][-1]["ok"] == (status == 200)
    assert len(notes(home)) == 1


def test_only_concurrency_children_are_active_and_a_stop_reports_the_rest(home):
    (home / "held").touch()
    write_workspace(home, CONFIG + "[limits]\nasync_stop_ms = 10")
    deploy(home, "parent", starting("noter", *EACH, "concurrency=2"))
    with ServerProcess(home) as server:
        run_ids = [child["run_id"] for child in server.ok("call_graph", graph_id="parent", body=[200] * 3)["children"]]
        until(lambda: len(notes(home)) == 2)
        assert server.tool("inspect", run_id=run_ids[2])["code"] == "still-running"
    assert all(run_id in server.stderr() for run_id in run_ids)
    with ServerProcess(home) as server:
        found = [server.ok("inspect", key="input.body.status", run_id=run_id)["value"] for run_id in run_ids]
        errors = [
            server.tool("inspect", run_id=run_ids[0])["fix"],
            server.ok("inspect", run_id=run_ids[2])["run"]["error"],
        ]
    assert (found, len(notes(home))) == ([200] * 3, 2)
    assert ["while" in errors[0], "before" in errors[1]] == [True, True], errors


def test_the_command_line_waits_for_children_and_a_replay_starts_none(home):
    deploy(home, "parent", starting("noter"))
    capture = home / "run.json"
    done = minigraph("run", "parent", "--capture", capture, "--workspace", home)
    assert (done.returncode, "A child finished" in done.stderr, len(notes(home))) == (0, True, 1)
    assert minigraph("replay", capture, "--workspace", home).returncode == 0
    assert len(notes(home)) == 1


@pytest.mark.parametrize("callee", ["absent", "flow://absent"])
def test_an_unknown_callee_fails_the_node_even_with_no_items(home, tools, callee):
    assert tools.run(starting(callee, *EACH, "exception=rescue") + RESCUE, [])["output"] == {"body": {"code": 404}}


def test_too_many_children_start_none(home, tools):
    write_workspace(home, CONFIG + "[limits]\nasync_children = 2")
    report = tools.run(starting("noter", *EACH, "exception=rescue") + RESCUE, [200] * 3)
    tools.drain()
    assert (report["output"], notes(home)) == ({"body": {"code": 429}}, [])


@pytest.mark.parametrize(("limit", "runs"), [("call_depth = 3", 1 + 2 + 4 + 8), ("nested_calls = 6", 1 + 6)])
def test_a_graph_that_starts_itself_comes_to_an_end(home, tools, limit, runs):
    write_workspace(home, f"{CONFIG}[limits]\n{limit}")
    again = "skill=graph.extension", "extension=twins", "async=true", "for_each[]=model.two -> model.n"
    script = node(
        "root", "task", "purpose=Multiply", "mercury=4.12", "task=v1.note", *["output[]=int(1) -> model.two[]"] * 2
    )
    deploy(home, "twins", script + node("work", None, *again) + node("end", None) + links("root work end"))
    tools.ok("call_graph", graph_id="twins")
    tools.drain()
    assert len(notes(home)) == runs


def test_a_childs_writes_need_the_parents_approval_or_a_mock(home, tools):
    assert tools.run(starting("payer"))["code"] == "confirm-writes"
    for target in ("v1.pay", "payer"):
        report = tools.run(starting("payer"), mocks=[{"target": target, "status": 500, "delay_ms": 1}])
        assert (report["ok"], report["warnings"]) == (True, [])
    tools.drain()
    assert notes(home) == []
    assert tools.run(starting("payer"), confirm_writes=True)["ok"]
    tools.drain()
    assert len(notes(home)) == 1


def test_a_child_of_a_deployed_graph_obeys_writes_deny(home, tools):
    write_workspace(home, CONFIG + '[network]\nwrites = "deny"')
    deploy(home, "parent", starting("payer"))
    [child] = tools.ok("call_graph", graph_id="parent")["children"]
    tools.drain()
    assert (tools.tool("inspect", run_id=child["run_id"])["run"]["code"], notes(home)) == ("writes-denied", [])


def test_a_test_runs_the_children_in_its_sandbox(home, tools):
    def result(*mocks, body=None):
        case = {
            "name": "one",
            "body": {},
            "mocks": list(mocks),
            "expect": {"status": 200} | ({"body": body} if body else {}),
        }
        return tools.tool("test_graph", cases=[case])

    tools.ok("build", script=starting("payer", "input[]=int(200) -> status", "exception=rescue") + RESCUE)
    assert result()["failures"][0]["code"] == "unmocked-call"
    assert result({"target": "v1.pay"})["warnings"] == []
    assert [each["code"] for each in result({"target": "v1.pay", "status": 500})["warnings"]] == ["child-failed"]
    assert result({"target": "payer", "status": 404}, body={"code": 404})["passed"] == 1
    assert notes(home) == []


def test_a_case_made_of_a_run_mocks_the_children(home, tools):
    tools.ok("build", script=starting("noter", *EACH))
    run_id = tools.ok("run", body=[200, 200])["run_id"]
    tools.drain()
    assert tools.ok("test_graph", from_run=run_id)["passed"] == 1
    assert len(notes(home)) == 2


def pausing(*after):
    """Pauses on its first call. The second goes through the nodes `after`."""
    script = node("root", None, "purpose=Wait", "mercury=4.12") + node("end", None) + node("hold", None)
    script += node("resume", "resume", "task=v1.redis.retrieve.model")
    script += node("suspend", "suspend", "task=v1.redis.persist.model", "ttl=1h")
    return script, links("root resume hold suspend end", " ".join(["hold", *after, "end"]))


def test_a_repeated_workflow_does_not_start_its_children_again(home, tools):
    nodes, connections = pausing("start", "check")
    nodes += node("start", "extension", "extension=noter", "async=true", "input[]=int(200) -> status")
    deploy(home, "order", nodes + node("check", "task", "task=v1.flaky") + connections)
    (home / "down").touch()
    call = {"graph_id": "order", "headers": {"x-correlation-id": "c1"}}
    assert [tools.tool("call_graph", **call)["status"] for _ in range(2)] == [200, 503]
    (home / "down").unlink()
    assert tools.ok("call_graph", **call)["workflow"]["state"] == "finished"
    tools.drain()
    assert len(notes(home)) == 1


def test_children_pause_in_real_records_only_if_their_parent_is_real(home, tools):
    deploy(home, "waiter", "".join(pausing()))
    deploy(home, "parent", starting("waiter", *EACH))
    tools.run(starting("waiter", *EACH), [1], model={"cid": "dry"})
    tools.ok("call_graph", graph_id="parent", body=[1, 2], headers={"x-correlation-id": "real"})
    tools.drain()
    listed = tools.ok("list_workflows", graph_id="waiter")["workflows"]
    assert sorted((each["cid"], each["index"]) for each in listed) == [("real", "0"), ("real", "1")]


def test_the_node_is_described_and_drawn_as_one_that_does_not_wait(home, tools):
    tools.ok("build", script=starting("payer"))
    assert (
        tools.ok("describe_graph")["effects"]["nodes"]["work"].items()
        >= {"effect": "write", "background": True}.items()
    )
    unnamed = built(starting("payer").replace("mercury=4.12\n", ""))
    captions = [picture.boxes[1].caption for picture in (picture_of(unnamed), picture_of(unnamed, str, MERCURY_4_12))]
    assert captions == ["extension · payer", "async · payer"]
