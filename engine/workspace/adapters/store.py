"""Where suspended workflows wait. By default that is the workspace's SQLite database."""

from __future__ import annotations

import json
import time
from typing import TYPE_CHECKING, Protocol

from engine.base.errors import Problem, clip
from engine.base.exact_json import dump_exact, load_exact
from engine.base.values import Value

if TYPE_CHECKING:
    from engine.workspace.storage.database import Database

_FORMAT = 1
_LIVE_RECORD = "SELECT record FROM suspended WHERE key = ? AND expires_ms > ?"
_PURGE_EVERY_MS = 60_000  # a purge reads the whole table


class Store(Protocol):
    """Both methods block, may be called from any thread, and raise Problem if the backend fails."""

    def put(self, key: str, record: dict[str, Value], ttl_s: int) -> None:
        """Returns once the record is durable."""

    def take(self, key: str) -> dict[str, Value] | None:
        """The record, removed in the same atomic step. None if it is absent or has expired."""


def store_failure(message: str, fix: str) -> Problem:
    return Problem("store-failed", message, fix, status=500)


def undecodable(key: str) -> Problem:
    fix = "It has been removed, so the next call with this id starts the workflow afresh."
    return store_failure(f"The stored record {clip(key, 200)} cannot be decoded", fix)


class SqliteStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._next_purge_ms = 0

    def put(self, key: str, record: dict[str, Value], ttl_s: int) -> None:
        encoded = json.dumps({"format": _FORMAT, "record": dump_exact(record)}, separators=(",", ":")).encode("ascii")
        now = _now_ms()
        with self._database.write() as connection:
            self._require_durability()
            if now >= self._next_purge_ms:
                connection.execute("DELETE FROM suspended WHERE expires_ms <= ?", (now,))
                self._next_purge_ms = now + _PURGE_EVERY_MS
            connection.execute(
                "INSERT OR REPLACE INTO suspended (key, record, expires_ms) VALUES (?, ?, ?)",
                (key, encoded, now + ttl_s * 1000),
            )

    def take(self, key: str) -> dict[str, Value] | None:
        if not self._database.read(_LIVE_RECORD, (key, _now_ms())):  # a fresh run needs no write lock
            return None
        with self._database.write() as connection:
            self._require_durability()
            row = connection.execute(_LIVE_RECORD, (key, _now_ms())).fetchone()
            if row is None:
                return None
            record = _decoded(key, row[0])
            connection.execute("DELETE FROM suspended WHERE key = ?", (key,))
        if record is None:
            raise undecodable(key)
        return record

    def _require_durability(self) -> None:
        if self._database.unsaved:
            message = f"Workflows cannot suspend or resume here. {self._database.unsaved}"
            raise store_failure(message, "Make the workspace writable, or set [store] url in minigraph.toml.")


def _decoded(key: str, encoded: bytes) -> dict[str, Value] | None:
    """None if it is damaged. A newer format raises, which keeps the record for a server that can read it."""
    try:
        envelope = json.loads(encoded)
        if envelope["format"] > _FORMAT:
            raise store_failure(f"The record {clip(key, 200)} was saved by a newer version", "Upgrade minigraph-mcp.")
        record = load_exact(envelope["record"])
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    return record if type(record) is dict else None


def _now_ms() -> int:
    return time.time_ns() // 1_000_000
