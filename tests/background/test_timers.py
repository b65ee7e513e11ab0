"""Wake-ups and schedules, fired by real servers."""

import sqlite3
import time
from collections import Counter
from contextlib import closing

import pytest

from tests.support.background import Server, configure, deploy, line, until
from tests.support.reminders import escalating, reminding
from tests.support.server import ServerProcess
from tests.support.stores import STORES, setting_for
from tests.support.workflows import Desk, call_of, write

EVERY_SECOND = '[schedules.tick]\ngraph = "job"\ncron = "* * * * * *"\nbody = { size = 3 }\n'
STAMPED = write("tick", "input[]=input.header.x-scheduled-time -> body.time", "input[]=input.body.size -> body.size")


def state_of(server, cid):
    return server.listed(cid=cid)["workflows"][0]["state"]


@pytest.mark.parametrize("store", STORES)
def test_wakeups_that_fell_due_with_no_server_fire_once_at_the_next_start(root, shop, store, request):
    configure(root, shop, setting_for(store, request))
    with ServerProcess(root) as author:
        deployed = Desk(author).deploy(escalating())
        assert "No server is running to fire the wake-up at wait" in deployed["no_server"]
        for cid in "ABC":
            author.ok("call_graph", **call_of(cid=cid))
        author.ok("call_graph", **call_of(cid="B"))
        author.ok("steer_workflow", graph_id="order", cid="C", action="cancel")
        with Server(root) as first, Server(root, "--production") as second:
            until(lambda: state_of(first, "A") == "finished")
            assert "no_server" not in Desk(author).deploy(escalating())
            [run] = until(lambda: second.runs(state="finished"))
    assert [(name, body["cid"]) for name, body in shop.done] == [("ship", "B"), ("escalate", "A")]
    [logged] = first.calls + second.calls
    assert (logged["way_in"], logged["cid"], logged["run_id"]) == ("wake-up", "A", run["run_id"])


def test_a_wakeup_that_pauses_again_is_followed_by_the_next_until_somebody_answers(root, shop):
    deploy(root, "order", reminding("1s", "1h"))
    with Server(root, "--production", "--workers", "2") as server:
        server.call("order")
        until(lambda: shop.names().count("remind") >= 2)
        assert server.call("order", yes=True).headers["x-workflow-state"] == "finished"
    assert shop.names()[-1] == "ship"


def test_a_wakeup_that_is_refused_for_now_is_tried_again(root, shop):
    deploy(root, "order", escalating())
    shop.will("escalate", 503)
    with Server(root) as server:
        server.call("order")
        until(lambda: state_of(server, "A") == "finished")
    assert [call["status"] for call in server.calls] == [200, 503, 200] and shop.names() == ["escalate"]


def test_a_wakeup_whose_write_is_in_doubt_waits_for_a_decision(root, shop):
    deploy(root, "order", escalating())
    shop.will("escalate", 500)
    with Server(root) as server:
        server.call("order")
        until(lambda: state_of(server, "A") == "needs-decision")
        server.steer("skip", graph_id="order", cid="A", answer={})
        until(lambda: state_of(server, "A") == "finished")
    assert len(shop.requests) == 1


def test_a_workflow_that_expired_first_is_not_started_afresh(root, shop):
    deploy(root, "order", escalating("1s", "2s"))
    with ServerProcess(root) as author:
        author.ok("call_graph", **call_of())
        until(lambda: Desk(author).row()["state"] == "expired")
        with Server(root) as server:
            server.may_log = ["A workflow expired before it could be woken"]
            until(lambda: server.may_log[0] in server.logged())
        assert Desk(author).row()["state"] == "expired"
    assert not server.calls and not shop.requests


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_each_time_of_a_schedule_is_fired_once_by_two_servers(root, shop, store, request):
    setting = setting_for(store, request)
    configure(root, shop, setting)
    deploy(root, "job", line(STAMPED))
    with Server(root) as first, Server(root, "--production", "--token", "a-callers-token-0123456789") as second:
        configure(root, shop, setting, EVERY_SECOND)  # noticed with no restart
        until(lambda: len(shop.done) >= 5)
        run_id = first.runs(state="finished")[0]["run_id"]
        assert first.run(run_id)["status"] == 200
        second.http.headers["authorization"] = "Bearer a-callers-token-0123456789"
        assert second.http.get(f"/api/runs/{run_id}").status_code == 404
    assert set(Counter(body["time"] for _, body in shop.done).values()) == {1}
    assert {body["size"] for _, body in shop.done} == {3}


def test_of_the_times_that_passed_with_no_server_only_the_latest_is_fired(root, shop):
    configure(root, shop, more=EVERY_SECOND)
    deploy(root, "job", line(STAMPED))
    with Server(root) as server:
        until(lambda: server.runs(state="finished"))
    stopped = time.time()
    time.sleep(3)
    missed = {time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(stopped + seconds)) for seconds in (1, 2)}
    with Server(root):
        until(lambda: max(body["time"] for _, body in shop.done) > max(missed))
    assert not missed & {body["time"] for _, body in shop.done}


def test_a_wakeup_holds_back_while_a_call_is_half_done(root, shop):
    """It would take another path, and the caller has been told to repeat the call."""
    deploy(
        root,
        "order",
        escalating().replace(
            "connect ship to done", write("label") + "connect ship to label with then\nconnect label to done"
        ),
    )
    shop.will("label", 503)
    with ServerProcess(root) as author:
        author.ok("call_graph", **call_of())
        assert author.tool("call_graph", **call_of())["status"] == 503
        with Server(root) as server:
            [run] = until(lambda: server.runs(state="waiting") and [run for run in server.runs() if "code" in run])
            assert (run["code"], run["cid"], state_of(server, "A")) == ("workflow-half-done", "A", "waiting")
            assert server.call("order").headers["x-workflow-state"] == "finished"
    assert shop.names() == ["ship", "label"]


def test_a_schedule_whose_very_first_time_was_missed_catches_up(root, shop):
    configure(root, shop, more=EVERY_SECOND.replace("* * * * * *", "0 0 1 1 *") + "catch_up = true\n")
    deploy(root, "job", line(STAMPED))
    with Server(root) as server:
        server.settled(server.start("job"))
        until(lambda: _scheduled_in_queue(root))
    time.sleep(1)
    second = time.gmtime()
    once_a_year = f"{second.tm_sec} {second.tm_min} {second.tm_hour} {second.tm_mday} {second.tm_mon} *"
    configure(root, shop, more=EVERY_SECOND.replace("* * * * * *", once_a_year) + "catch_up = true\n")
    with Server(root):
        until(lambda: len(shop.done) == 2)
    assert shop.done[1][1]["time"] == time.strftime("%Y-%m-%dT%H:%M:%SZ", second)


def _scheduled_in_queue(root):
    with closing(sqlite3.connect(root / ".minigraph/queue.db")) as connection:
        return connection.execute("SELECT 1 FROM workflow_status WHERE workflow_uuid LIKE 'job~s%'").fetchall()


def test_a_schedule_of_a_graph_that_production_lacks_is_logged_at_the_start(root, shop):
    configure(root, shop, more='[schedules.yearly]\ngraph = "starter"\ncron = "@yearly"\n')
    with Server(root, "--production") as server:
        server.may_log = ["A schedule could not be fired. No graph named 'starter'"]
        until(lambda: server.may_log[0] in server.logged())
