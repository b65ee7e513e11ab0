import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from engine.workspace.storage.database import Database
from engine.workspace.storage.schema import MIGRATIONS
from tests.support.graphs import refusal


@pytest.fixture
def path(tmp_path):
    return tmp_path / ".minigraph" / "state.db"


def put(database, key, record=b""):
    with database.write() as connection:
        connection.execute("INSERT INTO parts VALUES ('', ?, ?)", (key, record))


def keys(database):
    return [key for (key,) in database.read("SELECT key FROM parts ORDER BY key")]


def run_sql(path, sql):
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(sql)


def test_no_file_is_made_until_the_first_write(path):
    reader = Database(path)
    assert reader.read("SELECT count(*) FROM runs") == [(0,)]
    assert not path.parent.exists()
    put(Database(path), "a")
    assert keys(reader) == ["a"]
    assert reader.read("PRAGMA journal_mode") + reader.read("PRAGMA user_version") == [("wal",), (len(MIGRATIONS),)]


def test_an_exception_undoes_the_whole_transaction():
    database = Database(None)
    with pytest.raises(KeyError), database.write():
        put(database, "a")
        raise KeyError
    put(database, "b")
    assert (keys(database), database.unsaved) == (["b"], None)


@pytest.mark.parametrize("shared", [False, True], ids=["a connection each", "one connection"])
def test_many_writers_can_create_the_file_at_once(path, shared):
    start, database = threading.Barrier(8), Database(path)

    def write(key):
        start.wait()
        put(database if shared else Database(path), key)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, "abcdefgh"))
    assert keys(database) == list("abcdefgh")


@pytest.mark.parametrize(
    ("sql", "code"),
    [("PRAGMA user_version = 99", "storage-newer"), ("CREATE TABLE theirs (a)", "storage-damaged")],
)
def test_a_database_that_is_not_ours_is_refused_untouched(path, sql, code):
    run_sql(path, sql)
    content, database = path.read_bytes(), Database(path)
    assert refusal(keys, database).code == refusal(put, database, "a").code == code
    assert (path.read_bytes(), list(path.parent.glob("state*"))) == (content, [path])


def test_a_migration_by_a_newer_process_stops_our_writes(path):
    database = Database(path)
    put(database, "a")
    run_sql(path, "PRAGMA user_version = 99")
    assert refusal(put, database, "b").code == "storage-newer"


def test_a_damaged_file_is_left_alone_and_can_be_moved_away(path):
    path.parent.mkdir()
    path.write_bytes(b"not a database " * 100)
    database = Database(path)
    assert refusal(put, database, "a").code == "storage-damaged"
    assert path.read_bytes() == b"not a database " * 100
    path.unlink()
    put(database, "a")
    assert keys(database) == ["a"]


@pytest.mark.skipif("sys.platform == 'win32'", reason="Windows does not delete open files")
def test_writes_after_the_folder_is_deleted_go_to_a_new_file(path):
    database = Database(path)
    put(database, "a")
    shutil.rmtree(path.parent)
    put(database, "b")
    assert keys(Database(path)) == ["b"]


def test_a_lock_that_is_never_released_is_reported_and_does_not_stop_reads(path):
    holder, database = Database(path), Database(path, busy_timeout_s=0.02)
    put(holder, "a")
    with holder.write():
        assert refusal(put, database, "b").code == "storage-locked"
        assert keys(database) == ["a"]


def test_a_full_disk_is_reported_and_loses_nothing(path):
    database = Database(path)
    put(database, "a")
    with database.write() as connection:
        connection.execute("PRAGMA max_page_count = 1")
    assert refusal(put, database, "b", bytes(100_000)).code == "storage-full"
    assert keys(database) == ["a"]


def test_where_no_folder_can_be_made_work_goes_on_in_memory(path):
    path.parent.write_bytes(b"a file in the folder's place")
    database = Database(path)
    put(database, "a")
    assert keys(database) == ["a"]
    assert "cannot be written" in database.unsaved
