"""What becomes of a wake-up on each store. They are fired by hand here; tests/time lets the time pass."""

import pytest

from engine.runs.wakeups import wakeup_launch, wakeup_of
from engine.workspace.stores.store import Key
from tests.support.reminders import reminding
from tests.support.workflows import links, node

DAY_MS = 86_400_000


class Timer:
    """A server's part."""

    def __init__(self, desk):
        self.run, self.runner = desk.tools.wait_for, desk.tools.workbench.runner

    def saved(self, item=""):
        return self.run(self.runner.workflows.store(None).read(Key("order", "A", item)))

    def next(self, item=""):
        return wakeup_of(self.saved(item))

    def clear(self):
        self.run(self.runner.workflows.store(None).clear_wakeup(self.saved()))

    def fire(self, wakeup):
        self.runner.workspace.refresh()
        launch = wakeup_launch(self.runner, self.runner.workspace.program("order"), wakeup)
        return self.run(self.runner.call(launch)).response_report()


@pytest.fixture
def timer(desk):
    desk.start(reminding())
    return Timer(desk)


def test_a_pause_saves_its_wake_up_and_shows_it(desk, timer):
    status = timer.saved().status
    assert status.wake_ms == status.since_ms + 2 * DAY_MS
    assert desk.row()["since"] < desk.row()["wakes"] == desk.call()["workflow"]["wakes"] < desk.row()["expires"]


def test_a_wake_up_fires_once_and_sets_the_next(shop, timer):
    first = timer.next()
    timer.clear()
    assert timer.fire(first)["body"]["run"] == "wake"
    assert timer.fire(first)["code"] == "workflow-moved-on"
    assert timer.next().due_ms > first.due_ms
    assert timer.fire(timer.next())["ok"]
    assert shop.names() == ["remind", "remind"]


def test_a_caller_can_neither_put_it_off_nor_pass_for_it(desk, shop, timer):
    before = timer.saved().status
    assert desk.call(wake=True)["body"]["run"] == "resume"
    after = timer.saved().status
    assert after.wake_ms == before.wake_ms and after.details["since_ms"] > before.details["since_ms"]
    assert shop.names() == []


def test_a_stray_call_between_taking_a_wake_up_and_running_it_changes_nothing(desk, timer):
    wakeup = timer.next()
    timer.clear()
    desk.call()
    assert timer.saved().status.wake_ms is None
    assert timer.fire(wakeup)["ok"]


def test_a_failed_call_keeps_it(desk, shop, timer):
    wakeup = timer.next()
    shop.will("ship", 503)
    assert "wakes" in desk.call(yes=True)["workflow"]
    assert timer.next() == wakeup


def test_a_failed_wake_up_can_be_run_again(shop, timer):
    wakeup = timer.next()
    shop.will("remind", 503)
    assert timer.fire(wakeup)["status"] == 503
    assert timer.fire(wakeup)["ok"]
    assert shop.names() == ["remind"]


def test_a_wake_up_with_a_write_in_doubt_waits_for_the_decision(desk, shop, timer):
    wakeup = timer.next()
    shop.will("remind", 500)
    timer.fire(wakeup)
    assert timer.fire(wakeup)["code"] == "workflow-needs-decision"
    assert timer.saved().status.wake_ms is None
    assert "wakes" in desk.steer("skip", answer={})
    assert timer.fire(timer.next())["ok"]
    assert shop.names() == ["remind"]


@pytest.mark.parametrize("end", [lambda desk: desk.call(yes=True), lambda desk: desk.steer("cancel")])
def test_it_never_starts_an_ended_workflow_afresh(desk, shop, timer, end):
    wakeup = timer.next()
    state = end(desk).get("workflow", desk.row())["state"]
    assert timer.saved().status.wake_ms is None
    assert timer.fire(wakeup)["code"] == "workflow-moved-on"
    assert desk.row()["state"] == state
    desk.call()
    assert timer.fire(wakeup)["code"] == "workflow-moved-on"
    assert "remind" not in shop.names()


def test_a_graph_that_no_longer_asks_for_it_is_not_woken(desk, timer):
    assert desk.deploy(reminding(None), force=True)["ok"]
    assert timer.fire(timer.next())["code"] == "workflow-moved-on"


def test_each_item_of_a_list_is_woken_by_itself(desk, shop):
    assert desk.deploy(reminding())["ok"]
    lines = ("extension=order", "for_each[]=input.body.items -> model.item", "input[]=model.item -> item")
    root = node("root", None, "mercury=4.12", "purpose=Many")
    assert desk.deploy(root + node("each", "extension", *lines) + node("end") + links("root each end"), "many")["ok"]
    assert desk.call("many", items=[1, 2])["ok"]
    timer = Timer(desk)
    first, second = timer.next("0"), timer.next("1")
    assert timer.fire(second)["body"]["run"] == "wake"
    assert timer.next("0") == first and timer.next("1") != second and timer.saved().status is None


def test_a_dry_run_says_how_to_try_it(desk, shop):
    desk.ok("build", script=reminding())
    paused = desk.ok("run", body={}, model={"cid": "A"})["workflow"]
    assert '{"wake": true}' in paused["to_wake"] and "wakes" in paused
    assert desk.ok("run", body={"wake": True}, model={"cid": "A"})["output"]["body"]["run"] == "wake"


def test_a_wake_up_that_is_not_before_the_ttl_fails_the_run(desk, configure):
    assert desk.deploy(reminding(ttl="${keep:9d}"))["ok"]
    configure('config.keep = "2d"')
    refused = desk.call()
    assert (refused["code"], refused["node"]) == ("bad-wake", "wait")
    assert desk.ok("list_workflows")["workflows"] == []
