"""Another process holds the database. A server that waited on its event loop would fail these with storage-locked."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from websockets.sync.client import connect

from engine.base.errors import Problem
from engine.workspace.storage.database import Database
from tests.support.databases import copy_released_workspace, locked
from tests.support.piggy_bank import DOUBLER, PIGGY_BANK, deploy, deposit
from tests.support.served import Served


def begin(server, tool, **arguments):
    return server.begin("tools/call", name=tool, arguments=arguments)


def results(server, requests):
    return [server.wait(request)["structuredContent"] for request in requests]


def test_writes_wait_in_order_while_everything_else_is_answered(quick, database_path):
    deploy(quick, PIGGY_BANK)
    deploy(quick, DOUBLER)
    quick.ok("build", script=DOUBLER)
    deposit(quick, "ann", 100)
    with locked(database_path):
        waiting = [
            begin(quick, "create_node", name="a"),
            begin(quick, "connect", source="root", target="a", relation="then"),
            begin(quick, "undo"),
            begin(quick, "delete_graph", graph_id="deploying", kind="session"),
            begin(quick, "call_graph", graph_id="piggy-bank", body={"coins": 1}, headers={"x-correlation-id": "ann"}),
        ]
        assert quick.ok("call_graph", graph_id="doubler", body={"n": 2})["body"] == {"twice": 4}
        assert len(quick.ok("describe_graph", format="json")["graph"]["nodes"]) == 3
        assert quick.ok("list_graphs", kind="sessions")["total"] == 2
        runs = [quick.ok("run", body={"n": 1}), quick.tool("call_graph", graph_id="doubler", body={})]
        assert all(quick.ok("inspect", run_id=run["run_id"])["trace"] for run in runs)
    created, connected, undone, deleted, deposited = results(quick, waiting)
    assert [each["revision"] for each in (created, connected, undone)] == [2, 3, 4]
    assert (deleted["ok"], deposited["body"]) == (True, {"saved": 101})
    quick.ok("create_node", name="after-the-runs")
    stored = Database(database_path).read("SELECT id FROM runs")
    assert {(run["run_id"],) for run in runs} <= set(stored)


@pytest.mark.parametrize("against_readers", [False, True], ids=["a migration is due", "readers are locked out"])
def test_a_server_that_cannot_open_the_file_yet_still_answers(tmp_path, database_path, quick, against_readers):
    copy_released_workspace(tmp_path)
    with locked(database_path, against_readers):
        waiting = [
            begin(quick, "describe_graph"),
            begin(quick, "list_graphs", kind="sessions"),
            begin(quick, "create_node", name="a"),
        ]
        resource = quick.begin("resources/read", uri="minigraph://sessions/default")
        quick.ok("help")
        quick.ok("describe_graph", graph_id="starter")
        quick.ok("call_graph", graph_id="starter", body={"name": "Ada"})
    assert [each["ok"] for each in results(quick, waiting)] == [True] * 3
    assert "Doubles" in quick.wait(resource)["contents"][0]["text"]


def test_an_edit_that_is_cancelled_while_it_waits_is_not_made(quick, database_path):
    quick.ok("create_node", name="a")
    with locked(database_path):
        request = begin(quick, "create_node", name="cancelled")
        quick.ok("help")
        quick.notify("notifications/cancelled", requestId=request)
        quick.ok("help")
        quick.ok("help")
    assert quick.ok("create_node", name="b")["revision"] == 2


def test_the_page_and_the_routes_wait_without_holding_up_deployed_calls(tmp_path, database_path):
    copy_released_workspace(tmp_path)
    with Served(tmp_path) as served, ThreadPoolExecutor(1) as thread, ExitStack() as sockets:
        with locked(database_path):
            page = sockets.enter_context(connect(f"ws{served.url[4:]}/ws/page", proxy=None))
            page.send(json.dumps({"id": 1, "action": "command", "arguments": {"text": "create node from-page"}}))
            synced = thread.submit(served.sync, "default", "create node from-route")
            for _ in range(5):
                assert served.http.post("/api/graph/starter", json={"name": "Ada"}).is_success
        assert synced.result()["ok"]
        while (message := json.loads(page.recv(30)))["type"] != "answer":
            assert message["type"] != "trouble"
        assert {"from-page", "from-route"} < set(served.nodes("default"))


@pytest.mark.anyio
async def test_every_queued_transaction_gives_up_when_the_lock_stays(database_path):
    database = Database(database_path, busy_timeout_s=0.05)
    await database.transact(lambda connection: None)
    with locked(database_path):
        failures = await asyncio.gather(*(database.transact(repr) for _ in range(3)), return_exceptions=True)
    assert [type(each) is Problem and each.code for each in failures] == ["storage-locked"] * 3


@pytest.mark.anyio
async def test_only_a_durable_transaction_waits_for_the_disk(database_path):
    def level(connection):
        return connection.execute("PRAGMA synchronous").fetchone()[0]

    database = Database(database_path)
    assert [await database.transact(level, durable=durable) for durable in (False, True, False)] == [1, 2, 1]
