import json

import pytest

from engine.language.empty_values import without_empty
from engine.runtime.deployed import cookies_in
from tests.support.dialects import current, deploy, in_dialect
from tests.support.replays import links, node
from tests.support.scripts import mapper, through
from tests.support.tools import Tools

CALL = "skill=graph.extension", "extension=starter", "input[]=text(Bo) -> name"
TASK = "skill=graph.task", "task=no.op"
HANDLED = (
    through(*TASK, "for_each[]=input.body -> model.n", "output[]=result -> model.all", "exception=rescue")
    + node("rescue", "data.mapper", "mapping[]=model.all -> output.body.all", "mapping[]=model.n -> output.body.n")
    + links("rescue end")
)


@pytest.mark.parametrize(
    ("lines", "code"),
    [
        (["task=no.op"], "idle-task"),
        (["skill=graph.join", "task=no.op"], "idle-task"),
        (["skill=graph.task"], "missing-property"),
        (["skill=graph.task", "task=${unset}"], "missing-setting"),
        ([*TASK, "async=false"], "bad-async"),
        ([*CALL, "async=True"], "bad-async"),
        ([*CALL, "async="], "bad-async"),
        ([*CALL, "async=true", "output[]=text(a) -> model.a"], "bad-async"),
        ([*TASK, "progress="], "bad-progress"),
        ([*TASK, "progress.text=Working"], "bad-progress"),
        ([*TASK, "input[]=text(a) -> header.X-Return-Path"], "bad-progress"),
        (["input[]=text(a) -> header.x-return-path"], "bad-progress"),
        ([*TASK, "output[]=text(a) -> model.iteration_index.a"], "bad-target"),
        (["skill=graph.math", "statement[]=MAPPING: int(1) -> model.iteration_index"], "bad-target"),
    ],
)
def test_a_node_that_no_run_reaches_refuses_a_4_12_graph_and_the_checker_says_so(tools, lines, code):
    script = through() + node("spare", None, *lines)
    built = tools.tool("build", script=current(script), bodies=[{}])
    assert (built["runs"][0]["ok"], built["runs"][0]["node"], built["runs"][0]["path"]) == (False, "spare", [])
    assert code in [finding["code"] for finding in built["findings"] if finding["severity"] == "error"]
    if code != "missing-setting":  # which 4.11 refuses too
        assert tools.run(script)["ok"]


@pytest.mark.parametrize(
    "lines",
    [
        ["async=maybe", "progress=", "task="],
        [*CALL, "async=false", "output[]=result -> output.body"],
        [*TASK, "progress=${unset}", "ttl=${unset}", "output[]=text(a) -> model.iteration_indexes"],
    ],
)
def test_near_misses_run_and_have_no_error(tools, lines):
    built = tools.ok("build", script=current(through(*lines)), bodies=[{}])
    assert [finding for finding in built["findings"] if finding["severity"] == "error"] == []


@pytest.mark.parametrize(
    ("script", "code", "said"),
    [
        (through("colour=${unset}"), "unset-setting", "dropped"),
        (through(*TASK, "progres=Working"), "ignored-property", "Did you mean progress?"),
        (
            through(*CALL, "async=true", "for_each[]=input.body -> model.n", "settle=true"),
            "idle-call-property",
            "async",
        ),
        (through(*TASK, "input[]=text(a) -> header.X-Node"), "misplaced-input", "is replaced"),
        (through("progress=Order {model.id} of ${shop:us}"), "bad-progress", "{model.id}"),
        (HANDLED, "unwritten-read", "skips its output[]"),
        (through(*CALL, "asyn=true"), "ignored-property", "Did you mean async?"),
        (
            through(*CALL, "async=true")
            + node("after", "data.mapper", "mapping[]=work.result.greeting -> output.body")
            + links("work after end"),
            "unwritten-read",
            "does not wait",
        ),
    ],
)
def test_the_checker_explains(tools, script, code, said):
    findings = tools.ok("build", script=current(script))["findings"]
    assert [said in each["message"] + each["fix"] for each in findings if each["code"] == code] == [True]


