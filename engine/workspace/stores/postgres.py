"""Workflows in PostgreSQL. Each change is one statement, so a server that stalls holds no lock meanwhile."""

from __future__ import annotations

import hashlib
import json
import os
import re
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

from engine.base.errors import Problem
from engine.workspace.stores import store
from engine.workspace.stores.json_records import JsonRecords
from engine.workspace.stores.postgres_pool import Pool
from engine.workspace.stores.postgres_schema import MIGRATIONS, SCHEMA
from engine.workspace.stores.store import Closed, Filter, Key, Notes, Page, Saved, Status

_MOST_COUNTED = 10_000  # counting reads the rows, so a longer listing has no total
_PURGE_EVERY_S = 60
_PURGED_AT_ONCE = 2_000  # so that the call which happens to purge is not held up
_CURSOR = re.compile(r"([0-9]{1,17}):([0-9a-f]{64})")

_WORKFLOWS, _NOTES, _PRESENCE = f"{SCHEMA}.workflows", f"{SCHEMA}.workflow_notes", f"{SCHEMA}.presence"
_NOW = f"(SELECT {SCHEMA}.now_ms({len(MIGRATIONS)}))"  # the same throughout a statement
_STATE_NOW = f"CASE WHEN lease_ms > {_NOW} THEN 'running' WHEN expires_ms <= {_NOW} THEN 'expired' ELSE state END"
_REMEMBERED = f"(forget_ms IS NULL OR forget_ms > {_NOW})"
_HELD = f"id = %(id)s AND version = %(held)s AND {_NOW} > 0"  # asking the time checks the schema's version
_STATUS = "state, since_ms, node, expires_ms, forget_ms, details, wake_ms"
_NEW_STATUS = ", ".join(f"%({name})s" for name in _STATUS.split(", "))
_COLUMNS = f"{_NOW}, graph, cid, item, {_STATE_NOW}, version, {_STATUS}"

_READ = f"SELECT {_COLUMNS}, record FROM (SELECT) AS always LEFT JOIN {_WORKFLOWS} ON id = %(id)s AND {_REMEMBERED}"
_DUE = f"""SELECT {_COLUMNS}, NULL FROM {_WORKFLOWS}
    WHERE wake_ms <= {_NOW} AND lease_ms <= {_NOW} AND {_REMEMBERED} ORDER BY wake_ms LIMIT %(size)s"""

_TAKE = f"(version, lease_ms, {_STATUS}) = (%(version)s, {_NOW} + %(lease)s, {_NEW_STATUS})"
_TAKE_KNOWN = f"""UPDATE {_WORKFLOWS} SET {_TAKE}, record = CASE WHEN %(keeps_record)s THEN record END
    WHERE {_HELD} AND {_STATE_NOW} = %(seen_state)s AND {_REMEMBERED}"""
_TAKE_NEW = f"""INSERT INTO {_WORKFLOWS} AS forgotten (id, graph, cid, item, version, lease_ms, {_STATUS})
    VALUES (%(id)s, %(graph)s, %(cid)s, %(item)s, %(version)s, {_NOW} + %(lease)s, {_NEW_STATUS})
    ON CONFLICT (id) DO UPDATE SET {_TAKE}, (graph, cid, item, record) = (%(graph)s, %(cid)s, %(item)s, NULL)
    WHERE forgotten.forget_ms <= {_NOW}"""
_AFTER_TAKING = f"""dropped AS (DELETE FROM {_NOTES} WHERE id = (SELECT id FROM taken) AND %(had_ended)s)
    SELECT {_NOW} FROM taken"""

_ADD_NOTES = f"""added AS (
    INSERT INTO {_NOTES} AS former SELECT id, name, note
    FROM held, unnest(%(names)s::text[], %(notes)b::bytea[]) AS given (name, note)
    ON CONFLICT (id, name) DO UPDATE SET note = excluded.note WHERE former.note != excluded.note)"""
_RENEW = f"""WITH held AS (UPDATE {_WORKFLOWS} SET lease_ms = {_NOW} + %(lease)s WHERE {_HELD} RETURNING id),
    {_ADD_NOTES} SELECT 1 FROM held"""
_CLOSE = f"""WITH held AS (
        UPDATE {_WORKFLOWS} SET (version, lease_ms, {_STATUS}) = (%(version)s, 0, {_NEW_STATUS}),
            record = CASE WHEN %(keeps_record)s THEN record ELSE %(record)s END
        WHERE {_HELD} RETURNING id),
    dropped AS (DELETE FROM {_NOTES} WHERE id = (SELECT id FROM held) AND name != ALL (%(names)s::text[])),
    {_ADD_NOTES} SELECT 1 FROM held"""
_REMOVE = f"DELETE FROM {_WORKFLOWS} WHERE {_HELD} RETURNING 1"

