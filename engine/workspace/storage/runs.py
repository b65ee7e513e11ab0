"""Stored runs: the last few of each session, within a total for the workspace."""

from __future__ import annotations

import math
import sqlite3

from engine.base.limits import Limits
from engine.base.values import scrub
from engine.workspace.storage.database import Database

_SWEEPS = 16  # how often the total is checked while that many bytes are written
_TRIM_SESSION = """DELETE FROM runs WHERE rowid IN (
    SELECT rowid FROM runs WHERE session = ? ORDER BY started_ms DESC, rowid DESC LIMIT -1 OFFSET ?)"""
_TRIM_ALL = """DELETE FROM runs WHERE rowid <= (
    SELECT max(id) FROM (SELECT rowid AS id, sum(length(record)) OVER (ORDER BY rowid DESC) AS total FROM runs)
    WHERE total > ?)"""
_BYTES_IN_USE = """SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""


class StoredRuns:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._unswept_bytes = math.inf

    def put(self, run_id: str, session: str, started_ms: int, record: bytes, limits: Limits) -> None:
        session = scrub(session)
        with self._database.write() as connection:
            connection.execute(
                "INSERT INTO runs (id, session, started_ms, record) VALUES (?, ?, ?, ?)",
                (run_id, session, started_ms, record),
            )
            connection.execute(_TRIM_SESSION, (session, limits.stored_runs))
            self._unswept_bytes += len(record)
            if self._unswept_bytes > limits.stored_total_bytes / _SWEEPS:
                self._sweep(connection, limits.stored_total_bytes)

    def get(self, run_id: str) -> bytes | None:
        rows = self._database.read("SELECT record FROM runs WHERE id = ?", (scrub(run_id),))
        return rows[0][0] if rows else None

    def _sweep(self, connection: sqlite3.Connection, total_bytes: int) -> None:
        """Drop the oldest runs, leaving room for those that come before the next sweep."""
        self._unswept_bytes = 0
        room = total_bytes - total_bytes // _SWEEPS
        if connection.execute(_BYTES_IN_USE).fetchone()[0] > room:  # adding up the runs visits every one
            connection.execute(_TRIM_ALL, (room,))
