"""`call_graph background=true`, over stdio."""

import json
import subprocess

from tests.support.background import QUOTE, configure, deploy, line, quotes, until
from tests.support.server import CLI, ServerProcess
from tests.support.workflows import call_of, child, mapper, node, order, write

PAY = write("pay", "input[]=model.price -> body.price")


def start(server, graph_id="job", **body):
    accepted = server.ok("call_graph", **call_of(graph_id, **body), background=True)
    assert accepted["status"] == 202 and accepted["body"]["run_id"] == accepted["run_id"]
    return accepted["run_id"]


def end_of(server, run_id):
    return server.tool("follow_run", run_id=run_id, wait_s=50)


def cli(root, *arguments):
    done = subprocess.run([CLI, "runs", *arguments, "--json", "--workspace", root], capture_output=True, timeout=60)
    assert all(b" decision " in line for line in done.stderr.splitlines())
    return json.loads(done.stdout)


def test_a_run_is_followed_to_the_answer_that_a_call_would_have_had(root, shop):
    deploy(root, "job", line(QUOTE, PAY, root=["deadline=10m"], answer=["input.body -> output.body.given"]))
    given = {"text": "a\0b ☃", "whole": 2**62, "half": 0.5, "list": [[], {}]}
    with ServerProcess(root) as server:
        hold = shop.hold("pay")
        run_id = start(server, **given)
        hold.wait()
        running = server.ok("follow_run", run_id=run_id)
        assert running["state"] == "running" and run_id in running["next"]
        assert "follow_run" in server.tool("inspect", run_id=run_id)["fix"]
        hold.released.set()
        ended, called = end_of(server, run_id), server.ok("call_graph", **call_of("job", **given))
        assert (ended["state"], ended["status"], ended["writes_made"]) == ("finished", 200, 1)
        assert ended["body"] == called["body"]
        [row] = server.ok("list_workflows", background=True, graph_id="job")["background_runs"]
        assert (row["run_id"], row["kind"], row["status"]) == (run_id, "background", 200)
        assert server.ok("list_workflows")["workflows"] == []
        assert server.tool("steer_workflow", run_id=run_id, action="cancel")["code"] == "run-ended"
    with ServerProcess(root) as later:  # the stored run is replayed for its trace
        assert end_of(later, run_id)["body"] == ended["body"]
        calls = [
            event["target"] for event in later.ok("inspect", run_id=run_id)["trace"] if event["type"] == "call.end"
        ]
        assert calls == ["v1.quote", "async.http.request"]
    assert cli(root, run_id)["body"] == ended["body"]
    assert [row["run_id"] for row in cli(root)["background_runs"]] == [run_id]


def test_nulls_and_rounded_numbers_in_a_request_are_warned_of_as_in_a_call(root, shop):
    patch = write("edit", "input[]=input.body.fields -> body", method="PATCH", path="edit")
    patch = patch.replace("input[]=model.cid -> body.cid\n", "").replace("output[]=result.receipt -> model.edit\n", "")
    deploy(root, "job", line(patch, answer=["input.body.id -> output.body.id", "input.body.note -> output.body.note"]))
    given = {"id": 12345678901234567890123, "note": None, "fields": {"name": "Ann", "phone": None}}
    with ServerProcess(root) as server:
        ended, called = end_of(server, start(server, **given)), server.ok("call_graph", **call_of("job", **given))
    assert [warning["code"] for warning in called["warnings"]] == ["digits-lost", "value-not-sent"]
    assert ended["warnings"] == called["warnings"]


def test_a_failure_is_told_as_call_graph_tells_it(root, shop):
    deploy(root, "job", line(write("pay")))
    shop.will("pay", 402, 402, 500)
    with ServerProcess(root) as server:
        ended, called = end_of(server, start(server)), server.tool("call_graph", **call_of("job"))
        assert {name: ended[name] for name in called} == called | {"run_id": ended["run_id"]}
        unsure = end_of(server, start(server))
        assert unsure["status"] == 500 and [each["node"] for each in unsure["writes_in_doubt"]] == ["pay"]
        assert server.tool("call_graph", graph_id="nothing", background=True)["status"] == 404
        for wrong in ("abc", "job~r" + "0" * 24):
            assert server.tool("follow_run", run_id=wrong)["code"] == "unknown-run"


