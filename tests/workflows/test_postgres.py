"""Setting up PostgreSQL, upgrading it, and all that can be wrong with the way to it."""

import asyncio
import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from urllib.parse import quote

import pytest

from engine.base.errors import Problem
from engine.workspace.stores.store import WAITING, Filter, Key, Status
from tests.support.postgres_server import PASSWORD, USER
from tests.support.stores import lapse_claims, pause
from tests.support.workflows import order

pytest.importorskip("psycopg", reason="the server extra is not installed, so nothing is tested on PostgreSQL")

from engine.workspace.stores import postgres, postgres_pool, postgres_schema

pytestmark = pytest.mark.anyio

KEY = Key("order", "A")


@pytest.fixture
def store_setting(postgres_url):
    return f'store.url = "{postgres_url}"\n'


@pytest.fixture
def sql(postgres_server, postgres_url):
    """Runs a statement as the database's administrator."""

    def run(statement):
        with postgres_server.connect(postgres_url) as connection:
            cursor = connection.execute(statement)
            return cursor.description and cursor.fetchall()

    return run


@pytest.fixture
def open_store():
    """Each store has its own connections, as each server has."""
    with ExitStack() as opened:

        def open_one(url):
            store = postgres.PostgresStore(url)
            opened.callback(store.disconnect)
            return store

        yield open_one


async def failure(step):
    with pytest.raises(Problem) as raised:
        await step
    assert (raised.value.code, raised.value.status) == ("store-failed", 500)
    return str(raised.value)


async def test_servers_that_start_at_once_make_the_tables_once_in_a_schema_of_their_own(open_store, postgres_url, sql):
    sql(f"ALTER DATABASE {postgres_url.rpartition('/')[2]} SET default_transaction_isolation = serializable")
    await asyncio.gather(*(pause(open_store(postgres_url), f"cid-{number}") for number in range(12)))
    assert sql("SELECT version FROM minigraph_store.version") == [(len(postgres_schema.MIGRATIONS),)]
    assert sql("SELECT DISTINCT schemaname FROM pg_stat_user_tables") == [("minigraph_store",)]
    assert sql("SELECT count(*) FROM minigraph_store.workflows") == [(12,)]


async def test_a_migration_is_applied_whole_or_not_at_all(store, open_store, postgres_url, sql, monkeypatch):
    await pause(store, "A")
    released, step = postgres_schema.MIGRATIONS, "ALTER TABLE minigraph_store.workflows ADD later text"
    monkeypatch.setattr(postgres_schema, "MIGRATIONS", (*released, (step, "SELECT 1 / 0")))
    assert "division by zero" in await failure(open_store(postgres_url).notes(KEY))
    monkeypatch.setattr(postgres_schema, "MIGRATIONS", (*released, (step,)))
    await open_store(postgres_url).notes(KEY)
    assert sql("SELECT cid, later FROM minigraph_store.workflows") == [("A", None)]


async def test_a_newer_schema_is_refused_untouched_also_by_a_server_that_was_running(open_store, postgres_url, sql):
    running = [open_store(postgres_url) for _ in range(6)]
    seen = await pause(running[0], "A", wake_in_ms=-1)
    held, _ = await running[0].claim(await pause(running[0], "B"), Status(WAITING, 0))
    await asyncio.gather(*(store.present() for store in running))
    sql("UPDATE minigraph_store.version SET version = 99")
    before = sql("SELECT * FROM minigraph_store.workflows")
    for step in (
        open_store(postgres_url).notes(KEY),
        running[0].claim(seen, seen.status),
        running[1].renew(held, {"1": "open"}),
        running[2].close(held, None, None, {}),
        running[3].clear_wakeup(seen),
        running[4].announce("a", True, 1_000),
        running[5].read(KEY),
    ):
        assert "Upgrade minigraph-mcp" in await failure(step)
    assert sql("SELECT * FROM minigraph_store.workflows") == before


async def test_a_user_needs_only_a_schema_of_its_own(open_store, postgres_url, sql):
    role = f"plain_{postgres_url.rpartition('/')[2]}"
    sql(f"CREATE ROLE {role} LOGIN PASSWORD 'p@ss/wörd#'")
    store = open_store(postgres_url.replace(f"{USER}:{PASSWORD}", f"{role}:{quote('p@ss/wörd#', safe='')}"))
    assert "Grant this user CREATE" in await failure(store.read(KEY))
    sql(f"CREATE SCHEMA minigraph_store AUTHORIZATION {role}")
    assert (await pause(store, "A")).state == WAITING


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
async def test_the_databases_encoding_does_not_matter(open_store, postgres_server, encoding):
    with postgres_server.database(f"TEMPLATE template0 ENCODING {encoding}") as url:
        store = open_store(url)
        await pause(store, "订单 🐷")
        assert [saved.key.cid for saved in (await store.page(Filter(), None, 9)).found] == ["订单 🐷"]


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        (PASSWORD, "hunter2", "password authentication failed"),
        (PASSWORD, "hunter2/x", "malformed"),
        (PASSWORD, "x@hunter2", "malformed"),
        (PASSWORD, "hunter2%zz", "malformed"),
        (PASSWORD, "hunter2%ff", "malformed"),
        (f"{PASSWORD}@127.0.0.1:", "hunter2", "malformed"),
        ("/test_", "/missing_", "Create that database"),
        ("/test_", "/test?pool_size=", "malformed"),
        ("/test_", "/test?connect_timeout=soon", "connect_timeout"),
    ],
)
def test_a_mistaken_url_is_explained_without_its_password(desk, configure, tmp_path, right, wrong, said):
    assert desk.deploy(order())["ok"]
    file = tmp_path / "minigraph.toml"
    file.write_text(file.read_text(encoding="utf-8").replace(right, wrong), encoding="utf-8")
    replies = json.dumps([desk.call(), desk.tool("list_workflows")])
    assert replies.count(said) >= 2 and "hunter2" not in replies and PASSWORD not in replies


