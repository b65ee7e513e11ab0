"""Ending, expiring, deploying, dry runs, listing and replay."""

import json
import time

import pytest

from tests.support.replays import Desk as CommandLine
from tests.support.served import Served
from tests.support.workflows import mapper, node, order, piggy_bank, workflow, write


def until_state(desk, state, **named):
    deadline = time.monotonic() + 30
    while desk.row(**named)["state"] != state:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def end_by(how, desk):
    if how == "finished":
        desk.call()
    elif how == "cancelled":
        assert desk.steer("cancel")["state"] == "cancelled"
    until_state(desk, how)


@pytest.mark.parametrize("how", ["finished", "cancelled", "expired"])
def test_a_cid_that_has_ended_starts_afresh_and_the_reply_says_how_it_ended(desk, shop, how):
    desk.start(order(ttl="1s" if how == "expired" else "1h"))
    end_by(how, desk)
    reply = desk.call()
    assert reply["workflow"] == {"cid": "A", "state": "waiting", "node": "charge", "previous": how}
    assert shop.names().count("charge") == 2


@pytest.mark.parametrize("how", ["finished", "cancelled", "expired"])
def test_with_once_it_gets_409_and_the_last_answer(desk, shop, how):
    desk.start(order(once=True, ttl="1s" if how == "expired" else "1h"))
    end_by(how, desk)
    reply = desk.call()
    assert (reply["status"], reply["code"], reply["workflow"]["state"]) == (409, "workflow-ended", how)
    answer = {"run": "resume", "ship": "ship-3"} if how == "finished" else None
    assert reply["body"].get("last_answer") == (answer and {"status": 200, "body": answer})
    assert shop.names().count("charge") == 1


def test_once_covers_a_first_run_that_never_paused_but_not_one_that_was_turned_down(desk, shop):
    judge = node("judge", "math", "statement[]='''\nIF: {input.body.amount} > 0\nTHEN: pay\nELSE: no\n'''")
    nodes = [judge, write("pay"), mapper("no", "int(400) -> output.status"), node("hold")]
    desk.deploy(workflow(nodes, "resume judge", "pay done", "no end", "hold suspend", "hold done", once=True))
    assert [desk.call(amount=amount)["status"] for amount in (0, 5, 5)] == [400, 200, 409]
    assert shop.names() == ["pay"]


def test_a_record_does_not_expire_while_a_write_is_in_doubt(desk, shop):
    desk.start(order(ttl="2s"))
    shop.will("pay", 504)
    desk.call()
    desk.call(cid="B")
    until_state(desk, "expired", cid="B")
    assert desk.call()["code"] == "workflow-needs-decision"
    desk.steer("skip", answer={})
    assert desk.call()["body"]["run"] == "resume"


def test_a_failed_run_does_not_make_its_record_last_for_ever(desk, shop):
    desk.start(order(ttl="2s"))
    shop.will("pay", 503)
    assert desk.call()["status"] == 503
    until_state(desk, "expired")


RENAMED = order().replace("node charge", "node bill").replace(" charge to", " bill to").replace("to charge", "to bill")
NO_LONGER_PAUSES = order().replace("connect charge to suspend", "connect pay to suspend")


@pytest.mark.parametrize("changed", [RENAMED, NO_LONGER_PAUSES], ids=["renamed", "no-longer-pauses"])
def test_a_deployment_that_would_strand_workflows_is_refused_and_a_rollback_resumes_them(desk, shop, changed):
    desk.start(order())
    desk.call(cid="B")
    refused = desk.deploy(changed)
    assert (refused["code"], refused["stranded"]) == ("strands-workflows", {"charge": 2})
    assert "2 waiting workflows (2 at charge)" in refused["error"]
    assert desk.deploy(changed, force=True)["stranded"] == {"charge": 2}
    assert desk.call()["status"] == 500
    assert desk.deploy(order())["ok"]
    assert desk.call()["body"]["run"] == "resume"
    assert shop.names().count("charge") == 2


def test_a_graph_that_has_lost_its_resume_node_does_not_overwrite_a_record(desk, tmp_path):
    desk.start(order())
    file = tmp_path / "graphs" / "order.json"
    graph = json.loads(file.read_text(encoding="utf-8"))
    next(each for each in graph["nodes"] if each["alias"] == "resume")["properties"] = {}
    file.write_text(json.dumps(graph), encoding="utf-8")
    assert desk.call()["status"] == 500
    assert desk.row()["model"] == {"charge": "charge-1"}


