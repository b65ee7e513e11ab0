"""What can be wrong with the database, and what to do about it."""

import sqlite3
from pathlib import Path

from engine.base.errors import Problem

CANNOT_WRITE = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM)
BUSY = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL)
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def result_code(error: sqlite3.Error) -> int:
    """The primary result code, without its extension."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def explained(path: Path | None, error: sqlite3.Error) -> Problem:
    code = result_code(error)
    if code in _DAMAGED:
        return damaged(path, str(error))
    if code == sqlite3.SQLITE_FULL:
        return disk_full(path)
    if code in BUSY:
        return locked(path)
    fix = "Nothing changed. Check the disk and the file's permissions, then try again."
    return Problem("storage-failed", f"{path or 'The database'} could not be used: {error}", fix, status=500)


def damaged(path: Path | None, reason: str) -> Problem:
    fix = (
        "It was left as it is. `minigraph restore FILE` puts back what `minigraph backup` saved; never copy a file "
        "over it. With no backup, move its folder away to start with no drafts and no waiting workflows."
    )
    return Problem("storage-damaged", f"{path} cannot be read: {reason}", fix, status=500)


def empty(path: Path | None) -> Problem:
    return damaged(path, "the file is empty, so what it held is gone (a sync tool or a failed copy can do that)")


def locked(path: Path | None) -> Problem:
    fix = "Nothing changed. Try again, or close that program."
    return Problem("storage-locked", f"{path} stayed locked by another process", fix, status=503)


def disk_full(path: Path | None) -> Problem:
    fix = "Nothing changed. Free some space and try again."
    return Problem("storage-full", f"The disk that holds {path} is full", fix, status=507)


def newer(path: Path | None, version: int, known: int) -> Problem:
    message = (
        f"{path} was written by a newer minigraph-mcp: its schema is version {version}, "
        f"and this release knows up to {known}"
    )
    fix = "It was left as it is. Upgrade minigraph-mcp, or choose another workspace."
    return Problem("storage-newer", message, fix, status=500)