def test_the_password_can_come_from_the_environment(desk, postgres_url, tmp_path, monkeypatch, sql):
    monkeypatch.setenv("STORE_PASSWORD", PASSWORD)
    file = tmp_path / "minigraph.toml"
    text = file.read_text(encoding="utf-8").replace(PASSWORD, "${STORE_PASSWORD}").replace("postgresql:", "postgres:")
    file.write_text(f'secrets.env = ["STORE_PASSWORD"]\n{text}', encoding="utf-8")
    desk.start(order())
    assert sql("SELECT graph, cid, node FROM minigraph_store.workflows") == [("order", "A", "charge")]


async def test_no_step_fails_after_a_restart_and_each_is_explained_meanwhile(store, open_store, postgres_server):
    other = open_store(store.url)
    await asyncio.gather(*(pause(each, f"{id(each)}-{number}") for each in (store, other) for number in range(20)))
    held, _ = await store.claim(await pause(store, "A"), Status(WAITING, 0))
    postgres_server.stop()
    try:
        said = await failure(other.read(KEY))
    finally:
        postgres_server.start()
    assert f"PostgreSQL at 127.0.0.1:{postgres_server.port}" in said and "Check that it is running" in said
    assert await asyncio.gather(*(store.renew(held, {}) for _ in range(20))) == [True] * 20
    assert (await other.page(Filter(), None, 1)).total == 41


def test_a_crash_of_the_database_during_a_write_never_has_it_sent_twice(desk, shop, postgres_server, tmp_path, request):
    desk.start(order())
    hold = shop.hold("pay")
    with ThreadPoolExecutor(1) as thread:
        calling = thread.submit(desk.call)
        hold.wait()
        postgres_server.stop()
        try:
            hold.released.set()
            assert calling.result()["code"] == "store-failed"
        finally:
            postgres_server.start()
    lapse_claims(tmp_path, request)
    assert desk.call()["code"] == "workflow-needs-decision"
    assert desk.steer("skip", answer={"receipt": "found"})["ok"]
    assert desk.call()["workflow"]["state"] == "finished"
    assert shop.names() == ["charge", "pay", "ship"]


async def test_many_calls_share_a_few_connections(store, sql):
    await asyncio.gather(*(pause(store, str(number)) for number in range(100)))
    [(count,)] = sql("""SELECT count(*) FROM pg_stat_activity
        WHERE datname = current_database() AND application_name = 'minigraph-mcp'""")
    assert 1 <= count <= postgres_pool.CONNECTIONS


async def test_a_lock_that_is_held_too_long_fails_the_step(store, open_store, postgres_server, monkeypatch):
    seen = await pause(store, "A")
    monkeypatch.setattr(postgres_pool, "_STATEMENT_S", 0.3)
    with closing(postgres_server.connect(store.url)) as connection:
        connection.execute("BEGIN; SELECT FROM minigraph_store.workflows FOR UPDATE")
        assert "holds a lock" in await failure(open_store(store.url).claim(seen, seen.status))
    assert await store.claim(seen, seen.status)


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="a process cannot be stopped here")
async def test_a_server_that_hangs_holds_neither_the_loop_nor_a_thread(store, sql, monkeypatch):
    monkeypatch.setattr(postgres_pool, "CONNECTIONS", 1)
    await pause(store, "A")
    [(pid,)] = sql("""SELECT pid FROM pg_stat_activity
        WHERE datname = current_database() AND application_name = 'minigraph-mcp'""")
    os.kill(pid, signal.SIGSTOP)
    try:
        with monkeypatch.context() as patch:
            patch.setattr(postgres_pool, "_STATEMENT_S", 0)
            patch.setattr(postgres_pool, "_PATIENCE_S", 1)
            assert "did not answer" in await failure(store.read(KEY))
        assert (await store.read(KEY)).state == WAITING
    finally:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGCONT)


async def test_expired_records_go_and_ended_workflows_are_forgotten(store, open_store, sql):
    await pause(store, "waiting")
    await pause(store, "expired", expires_in_ms=-1)
    held, _ = await store.claim(await pause(store, "forgotten"), Status(WAITING, 0))
    await store.close(held, Status("finished", 0, forget_ms=1), None, {"1": "done"})
    await pause(open_store(store.url), "waiting")  # a server purges after its first change, and then now and again
    kept = sql("SELECT cid, record IS NOT NULL FROM minigraph_store.workflows ORDER BY 1")
    assert (kept, sql("SELECT name FROM minigraph_store.workflow_notes")) == (
        [("expired", False), ("waiting", True)],
        [],
    )


async def test_a_long_listing_has_no_total(store, monkeypatch):
    monkeypatch.setattr(postgres, "_MOST_COUNTED", 2)
    totals = []
    for cid in "ABC":
        await pause(store, cid)
        totals.append((await store.page(Filter(), None, 1)).total)
    assert totals == [1, 2, None]
