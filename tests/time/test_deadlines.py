"""`deadline` on root. Slow calls are mocks in test cases, whose virtual clock skips the wait."""

import pytest

from tests.support.workflows import Desk, links, mapper, node


def graph(deadline, *nodes, path="root work end"):
    root = node("root", None, "purpose=Takes its time", *([f"deadline={deadline}"] if deadline else []))
    return "".join([root, *nodes, node("end"), links(path)])


def tells_its_ttl(deadline):
    return graph(deadline, mapper("work", "model.ttl -> output.body.ttl"))


def slow_task(name="work", *lines):
    return node(name, "task", "task=no.op", *lines)


def http_task():
    lines = ("input[]=text(https://slow.example) -> host", "input[]=text(/) -> url")
    return node("work", "task", "task=async.http.request", *lines)


def caller(deadline, *lines):
    lines = ("extension=child", "input[]=int(1) -> n", *lines)
    return graph(deadline, node("work", "extension", *lines))


def played(tools, script, mocks, **case):
    tools.ok("build", script=script, replace=True)
    return tools.tool("test_graph", cases=[{"mocks": mocks, **case}])


def error_of(report):
    return report["failures"][0]


@pytest.mark.parametrize(
    ("deadline", "asked", "given"),
    [
        ("10m", None, 600_000),
        ("10m", 5_000, 5_000),
        ("10m", 900_000, 600_000),
        ("2s", None, 2_000),
        (None, None, 30_000),
        (None, 900_000, 900_000),
    ],
)
def test_a_caller_can_only_shorten_a_deadline(tools, deadline, asked, given):
    desk = Desk(tools)
    assert desk.deploy(tells_its_ttl(deadline))["ok"]
    assert desk.call(ttl_ms=asked)["body"] == {"ttl": given}
    model = {"ttl": asked} if asked else {}
    assert tools.ok("instantiate_graph", session="order", model=model)["ttl_ms"] == given


@pytest.mark.parametrize("data", ["Friday", "2026-12-01", "5"])
def test_a_deadline_that_is_no_duration_stays_data(tools, data):
    script = graph(data, mapper("work", "root.deadline -> output.body.due"))
    assert tools.run(script)["output"]["body"] == {"due": data}
    assert tools.ok("instantiate_graph", session=build(tools, script))["ttl_ms"] == 30_000


def build(tools, script):
    tools.ok("build", script=script, session="built")
    return "built"


def test_three_slow_calls_need_a_deadline_and_the_408_says_so(tools):
    nodes, mocks = [slow_task(name) for name in "abc"], [{"target": "no.op", "delay_ms": 100_000}]
    failure = error_of(played(tools, graph(None, *nodes, path="root a b c end"), mocks))
    assert "deadline=10m on root" in failure["fix"] and "background=true" in failure["fix"]
    assert played(tools, graph("10m", *nodes, path="root a b c end"), mocks)["ok"]
    failure = error_of(played(tools, graph("10m", *nodes, path="root a b c end"), mocks, headers={"x-ttl": "9000"}))
    assert "leave out the x-ttl header" in failure["fix"]
    failure = error_of(played(tools, graph(None, *nodes, path="root a b c end"), mocks, headers={"x-ttl": "9000"}))
    assert "deadline=10m on root, and leave out the x-ttl header" in failure["fix"]


def test_a_batch_of_a_thousand_finishes(tools):
    each = slow_task("work", "for_each[]=input.body.items -> model.item", "input[]=model.item -> item")
    assert played(tools, graph("10m", each), [{"target": "no.op", "delay_ms": 1_000}], body={"items": [1] * 1000})["ok"]


def test_the_http_task_waits_as_long_as_the_deadline(tools):
    assert played(tools, graph("10m", http_task()), [{"target": "async.http.request", "delay_ms": 300_000}])["ok"]


@pytest.mark.parametrize(
    ("own", "callers", "lines", "given"),
    [("10m", "1h", (), 600_000), ("10m", "1h", ("ttl=5s",), 5_000), (None, "1h", (), 3_600_000)],
)
def test_a_child_has_the_shorter_of_its_own_deadline_and_its_callers(tools, own, callers, lines, given):
    assert Desk(tools).deploy(tells_its_ttl(own), "child")["ok"]
    assert tools.run(caller(callers, "output[]=result -> output.body", *lines))["output"]["body"] == {"ttl": given}


def test_a_child_never_outlasts_its_caller(tools):
    assert Desk(tools).deploy(tells_its_ttl("10m"), "child")["ok"]
    call = node("work", "extension", "extension=child", "input[]=int(1) -> n", "output[]=result -> output.body")
    script = graph("1m", slow_task("first"), call, path="root first work end")
    tools.ok("build", script=script)
    case = {"mocks": [{"target": "no.op", "delay_ms": 40_000}], "expect": {"body": {"ttl": 0}}}
    [difference] = error_of(tools.tool("test_graph", cases=[case]))["differences"]
    assert 0 < difference["actual"] <= 20_000


def test_an_async_child_has_its_own_deadline(tools):
    assert Desk(tools).deploy(tells_its_ttl("10m"), "child")["ok"]
    report = tools.run(caller("5s", "async=true").replace("purpose=", "mercury=4.12\npurpose="))
    tools.drain()
    assert tools.ok("inspect", run_id=report["children"][0]["run_id"], key="output.body.ttl")["value"] == 600_000


def test_a_limit_that_is_lowered_later_cuts_the_deadline(tools, tmp_path):
    desk = Desk(tools)
    assert desk.deploy(tells_its_ttl("1h"))["ok"]
    (tmp_path / "minigraph.toml").write_text("limits.ttl_ms = 60000", encoding="utf-8")
    assert desk.call()["body"] == {"ttl": 60_000}


def test_a_diff_plays_each_version_under_its_own_deadline(tools):
    def named(deadline):
        return graph(deadline, slow_task()).replace("purpose=", "name=order\npurpose=")

    assert Desk(tools).deploy(named(None))["ok"]
    case = {"name": "slow", "mocks": [{"target": "no.op", "delay_ms": 100_000}], "expect": {"status": 408}}
    tools.ok("test_graph", graph_id="order", cases=[case], save=True)
    tools.ok("build", script=named("10m"))
    [changed] = tools.ok("describe_graph", format="diff")["answers"]["changed"]
    assert {"path": "status", "was": 408, "now": 200} in changed["differences"]
