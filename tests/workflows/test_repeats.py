"""What a repeated attempt sends, and what it asks a person."""

import socket

import pytest

from tests.support.workflows import AMOUNT, mapper, node, order, workflow, write

KEYED = "input[]=f:uuid() -> headers.idempotency-key"
ASKS = 409, "workflow-needs-decision"


def verdict(reply):
    return reply["status"], reply.get("code")


@pytest.mark.parametrize("status", [400, 408, 429, 503])
def test_a_write_that_succeeded_is_reused_and_one_that_was_refused_is_tried_again(desk, shop, status):
    desk.start(order())
    shop.will("ship", status)
    failed = desk.call()
    assert (failed["status"], failed["workflow"]) == (status, {"cid": "A", "state": "waiting", "node": "charge"})
    assert desk.call(ttl_ms=9000)["body"] == {"run": "resume", "ship": "ship-3"}
    assert shop.names() == ["charge", "pay", "ship"]


def test_no_connection_is_a_refusal(desk, shop, configure):
    desk.start(order())
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        configure(url=f"http://127.0.0.1:{unused.getsockname()[1]}")
        assert desk.call()["status"] == 500
    configure()
    assert desk.call()["ok"]
    assert shop.names() == ["charge", "pay", "ship"]


def test_a_refused_write_may_be_corrected(desk, shop):
    desk.start(order())
    shop.will("pay", 422)
    desk.call(amount=-5)
    assert desk.call(amount=5)["ok"]
    assert shop.done[1] == ("pay", {"cid": "A", "amount": 5})


@pytest.mark.parametrize(("action", "payments"), [({"action": "retry"}, 2), ({"action": "skip", "answer": {}}, 1)])
@pytest.mark.parametrize("status", [500, 504])
def test_an_unknown_outcome_waits_for_a_decision(desk, shop, status, action, payments):
    desk.start(order())
    shop.will("pay", status)
    assert desk.call()["status"] == status
    assert [verdict(desk.call()) for _ in "12"] == [ASKS, ASKS]
    row = desk.row(state="needs-decision")
    sent = {"write": 1, "node": "pay", "call": f"POST {shop.url}/pay", "body": '{"amount":1,"cid":"A"}'}
    assert row["writes"] == [sent | {"outcome": "unknown", "status": status}]
    assert "expires" not in row and shop.names() == ["charge", "pay"]
    assert desk.steer(**action)["state"] == "waiting"
    assert desk.call()["ok"]
    assert shop.names() == ["charge", *["pay"] * payments, "ship"]


def test_a_skipped_write_gives_the_answer_that_the_person_gave(desk, shop):
    desk.start(order())
    shop.will("ship", 504)
    desk.call()
    assert desk.steer("skip")["code"] == "bad-argument"
    assert desk.steer("skip", answer={"receipt": "by hand"})["ok"]
    assert desk.call()["body"]["ship"] == "by hand"


def test_a_key_made_by_uuid_stays_the_same_and_makes_the_write_safe(desk, shop):
    desk.start(order(KEYED, "input[]=f:now(text(ms)) -> body.at", "input[]=model.instance -> body.run"))
    shop.will("pay", 504, 503, 504)
    assert [desk.call()["status"] for _ in "1234"] == [504, 503, 504, 200]
    first, *repeats = [request for request in shop.requests if request[0] == "pay"]
    assert repeats == [first] * 3 and shop.names() == ["charge", "pay", "ship"]


def test_a_python_step_is_no_write_and_gives_a_repeat_the_same_answer(desk, shop):
    code = "python='''\nimport random, time\ndef run():\n    return f'{random.random()} {time.time()}'\n'''"
    nodes = [write("charge"), node("mint", "task", "task=mint.key", code)]
    nodes.append(write("pay", "input[]=mint.result -> headers.idempotency-key", "input[]=mint.result -> body.key"))
    desk.start(workflow(nodes, "resume charge suspend", "charge mint pay done"))
    shop.will("pay", 504, 504)
    assert [desk.call()["status"] for _ in "123"] == [504, 504, 200]
    first, *repeats = [request for request in shop.requests if request[0] == "pay"]
    assert repeats == [first] * 2


def test_ids_drawn_after_the_last_write_are_new(desk, shop):
    nodes = [write("charge"), write("pay"), mapper("mint", "f:uuid() -> output.body.id", "int(503) -> output.status")]
    desk.start(workflow(nodes, "resume charge suspend", "charge pay mint done"))
    assert desk.call()["body"]["id"] != desk.call()["body"]["id"]
    assert shop.names() == ["charge", "pay"]


