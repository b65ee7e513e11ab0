"""Workflows in the workspace's database: the real ones by default, and those of dry runs always."""

from __future__ import annotations

import json
import os
import sqlite3
import time
from collections.abc import Callable
from typing import Any, TypeVar

from engine.workspace.storage.database import Database, Rows
from engine.workspace.stores import store
from engine.workspace.stores.json_records import JsonRecords
from engine.workspace.stores.store import Closed, Filter, Key, Notes, Page, Saved, Status

T = TypeVar("T")

_PURGE_EVERY_MS = 60_000
_PURGED_AT_ONCE = 2_000  # so that the call which happens to purge is not held up

_STATE_NOW = """CASE WHEN lease_ms > :now THEN 'running' WHEN expires_ms <= :now THEN 'expired' ELSE state END"""
_MAY_NEED_DECISION = "lease_ms <= :now AND expires_ms IS NULL AND state IN ('waiting', 'needs-decision')"
_IS_RUN = f"(substr(graph, 1, 1) = '{store.RUN_MARK}')"
_STATUS = "state, since_ms, node, expires_ms, forget_ms, details, wake_ms"
_COLUMNS = f"graph, cid, item, {_STATE_NOW}, version, {_STATUS}"
_REMEMBERED = "session = :session AND (forget_ms IS NULL OR forget_ms > :now)"
_ONE = "session = :session AND key = :key"
_NOTES = f"SELECT name, note FROM workflow_notes WHERE {_ONE}"
_SAVE = f"""INSERT INTO workflows VALUES (:session, :key, :graph, :cid, :item, :version, :lease_ms, :state, :since_ms,
        :node, :expires_ms, :forget_ms, :details, :record, :wake_ms)
    ON CONFLICT DO UPDATE SET (version, lease_ms, {_STATUS}, record) =
        (:version, :lease_ms, :state, :since_ms, :node, :expires_ms, :forget_ms, :details, :wake_ms, :record)"""
_PURGES = (
    "DELETE FROM workflows WHERE rowid IN (SELECT rowid FROM workflows WHERE forget_ms <= :now LIMIT :most)",
    """UPDATE workflows SET record = NULL WHERE rowid IN (
        SELECT rowid FROM workflows WHERE expires_ms <= :now AND record IS NOT NULL LIMIT :most)""",
)


