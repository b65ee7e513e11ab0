"""The workspace's SQLite file, shared by every server process and thread that uses the workspace."""

from __future__ import annotations

import errno
import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from engine.base.errors import Problem
from engine.workspace.storage.schema import MIGRATIONS

BUSY_TIMEOUT_S = 10.0
_CANNOT_WRITE = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM)
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Database:
    """Opened at first use; no file is made until the first write. With no path, everything is kept in memory."""

    def __init__(self, path: Path | None, busy_timeout_s: float = BUSY_TIMEOUT_S) -> None:
        self.path = path
        self.unsaved: str | None = None  # why writes stay in memory although there is a path
        self._busy_timeout_s = busy_timeout_s
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None  # of the open file; None while an empty database stands in for it

    def read(self, sql: str, params: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        """The rows of one statement. Inside `write`, it sees that transaction."""
        with self._lock:
            try:
                return self._open(create=False).execute(sql, params).fetchall()
            except sqlite3.Error as error:
                raise self._explained(error) from error

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """One transaction, which holds the write lock from its start. Any exception undoes it."""
        with self._lock:
            if self._connection and self._connection.in_transaction:
                yield self._connection
                return
            try:
                connection = self._begin()
                with connection:
                    # A newer release may have migrated the file since it was opened.
                    self._refuse_newer(connection.execute("PRAGMA user_version").fetchone()[0])
                    yield connection
            except sqlite3.Error as error:
                raise self._explained(error) from error

    @contextmanager
    def impatient(self, wait_s: float) -> Iterator[None]:
        """Within this, wait no longer than `wait_s` for another process's lock."""
        with self._lock:
            self.read(f"PRAGMA busy_timeout = {min(wait_s, self._busy_timeout_s) * 1000:.0f}")
            try:
                yield
            finally:
                self.read(f"PRAGMA busy_timeout = {self._busy_timeout_s * 1000:.0f}")

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = self._inode = self.unsaved = None

    def damaged(self, reason: str) -> Problem:
        fix = "It was left as it is. Restore it from a backup, or move it away to start with no drafts."
        return Problem("storage-damaged", f"{self.path} cannot be read: {reason}", fix, status=500)

    def _begin(self) -> sqlite3.Connection:
        connection = self._open(create=True)
        try:
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.Error as error:
            if self.path is None or _code(error) not in _CANNOT_WRITE:
                raise
            self.close()
            connection = self._connection = self._carry_on_in_memory(self.path, str(error))
            connection.execute("BEGIN IMMEDIATE")
        return connection

    def _open(self, create: bool) -> sqlite3.Connection:
        if self.path is None or self.unsaved:
            self._connection = self._connection or self._in_memory()
            return self._connection
        if self._connection and self._connection.in_transaction:
            return self._connection
        # The file may have been made, deleted or replaced, and writes to one that is gone would be lost.
        inode = _inode_of(self.path)
        if self._connection and inode == self._inode and not (create and inode is None):
            return self._connection
        self.close()
        self._connection = self._open_file(self.path) if create or inode is not None else self._in_memory()
        return self._connection

    def _open_file(self, path: Path) -> sqlite3.Connection:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.exists() and not os.access(path, os.W_OK):
                return self._carry_on_in_memory(path, "it is read-only")
            connection = self._prepared(self._connect(str(path)))
        except OSError as error:
            if error.errno == errno.ENOSPC:
                raise self._disk_full() from error
            return self._carry_on_in_memory(path, error.strerror or str(error))
        except sqlite3.Error as error:
            if _code(error) not in _CANNOT_WRITE:
                raise
            return self._carry_on_in_memory(path, str(error))
        self._inode = _inode_of(path)
        return connection

    def _carry_on_in_memory(self, path: Path, reason: str) -> sqlite3.Connection:
        connection = self._connect(":memory:")
        if _inode_of(path) is not None:
            _copy_content(path, connection)
        self._prepared(connection)
        self.unsaved = (
            f"{path} cannot be written ({reason}), so changes last only until this server stops. "
            "To keep them, make it writable or choose another workspace."
        )
        return connection

    def _in_memory(self) -> sqlite3.Connection:
        return self._prepared(self._connect(":memory:"))

    def _connect(self, name: str) -> sqlite3.Connection:
        return sqlite3.connect(name, timeout=self._busy_timeout_s, isolation_level=None, check_same_thread=False)

    def _prepared(self, connection: sqlite3.Connection) -> sqlite3.Connection:
        try:
            version = self._version(connection)  # before anything is written
            self._use_write_ahead_log(connection)
            if version < len(MIGRATIONS):
                self._migrate(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _version(self, connection: sqlite3.Connection) -> int:
        query = "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
        version, tables = connection.execute(query).fetchone()
        if version < 0 or (version == 0 and tables):
            raise self.damaged("it is another program's database")
        self._refuse_newer(version)
        return int(version)

    def _refuse_newer(self, version: int) -> None:
        if version > len(MIGRATIONS):
            raise Problem(
                "storage-newer",
                f"{self.path} was written by a newer minigraph-mcp: its schema is version {version}, "
                f"and this release knows up to {len(MIGRATIONS)}",
                "It was left as it is. Upgrade minigraph-mcp, or choose another workspace.",
                status=500,
            )

    def _use_write_ahead_log(self, connection: sqlite3.Connection) -> None:
        # When processes race to change the journal mode, SQLite fails at once instead of waiting.
        deadline = time.monotonic() + self._busy_timeout_s
        while True:
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.005)
        # A commit survives the death of the process. A power cut may undo the last ones, but damages nothing.
        connection.execute("PRAGMA synchronous = NORMAL")

    def _migrate(self, connection: sqlite3.Connection) -> None:
        connection.execute("BEGIN IMMEDIATE")
        with connection:
            for migration in MIGRATIONS[self._version(connection) :]:  # another process may have gone first
                for statement in migration:
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _explained(self, error: sqlite3.Error) -> Problem:
        code = _code(error)
        if code in _DAMAGED:
            return self.damaged(str(error))
        if code == sqlite3.SQLITE_FULL:
            return self._disk_full()
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            message = f"{self.path} stayed locked by another process for {self._busy_timeout_s:g} s"
            return Problem("storage-locked", message, "Nothing changed. Try again, or close that program.", status=503)
        fix = "Nothing changed. Check the disk and the file's permissions, then try again."
        return Problem("storage-failed", f"{self.path or 'The database'} could not be used: {error}", fix, status=500)

    def _disk_full(self) -> Problem:
        fix = "Nothing changed. Free some space and try again."
        return Problem("storage-full", f"The disk that holds {self.path} is full", fix, status=507)


def _code(error: sqlite3.Error) -> int:
    """The primary result code, without its extension."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _inode_of(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None


def _copy_content(path: Path, into: sqlite3.Connection) -> None:
    """Copy a database that cannot be written. One that cannot be read either gives nothing."""
    import shutil
    import tempfile

    log = path.with_name(f"{path.name}-wal")
    try:
        if _inode_of(log) is None:
            with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as source:
                source.backup(into)
            return
        # The log holds the latest commits, and SQLite replays it only where it can write.
        with tempfile.TemporaryDirectory() as folder:
            for file in (path, log):
                shutil.copyfile(file, Path(folder, file.name))
            with closing(sqlite3.connect(Path(folder, path.name))) as source:
                source.backup(into)
    except (OSError, sqlite3.OperationalError):
        return
