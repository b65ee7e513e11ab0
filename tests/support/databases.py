"""Doing to a workspace's database what other programs and earlier releases do."""

import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

RELEASE = Path(__file__).parents[1] / "storage" / "release_006aba0"


def connect(path):
    return closing(sqlite3.connect(path, isolation_level=None, timeout=30))


@contextmanager
def locked(path, against_readers=False):
    with connect(path) as connection:
        if against_readers:
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        connection.execute("BEGIN EXCLUSIVE")
        yield


def copy_released_workspace(root):
    """What release 006aba0 stored, among it the piggy banks of ann (100 coins) and of "zoë: 7" (5)."""
    for name, folder in (("state.db", ".minigraph"), ("piggy-bank.json", "graphs")):
        (root / folder).mkdir(exist_ok=True)
        shutil.copyfile(RELEASE / name, root / folder / name)
