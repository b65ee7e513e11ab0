"""What an earlier release stored, a disk that fills up, and claims that are lost."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from engine.workspace.storage.schema import MIGRATIONS
from engine.workspace.stores import sqlite
from tests.support.tools import Tools
from tests.support.workflows import Desk, order

# As release 006aba0 wrote it.
OLD_RECORD = (
    b'{"format":1,"record":{"cid":"A:\\u00e9","graph":"order","node":"charge","ttl":3600,'
    b'"model":{"id":4611686018427387905,"kg":2.0,"raw":{"$bytes":"/w=="}},'
    b'"seen":{"root":true,"resume":true,"charge":true,"suspend":true},"run":{"charge":true,"resume":true}}}'
)


@pytest.fixture
def store_setting():
    return ""


def database(root):
    return closing(sqlite3.connect(root / ".minigraph" / "state.db", isolation_level=None, timeout=30))


def test_records_of_release_006aba0_are_migrated(tmp_path, configure, shop):
    (tmp_path / ".minigraph").mkdir()
    soon = time.time_ns() // 1_000_000 + 600_000
    rows = [
        ("graph:order:A:é", OLD_RECORD, soon),
        ("graph:order:late", OLD_RECORD, soon - 700_000),
        ("graph:x:bad", b"{", soon),
    ]
    with database(tmp_path) as old:
        for statement in (*MIGRATIONS[0], "PRAGMA user_version = 1"):
            old.execute(statement)
        old.executemany("INSERT INTO suspended VALUES (?, ?, ?)", rows)
    with Tools(tmp_path) as tools:
        desk = Desk(tools)
        assert desk.deploy(order())["ok"]
        row = desk.row(cid="A:é")
        assert (row["state"], row["node"], row["model"]) == (
            "waiting",
            "charge",
            {"id": 2**62 + 1, "kg": 2.0, "raw": [255]},
        )
        assert row["since"] < row["expires"]
        assert desk.row(cid="late")["state"] == "expired"
        assert "cannot be decoded" in desk.row("x", "bad")["problem"]
        assert desk.call(cid="A:é")["body"]["run"] == "resume"
    assert shop.names() == ["pay", "ship"]


@pytest.mark.parametrize(
    ("when", "made"),
    [
        ("BEFORE INSERT ON workflow_notes", ["charge"]),
        ("BEFORE INSERT ON workflows WHEN new.state = 'finished'", ["charge", "pay", "ship"]),
    ],
    ids=["before-a-write", "at-the-end"],
)
def test_a_store_that_fails_leaves_the_workflow_at_its_pause(desk, shop, tmp_path, monkeypatch, when, made):
    monkeypatch.setattr(sqlite.store, "LEASE_MS", 3_000)
    desk.start(order())
    with database(tmp_path) as connection:
        connection.execute(f"CREATE TRIGGER full {when} BEGIN SELECT raise(ABORT, 'no room'); END")
        reply = desk.call()
        assert reply["status"] == 500 and "no room" in reply["error"]
        assert shop.names() == made
        connection.execute("DROP TRIGGER full")
    assert desk.call()["body"]["run"] == "resume"
    assert shop.names() == ["charge", "pay", "ship"]


def test_a_run_whose_claim_was_taken_over_sends_nothing_more(desk, shop, tmp_path):
    desk.start(order())
    hold = shop.hold("pay")

    def take_over():
        hold.wait()
        with database(tmp_path) as connection:
            connection.execute("UPDATE workflows SET version = 'theirs'")
        hold.released.set()

    with ThreadPoolExecutor() as threads:
        threads.submit(take_over)
        assert desk.call()["code"] == "workflow-taken"
    assert shop.names() == ["charge", "pay"]


def test_ended_workflows_are_forgotten_in_time_but_those_with_once_much_later(desk, tmp_path, monkeypatch):
    for graph_id in ("order", "once"):
        desk.deploy(order(once=graph_id == "once"), graph_id)
        desk.call(graph_id)
    later = sqlite.now_ms() + 31 * 86_400_000
    monkeypatch.setattr(sqlite, "now_ms", lambda: later)
    with Tools(tmp_path) as tools:
        assert Desk(tools).call(cid="B")["ok"]
        assert Desk(tools).call("once")["code"] == "workflow-ended"
    with database(tmp_path) as connection:
        kept = connection.execute("SELECT graph, cid, record IS NOT NULL FROM workflows ORDER BY 1").fetchall()
    assert kept == [("once", "A", 0), ("order", "B", 1)]
