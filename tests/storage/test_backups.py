"""`minigraph backup` and `restore`, and what else befalls the file."""

import json
import os
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from engine.workspace.storage import backups
from engine.workspace.storage.backups import back_up, restore
from engine.workspace.storage.database import Database
from tests.support.databases import RELEASE, connect, copy_released_workspace, locked
from tests.support.forked_server import QuickServer
from tests.support.graphs import refusal
from tests.support.piggy_bank import PIGGY_BANK, deploy, deposit
from tests.support.server import minigraph


def node_names(server):
    return {node["alias"] for node in server.ok("describe_graph", format="json")["graph"]["nodes"]}


def test_both_commands_work_beside_a_running_server_and_a_restore_can_be_undone(tmp_path, database_path, quick):
    deploy(quick, PIGGY_BANK)
    deposit(quick, "ann", 100)
    quick.ok("create_node", name="before")
    assert minigraph("backup", "my backup #1?.db", "--workspace", ".", cwd=tmp_path).returncode == 0
    assert len(list(tmp_path.glob("my backup*"))) == 1
    deposit(quick, "ann", 50)
    quick.ok("create_node", name="after")
    restored = json.loads(minigraph("restore", "my backup #1?.db", "--workspace", ".", "--json", cwd=tmp_path).stdout)
    assert "repeat" in restored["notes"][0]
    assert (deposit(quick, "ann", 1)["body"], node_names(quick)) == ({"saved": 101}, {"before"})
    restore(database_path, tmp_path / restored["former"])
    assert (deposit(quick, "ann", 1)["body"], node_names(quick)) == ({"saved": 151}, {"before", "after"})


def test_a_server_that_never_stops_editing_sees_only_whole_states(tmp_path, database_path, quick):
    done = threading.Event()

    def edit():
        while not done.is_set():
            name = f"n{os.urandom(4).hex()}"
            quick.ok("build", script=f"create node {name}\ncreate node {name}-twin", replace=False)

    quick.ok("build", script="create node a\ncreate node a-twin")
    with ThreadPoolExecutor(1) as thread:
        editing = thread.submit(edit)
        try:
            for _ in range(10):
                restore(database_path, back_up(database_path, tmp_path))
        finally:
            done.set()
        editing.result()
    described = quick.ok("describe_graph", format="json")
    assert len(described["graph"]["nodes"]) == 2 * described["revision"]
    assert Database(database_path).read("PRAGMA integrity_check") == [("ok",)]


def emptied(path):
    path.write_bytes(b"")
    os.utime(path, (0, 0))


def overwritten(path):
    path.write_bytes(b"not a database " * 1000)


def garbled_after_the_first_page(path):
    content = path.read_bytes()
    path.write_bytes(content[:4096] + b"\xff" * (len(content) - 4096))


def cut_short(path):
    path.write_bytes(path.read_bytes()[:10_000])


@pytest.mark.parametrize("damage", [emptied, overwritten, garbled_after_the_first_page, cut_short])
def test_damage_is_reported_and_the_advice_mends_it_without_a_restart(tmp_path, database_path, quick, damage):
    copy_released_workspace(tmp_path)
    backup = back_up(database_path, tmp_path / "saved.db")
    damage(database_path)
    content = database_path.read_bytes()
    refused = quick.tool("create_node", name="a")
    assert refused["code"] == "storage-damaged"
    assert "minigraph restore" in refused["fix"]
    assert "minigraph backup" in refused["fix"]
    assert not quick.tool("call_graph", graph_id="piggy-bank", body={"coins": 1})["ok"]
    assert refusal(back_up, database_path, backup).code == "storage-damaged"
    assert restore(database_path, backup).read_bytes() == content
    assert deposit(quick, "ann", 1)["body"] == {"saved": 101}


