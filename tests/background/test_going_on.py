"""A run that is stopped and goes on elsewhere comes to what it would have come to anyway."""

import signal
import threading
import time

import pytest

from tests.support.background import Server, configure, deploy, line, until
from tests.support.reminders import escalating
from tests.support.server import ServerProcess
from tests.support.stores import setting_for
from tests.support.workflows import call_of, child, links, node, order, write

LONG = ["deadline=10m"]


def stopped_at(hold, root, graph_id="job", **body):
    """Start a run, stop its server while that write is in flight, and give how the next server ends the run."""
    with Server(root, "--production") as first:
        run_id = first.start(graph_id, **body)
        hold.wait()
        first.process.send_signal(signal.SIGTERM)
        until(lambda: first.http.get("/health").status_code == 503)
        hold.released.set()
        assert first.process.wait(60) == 0
    with Server(root) as second:
        return second.settled(run_id)


@pytest.mark.parametrize("method", ["POST", "PUT"])
def test_a_failure_that_a_handler_took_is_not_tried_again(root, shop, method):
    card = write("card", "exception=transfer", method=method)
    deploy(root, "job", write("transfer") + line(card, root=LONG) + links("transfer done"))
    shop.will("card", 500)
    assert stopped_at(shop.hold("transfer"), root)["status"] == 200
    assert shop.names() == ["card", "transfer"]


def test_a_slow_loop_does_not_meet_the_loop_guard_when_its_passes_come_from_the_notes(root, shop):
    count = node(
        "count",
        "math",
        "statement[]=MAPPING: f:defaultValue(model.n, int(0)) -> model.n",
        "statement[]=MAPPING: f:add(model.n, int(1)) -> model.n",
        "statement[]=DELAY: 0",
    )
    again = node(
        "again",
        "math",
        "statement[]=RESET: count, pay, again",
        "statement[]='''\nIF: {model.n} < 14\nTHEN: count\nELSE: next\n'''",
    )
    deploy(root, "job", line(count, write("pay", "input[]=model.n -> body.n"), again, root=LONG))
    behave = shop.behaviour
    shop.behaviour = lambda *request: time.sleep(0.15) or behave(*request)
    shop.will("pay", *[200] * 12)
    assert stopped_at(shop.hold("pay"), root)["status"] == 200
    assert [body["n"] for _, body in shop.done] == list(range(1, 15))


def test_a_batch_with_twin_items_sends_each_once(root, shop):
    each = ("for_each[]=input.body.items -> model.item", "input[]=model.item -> body.item", "concurrency=4")
    deploy(root, "job", line(write("pay", *each), write("ship"), root=LONG))
    shop.will("pay", *[200] * 10)
    items = [number // 2 for number in range(40)]
    assert stopped_at(shop.hold("pay"), root, items=items)["writes_made"] == 41
    assert sorted(body["item"] for name, body in shop.done if name == "pay") == items


@pytest.mark.parametrize("graph_id", ["order", "job"])
def test_cancelling_the_workflow_that_a_run_waits_for_does_not_start_it_afresh(root, shop, graph_id):
    deploy(root, "order", order())
    deploy(root, "job", line(child("kid", "order", "output[]=result -> model.result")))
    shop.will("charge", 500)
    with Server(root) as server:
        server.may_log += ("whose decision this run waited for",)
        assert server.call("order").status_code == 500
        run_id = server.start(graph_id)
        assert server.settled(run_id)["state"] == "needs-decision"
        server.steer("cancel", graph_id="order", cid="A")
        assert server.settled(run_id, "finished")["status"] == 409
    assert shop.names() == ["charge"]


def test_a_cancelled_run_counts_the_writes_of_its_workflow_and_begins_no_other(root, shop):
    deploy(root, "order", order())
    with Server(root) as server:
        server.call("order")
        hold = shop.hold("pay")
        run_id = server.start("order")
        hold.wait()
        assert server.http.delete(f"/api/runs/{run_id}").json()["state"] == "cancelling"
        hold.released.set()
        assert server.settled(run_id)["writes_made"] == 1
        assert server.call("order").headers["x-workflow-state"] == "finished"
    assert shop.names() == ["charge", "pay", "ship"]


def test_servers_of_one_workspace_with_different_stores_do_not_share_a_queue(root, shop, request):
    """Neither can see that the other is alive, nor its notes."""
    configure(root, shop, more="[env.live]\n" + setting_for("redis", request))
    deploy(root, "job", line(write("pay"), root=LONG))
    hold = shop.hold("pay")
    with Server(root, "--env", "live") as live, Server(root) as local:
        run_id = live.start("job")
        hold.wait()
        assert local.settled(local.start("job", "B"))["status"] == 200
        assert local.http.get(f"/api/runs/{run_id}").status_code == 404
        hold.released.set()
        assert live.settled(run_id)["status"] == 200
    assert len(shop.requests) == 2


def test_answers_that_came_while_the_database_was_down_need_no_decision(root, shop, request, postgres_server):
    configure(root, shop, setting_for("postgres", request))
    deploy(root, "job", line(write("pay"), write("ship"), root=LONG))
    deploy(root, "order", escalating().replace("purpose=A workflow", "purpose=A workflow\ndeadline=10m"))
    holds = shop.hold("pay"), shop.hold("escalate")
    with Server(root) as server:
        server.may_log = ("",)
        run_id = server.start("job")
        server.call("order")
        for hold in holds:
            hold.wait()
        postgres_server.stop()
        try:
            for hold in holds:
                hold.released.set()
            refused = server.http.post("/api/graph/job", headers={"prefer": "respond-async"})
            until(lambda: server.logged().count('"event":"call"') >= 4)
        finally:
            postgres_server.start()
        assert refused.status_code == 503
        until(lambda: server.http.get("/health").status_code == 200)
        assert server.settled(run_id)["status"] == 200
        until(lambda: server.listed(cid="A")["workflows"][0]["state"] == "finished")
    assert sorted(shop.names()) == ["escalate", "pay", "ship"]


def test_a_mistake_in_the_configuration_makes_a_run_wait_and_not_fail(root, shop):
    deploy(root, "job", line(write("pay"), write("ship"), root=LONG))
    hold = shop.hold("pay")
    with Server(root) as server:
        server.may_log = ("",)
        run_id = server.start("job")
        hold.wait()
        configure(root, shop, more='[network]\nalow = ["127.0.0.1"]\n')
        server.run(run_id)  # any request makes it read the file
        hold.released.set()
        server.settled(run_id, "waiting")
        configure(root, shop)
        assert server.settled(run_id)["status"] == 200
    assert shop.names() == ["pay", "ship"]


def test_a_server_stops_although_its_run_waits_for_a_turn(root, shop):
    deploy(root, "order", order().replace("purpose=A workflow", "purpose=A workflow\ndeadline=10m"))
    hold = shop.hold("charge")
    with ServerProcess(root) as author:
        calling = threading.Thread(target=author.ok, args=["call_graph"], kwargs=call_of())
        calling.start()
        hold.wait()
        with Server(root) as server:
            server.settled(server.start("order"), "running")
        assert calling.is_alive()
        hold.released.set()
        calling.join()
