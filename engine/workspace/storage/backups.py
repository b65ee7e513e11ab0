"""Copying state.db out and back in. Both go through SQLite, so servers can carry on meanwhile."""

import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from engine.base.errors import Problem
from engine.workspace.storage import opening, problems
from engine.workspace.storage.database import BUSY_TIMEOUT_S

_SIDE_FILES = ("-wal", "-shm", "-journal")


def back_up(database: Path, target: Path) -> Path:
    """Write one whole, checked file, and return its path. In a folder it is named by the time."""
    if target.is_dir():
        target = _unused(target, "minigraph-backup")
    if not database.exists():
        fix = "Nothing has been stored yet. Check --workspace."
        raise Problem("unknown-file", f"There is no database at {database}", fix)
    _require_replaceable(target, database)
    with _explaining(database, target):
        _copy_out(database, target)
    return target


def restore(database: Path, backup: Path) -> Path | None:
    """Make the database what the backup holds. Returns where its former content was put, if it had any."""
    if not backup.is_file():
        raise Problem("unknown-file", f"There is no file {backup}", "Give a file that `minigraph backup` wrote.")
    if database.exists() and backup.samefile(database):
        raise _bad_backup(backup, "it is the database itself")
    with _explaining(database, database):
        database.parent.mkdir(parents=True, exist_ok=True)
        opening.ignore_in_git(database.parent)
        with _temporary_beside(database) as staged:
            _stage(backup, staged)
            if database.exists():
                return _replace(database, staged)
            opening.make_file(database)
            _copy_in(staged, database)
            return None


def _replace(database: Path, staged: Path) -> Path:
    former = _unused(database.parent, "before-restore")
    try:
        with _explaining(database, former):
            _copy_out(database, former)
    except Problem as problem:
        if problem.code != "storage-damaged":
            raise
        for suffix in ("", "-wal"):  # as they are, for whoever tries to recover them
            if Path(f"{database}{suffix}").exists():
                Path(f"{former}{suffix}").touch(opening.OWNER_ONLY)
                shutil.copyfile(f"{database}{suffix}", f"{former}{suffix}")
    if _can_be_written(database):
        _keep_presence(database, staged)
        _copy_in(staged, database)
    else:
        # No server can be writing to it either. SQLite would apply a log left behind to the new file.
        for suffix in _SIDE_FILES:
            Path(f"{database}{suffix}").unlink(missing_ok=True)
        shutil.copymode(database, staged)
        _put_in_place(staged, database)
    return former


def _keep_presence(database: Path, staged: Path) -> None:
    """A server that seemed to have gone would have its background runs taken over."""
    rows = []
    with suppress(sqlite3.DatabaseError), closing(_connect_live(database)) as live:  # it may be older, or damaged
        rows = live.execute("SELECT * FROM presence").fetchall()
    with closing(opening.connect(staged)) as copy:
        copy.executemany("INSERT INTO presence VALUES (?, ?, ?)", rows)


def _can_be_written(database: Path) -> bool:
    try:
        with _explaining(database, database), closing(_connect_live(database)) as connection:
            opening.version_of(connection, database)
    except Problem as problem:
        if problem.code != "storage-damaged":
            raise
        return False
    return True


def _copy_out(database: Path, target: Path) -> None:
    with closing(_connect_live(database)) as source, _temporary_beside(target) as temporary:
        opening.version_of(source, database)
        with closing(opening.connect(temporary)) as copy:
            _copy(source, copy, database)
            copy.execute("PRAGMA journal_mode = DELETE")  # so that it is one file, which can be read anywhere
            if fault := _first_fault(copy):
                raise problems.damaged(database, fault)
        _put_in_place(temporary, target)


def _copy_in(staged: Path, database: Path) -> None:
    """One transaction, so a server sees all of the old content or all of the new."""
    with closing(opening.connect(staged)) as source, closing(_connect_live(database)) as live:
        _copy(source, live, database)


