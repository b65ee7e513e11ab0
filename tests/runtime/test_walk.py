import pytest

from tests.support.replays import links, mapper, node

ENDS = node("root", None) + node("end", None)


def logger(name):
    return mapper(name, f"text({name}) -> output.body[]")


def repeater(reset, back_to, passes=3):
    """The node `again`, which logs itself and goes back until it has run `passes` times."""
    return node(
        "again",
        "math",
        f"statement[]=RESET: {reset}, again",
        "statement[]=MAPPING: text(again) -> output.body[]",
        "statement[]=MAPPING: f:add(model.n, int(1)) -> model.n",
        f"statement[]='''\nIF: {{model.n}} < {passes}\nTHEN: {back_to}\nELSE: end\n'''",
    )


@pytest.mark.parametrize(
    "meeting",
    [
        node("meet", "join") + links("a meet again", "b meet"),
        node("meet", "join") + node("second", "join") + links("a meet second again", "b meet"),
        links("a again", "b again"),
    ],
    ids=["join", "two joins", "no join"],
)
def test_a_loop_around_a_fork_runs_each_node_once_in_each_pass(tools, meeting):
    nodes = ENDS + node("fork", None) + logger("a") + logger("b") + repeater("fork, a, b", "fork")
    report = tools.run(nodes + meeting + links("root fork a", "fork b", "again end"), model={"n": 0})
    assert report["output"] == {"body": ["a", "b", "again"] * 3}


def test_a_loop_around_branches_of_unequal_length_runs_each_node_once_in_each_pass(tools):
    nodes = ENDS + node("fork", None) + logger("a") + logger("b") + logger("z") + node("meet", "join")
    chains = links("root fork a b meet again end", "fork z meet")
    report = tools.run(nodes + repeater("fork, a, b, z", "fork", 2) + chains, model={"n": 0})
    assert report["output"] == {"body": ["a", "z", "b", "again"] * 2}


def test_a_fork_starts_its_targets_in_alias_order_with_end_last(tools):
    script = ENDS + logger("zed") + logger("alpha") + links("root end", "root zed", "root alpha")
    assert tools.run(script)["output"] == {"body": ["alpha", "zed"]}


def test_a_stall_names_where_each_branch_stopped(tools):
    nodes = ENDS + logger("a") + node("b", "island") + logger("skipped") + node("meet", "join")
    report = tools.run(nodes + links("root a meet end", "root b", "skipped meet", "a root"))
    assert report["code"] == "stalled"
    for reason in ("at meet, the join still waits for skipped", "at b, it is an island", "at root, it had already run"):
        assert reason in report["error"]


def test_a_join_that_fires_and_leads_nowhere_is_not_traced_as_waiting(tools):
    report = tools.run(ENDS + node("meet", "join") + links("root meet"))
    events = [event["type"] for event in tools.ok("inspect", run_id=report["run_id"])["trace"]]
    assert "branch.stop" in events
    assert "join.wait" not in events


def test_a_failing_end_with_a_handler_completes_the_run_and_ignores_the_handler(tools):
    script = node("root", None) + node("end", "task", "task=no.op", "exception=oops") + logger("oops")
    report = tools.run(script + links("root end"), mocks=[{"target": "no.op", "status": 503}])
    assert (report["ok"], report["path"]) == (True, ["root", "end"])


def test_a_second_failure_updates_the_context_but_does_not_run_the_handler_again(tools):
    calls = "".join(node(name, "task", f"task=v1.{name}", "exception=oops") for name in ("first", "second"))
    last = node("wait", "task", "task=v1.wait") + mapper("oops", "error.source -> output.body[]")
    mocks = [
        {"target": "v1.first", "status": 500},
        {"target": "v1.second", "status": 502, "delay_ms": 10},
        {"target": "v1.wait", "delay_ms": 50},
    ]
    report = tools.run(ENDS + calls + last + links("root first", "root second", "root wait end"), mocks=mocks)
    assert report["output"] == {"body": ["first"]}
    assert tools.ok("inspect", run_id=report["run_id"], key="error.code")["value"] == 502
