"""Opening state.db: making it, checking whose it is and migrating it. Nothing here waits for a lock."""

import errno
import os
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from engine.base.errors import Problem
from engine.workspace.storage import problems
from engine.workspace.storage.schema import MIGRATIONS

OWNER_ONLY = 0o600  # a database holds requests and their headers. SQLite gives its side files the same mode
_MAKING_S = 3.0  # a file that stays empty for longer is not one that another process is making


class NotYetError(Exception):
    """Another process is in the way. `problem` is what to say if it stays there."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem


class Opened(NamedTuple):
    connection: sqlite3.Connection
    inode: int | None = None  # None in memory
    unsaved: str | None = None  # why it is in memory, although there is a path
    is_unread: bool = False  # there is a file, which this user may not read


def connect(name: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(name, timeout=0, isolation_level=None, check_same_thread=False, uri=isinstance(name, str))


def connect_existing(path: Path) -> sqlite3.Connection:
    """Unlike `connect`, this never leaves an empty file where there was none."""
    return connect(f"{path.absolute().as_uri()}?mode=rw")


def inode_of(path: Path) -> int | None:
    """None if there is no file. An empty one is refused, since SQLite would take it for new and delete its log."""
    try:
        status = path.stat()
    except OSError:
        return None
    if status.st_size == 0:
        is_recent = abs(time.time() - status.st_mtime) < _MAKING_S
        raise NotYetError(problems.empty(path)) if is_recent else problems.empty(path)
    return status.st_ino


def open_in_memory() -> Opened:
    return Opened(prepared(connect(":memory:"), None))


def open_file(path: Path) -> Opened:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if inode_of(path) is None:
            make_file(path)
        elif not os.access(path, os.R_OK):
            return open_copy(path, "this user may not even read it")._replace(is_unread=True)
        elif not os.access(path, os.W_OK):
            return open_copy(path, "it is read-only")
        inode = inode_of(path)
        connection = prepared(connect_existing(path), path)
        ignore_in_git(path.parent)
        return Opened(connection, inode)
    except OSError as error:
        if error.errno == errno.ENOSPC:
            raise problems.disk_full(path) from error
        return open_copy(path, error.strerror or str(error))
    except sqlite3.Error as error:
        if problems.result_code(error) not in problems.CANNOT_WRITE:
            raise
        return open_copy(path, str(error))


def open_copy(path: Path, reason: str) -> Opened:
    """Carry on in memory with a database that cannot be written."""
    connection = connect(":memory:")
    if inode_of(path) is not None:
        _copy_content(path, connection)
    unsaved = (
        f"{path} cannot be written ({reason}), so changes last only until this server stops. "
        "To keep them, make it writable or choose another workspace."
    )
    return Opened(prepared(connection, path), None, unsaved)


def ignore_in_git(folder: Path) -> None:
    """The folder ignores itself in git, or `git clean` would delete the workflows that wait in it."""
    ignore = folder / ".gitignore"
    with suppress(OSError):
        if not ignore.exists() or ignore.stat().st_size == 0:  # a full disk leaves it empty
            ignore.write_bytes(b"*\n")


def prepared(connection: sqlite3.Connection, path: Path | None) -> sqlite3.Connection:
    """The connection, with the latest schema. It is closed if that fails."""
    try:
        version = version_of(connection, path)  # before anything is written
        connection.execute("PRAGMA journal_mode = WAL")
        if version < len(MIGRATIONS):
            _migrate(connection, path)
    except BaseException:
        connection.close()
        raise
    return connection


def version_of(connection: sqlite3.Connection, path: Path | None) -> int:
    query = "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
    version, tables = connection.execute(query).fetchone()
    if version < 0 or (version == 0 and tables):
        raise problems.damaged(path, "it is another program's database")
    refuse_newer(version, path)
    return int(version)


def refuse_newer(version: int, path: Path | None) -> None:
    if version > len(MIGRATIONS):
        raise problems.newer(path, version, len(MIGRATIONS))


def _migrate(connection: sqlite3.Connection, path: Path | None) -> None:
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        for migration in MIGRATIONS[version_of(connection, path) :]:  # another process may have gone first
            for step in migration:
                if isinstance(step, str):
                    connection.execute(step)
                else:
                    step(connection)
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def make_file(path: Path) -> None:
    """Of the processes that race to make it, one does. The others wait until it is no longer empty."""
    try:
        path.touch(OWNER_ONLY, exist_ok=False)
    except FileExistsError:
        return
    try:
        with closing(sqlite3.connect(path, timeout=_MAKING_S)) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
    finally:
        if path.stat().st_size == 0:
            path.unlink()


def _copy_content(path: Path, into: sqlite3.Connection) -> None:
    """Copy a database that cannot be written. One that cannot be read either gives nothing."""
    import shutil
    import tempfile

    log = path.with_name(f"{path.name}-wal")
    try:
        if not log.exists():
            with closing(connect(f"{path.absolute().as_uri()}?immutable=1")) as source:
                source.backup(into)
            return
        # The log holds the latest commits, and SQLite replays it only where it can write.
        with tempfile.TemporaryDirectory() as folder:
            for file in (path, log):
                shutil.copyfile(file, Path(folder, file.name))
            with closing(connect(Path(folder, path.name))) as source:
                source.backup(into)
    except (OSError, sqlite3.OperationalError):
        return
