"""What timers need of every store."""

import asyncio

import pytest

from engine.workspace.storage.backups import back_up, restore
from engine.workspace.storage.database import Database
from engine.workspace.storage.schema import MIGRATIONS
from engine.workspace.stores.sqlite import SqliteStore
from engine.workspace.stores.store import WAITING, Filter, Key, Status
from tests.support.databases import connect
from tests.support.stores import pause

pytestmark = pytest.mark.anyio

HOUR_MS = 3_600_000


async def due(store, size=10):
    return [saved.key.cid for saved in await store.due_wakeups(size)]


async def test_those_that_are_due_come_oldest_first_and_without_records(store):
    for cid, wake_in_ms in {"second": -2_000, "never": None, "first": -3_000, "later": HOUR_MS, "third": -1}.items():
        saved = await pause(store, cid, wake_in_ms=wake_in_ms)
    assert saved.status.wake_ms == saved.status.since_ms - 1
    assert (await store.page(Filter(cid="third"), None, 1)).found[0].status == saved.status
    assert (await due(store), await due(store, 2)) == (["first", "second", "third"], ["first", "second"])
    last = (await store.due_wakeups(10))[-1]
    assert (last.key, last.state, last.status, last.record) == (saved.key, WAITING, saved.status, None)


async def test_one_that_is_held_is_passed_over_and_one_that_has_moved_on_is_gone(store):
    first = await pause(store, "first", wake_in_ms=-9_000)
    await pause(store, "second", wake_in_ms=-1)
    held, _ = await store.claim(first, first.status)
    assert await due(store, 1) == ["second"]
    await store.close(held, first.status, first.record, {})
    assert await due(store, 1) == ["first"]
    await pause(store, "first")
    assert await due(store) == ["second"]


async def test_one_whose_claim_has_lapsed_is_due_again(store, monkeypatch):
    saved = await pause(store, "A", wake_in_ms=-1)
    monkeypatch.setattr("engine.workspace.stores.store.LEASE_MS", 0)
    await store.claim(saved, saved.status)
    assert await due(store) == ["A"]


async def test_one_that_has_expired_is_given_as_such_until_it_is_forgotten(store):
    await pause(store, "expired", wake_in_ms=-2_000, expires_in_ms=-1_000)
    await pause(store, "forgotten", wake_in_ms=-3_000, expires_in_ms=-1_000, forget_in_ms=-1)
    assert [(saved.key.cid, saved.state) for saved in await store.due_wakeups(1)] == [("expired", "expired")]


async def test_clearing_disturbs_no_claim_and_spares_a_later_wakeup(store):
    seen = await pause(store, "A", wake_in_ms=-1)
    await store.clear_wakeup(seen)
    assert (await due(store), (await store.read(seen.key)).status.wake_ms) == ([], None)
    held, _ = await store.claim(seen, seen.status)
    await store.clear_wakeup(seen)
    assert await store.close(held, Status(WAITING, 0, wake_ms=5), seen.record, {}) == "closed"
    await store.clear_wakeup(seen)
    assert await due(store) == ["A"]


async def test_a_process_is_present_until_it_withdraws_or_lapses(store):
    for process_id, fires_timers, for_ms in (("a", False, HOUR_MS), ("b", False, HOUR_MS), ("c", True, 1)):
        await store.announce(process_id, fires_timers, for_ms)
    await store.announce("a", True, HOUR_MS)
    await asyncio.sleep(0.01)
    assert await store.present() == {"a": True, "b": False}
    await store.announce("a", True, 0)
    assert await store.present() == {"b": False}


@pytest.fixture
def database(tmp_path):
    opened = Database(tmp_path / "state.db")
    yield opened
    opened.close()


async def test_asking_makes_no_database(database):
    store = SqliteStore(database)
    await store.announce("a", True, 0)
    assert (await due(store), await store.present(), database.path.exists()) == ([], {}, False)


async def test_a_dry_run_wakes_nothing(database):
    await pause(SqliteStore(database, "draft"), "A", wake_in_ms=-1)
    assert await due(SqliteStore(database)) == []


async def test_a_restore_leaves_presence_as_it_is(database, tmp_path):
    store = SqliteStore(database)
    await store.announce("gone", True, HOUR_MS)
    backup = back_up(database.path, tmp_path / "backup.db")
    await store.announce("gone", True, 0)
    await store.announce("running", True, HOUR_MS)
    restore(database.path, backup)
    assert await store.present() == {"running": True}


async def test_a_database_of_version_4_keeps_its_workflows(database):
    with connect(database.path) as old:
        for statement in (*(step for migration in MIGRATIONS[:4] for step in migration), "PRAGMA user_version = 4"):
            old.execute(statement)
        old.execute("""INSERT INTO workflows
            VALUES ('', 'graph:order:A', 'order', 'A', '', 'v', 0, 'waiting', 7, 'pay', NULL, NULL, '{}', x'01')""")
    store = SqliteStore(database)
    saved = await store.read(Key("order", "A"))
    assert (saved.status, saved.record) == (Status(WAITING, 7, "pay"), b"\x01")
    await pause(store, "A", wake_in_ms=-1)
    assert await due(store) == ["A"]