def test_an_idempotent_method_is_sent_again_but_only_unchanged(desk, shop):
    desk.start(order(method="PUT"))
    shop.will("pay", 504, 503)
    assert [desk.call()["status"] for _ in "12"] == [504, 503]
    assert verdict(desk.call(amount=2)) == ASKS  # the 503 does not show that the first sending failed


@pytest.mark.parametrize(("action", "amounts"), [("skip", [5]), ("retry", [5, 7])])
def test_something_else_in_place_of_a_write_that_succeeded_waits_for_a_decision(desk, shop, action, amounts):
    desk.start(order())
    shop.will("ship", 503)
    desk.call(amount=5)
    assert verdict(desk.call(amount=7)) == ASKS
    assert desk.row()["decision"]["why"] == "different"
    desk.steer(action)
    assert desk.call(amount=7)["ok"]
    assert [body["amount"] for name, body in shop.done if name == "pay"] == amounts


def approval():
    choose = [
        f"statement[]='''\nIF: {{input.body.say}} == '{to}'\nTHEN: {to}\nELSE: next\n'''" for to in ("pay", "mail")
    ]
    judge = node(
        "judge", "math", *choose, "statement[]='''\nIF: {input.body.say} == 'drop'\nTHEN: done\nELSE: suspend\n'''"
    )
    return workflow([judge, write("pay"), write("ship"), write("mail")], "resume judge", "pay ship done", "mail done")


def test_another_path_may_not_write_in_its_place(desk, shop):
    desk.start(approval(), say="wait")
    shop.will("ship", 503)
    desk.call(say="pay")
    assert verdict(desk.call(say="mail")) == ASKS
    assert shop.names() == ["pay"]


def test_a_payment_is_remembered_across_a_call_that_only_pauses_again(desk, shop):
    desk.start(approval(), say="wait")
    shop.will("ship", 503)
    assert [desk.call(say=say)["status"] for say in ("pay", "wait", "pay")] == [503, 200, 200]
    assert shop.names() == ["pay", "ship"]


def test_finishing_without_an_earlier_attempts_write_says_so(desk, shop):
    desk.start(approval(), say="wait")
    shop.will("ship", 503)
    desk.call(say="pay")
    assert [warning["code"] for warning in desk.call(say="drop")["warnings"]].count("write-left-behind") == 1
    assert [each["node"] for each in desk.row(state="finished")["writes"]] == ["pay"]


def test_a_first_run_is_covered_too(desk, shop):
    desk.deploy(workflow([write("charge"), write("tell")], "resume charge tell suspend", "tell done"))
    shop.will("tell", 503)
    assert [desk.call()["status"] for _ in "12"] == [503, 200]
    assert shop.names() == ["charge", "tell"]


def test_the_same_write_in_the_next_step_is_a_new_one(desk, shop):
    nodes = [write("first", path="pay"), write("second", path="pay")]
    desk.start(workflow(nodes, "resume first suspend", "first second done"))
    desk.call()
    assert shop.names() == ["pay", "pay"]


def test_a_list_goes_on_with_the_items_that_were_refused(desk, shop):
    each = "for_each[]=input.body.items -> model.item", "input[]=model.item -> body.item", KEYED, "concurrency=1"
    desk.start(workflow([node("hold"), write("pay", *each)], "resume hold suspend", "hold pay done"))
    shop.will("pay", 200, 200, 422, 200, 503)
    assert not desk.call(items=[1, 1, -2, 3, 4])["ok"]
    assert desk.call(items=[1, 1, 2, 3, 4])["ok"]
    assert [body["item"] for _, body in shop.done] == [1, 1, 3, 2, 4]


def test_each_uncertain_write_of_a_list_gets_a_decision_of_its_own(desk, shop):
    each = "for_each[]=input.body.items -> model.item", "input[]=model.item -> body.item", "concurrency=1"
    desk.start(workflow([node("hold"), write("pay", *each)], "resume hold suspend", "hold pay done"))
    shop.will("pay", 504, 200, 504)
    desk.call(items=[1, 2, 3])
    assert desk.steer("retry", write=2)["code"] == "bad-argument"
    assert desk.steer("retry", write=3)["state"] == "needs-decision"
    assert desk.steer("skip", answer={})["state"] == "waiting"
    assert desk.call(items=[1, 2, 3])["ok"]
    assert [body["item"] for _, body in shop.done] == [1, 2, 3, 3]


