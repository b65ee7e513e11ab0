"""Stored runs: the last few of each group, within a total for the workspace."""

from __future__ import annotations

import math
import sqlite3
from concurrent.futures import Future
from typing import NamedTuple

from engine.base.limits import Limits
from engine.base.values import scrub
from engine.workspace.storage.database import Database

_SWEEPS = 16  # how often the total is checked while that many bytes are written
_INSERT = """INSERT OR REPLACE INTO runs (id, started_ms, record, session, graph_id, cid, summary)
    VALUES (?, ?, ?, ?, ?, ?, ?)"""  # the attempts at a background run share its id
_TRIM_GROUP = """DELETE FROM runs WHERE rowid IN (
    SELECT rowid FROM runs WHERE session = ? ORDER BY started_ms DESC, rowid DESC LIMIT -1 OFFSET ?)"""
_TRIM_ALL = """DELETE FROM runs WHERE rowid <= (
    SELECT max(id) FROM (SELECT rowid AS id, sum(length(record)) OVER (ORDER BY rowid DESC) AS total FROM runs)
    WHERE total > ?)"""
_BYTES_IN_USE = """SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""


class Filing(NamedTuple):
    group: str  # for a dry run, its session, and nothing more is given
    graph_id: str | None = None
    cid: str | None = None
    summary: str | None = None


class StoredRuns:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._unswept_bytes = math.inf

    def put(self, run_id: str, filing: Filing, started_ms: int, record: bytes, limits: Limits) -> Future[None]:
        """Never waits: behind a lock, the run is written when that is released."""
        group = scrub(filing.group)

        def insert(connection: sqlite3.Connection) -> None:
            connection.execute(_INSERT, (run_id, started_ms, record, group, *filing[1:]))
            connection.execute(_TRIM_GROUP, (group, limits.stored_runs))
            self._unswept_bytes += len(record)
            if self._unswept_bytes > limits.stored_total_bytes / _SWEEPS:
                self._sweep(connection, limits.stored_total_bytes)

        return self._database.submit_promptly(insert)

    async def summaries(self, cid: str) -> list[str]:
        """Of the runs filed under this cid, the newest first."""
        query = "SELECT summary FROM runs WHERE cid = ? ORDER BY started_ms DESC, rowid DESC"
        return [summary for (summary,) in await self._database.query(query, (cid,))]

    async def latest(self, group: str, count: int) -> list[tuple[str, bytes]]:
        """Each with its id, the newest first."""
        query = "SELECT id, record FROM runs WHERE session = ? ORDER BY started_ms DESC, rowid DESC LIMIT ?"
        return [(run_id, record) for run_id, record in await self._database.query(query, (scrub(group), count))]

    async def ids(self, group: str, graph_id: str, count: int) -> list[tuple[int, str]]:
        """The latest of a group and of a deployed graph, each after the time at which it began."""
        # The groups of a deployed graph start with "/ID/", and "0" is the character after "/".
        query = """SELECT started_ms, id FROM runs WHERE session = ? OR (session >= ? AND session < ?)
            ORDER BY started_ms DESC, rowid DESC LIMIT ?"""
        bounds = (scrub(group), scrub(f"/{graph_id}/"), scrub(f"/{graph_id}0"), count)
        return [(started_ms, run_id) for started_ms, run_id in await self._database.query(query, bounds)]

    def get(self, run_id: str) -> bytes | None:
        rows = self._database.read("SELECT record FROM runs WHERE id = ?", (scrub(run_id),))
        return rows[0][0] if rows else None

    def _sweep(self, connection: sqlite3.Connection, total_bytes: int) -> None:
        """Drop the oldest runs, leaving room for those that come before the next sweep."""
        self._unswept_bytes = 0
        room = total_bytes - total_bytes // _SWEEPS
        if connection.execute(_BYTES_IN_USE).fetchone()[0] > room:  # adding up the runs visits every one
            connection.execute(_TRIM_ALL, (room,))