@pytest.mark.parametrize("script", [in_dialect("4.11", HANDLED), current(HANDLED + links("work rescue"))])
def test_a_handler_may_read_output_that_can_have_been_applied(tools, script):
    assert "unwritten-read" not in [finding["code"] for finding in tools.ok("build", script=script)["findings"]]


def test_the_callers_details_are_known_to_the_checker(tools):
    lines = (f"input.{path} -> output.body.v{n}" for n, path in enumerate(["cookie.a", "session.b", "parent_graph"]))
    assert tools.ok("build", script=current(mapper(*lines)))["findings"] == []


def test_reading_the_position_is_no_mistake_in_4_12(tools):
    assert tools.ok("build", script=current(mapper("model.iteration_index -> output.body")))["findings"] == []


def test_what_dropping_leaves_empty_goes_too():
    written = {"a": {"b": [[], {"c": None}]}, "kept": ["", {}, 0, False, [None], None]}
    assert without_empty(written) == {"kept": ["", None, 0, False]}


@pytest.mark.parametrize(("dialect", "is_read"), [("4.11", False), ("4.12", True)])
def test_importing_drops_null_entries_and_nothing_else(tools, dialect, is_read):
    properties = {"mercury": dialect, "gone": None, "map": {"gone": None}, "list": [None]}
    graph = {"nodes": [{"alias": "root", "types": ["Root"], "properties": properties}]}
    assert tools.tool("build", graph=graph)["ok"] == is_read
    if is_read:
        [root] = tools.ok("describe_graph", format="json")["graph"]["nodes"]
        assert root["properties"] == {"mercury": "4.12", "map": {}, "list": [None]}


def test_cookies_keep_their_values_as_sent():
    assert cookies_in(" b=x=y%20z;; flag; =1; a=1; a= 2 ") == {"a": "2", "b": "x=y%20z"}


@pytest.mark.parametrize(
    ("parent", "child", "told", "extra"),
    [
        ("4.11", "4.11", {}, {}),
        ("4.11", "4.12", {}, {"parent_graph": "untitled"}),
        ("4.12", "4.11", {"x-iteration-index": "0"}, {}),
        ("4.12", "4.12", {"x-iteration-index": "0"}, {"parent_graph": "untitled", "index": "0"}),
    ],
)
def test_each_side_of_a_call_follows_its_own_dialect(tools, parent, child, told, extra):
    shown = mapper("input -> output.body", "model.iteration_index -> output.body.index")
    deploy(tools.workspace, "shown", in_dialect(child, shown))
    lines = (
        "extension=shown",
        "for_each[]=input.body -> model.n",
        "input[]=model.n -> n",
        "output[]=result -> output.body",
    )
    [got] = tools.run(in_dialect(parent, through("skill=graph.extension", *lines)), [7])["output"]["body"]
    assert got == {"body": {"n": 7}, "header": told, "path_parameter": {"graph_id": "shown"}, "ttl": 30_000, **extra}


def test_the_position_is_trimmed_and_is_not_passed_further_down(tools):
    deploy(tools.workspace, "inner", current(mapper("model.iteration_index -> output.body.inner")))
    lines = "extension=inner", "input[]=int(1) -> n", "output[]=result -> output.body"
    own = "output[]=model.iteration_index -> output.body.own"
    deploy(tools.workspace, "outer", current(through("skill=graph.extension", *lines, own)))
    bodies = [
        tools.ok("call_graph", graph_id="outer", headers={"X-Iteration-Index": text})["body"] for text in (" 3 ", " ")
    ]
    assert bodies == [{"own": "3"}, None]


def test_a_failed_call_is_stored_without_the_callers_cookies(tools):
    deploy(
        tools.workspace, "refuser", current(mapper("input.cookie.sid -> output.body.sid", "int(403) -> output.status"))
    )
    reply = tools.tool("call_graph", graph_id="refuser", headers={"cookie": "sid=a-long-session-id"})
    assert reply["body"]["sid"] == "a-long-session-id"
    with Tools(tools.workspace) as later:
        assert "a-long-session-id" not in json.dumps(later.ok("inspect", key="$", run_id=reply["run_id"]))