def test_a_killed_run_asks_about_its_write_and_then_goes_on_as_it_began(root, shop):
    """Its read and its first write are not made again, and a new deployment does not touch it."""
    deploy(root, "wrap", line(mapper("paper", "text(old) -> output.body.paper")))
    wrap = child("wrap", "wrap", "output[]=result.paper -> output.body.paper")
    ship = write("ship", "input[]=model.price -> body.price")
    deploy(root, "job", line(QUOTE, write("charge"), PAY, ship, wrap, answer=["model.pay -> output.body.receipt"]))
    hold = shop.hold("pay")
    with ServerProcess(root) as server:
        run_id = start(server)
        hold.wait()
        server.process.kill()
    deploy(root, "job", line(write("other")))
    deploy(root, "wrap", line(mapper("paper", "text(new) -> output.body.paper")))
    with ServerProcess(root) as server:
        asking = end_of(server, run_id)
        assert asking["state"] == "needs-decision" and "/pay" in asking["decision"]["question"]
        waiting = server.ok("list_workflows", state="needs-decision")["background_runs"]
        assert [row["run_id"] for row in waiting] == [run_id]
        assert cli(root, run_id, "skip", "--answer", '{"receipt": "by-hand"}')["decided"]["node"] == "pay"
        assert end_of(server, run_id)["body"] == {"cid": "A", "receipt": "by-hand", "paper": "old"}
    assert shop.names() == ["charge", "pay", "ship"] and quotes(root) == 1
    assert shop.done[1][1]["price"] == shop.done[2][1]["price"]


def test_a_decision_on_the_workflow_that_a_run_called_lets_the_run_go_on(root, shop):
    deploy(root, "order", order())
    with ServerProcess(root) as server:
        assert end_of(server, start(server, "order"))["workflow"]["state"] == "waiting"
        shop.will("pay", 500)
        assert server.tool("call_graph", **call_of())["status"] == 500
        run_id = start(server, "order")
        asking = end_of(server, run_id)
        assert (asking["state"], asking["workflow"]["cid"]) == ("needs-decision", "A")
        server.ok("steer_workflow", run_id=run_id, action="skip", answer={})
        assert end_of(server, run_id)["workflow"]["state"] == "finished"
    assert shop.names() == ["charge", "pay", "ship"]


def test_a_run_that_was_cut_off_does_not_take_its_workflow_a_second_step(root, shop):
    """It had paused the workflow, and was stopped before it could answer."""
    wait = node("wait", "math", "statement[]=DELAY: 600000")
    script = order().replace("connect suspend to end", "connect suspend to wait with then\nconnect wait to end")
    deploy(root, "order", wait + script.replace("purpose=A workflow", "purpose=A workflow\ndeadline=1h"))
    with ServerProcess(root) as server:
        run_id = start(server, "order")
        until(lambda: server.ok("list_workflows", state="waiting")["workflows"])
    with ServerProcess(root) as server:
        ended = end_of(server, run_id)
    assert (ended["status"], ended["code"]) == (409, "workflow-moved-on")
    assert shop.names() == ["charge"]


