"""A database that release 006aba0 wrote."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from engine.workspace.storage import opening
from engine.workspace.storage.database import Database
from engine.workspace.storage.schema import MIGRATIONS
from tests.support.databases import RELEASE, connect, copy_released_workspace
from tests.support.forked_server import QuickServer
from tests.support.piggy_bank import deposit


def version(path):
    with connect(path) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def test_it_is_migrated_and_opens_whole(tmp_path, database_path, quick):
    copy_released_workspace(tmp_path)
    assert version(database_path) == 1
    for tool, arguments, answer in json.loads((RELEASE / "answers.json").read_text(encoding="utf-8")):
        today = quick.ok(tool, **arguments)
        for field in answer.keys() & {"graph", "revision", "trace", "value"}:
            assert today[field] == answer[field], (tool, arguments)
    assert version(database_path) == len(MIGRATIONS)
    assert [deposit(quick, cid, 1)["body"]["saved"] for cid in ("ann", "zoë: 7")] == [101, 6]

    def nodes_after_undo(steps):
        quick.ok("undo", steps=steps)
        return {node["alias"] for node in quick.ok("describe_graph", format="json")["graph"]["nodes"]}

    assert nodes_after_undo(-1) == {"root", "double", "end", "note", "undone"}
    assert nodes_after_undo(2) == {"root", "double", "end"}
    assert (database_path.parent / ".gitignore").exists()


def test_servers_that_start_at_once_migrate_it_once(tmp_path, database_path):
    copy_released_workspace(tmp_path)
    together = threading.Barrier(4, timeout=60)

    def edit(number):
        with QuickServer(tmp_path) as server:
            together.wait()
            return server.ok("create_node", name=f"n{number}")["revision"]

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(edit, range(4))) == [5, 6, 7, 8]


def test_a_migration_that_fails_leaves_the_old_version(tmp_path, database_path, monkeypatch):
    def fail(connection):
        raise KeyError

    copy_released_workspace(tmp_path)
    monkeypatch.setattr(opening, "MIGRATIONS", (*MIGRATIONS, (fail,)))
    with pytest.raises(KeyError):
        Database(database_path).read("SELECT 1")
    assert version(database_path) == 1
    monkeypatch.undo()
    assert Database(database_path).read("SELECT count(*) FROM runs") == [(2,)]