def _stage(backup: Path, staged: Path) -> None:
    """A checked copy of the backup, with the latest schema. The backup itself is only read."""
    has_log = Path(f"{backup}-wal").exists()  # a copy of a whole folder may
    address = f"{backup.absolute().as_uri()}?mode=ro{'' if has_log else '&immutable=1'}"
    with closing(opening.connect(staged)) as copy:
        try:
            with closing(opening.connect(address)) as source:
                if opening.version_of(source, backup) == 0:
                    raise _bad_backup(backup, "it is empty")
                _copy(source, copy, backup)
            if fault := _first_fault(copy):
                raise _bad_backup(backup, fault)
            opening.prepared(copy, backup)
            copy.execute("DELETE FROM presence")  # those processes ran when the backup was made
        except sqlite3.Error as error:
            if problems.result_code(error) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                raise
            raise _bad_backup(backup, str(error)) from error
        except Problem as problem:
            if problem.code != "storage-damaged":
                raise
            raise _bad_backup(backup, "it is another program's database") from None


def _copy(source: sqlite3.Connection, target: sqlite3.Connection, contended: Path) -> None:
    def give_up_if_locked(status: int, remaining: int, total: int) -> None:
        if status in problems.BUSY:  # the connection has waited already, and Python would retry for ever
            raise problems.locked(contended)

    source.backup(target, progress=give_up_if_locked)


def _connect_live(database: Path) -> sqlite3.Connection:
    if database.stat().st_size == 0:
        raise problems.empty(database)
    connection = opening.connect_existing(database)
    connection.execute(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_S * 1000:.0f}")
    return connection


def _first_fault(connection: sqlite3.Connection) -> str | None:
    verdict: str = connection.execute("PRAGMA integrity_check(1)").fetchone()[0]
    return None if verdict == "ok" else " ".join(verdict.split())


def _require_replaceable(target: Path, database: Path) -> None:
    """Only an earlier backup is overwritten."""
    fix = "Give another name, or a folder."
    if target.resolve() in {Path(f"{database.resolve()}{suffix}") for suffix in ("", *_SIDE_FILES)}:
        raise Problem("cannot-save", f"{target} is the database itself", fix)
    if not target.exists() or (target.is_file() and target.stat().st_size == 0):
        return
    if not (target.is_file() and _is_backup(target)):
        raise Problem("cannot-save", f"{target} exists, and is not a backup", fix)


def _is_backup(file: Path) -> bool:
    try:
        with file.open("rb") as content:
            if content.read(19)[18:] != b"\x01":  # SQLite's header has 2 here for a database that is used with a log
                return False
        with closing(opening.connect(f"{file.absolute().as_uri()}?immutable=1")) as connection:
            connection.execute("SELECT sessions FROM session_count")
    except (OSError, sqlite3.Error):
        return False
    return True


@contextmanager
def _temporary_beside(path: Path) -> Iterator[Path]:
    descriptor, name = tempfile.mkstemp(prefix=".minigraph-", suffix=".tmp", dir=path.parent)
    os.close(descriptor)
    try:
        yield Path(name)
    finally:
        for suffix in ("", *_SIDE_FILES):
            Path(name + suffix).unlink(missing_ok=True)


def _put_in_place(temporary: Path, target: Path) -> None:
    with temporary.open("rb+") as file:
        os.fsync(file.fileno())
    temporary.replace(target)


def _unused(folder: Path, stem: str) -> Path:
    path, number = folder / f"{stem}-{(moment := time.strftime('%Y%m%d-%H%M%S'))}.db", 1
    while path.exists():
        number += 1
        path = folder / f"{stem}-{moment}-{number}.db"
    return path


@contextmanager
def _explaining(database: Path, written: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        is_full = problems.result_code(error) == sqlite3.SQLITE_FULL
        raise problems.explained(written if is_full else database, error) from error
    except OSError as error:
        fix = "Nothing changed. Check that its folder exists, is writable and has room."
        raise Problem("cannot-save", f"{written} cannot be written: {error.strerror}", fix) from error


def _bad_backup(backup: Path, reason: str) -> Problem:
    fix = "Nothing changed. Give a file that `minigraph backup` wrote."
    return Problem("bad-backup", f"{backup} cannot be restored: {reason}", fix)