class SqliteStore(JsonRecords):
    is_short_of_space = False  # a full disk gives no warning

    def __init__(self, database: Database, session: str = "", clock: Callable[[], int] | None = None) -> None:
        """With a `session`, it holds the workflows of that session's dry runs."""
        self._database = database
        self._session = session
        self._now_ms = clock or now_ms
        self._next_purge_ms = 0

    async def read(self, key: Key) -> Saved:
        named = self._named(key)
        sql = f"SELECT {_COLUMNS}, record FROM workflows WHERE key = :key AND {_REMEMBERED}"
        rows = await self._query(sql, named)
        return _saved(rows[0], named["now"], key) if rows else Saved(key, named["now"])

    async def notes(self, key: Key) -> Notes:
        return dict(await self._query(_NOTES, self._named(key)))

    async def claim(self, seen: Saved, status: Status) -> tuple[Saved, Notes] | None:
        def work(connection: sqlite3.Connection) -> tuple[Saved, Notes] | None:
            self._require_durability()
            named = self._named(seen.key)
            sql = f"SELECT version, {_STATE_NOW} FROM workflows WHERE key = :key AND {_REMEMBERED}"
            if (connection.execute(sql, named).fetchone() or (None, None)) != (seen.version, seen.state):
                return None
            if seen.state not in store.UNDER_WAY:
                connection.execute(f"DELETE FROM workflow_notes WHERE {_ONE}", named)
            version = self._save(connection, seen.key, status, seen.record, named["now"] + store.LEASE_MS)
            notes = dict(connection.execute(_NOTES, named))
            return Saved(seen.key, named["now"], store.RUNNING, status, seen.record, version), notes

        return await self._transact(work)

    async def renew(self, held: Saved, notes: Notes, durable: bool = False) -> bool:
        def work(connection: sqlite3.Connection) -> bool:
            self._require_durability()
            named = self._named(held.key, version=held.version, lease=store.LEASE_MS)
            sql = f"UPDATE workflows SET lease_ms = :now + :lease WHERE {_ONE} AND version = :version"
            if not connection.execute(sql, named).rowcount:
                return False
            self._add_notes(connection, held.key, notes)
            return True

        return await self._transact(work, durable)

    async def close(self, held: Saved, status: Status | None, record: bytes | None, notes: Notes) -> Closed:
        def work(connection: sqlite3.Connection) -> Closed:
            self._require_durability()
            named = self._named(held.key, version=held.version)
            if not connection.execute(f"DELETE FROM workflows WHERE {_ONE} AND version = :version", named).rowcount:
                return "claim-lost"
            if status is not None:
                self._save(connection, held.key, status, record, 0)
                self._add_notes(connection, held.key, notes)
            self._purge(connection, named["now"])
            return "closed"

        return await self._transact(work, durable=True)

    async def page(self, wanted: Filter, cursor: str | None, size: int) -> Page:
        """The most recently changed come first."""
        named = {"session": self._session, "now": self._now_ms(), "size": size + 1, **wanted._asdict()}
        in_state = _MAY_NEED_DECISION if wanted.state == store.NEEDS_DECISION else f"{_STATE_NOW} = :state"
        tests = {"graph = :graph": wanted.graph, "cid = :cid": wanted.cid, in_state: wanted.state}
        chosen = " AND ".join(
            [_REMEMBERED, f"{_IS_RUN} = :of_runs", *(test for test, value in tests.items() if value is not None)]
        )
        table = f"workflows INDEXED BY {'workflows_by_time' if wanted.cid is None else 'workflows_by_cid'}"
        [(total,)] = await self._query(f"SELECT count(*) FROM {table} WHERE {chosen}", named)
        if self._database.is_unread and not self._session:  # "none" would be a wrong answer
            message = f"Workflows cannot be listed, because this user may not read {self._database.path}"
            raise store.store_failure(message, "Ask as the file's owner, or have the owner share it with chmod.")
        if cursor is not None:
            since, _, named["key"] = cursor.partition(":")
            if not (since.isascii() and since.isdigit() and len(since) < 18):
                raise store.bad_cursor(cursor)
            named["since"] = int(since)
            chosen += " AND (since_ms, key) < (:since, :key)"
        sql = f"SELECT {_COLUMNS}, NULL FROM {table} WHERE {chosen} ORDER BY since_ms DESC, key DESC LIMIT :size"
        found = [_saved(row, named["now"]) for row in await self._query(sql, named)]
        last = found[size - 1] if len(found) > size else None
        return Page(found[:size], f"{last.status.since_ms}:{last.key.text}" if last and last.status else None, total)

    async def count_by_pause_point(self, graph: str) -> dict[str, int]:
        sql = """SELECT coalesce(node, ''), count(*) FROM workflows WHERE session = ? AND graph = ?
            AND record IS NOT NULL AND (expires_ms IS NULL OR expires_ms > ?) GROUP BY 1"""
        return dict(await self._query(sql, (self._session, graph, self._now_ms())))

    async def due_wakeups(self, size: int) -> list[Saved]:
        now = self._now_ms()
        named = {"session": self._session, "now": now, "size": size}
        sql = f"""SELECT {_COLUMNS}, NULL FROM workflows INDEXED BY workflows_to_wake
            WHERE {_REMEMBERED} AND wake_ms <= :now AND lease_ms <= :now ORDER BY wake_ms LIMIT :size"""
        return [_saved(row, now) for row in await self._query(sql, named)]

    async def clear_wakeup(self, seen: Saved) -> None:
        named = self._named(seen.key, wake_ms=seen.status and seen.status.wake_ms)
        sql = f"UPDATE workflows SET wake_ms = NULL WHERE {_ONE} AND wake_ms = :wake_ms"
        await self._transact(lambda connection: connection.execute(sql, named).rowcount)

    async def announce(self, process_id: str, fires_timers: bool, for_ms: int) -> None:
        def work(connection: sqlite3.Connection) -> None:
            now = self._now_ms()
            row = process_id, fires_timers, now + for_ms
            connection.execute("INSERT OR REPLACE INTO presence VALUES (?, ?, ?)", row)
            connection.execute("DELETE FROM presence WHERE until_ms <= ?", (now,))

        if for_ms > 0 or process_id in await self.present():  # withdrawing must not make the file
            await self._transact(work)

    async def present(self) -> dict[str, bool]:
        rows = await self._query("SELECT process_id, fires_timers FROM presence WHERE until_ms > ?", (self._now_ms(),))
        return {process_id: bool(fires_timers) for process_id, fires_timers in rows}

    async def clear(self, graph: str | None = None, cid: str | None = None) -> int:
        """Forget workflows without trace. Returns how many."""
        sql = "DELETE FROM workflows WHERE session = ? AND graph = coalesce(?, graph) AND cid = coalesce(?, cid)"
        arguments = self._session, graph, cid
        if not await self._query("SELECT 1 FROM workflows WHERE session = ? LIMIT 1", arguments[:1]):
            return 0  # without making the file
        return await self._transact(lambda connection: connection.execute(sql, arguments).rowcount)

    async def _query(self, sql: str, parameters: Any) -> Rows:
        """A database in memory has nothing to wait for, and needs no threads."""
        if self._database.path is None:
            return self._database.read(sql, parameters)
        return await self._database.query(sql, parameters)

    async def _transact(self, work: Callable[[sqlite3.Connection], T], durable: bool = False) -> T:
        if self._database.path is None:
            return await self._database.transact_promptly(work)
        return await self._database.transact(work, durable=durable and not self._session)

    def _named(self, key: Key, **more: Any) -> dict[str, Any]:
        return {"session": self._session, "key": key.text, "now": self._now_ms(), **more}

    def _save(self, connection: sqlite3.Connection, key: Key, status: Status, record: bytes | None, lease: int) -> str:
        version = os.urandom(8).hex()
        named = self._named(key, **key._asdict(), version=version, lease_ms=lease, record=record)
        named |= {name: getattr(status, name) for name in _STATUS.split(", ")}
        connection.execute(_SAVE, named | {"details": json.dumps(status.details, separators=(",", ":"))})
        return version

    def _add_notes(self, connection: sqlite3.Connection, key: Key, notes: Notes) -> None:
        rows = [(self._session, key.text, name, note) for name, note in notes.items()]
        connection.executemany("INSERT OR REPLACE INTO workflow_notes VALUES (?, ?, ?, ?)", rows)

    def _purge(self, connection: sqlite3.Connection, now: int) -> None:
        if now >= self._next_purge_ms:
            counts = [connection.execute(sql, {"now": now, "most": _PURGED_AT_ONCE}).rowcount for sql in _PURGES]
            self._next_purge_ms = now + (_PURGE_EVERY_MS if max(counts) < _PURGED_AT_ONCE else 0)

    def _require_durability(self) -> None:
        if self._database.unsaved and not self._session:
            message = f"Workflows cannot suspend or resume here. {self._database.unsaved}"
            raise store.store_failure(message, "Make the workspace writable, or set [store] url in minigraph.toml.")


def _saved(row: tuple[Any, ...], now: int, key: Key | None = None) -> Saved:
    graph, cid, item, state_now, version, state, since_ms, node, expires_ms, forget_ms, details, wake_ms, record = row
    status = Status(state, since_ms, node, expires_ms, forget_ms, json.loads(details), wake_ms)
    record = None if state_now == store.EXPIRED else record
    return Saved(key or Key(graph, cid, item), now, state_now, status, record, version)


def now_ms() -> int:
    return time.time_ns() // 1_000_000