_PURGES = (
    f"""DELETE FROM {_WORKFLOWS} WHERE id = ANY (ARRAY(SELECT id FROM {_WORKFLOWS} WHERE forget_ms <= {_NOW}
        ORDER BY forget_ms LIMIT %(most)s FOR UPDATE SKIP LOCKED)) RETURNING 1""",
    # The version changes too, to refuse a claim that began just before the record expired.
    f"""UPDATE {_WORKFLOWS} SET record = NULL, version = %(version)s WHERE id = ANY (ARRAY(
        SELECT id FROM {_WORKFLOWS} WHERE expires_ms <= {_NOW} AND record IS NOT NULL
        ORDER BY expires_ms LIMIT %(most)s FOR UPDATE SKIP LOCKED)) RETURNING 1""",
)

_ANNOUNCE = f"""INSERT INTO {_PRESENCE} VALUES (%(process_id)s, %(fires_timers)s, {_NOW} + %(for_ms)s)
    ON CONFLICT (process_id) DO UPDATE SET fires_timers = excluded.fires_timers, until_ms = excluded.until_ms"""
_PRESENT = f"""WITH lapsed AS (DELETE FROM {_PRESENCE} WHERE process_id IN (
        SELECT process_id FROM {_PRESENCE} WHERE until_ms <= {_NOW} FOR UPDATE SKIP LOCKED))
    SELECT process_id, fires_timers FROM {_PRESENCE} WHERE until_ms > {_NOW}"""

# A listing's filters, each in terms that an index has. One that runs or is in doubt has no time to be forgotten.
_OF_GRAPH = "left(graph, 200) = left(%(graph)s, 200) AND graph = %(graph)s"
_OF_CID = "left(cid, 200) = left(%(cid)s, 200) AND cid = %(cid)s"
_IN_STORED_STATE = f"state = %(state)s AND {_STATE_NOW} = %(state)s"
_IN_STATE: dict[str | None, str] = {
    store.RUNNING: f"forget_ms IS NULL AND lease_ms > {_NOW}",
    store.EXPIRED: f"state IN ('waiting', 'expired') AND {_STATE_NOW} = 'expired'",
    store.NEEDS_DECISION: f"forget_ms IS NULL AND {_STATE_NOW} IN ('waiting', 'needs-decision') AND expires_ms IS NULL",
}