@pytest.mark.skipif("sys.platform == 'win32'", reason="Windows does not replace open files")
@pytest.mark.parametrize("damage", [emptied, overwritten, garbled_after_the_first_page, cut_short])
def test_a_file_that_was_damaged_while_a_server_had_it_open_is_restored(tmp_path, database_path, quick, damage):
    copy_released_workspace(tmp_path)
    backup = back_up(database_path, tmp_path / "saved.db")
    deposit(quick, "ann", 50)
    damage(database_path)
    restore(database_path, backup)
    assert deposit(quick, "ann", 1)["body"] == {"saved": 101}
    quick.close()
    assert Database(database_path).read("PRAGMA integrity_check") == [("ok",)]


def test_the_log_of_a_killed_server_is_backed_up_and_does_not_spoil_a_restore(tmp_path, database_path):
    with QuickServer(tmp_path) as server:
        server.ok("create_node", name="saved")
        backup = back_up(database_path, tmp_path / "saved.db")
        server.ok("create_node", name="later")
        server.process.kill()
    emptied(database_path)
    with QuickServer(tmp_path) as server:
        assert "empty" in server.tool("describe_graph")["error"]
        assert database_path.with_name("state.db-wal").stat().st_size > 0
        restore(database_path, backup)
        assert node_names(server) == {"saved"}


def test_an_older_backup_is_migrated_into_a_workspace_that_has_no_database(tmp_path, database_path, quick):
    backup = shutil.copyfile(RELEASE / "state.db", tmp_path / "old.db")
    assert node_names(quick) == set()
    assert restore(database_path, backup) is None
    assert "note" in node_names(quick)
    assert backup.read_bytes() == (RELEASE / "state.db").read_bytes()


def foreign(path):
    path.unlink()
    with connect(path) as connection:
        connection.execute("CREATE TABLE theirs (a)")


def newer(path):
    with connect(path) as connection:
        connection.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        *((spoil, "bad-backup") for spoil in (emptied, overwritten, garbled_after_the_first_page, cut_short, foreign)),
        (newer, "storage-newer"),
        (os.unlink, "unknown-file"),
    ],
)
def test_a_bad_backup_changes_nothing(tmp_path, database_path, spoil, code):
    copy_released_workspace(tmp_path)
    backup, content = back_up(database_path, tmp_path / "saved.db"), database_path.read_bytes()
    spoil(backup)
    assert refusal(restore, database_path, backup).code == code
    assert database_path.read_bytes() == content
    assert {path.name for path in database_path.parent.iterdir()} <= {"state.db", ".gitignore"}


def test_a_backup_replaces_only_an_earlier_backup(tmp_path, database_path):
    assert refusal(back_up, database_path, tmp_path / "saved.db").code == "unknown-file"
    copy_released_workspace(tmp_path)
    assert back_up(database_path, tmp_path / "saved.db") == back_up(database_path, tmp_path / "saved.db")
    in_use = shutil.copyfile(database_path, tmp_path / "of-another-workspace.db")
    graph, log = tmp_path / "graphs" / "piggy-bank.json", database_path.with_name("state.db-wal")
    for target in (database_path, log, in_use, graph, tmp_path / "no-folder" / "saved.db"):
        assert refusal(back_up, database_path, target).code == "cannot-save"


def test_a_restore_gives_up_on_a_lock_that_stays(tmp_path, database_path, monkeypatch):
    copy_released_workspace(tmp_path)
    monkeypatch.setattr(backups, "BUSY_TIMEOUT_S", 0.01)
    with locked(database_path):
        backup = back_up(database_path, tmp_path / "saved.db")
        assert refusal(restore, database_path, backup).code == "storage-locked"


@pytest.mark.skipif(not shutil.which("git"), reason="git is not on the PATH")
def test_git_neither_adds_nor_cleans_the_database(tmp_path, quick):
    def git(*arguments):
        return subprocess.run(["git", *arguments], cwd=tmp_path, check=True, capture_output=True).stdout

    deploy(quick, PIGGY_BANK)
    deposit(quick, "ann", 100)
    git("init")
    git("add", "graphs")
    git("clean", "-fd")
    git("add", "--all")
    assert git("ls-files").split() == [b"graphs/piggy-bank.json"]
    assert deposit(quick, "ann", 1)["body"] == {"saved": 101}
