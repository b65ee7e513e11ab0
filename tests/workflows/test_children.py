"""Workflows that call graphs, which may be workflows too."""

import json

from engine.runs.workflows.attempt import Attempt
from tests.support.workflows import child, links, mapper, node, order, piggy_bank, workflow, write

ANSWER = "output[]=result -> output.body.child"


def plain(*nodes, path):
    return "".join([node("root", None, "purpose=A part"), node("end"), *nodes, links(f"root {path} end")])


def parent_of(graph_id, *lines):
    nodes = [node("hold"), child("part", graph_id, ANSWER, *lines), write("ship")]
    return workflow(nodes, "resume hold suspend", "hold part ship done")


def test_writes_inside_a_child_that_failed_are_not_repeated(desk, shop):
    desk.deploy(plain(write("pay", "input[]=f:uuid() -> body.id"), write("book"), path="pay book"), "part")
    desk.start(parent_of("part"))
    shop.will("book", 503)
    assert [desk.call()["status"] for _ in "12"] == [503, 200]
    assert shop.names() == ["pay", "book", "ship"]


def test_a_child_that_paused_is_not_taken_further_by_a_repeat(desk, shop):
    desk.deploy(piggy_bank(), "bank")
    desk.start(parent_of("bank"))
    shop.will("ship", 503)
    desk.call(coins=5)
    assert desk.call(coins=5)["body"]["child"] == {"saved": 5}
    assert desk.row("bank")["model"] == {"saved": 5}


def test_a_child_that_finished_is_not_started_afresh_by_a_repeat(desk, shop):
    desk.deploy(order(), "inner")
    desk.call("inner")
    desk.start(parent_of("inner"))
    shop.will("ship", 200, 503)
    assert [desk.call()["status"] for _ in "12"] == [503, 200]
    assert shop.names() == ["charge", "pay", "ship", "ship"]


def test_another_request_to_a_child_that_has_moved_waits_for_a_decision(desk, shop):
    desk.deploy(piggy_bank(), "bank")
    desk.start(parent_of("bank"))
    shop.will("ship", 503)
    desk.call(coins=5)
    assert desk.call(coins=6)["code"] == "workflow-needs-decision"
    assert desk.row("bank")["model"] == {"saved": 5}


def test_a_child_that_moved_without_its_answer_being_noted_is_in_doubt(desk, shop, monkeypatch):
    async def never_heard(*_):
        """As when the process dies between the child's pause and the parent's note."""

    desk.deploy(piggy_bank(), "bank")
    desk.start(parent_of("bank"))
    shop.will("ship", 503)
    with monkeypatch.context() as patch:
        patch.setattr(Attempt, "leave_child", never_heard)
        desk.call(coins=5)
    assert desk.call(coins=5)["code"] == "workflow-needs-decision"
    desk.steer("skip", answer={"saved": 5})
    assert desk.call(coins=5)["body"]["child"] == desk.row("bank")["model"] == {"saved": 5}


def test_a_childs_doubt_is_its_own_and_the_parent_goes_on_once_it_is_settled(desk, shop):
    desk.deploy(order(), "inner")
    desk.call("inner")
    desk.start(parent_of("inner"))
    shop.will("pay", 504)
    assert [desk.call()["status"] for _ in "12"] == [504, 409]
    assert desk.row()["state"] == "waiting"
    assert desk.steer("skip", "inner", answer={})["state"] == "waiting"
    assert desk.call()["ok"]
    assert shop.names() == ["charge", "pay", "ship", "ship"]


def test_a_child_that_only_read_may_be_asked_something_else(desk, shop):
    desk.deploy(plain(mapper("echo", "input.body -> output.body"), path="echo"), "part")
    desk.start(parent_of("part"))
    shop.will("ship", 503)
    desk.call(coins=1)
    assert desk.call(coins=2)["body"]["child"] == {"coins": 2}


def test_a_run_that_would_wait_for_its_own_claim_fails_at_once(desk):
    desk.deploy(order())
    script = workflow([node("hold"), child("part", "order")], "resume hold suspend", "hold part done")
    desk.start(script)
    reply = desk.call(ttl_ms=3_000_000)
    assert reply["status"] == 409 and "would wait for itself" in json.dumps(reply["body"])
    assert desk.row()["state"] == "waiting"


def test_a_parent_can_handle_a_child_that_has_ended(desk):
    desk.deploy(piggy_bank(once=True), "bank")
    desk.call("bank", coins=1000)
    sorry = mapper("sorry", "error.message.last_answer.body.saved -> output.body.saved")
    desk.deploy(plain(child("part", "bank", "exception=sorry"), sorry, path="part") + links("sorry end"))
    assert desk.call(coins=1)["body"] == {"saved": 1000}


def test_each_item_of_a_list_has_a_workflow_that_a_repeat_takes_one_step(desk, shop):
    def in_4_12(script):
        return script.replace("purpose=", "mercury=4.12\npurpose=")

    desk.deploy(in_4_12(order()), "inner")
    desk.start(in_4_12(parent_of("inner", "for_each[]=input.body.items -> model.item")))
    shop.will("charge", 200, 503, 200)
    assert [desk.call(items=[1, 2, 3])["status"] for _ in "12"] == [503, 200]
    assert shop.names() == ["charge", "charge", "charge", "ship"]
    rows = desk.ok("list_workflows", graph_id="inner", cid="A")["workflows"]
    assert sorted((row["index"], row["node"]) for row in rows) == [(index, "charge") for index in "012"]


def test_writes_inside_a_flow_are_not_repeated(desk, shop, tmp_path):
    def task(name, **more):
        sent = [f"text({shop.url}) -> host", f"text(/{name}) -> url", "text(POST) -> method", "f:uuid() -> body.id"]
        named = {"name": name, "process": "async.http.request", "description": name}
        return named | {"input": sent, "output": ["result -> output.body"]} | more

    tasks = [task("pay", execution="sequential", next=["book"]), task("book", execution="end")]
    flow = {"flow": {"id": "books", "description": "Pay and book", "ttl": "20s"}, "first.task": "pay", "tasks": tasks}
    (tmp_path / "flows").mkdir()
    (tmp_path / "flows" / "books.yml").write_text(json.dumps(flow), encoding="utf-8")
    desk.start(parent_of("flow://books"))
    shop.will("book", 503)
    shop.will("ship", 503)
    assert [desk.call()["status"] for _ in "123"] == [503, 503, 200]
    assert shop.names() == ["pay", "book", "ship"]


def test_a_child_that_only_handled_a_refusal_is_asked_again(desk, shop):
    sorry = mapper("sorry", "text(no) -> output.body.paid")
    desk.deploy(plain(write("pay", "exception=sorry"), sorry, path="pay") + links("sorry end"), "part")
    desk.start(parent_of("part"))
    shop.will("pay", 503)
    shop.will("ship", 422)
    assert [desk.call()["status"] for _ in "12"] == [422, 200]
    assert shop.names() == ["pay", "ship"]