class PostgresStore(JsonRecords):
    is_short_of_space = False  # a full disk gives no warning

    def __init__(self, url: str) -> None:
        self.url = url
        self._pool = Pool(url)
        self._next_purge = 0.0

    async def read(self, key: Key) -> Saved:
        [row] = await self._pool.run(_READ, {"id": _id(key)})
        return Saved(key, row[0]) if row[1] is None else _saved(row, key)

    async def notes(self, key: Key) -> Notes:
        rows = await self._pool.run(f"SELECT name, note FROM {_NOTES} WHERE id = %(id)s", {"id": _id(key)})
        return {name: note.decode() for name, note in rows}

    async def claim(self, seen: Saved, status: Status) -> tuple[Saved, Notes] | None:
        status = replace(status, expires_ms=None, forget_ms=None)  # so that no purge takes it from under its holder
        had_ended = seen.state not in store.UNDER_WAY
        named = _change(seen, status) | {name: _escaped(part) for name, part in seen.key._asdict().items()}
        named |= {"seen_state": seen.state, "keeps_record": seen.record is not None, "had_ended": had_ended}
        take = _TAKE_NEW if seen.version is None else _TAKE_KNOWN
        if not (taken := await self._pool.run(f"WITH taken AS ({take} RETURNING id), {_AFTER_TAKING}", named)):
            return None
        # Read afterwards: that statement would not see a note which the last holder committed while it waited.
        notes = {} if had_ended else await self.notes(seen.key)
        return Saved(seen.key, taken[0][0], store.RUNNING, status, seen.record, named["version"]), notes

    async def renew(self, held: Saved, notes: Notes, durable: bool = False) -> bool:
        """Every commit is as durable as PostgreSQL's own `synchronous_commit` makes it."""
        return bool(await self._pool.run(_RENEW, _change(held, None) | _listed(notes)))

    async def close(self, held: Saved, status: Status | None, record: bytes | None, notes: Notes) -> Closed:
        keeps_record = record is held.record
        named = _change(held, status) | _listed(notes)
        named |= {"keeps_record": keeps_record, "record": None if keeps_record else record}
        if not await self._pool.run(_REMOVE if status is None else _CLOSE, named):
            return "claim-lost"
        await self._purge()
        return "closed"

    async def page(self, wanted: Filter, cursor: str | None, size: int) -> Page:
        """The most recently changed come first."""
        given = {"graph": wanted.graph, "cid": wanted.cid, "state": wanted.state}
        named: dict[str, Any] = {name: part and _escaped(part) for name, part in given.items()}
        tests = zip((_OF_GRAPH, _OF_CID, _IN_STATE.get(wanted.state, _IN_STORED_STATE)), given.values(), strict=True)
        of_kind = f"starts_with(graph, '{store.RUN_MARK}') = {wanted.of_runs}"
        chosen = " AND ".join([_REMEMBERED, of_kind, *(test for test, part in tests if part is not None)])
        after = ""
        if cursor is not None:
            if (place := _CURSOR.fullmatch(cursor)) is None:
                raise store.bad_cursor(cursor)
            named |= {"since": int(place[1]), "id": bytes.fromhex(place[2])}
            after = "AND (since_ms, id) < (%(since)s, %(id)s)"
        sql = f"""SELECT {_COLUMNS}, NULL FROM {_WORKFLOWS} WHERE {chosen} {after}
            ORDER BY since_ms DESC, id DESC LIMIT %(size)s"""
        found = [_saved(row) for row in await self._pool.run(sql, named | {"size": size + 1}, is_routine=False)]
        total = len(found)
        if cursor is not None or total > size:
            sql = f"SELECT count(*) FROM (SELECT FROM {_WORKFLOWS} WHERE {chosen} LIMIT {_MOST_COUNTED + 1}) AS counted"
            [(total,)] = await self._pool.run(sql, named, is_routine=False)
        last = found[size - 1] if len(found) > size else None
        following = f"{last.status.since_ms}:{_id(last.key).hex()}" if last and last.status else None
        return Page(found[:size], following, total if total <= _MOST_COUNTED else None)

    async def count_by_pause_point(self, graph: str) -> dict[str, int]:
        sql = f"""SELECT coalesce(node, ''), count(*) FROM {_WORKFLOWS}
            WHERE {_OF_GRAPH} AND record IS NOT NULL AND (expires_ms IS NULL OR expires_ms > {_NOW}) GROUP BY 1"""
        rows = await self._pool.run(sql, {"graph": _escaped(graph)}, is_routine=False)
        return {_unescaped(node): count for node, count in rows}

    async def due_wakeups(self, size: int) -> list[Saved]:
        return [_saved(row) for row in await self._pool.run(_DUE, {"size": size}, is_routine=False)]

    async def clear_wakeup(self, seen: Saved) -> None:
        sql = f"UPDATE {_WORKFLOWS} SET wake_ms = NULL WHERE id = %(id)s AND wake_ms = %(wake_ms)s AND {_NOW} > 0"
        await self._pool.run(sql, {"id": _id(seen.key), "wake_ms": seen.status and seen.status.wake_ms})

    async def announce(self, process_id: str, fires_timers: bool, for_ms: int) -> None:
        named = {"process_id": _escaped(process_id), "fires_timers": fires_timers, "for_ms": for_ms}
        await self._pool.run(_ANNOUNCE, named)

    async def present(self) -> dict[str, bool]:
        return {_unescaped(process_id): fires for process_id, fires in await self._pool.run(_PRESENT, {})}

    def disconnect(self) -> None:
        self._pool.close_idle()

    async def _purge(self) -> None:
        if time.monotonic() < self._next_purge:
            return
        self._next_purge = time.monotonic() + _PURGE_EVERY_S
        named = {"most": _PURGED_AT_ONCE, "version": _new_version()}
        with suppress(Problem):  # the change that this follows has been saved
            for sql in _PURGES:
                if len(await self._pool.run(sql, named, is_routine=False)) == _PURGED_AT_ONCE:
                    self._next_purge = 0


def _change(seen: Saved, status: Status | None) -> dict[str, Any]:
    """The parameters that name a workflow as it was seen or is held, and give it a status."""
    named = {"id": _id(seen.key), "held": seen.version, "version": _new_version(), "lease": store.LEASE_MS}
    if status is not None:
        named |= {name: getattr(status, name) for name in _STATUS.split(", ")}
        named["node"] = status.node and _escaped(status.node)
        named["details"] = json.dumps(status.details, separators=(",", ":"))
    return named


def _listed(notes: Notes) -> dict[str, Any]:
    return {"names": list(notes), "notes": [note.encode() for note in notes.values()]}


def _saved(row: tuple[Any, ...], key: Key | None = None) -> Saved:
    now, *named, state_now, version, state, since_ms, node, expires_ms, forget_ms, details, wake_ms, record = row
    status = Status(state, since_ms, node and _unescaped(node), expires_ms, forget_ms, json.loads(details), wake_ms)
    record = None if state_now == store.EXPIRED else record
    return Saved(key or Key(*map(_unescaped, named)), now, state_now, status, record, version)


def _id(key: Key) -> bytes:
    return hashlib.sha256(key.text.encode("utf-8", "surrogatepass")).digest()


def _new_version() -> str:
    return os.urandom(8).hex()


def _escaped(text: str) -> str:
    return text.encode("unicode_escape").decode("ascii")


def _unescaped(text: str) -> str:
    return text.encode("ascii").decode("unicode_escape")