def test_cancelling_lets_a_write_in_flight_land_and_sends_no_other(root, shop):
    configure(root, shop, more="[limits]\nbackground_runs = 1\nqueued_runs = 1\n")
    deploy(root, "job", line(write("pay"), write("ship")))
    hold = shop.hold("pay")
    with ServerProcess(root) as server:
        first = start(server)
        hold.wait()
        second = start(server, cid="B")
        refused = server.tool("call_graph", graph_id="job", background=True)
        assert (refused["status"], refused["limit"]) == (429, "queued_runs")
        assert server.ok("follow_run", run_id=second)["state"] == "queued"
        assert server.tool("steer_workflow", run_id=second, action="retry")["code"] == "bad-argument"
        assert server.ok("steer_workflow", run_id=second, action="cancel")["state"] == "cancelled"
        assert server.ok("steer_workflow", run_id=first, action="cancel")["state"] == "cancelling"
        hold.released.set()
        ended = end_of(server, first)
        assert (ended["state"], ended["writes_made"]) == ("cancelled", 1) and "writes_in_doubt" not in ended
        assert end_of(server, start(server, cid="C"))["status"] == 200
    assert [(name, body["cid"]) for name, body in shop.done] == [("pay", "A"), ("pay", "C"), ("ship", "C")]


def test_a_write_on_a_branch_that_the_end_did_not_wait_for_is_still_made(root, shop):
    deploy(root, "job", write("notify") + line() + "connect root to notify with then\n")
    with ServerProcess(root) as server:
        assert end_of(server, start(server))["status"] == 200
    assert shop.names() == ["notify"]


def test_ordinary_calls_neither_open_the_queue_nor_load_it(root):
    deploy(root, "order", order())
    with ServerProcess(root, env={"PYTHONPROFILEIMPORTTIME": "1"}) as server:
        server.ok("call_graph", **call_of())
        imported = {line.rpartition("|")[2].strip() for line in server.stderr().splitlines()}
    assert "httpx" in imported and "dbos" not in imported
    assert not (root / ".minigraph/queue.db").exists()


def test_a_batch_that_is_cut_off_names_the_item_in_doubt_and_charges_no_declined_card_again(root, shop):
    each = ("for_each[]=input.body.items -> model.item", "input[]=model.item -> body.item", "concurrency=1")
    pay = write("pay", *each, "settle=true").replace("output[]=result.receipt -> model.pay", "")
    deploy(root, "job", line(pay))
    shop.will("pay", 200, 402)
    hold = shop.hold("pay")
    with ServerProcess(root) as server:
        run_id = start(server, items=["paid", "declined", "cut", "last"])
        hold.wait()
        server.process.kill()
    with ServerProcess(root) as server:
        assert '"cut"' in end_of(server, run_id)["decision"]["body"]
        server.ok("steer_workflow", run_id=run_id, action="skip", answer={})
        ended = end_of(server, run_id)
        assert (ended["status"], ended["writes_made"], ended["writes_refused"]) == (200, 3, 1)
        writes = server.ok("list_workflows", cid=run_id)["writes"]
    assert [body["item"] for _, body, _ in shop.requests] == ["paid", "declined", "cut", "last"]
    assert [(json.loads(each["body"])["item"], each["status"]) for each in writes][:2] == [
        ("paid", 200),
        ("declined", 402),
    ]
    assert cli(root, run_id, "--writes", "--cursor", "3")["writes"] == writes[3:]


def test_a_call_that_runs_out_of_time_says_that_it_had_written(root, shop):
    deploy(root, "job", line(write("pay"), node("wait", "math", "statement[]=DELAY: 600000"), root=["deadline=3s"]))
    with ServerProcess(root) as server:
        late = server.tool("call_graph", **call_of("job"))
    assert late["status"] == 408 and "writes-before-deadline" in [warning["code"] for warning in late["warnings"]]


def test_a_run_whose_queue_is_gone_says_so_and_can_be_cancelled(root, shop):
    deploy(root, "job", line(node("wait", "math", "statement[]=DELAY: 600000"), root=["deadline=1h"]))
    with ServerProcess(root) as server:
        run_id = start(server)
        until(lambda: server.ok("follow_run", run_id=run_id)["state"] == "running")
    for file in (root / ".minigraph").glob("queue.db*"):
        file.unlink()
    assert "does not hold its request" in cli(root, run_id)["note"]
    assert cli(root, run_id, "cancel")["state"] == "cancelled"