def test_a_handler_of_resume_cannot_replace_a_record_that_does_not_fit(desk):
    desk.start(order())
    desk.deploy(workflow([node("hold")], "resume hold suspend", "hold done", resume=["exception=hold"]), force=True)
    assert desk.call()["status"] == 500
    assert desk.row()["node"] == "charge"


def test_deleting_a_graph_says_how_many_wait(desk):
    desk.start(order())
    assert desk.ok("delete_graph", graph_id="order", kind="deployment")["waiting"] == 1
    assert desk.deploy(RENAMED)["code"] == "strands-workflows"
    desk.deploy(order())
    assert desk.call()["body"]["run"] == "resume"


def dry(desk, session, coins):
    return desk.ok("run", session=session, body={"coins": coins}, model={"cid": "A"})["output"]["body"]["saved"]


def test_dry_runs_have_records_of_their_session_which_can_be_cleared(desk):
    script = piggy_bank().replace("purpose=", "name=order\npurpose=")
    desk.start(script, coins=100)
    desk.ok("build", script=script, session="other")
    assert [dry(desk, "order", 1), dry(desk, "other", 10), dry(desk, "order", 1)] == [1, 10, 2]
    assert desk.row(session="order")["model"] == {"saved": 2}
    assert desk.tool("steer_workflow", action="clear")["code"] == "bad-argument"
    assert desk.ok("steer_workflow", action="clear", session="order")["cleared"] == 1
    assert [dry(desk, "order", 1), dry(desk, "other", 10)] == [1, 20]
    desk.ok("delete_graph", graph_id="other", kind="session")
    assert desk.ok("list_workflows", session="other")["workflows"] == []
    assert desk.row()["model"] == {"saved": 100}


def test_a_file_or_a_mocked_graph_run_from_the_command_line_is_a_dry_run(desk, shop, tmp_path):
    desk.deploy(order())
    cli, cid = CommandLine(tmp_path), ("--header", "x-correlation-id=A")
    assert cli.report("run", "order", *cid, "--mocks", '[{"target": "async.http.request"}]')["ok"]
    assert desk.ok("list_workflows")["workflows"] == []
    assert cli.report("run", tmp_path / "graphs" / "order.json", *cid)["body"]["run"] == "resume"
    assert desk.call()["body"]["type"] == "suspended"


def test_a_listing_is_paged_and_filtered(desk):
    desk.deploy(piggy_bank(), "bank")
    desk.deploy(piggy_bank(), "bank-2")
    cids = [f"c*{number}" for number in range(60)]
    for cid in cids:
        desk.call("bank", cid, coins=1000 if cid == "c*7" else 1)
    desk.call("bank-2", "c*1", coins=1)
    first = desk.ok("list_workflows", graph_id="bank", state="waiting")
    second = desk.ok("list_workflows", graph_id="bank", state="waiting", cursor=first["cursor"])
    assert sorted(row["cid"] for row in first["workflows"] + second["workflows"]) == sorted(set(cids) - {"c*7"})
    assert "cursor" not in second
    assert first["workflows"][0].keys() == {"graph_id", "cid", "state", "node", "since", "expires"}
    assert [row["cid"] for row in desk.ok("list_workflows", state="finished")["workflows"]] == ["c*7"]
    assert sorted(row["graph_id"] for row in desk.ok("list_workflows", cid="c*1")["workflows"]) == ["bank", "bank-2"]
    assert desk.tool("list_workflows", cursor="x")["code"] == "bad-argument"


def test_one_cid_shows_its_model_masked_and_its_runs(desk, shop, configure, monkeypatch, tmp_path):
    monkeypatch.setenv("SHOP_TOKEN", "hunter2-hunter2")
    configure('secrets.env = ["SHOP_TOKEN"]')
    keep = mapper("keep", "text(${SHOP_TOKEN}) -> model.token")
    pay = write("pay", "input[]=model.token -> body.token", "output[]=result.got.token -> model.echo")
    desk.start(
        workflow(
            [keep, pay, write("ship", "input[]=model.echo -> body.echo")], "resume keep suspend", "keep pay ship done"
        )
    )
    shop.will("ship", 503)
    failed = desk.call()
    row = desk.row()
    assert row["model"] == {"token": "[secret:SHOP_TOKEN]"}
    assert [(run["run_id"] == failed["run_id"], run["status"]) for run in row["runs"]] == [(True, 503), (False, 200)]
    notes = desk.tools.workbench.workspace.database.read("SELECT note FROM workflow_notes")
    assert "hunter2" not in repr(notes)
    desk.call()
    assert shop.done[-1][1]["echo"] == "hunter2-hunter2"


