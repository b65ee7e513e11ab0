"""Which OS users can read what the workspace stores."""

import os
import stat
import sys
from contextlib import closing

import pytest

from engine.workspace.storage.backups import back_up, restore
from engine.workspace.storage.database import Database
from tests.support.background import deploy, line
from tests.support.databases import copy_released_workspace
from tests.support.server import ServerProcess

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="files have no modes on Windows")


@pytest.fixture(autouse=True)
def open_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def modes(folder):
    return {file.name: stat.S_IMODE(file.stat().st_mode) for file in folder.glob("*.db*")}


def test_new_databases_and_their_side_files_are_their_owners_alone(tmp_path):
    pytest.importorskip("dbos", reason="the server extra is not installed, so there is no queue")
    deploy(tmp_path, "job", line())
    with ServerProcess(tmp_path) as server:
        server.ok("call_graph", graph_id="job", background=True)
        names = [f"{name}.db{side}" for name in ("state", "queue") for side in ("", "-wal", "-shm")]
        assert modes(tmp_path / ".minigraph") == dict.fromkeys(names, 0o600)


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_shared_database_stays_shared_and_its_copies_are_private(tmp_path, database_path, is_damaged):
    copy_released_workspace(tmp_path)
    database_path.chmod(0o664)
    with closing(Database(database_path)) as database:
        database.read("SELECT 1 FROM workflows")
        assert modes(database_path.parent) == {f"state.db{side}": 0o664 for side in ("", "-wal", "-shm")}
    backup = back_up(database_path, tmp_path)
    if is_damaged:
        database_path.write_bytes(b"not a database " * 1000)
    former = restore(database_path, backup)
    assert modes(tmp_path) | modes(database_path.parent) == {backup.name: 0o600, former.name: 0o600, "state.db": 0o664}