def test_parallel_branches_keep_their_writes_and_keys_in_any_order(desk, shop):
    def delay(name):
        return node(f"wait-{name}", "math", f"statement[]=DELAY: {{input.body.{name}}}", "statement[]=COMPUTE: x -> 1")

    nodes = [node("hold"), *map(delay, "ab"), write("a", KEYED), write("b", KEYED), node("both", "join"), write("ship")]
    desk.start(workflow(nodes, "resume hold suspend", "hold wait-a a both ship done", "hold wait-b b both"))
    shop.will("ship", 503)
    assert [desk.call(a=1, b=80)["status"], desk.call(a=80, b=1)["status"]] == [503, 200]
    assert sorted(shop.names()) == ["a", "b", "ship"]


def test_a_refusal_that_led_to_paying_by_other_means_is_not_tried_again(desk, shop):
    nodes = [node("hold"), write("card", "exception=bank"), write("bank", AMOUNT), write("ship")]
    desk.start(workflow(nodes, "resume hold suspend", "hold card ship done", "bank ship"))
    shop.will("card", 402)
    shop.will("ship", 503, 503)
    assert [desk.call()["status"] for _ in "123"] == [503, 503, 200]
    assert shop.names() == ["bank", "ship"]


@pytest.mark.parametrize(("status", "state"), [(502, "waiting"), (429, "waiting"), (403, "finished")])
def test_a_graph_that_itself_says_try_again_stays_at_its_pause(desk, shop, status, state):
    nodes = [
        write("charge"),
        write("ship", "exception=alert"),
        write("alert"),
        mapper("sorry", f"int({status}) -> output.status"),
    ]
    desk.start(workflow(nodes, "resume charge suspend", "charge ship done", "alert sorry end"))
    shop.will("ship", 503)
    assert desk.call()["workflow"]["state"] == state
    if state == "waiting":
        assert desk.call()["ok"]
        assert shop.names() == ["charge", "alert", "ship"]


@pytest.mark.parametrize(("effect", "calls"), [("", 1), (', effect = "write"', 1), (', effect = "read"', 2)])
def test_a_task_that_declares_no_effect_counts_as_a_write(desk, shop, configure, tmp_path, effect, calls):
    code = "import itertools\ncounter = itertools.count(1)\ndef count(body):\n    return next(counter)\n"
    (tmp_path / "tasks.py").write_text(code, encoding="utf-8")
    configure(f'tasks."v1.count" = {{ call = "tasks.py:count"{effect} }}')
    count = node("count", "task", "task=v1.count", "input[]=model.cid -> cid", "output[]=result -> output.body.count")
    desk.start(workflow([node("hold"), count, write("ship")], "resume hold suspend", "hold count ship done"))
    shop.will("ship", 503)
    desk.call()
    assert desk.call()["body"]["count"] == calls


def test_a_task_that_could_not_be_loaded_is_tried_again_and_one_that_raised_is_in_doubt(desk, configure, tmp_path):
    configure('tasks."v1.pay" = "tasks.py:pay"')
    pay = node("pay", "task", "task=v1.pay", "input[]=model.cid -> cid")
    desk.start(workflow([node("hold"), pay], "resume hold suspend", "hold pay done"))
    assert [desk.call()["status"] for _ in "12"] == [500, 500]
    (tmp_path / "tasks.py").write_text("def pay(body):\n    raise OSError\n", encoding="utf-8")
    assert [desk.call()["status"] for _ in "12"] == [500, 409]


def test_a_recorded_answer_can_be_replaced_by_naming_its_write(desk, shop):
    nodes = [node("hold"), write("ship"), write("pay")]
    desk.start(workflow(nodes, "resume hold suspend", "hold ship pay done"))
    shop.will("pay", 503)
    desk.call()
    assert desk.steer("skip", answer={})["code"] == "bad-argument"
    assert desk.steer("skip", write=1, answer={"receipt": "corrected"})["ok"]
    assert desk.call()["body"]["ship"] == "corrected"


def test_a_write_that_was_only_in_the_way_of_another_node_is_not_forgotten_by_retry(desk, shop):
    choose = node("choose", "math", "statement[]='''\nIF: {input.body.way} == 'pay'\nTHEN: pay\nELSE: notify\n'''")
    nodes = [write("charge"), choose, write("pay"), write("ship"), write("notify")]
    desk.start(
        workflow(nodes, "resume charge suspend", "charge choose", "pay ship done", "notify suspend", "notify pay")
    )
    shop.will("ship", 503)
    assert desk.call(way="pay")["status"] == 503
    assert verdict(desk.call(way="notify")) == ASKS
    desk.steer("retry")
    assert desk.call(way="notify")["workflow"]["state"] == "waiting"
    assert desk.call(way="pay")["workflow"]["state"] == "finished"
    assert shop.names() == ["charge", "pay", "notify", "ship"]
