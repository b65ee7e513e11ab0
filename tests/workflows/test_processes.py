"""Turns, deaths and deadlines, between real server processes."""

from contextlib import ExitStack

import pytest

from tests.support.forked_server import QuickServer
from tests.support.workflows import Desk, call_of, node, order, piggy_bank, workflow, write


@pytest.fixture
def servers(tmp_path, configure):
    with ExitStack() as stack:
        yield [Desk(stack.enter_context(QuickServer(tmp_path))) for _ in "12"]


def begin(desk, **call):
    request = desk.tools.begin("tools/call", name="call_graph", arguments=call_of(**call))
    return lambda: desk.tools.wait(request)["structuredContent"]


def test_calls_for_one_record_take_turns(servers):
    servers[0].start(piggy_bank(), coins=100)
    replies = [begin(desk, coins=1) for desk in servers * 10]
    assert sorted(reply()["body"]["saved"] for reply in replies) == list(range(101, 121))


def test_one_that_waits_gets_409_at_its_deadline_or_when_it_finds_the_workflow_finished(servers, shop):
    first, second = servers
    first.start(order())
    hold = shop.hold("pay")
    holder = begin(first)
    hold.wait()
    patient = [begin(desk) for desk in servers]
    assert [desk.call(ttl_ms=2000)["code"] for desk in servers] == ["workflow-busy"] * 2
    assert second.row()["state"] == "running"
    hold.released.set()
    answer = {"status": 200, "body": holder()["body"]}
    assert [(reply["status"], reply["body"]["last_answer"]) for reply in (each() for each in patient)] == [
        (409, answer)
    ] * 2
    assert shop.names() == ["charge", "pay", "ship"]


def test_a_dead_servers_claim_lapses_and_a_live_ones_does_not(servers, shop):
    doomed, survivor = servers
    doomed.deploy(order(ttl="5s"))
    holds = [shop.hold("pay") for _ in "AB"]
    survivor.call(cid="B")
    slow = begin(survivor, cid="B", ttl_ms=60_000)
    holds[0].wait()
    doomed.call()
    begin(doomed)
    holds[1].wait()
    doomed.tools.process.kill()
    assert survivor.call()["code"] == "workflow-needs-decision"  # by now both records have outlived their ttl
    assert survivor.row(cid="B")["state"] == "running"
    holds[0].released.set()
    survivor.steer("skip", answer={})
    assert [slow()["body"]["run"], survivor.call()["body"]["run"]] == ["resume"] * 2
    assert sorted(shop.names()) == ["charge", "charge", "pay", "pay", "ship", "ship"]


@pytest.mark.parametrize("how", ["deadline", "cancelled"])
def test_a_call_that_is_cut_short_leaves_its_write_in_doubt(servers, shop, how):
    first, second = servers
    first.start(order())
    hold = shop.hold("pay")
    if how == "deadline":
        assert first.call(ttl_ms=2000)["status"] == 408
    else:
        request = first.tools.begin("tools/call", name="call_graph", arguments=call_of())
        hold.wait()
        first.tools.notify("notifications/cancelled", requestId=request)
    assert second.call()["code"] == "workflow-needs-decision"
    assert shop.names() == ["charge", "pay"]


def test_a_write_that_outlives_its_failed_run_is_recorded_before_the_next_turn(servers, shop):
    first, second = servers
    wait = node("wait", "math", "statement[]=DELAY: 300", "statement[]=COMPUTE: x -> 1")
    nodes = [node("hold"), write("slow"), wait, write("ship"), node("both", "join")]
    first.start(workflow(nodes, "resume hold suspend", "hold slow both done", "hold wait ship both"))
    hold = shop.hold("slow")
    shop.will("ship", 503)
    assert first.call()["status"] == 503
    repeat = begin(second)
    assert second.row()["state"] == "running"
    hold.released.set()
    assert repeat()["ok"]
    assert shop.names() == ["slow", "ship"]