def test_the_command_line_lists_shows_and_steers(desk, shop, tmp_path):
    desk.start(order())
    desk.call(cid="B\nC")
    shop.will("pay", 504)
    desk.call()
    desk.call()
    cli = CommandLine(tmp_path)
    header, row = cli.cli("workflows", "--state", "needs-decision").stdout.splitlines()
    assert (header.split()[:4], row.split()[:4]) == (
        ["GRAPH_ID", "CID", "STATE", "NODE"],
        ["order", "A", "needs-decision", "charge"],
    )
    assert '"outcome": "unknown"' in cli.cli("workflows", "order", "A").stdout
    assert cli.report("workflows", "order", "nobody", "cancel")["code"] == "unknown-workflow"
    assert cli.report("workflows", "order", "A", "skip", "--answer", "{}")["state"] == "waiting"
    assert desk.call()["ok"]
    assert cli.report("workflows", "order", "A", "retry")["code"] == "workflow-ended"


@pytest.mark.parametrize("status", [503, 504])
def test_each_run_of_a_workflow_replays_without_the_store(desk, shop, tmp_path, status):
    desk.deploy(order("input[]=f:uuid() -> body.id", once=True))
    cli, statuses = CommandLine(tmp_path), []
    shop.will("ship", status)
    for _ in range(4):
        statuses.append(cli.capture_graph("order", {}, "--header", "x-correlation-id=A")["status"])
        sent = len(shop.requests)
        assert cli.replay()["exit"] == 0 and len(shop.requests) == sent
    assert statuses == [200, status, 200 if status == 503 else 409, 409]


def test_a_saved_test_meets_the_same_rules_and_no_real_record(desk):
    desk.start(piggy_bank(once=True), coins=1)
    steps = [
        {"body": {"coins": 999}},
        {"body": {}, "expect": {"status": 400}},
        {"body": {"coins": 1}, "expect": {"body": {"saved": 1000}}},
    ]
    desk.ok("test_graph", graph_id="order", cases=[{"name": "once", "steps": [*steps, {"expect": {"status": 409}}]}])
    assert desk.ok("list_workflows")["workflows"][0]["state"] == "waiting"


def test_a_dry_runs_conflict_names_its_session(desk):
    desk.ok("build", script=piggy_bank(once=True), session="mine")
    dry(desk, "mine", 1000)
    again = desk.tool("run", session="mine", model={"cid": "A"})
    assert (again["code"], again["workflow"]["session"]) == ("workflow-ended", "mine")
    assert "mine" in again["fix"]


def test_execute_leaves_the_record_and_a_resumed_run_can_become_a_test(desk):
    desk.ok("build", script=piggy_bank())
    dry(desk, "default", 4)
    desk.ok("instantiate_graph", model={"cid": "A"})
    desk.ok("execute_node", name="resume")
    resumed = desk.ok("run", body={"coins": 1}, model={"cid": "A"})
    assert resumed["output"]["body"] == {"saved": 5}
    assert desk.ok("test_graph", from_run=resumed["run_id"])["passed"] == 1


def test_once_with_a_store_of_the_users_own_is_reported(tools):
    built = tools.ok("build", script=piggy_bank(once=True).replace("v1.redis.retrieve.model", "no.op"))
    assert ("ignored-property", "once=true") in [(each["code"], each.get("line")) for each in built["findings"]]


def test_over_http_the_state_is_in_headers(tmp_path, desk):
    desk.deploy(piggy_bank())
    with Served(tmp_path) as served:
        replies = [
            served.http.post("/api/graph/order", json={"coins": coins}, headers={"x-correlation-id": "A"}).headers
            for coins in (1000, 1)
        ]
    told = [(each["x-workflow-state"], each.get("x-workflow-previous")) for each in replies]
    assert told == [("finished", None), ("waiting", "finished")]
