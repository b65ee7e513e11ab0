"""Three ways to meet a store that knows nothing of a real workflow: a dry run, a change of store, and a restore."""

import asyncio

import pytest

from engine.workspace.stores.store import store_failure
from tests.support.replays import Desk as CommandLine
from tests.support.stores import STORES, configured_store, lapse_claims, pause, setting_for
from tests.support.workflows import order

only_sqlite = pytest.mark.parametrize("store_setting", [""], ids=["sqlite"])


@pytest.mark.parametrize("name", ["name=order\n", ""], ids=["named", "untitled"])
@pytest.mark.parametrize("calls", [1, 2], ids=["waiting", "finished"])
def test_a_dry_run_with_a_real_cid_sends_no_write(desk, shop, name, calls):
    desk.deploy(order())
    for _ in range(calls):
        desk.call()
    sent, before = shop.names(), desk.row()
    desk.ok("build", script=order().replace("purpose=", f"{name}purpose="))
    refused = desk.tool("run", model={"cid": "A"})
    assert (refused["code"], refused["node"], shop.names()) == ("real-workflow", "charge", sent)
    mocks = [{"target": "async.http.request", "body": {"receipt": "r"}}]
    assert desk.ok("run", model={"cid": "A"}, mocks=mocks)["workflow"]["state"] == "waiting"
    assert desk.tool("run", model={"cid": "A"})["code"] == "real-workflow"
    assert desk.row() == before
    desk.ok("run", model={"cid": "B"})
    assert shop.names() == [*sent, "charge"]


@pytest.fixture(params=STORES[1:])
def change_store(configure, request):
    return lambda: configure(setting_for(request.param, request))


@only_sqlite
def test_workflows_left_in_the_database_are_refused_until_they_move(desk, shop, tmp_path, change_store):
    cli = CommandLine(tmp_path)
    desk.start(order(once=True))
    for cid, status in (("paid", 200), ("doubt", 504), ("half", 503)):
        desk.call(cid=cid)
        shop.will("ship", status)
        desk.call(cid=cid)
    assert cli.report("workflows", "--move")["code"] == "bad-argument"
    sent, rows = shop.names(), {cid: desk.row(cid=cid) for cid in ("A", "paid", "doubt", "half")}
    change_store()
    assert "has 4 more" in desk.ok("list_workflows")["note"]
    assert all("--move" in desk.call(cid=cid)["fix"] for cid in rows)
    assert [cli.report("workflows", "--move")["moved"] for _ in "12"] == [4, 0]
    assert "note" not in desk.ok("list_workflows")
    for cid, row in rows.items():
        assert desk.row(cid=cid) | {"runs": None} == row | {"runs": None}
    assert [desk.call(cid=cid)["status"] for cid in rows] == [200, 409, 409, 200]
    assert shop.names() == [*sent, "pay", "ship", "ship"]


@only_sqlite
def test_a_move_that_fails_midway_loses_nothing(desk, shop, tmp_path, change_store, request, monkeypatch):
    async def lost(*_):
        raise store_failure("The store went away", "")

    desk.start(order())
    change_store()
    cli = CommandLine(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr("engine.workspace.stores.redis.RedisStore.close", lost)
        patch.setattr("engine.workspace.stores.postgres.PostgresStore.close", lost)
        assert cli.report("workflows", "--move")["code"] == "store-failed"
    assert cli.report("workflows", "--move")["not_moved_total"] == 1
    lapse_claims(tmp_path, request)
    assert "--move" in desk.call()["fix"]
    assert cli.report("workflows", "--move")["moved"] == 1
    assert desk.call()["body"]["run"] == "resume"
    assert shop.names() == ["charge", "pay", "ship"]


@only_sqlite
def test_a_move_never_replaces_what_the_new_store_has(desk, tmp_path, configure, change_store):
    change_store()
    desk.start(order())
    desk.call()
    configure()
    desk.call()
    change_store()
    report = CommandLine(tmp_path).report("workflows", "--move")
    assert (report["ok"], report["not_moved"][0]["cid"], desk.row()["state"]) == (False, "A", "finished")


@only_sqlite
def test_a_restore_names_the_workflows_that_it_takes_back(desk, shop, tmp_path):
    cli, backup = CommandLine(tmp_path), str(tmp_path / "backup.db")
    desk.deploy(order())
    for cid in ("same", "shipped", "half"):
        desk.call(cid=cid)
    cli.report("backup", backup)
    desk.call(cid="shipped")
    desk.call(cid="new")
    shop.will("ship", 503)
    desk.call(cid="half")
    restored = cli.report("restore", backup)
    assert {row["cid"]: (row["was"], row["now"]) for row in restored["rewound"]} == {
        "shipped": ("finished", "waiting at charge"),
        "new": ("waiting at charge", "forgotten"),
        "half": ("waiting at charge", "waiting at charge"),
    }
    assert cli.report("restore", restored["former"])["rewound"] == []
    assert "forgotten" in cli.cli("restore", backup).stdout


@only_sqlite
def test_a_wakeup_moves_with_its_workflow(tmp_path, configure, change_store):
    async def on_the_store(step):
        with configured_store(tmp_path) as store:
            return await step(store)

    left = asyncio.run(on_the_store(lambda store: pause(store, "A", wake_in_ms=-1)))
    change_store()
    assert CommandLine(tmp_path).report("workflows", "--move")["moved"] == 1
    assert [saved.status for saved in asyncio.run(on_the_store(lambda store: store.due_wakeups(9)))] == [left.status]
    configure()
    assert asyncio.run(on_the_store(lambda store: store.due_wakeups(9))) == []
