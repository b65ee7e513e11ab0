"""Workflows in Redis. A record has Mercury's key and encoding, so that either engine can resume the other's.

There is no index, since Mercury would not keep it up: a listing scans the keys.
"""

from __future__ import annotations

import json
import os
import re
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import chain
from typing import Any, cast
from urllib.parse import parse_qs, unquote, urlsplit

import msgpack
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.threads import DaemonThreads, ThreadsExhausted
from engine.base.values import Value
from engine.workspace.adapters.python_values import from_python
from engine.workspace.stores import redis_scripts as scripts
from engine.workspace.stores import store
from engine.workspace.stores.store import Closed, Filter, Key, Notes, Page, Saved, Status, store_failure

_TIMEOUT_S = 5
_SHORT_OF_SPACE_S = 600  # how long after it was last found full
_COUNTED_AT_ONCE = 1_000
_CURSOR = re.compile(r"([0-9]{1,20}):([0-9]{1,9})")


class RedisStore:
    """Connects on first use, and again on the next use after a failure."""

    def __init__(self, url: str, limits: Callable[[], Limits]) -> None:
        self.url = url
        self._limits = limits
        self._threads = DaemonThreads()
        self._short_of_space_until = 0.0
        try:
            parts = urlsplit(url)
            if parts.scheme != "unix" and "@" in parts.path + parts.fragment + parts.query:
                raise ValueError  # an unescaped password, part of which would pass for the host
            self._place = parts.netloc.rpartition("@")[2] or parts.path
            self._passwords = [unquote(parts.password or ""), *parse_qs(parts.query).get("password", [])]
            # No retry: a step whose answer was lost may have been taken, and its repeat would say that it failed.
            self._client = redis.Redis.from_url(
                url,
                protocol=2,
                retry=Retry(NoBackoff(), 0),
                socket_timeout=_TIMEOUT_S,
                socket_connect_timeout=_TIMEOUT_S,
            )
        except ValueError:
            fix = "Write redis://[:PASSWORD@]HOST[:PORT][/DATABASE], with symbols in the password percent-encoded."
            raise store_failure("[store] url in minigraph.toml is malformed", fix) from None

    @property
    def is_short_of_space(self) -> bool:
        return time.monotonic() < self._short_of_space_until

    def encode(self, record: dict[str, Value]) -> bytes:
        try:
            return bytes(msgpack.packb(record))
        except (ValueError, TypeError, OverflowError) as error:
            raise store_failure(f"The record cannot be encoded for Redis: {error}", "Keep that out of model.") from None

    def decode(self, key: Key, encoded: bytes) -> dict[str, Value]:
        try:
            record = from_python(msgpack.unpackb(encoded, ext_hook=_refuse_extension), self._limits())
        except (ValueError, TypeError, Problem, msgpack.UnpackException):
            raise store.undecodable(key) from None
        if type(record) is not dict:
            raise store.undecodable(key)
        return record

    async def read(self, key: Key) -> Saved:
        now, told = await self._run(scripts.READ, key)
        return replace(self._saved(told, now), key=key)

    async def notes(self, key: Key) -> Notes:
        return _notes(await self._run(scripts.FIELDS, key))

    async def claim(self, seen: Saved, status: Status) -> tuple[Saved, Notes] | None:
        version, digest = os.urandom(8).hex(), seen.version[1]
        new = version, _dumped(seen.key, status), status.state, store.LEASE_MS, _wake(status)
        taken = await self._run(scripts.CLAIM, seen.key, seen.state or "", *seen.version, *new)
        if taken is None:
            return None
        now, is_full, fields = taken
        if is_full:
            self._short_of_space_until = time.monotonic() + _SHORT_OF_SPACE_S
        return Saved(seen.key, now, store.RUNNING, status, seen.record, (version, digest)), _notes(fields)

    async def renew(self, held: Saved, notes: Notes, durable: bool = False) -> bool:
        """How durable a note is depends on Redis's own `appendfsync`."""
        return bool(await self._run(scripts.RENEW, held.key, held.version[0], store.LEASE_MS, *chain(*notes.items())))

    async def close(self, held: Saved, status: Status | None, record: bytes | None, notes: Notes) -> Closed:
        new = (_dumped(held.key, status), status.state, status.expires_ms, status.forget_ms) if status else [None] * 4
        change = ("delete", "") if record is None else ("keep", "") if record is held.record else ("set", record)
        arguments = os.urandom(8).hex(), *(part or "" for part in new), *change, _wake(status), *chain(*notes.items())
        return cast(Closed, (await self._run(scripts.CLOSE, held.key, *held.version, *arguments)).decode())

    async def page(self, wanted: Filter, cursor: str | None, size: int) -> Page:
        """In no particular order."""
        place = _CURSOR.fullmatch(cursor or "0:0")
        if place is None:
            raise store.bad_cursor(cursor or "")
        mark = store.RUN_MARK if wanted.of_runs and wanted.graph is None else ""
        pattern = f"*graph:{mark}{_literal(wanted.graph)}:{_literal(wanted.cid)}*"
        step, done, found = place[1].encode(), int(place[2]), list[Saved]()
        while step is not None and len(found) < size:
            asked = step, done, pattern, wanted.state or "", size - len(found), wanted.cid or ""
            now, step, done, told = await self._run(scripts.SCAN, None, *asked)
            met = (self._saved(each, now) for each in told)
            found += (replace(each, record=None) for each in met if _is_wanted(each.key, wanted))
        is_whole = step is None and cursor is None
        return Page(found, f"{step.decode()}:{done}" if step else None, len(found) if is_whole else None)

    async def count_by_pause_point(self, graph: str) -> dict[str, int]:
        nodes: dict[Key, str] = {}  # SCAN may give a key twice
        cursor: str | None = "0:0"
        while cursor:
            found, cursor, _ = await self.page(Filter(graph), cursor, _COUNTED_AT_ONCE)
            nodes |= {each.key: each.status.node or "" for each in found if each.status and each.version[1]}
        return Counter(nodes.values())

    async def due_wakeups(self, size: int) -> list[Saved]:
        now, told = await self._run(scripts.DUE, None, size)
        return [self._saved(each, now) for each in told]

    async def clear_wakeup(self, seen: Saved) -> None:
        await self._run(scripts.CLEAR_WAKEUP, seen.key, _wake(seen.status))

    async def announce(self, process_id: str, fires_timers: bool, for_ms: int) -> None:
        await self._run(scripts.ANNOUNCE, None, process_id, int(fires_timers), for_ms)

    async def present(self) -> dict[str, bool]:
        return {process_id.decode(): bool(fires) for process_id, fires in await self._run(scripts.PRESENT, None)}

    def disconnect(self) -> None:
        self._client.close()

    def _saved(self, told: list[Any], now: int) -> Saved:
        name, state, dumped, record, version, digest, is_foreign, left_ms, wake_ms = told
        graph, _, cid = name.decode("utf-8", "replace").removeprefix("graph:").partition(":")
        key, status = _loaded(dumped, wake_ms) if dumped else (Key(graph, cid), None)
        if is_foreign and record is not None:
            key, status = self._of_foreign_record(key, record, now, left_ms)
        elif is_foreign and status is not None:
            status = Status(store.FINISHED, status.since_ms, forget_ms=status.forget_ms)
        return Saved(key, now, state.decode() or None, status, record, (version, digest))

    def _of_foreign_record(self, key: Key, encoded: bytes, now: int, left_ms: int) -> tuple[Key, Status]:
        """Mercury, or an earlier release, wrote it, so all that is known is in the record itself."""
        record: dict[str, Value] = {}
        with suppress(Problem):
            record = self.decode(key, encoded)
        named = Key(record.get("graph"), record.get("cid"), record.get("index", ""))  # type: ignore[arg-type]
        if all(type(part) is str for part in named) and named.text == key.text:
            key = named
        node, ttl = record.get("node"), record.get("ttl")
        expires_ms = now + left_ms if left_ms >= 0 else None
        since_ms = min(max(expires_ms - ttl * 1000, 0), now) if expires_ms and type(ttl) is int else now
        return key, Status(store.WAITING, since_ms, node if type(node) is str else None, expires_ms)

    async def _run(self, script: str, key: Key | None, *arguments: Any) -> Any:
        def work() -> Any:
            try:
                keys = [key.text, scripts.OURS + key.text] if key else []
                return self._client.register_script(script)(keys, arguments)
            except (redis.RedisError, OSError, TypeError, ValueError) as error:  # the last two: a bad option in the URL
                return self._explained(error)

        try:
            result = await self._threads.run(work)
        except ThreadsExhausted:
            raise store_failure(f"Redis at {self._place} has stopped answering", "Check it, then try again.") from None
        if isinstance(result, Problem):
            raise result
        return result

    def _explained(self, error: Exception) -> Problem:
        reason = str(error).partition(" script: ")[0]
        for password in filter(None, self._passwords):
            reason = reason.replace(password, "***")
        fix = "Check that it is running, and [store] url in minigraph.toml."
        if "maxmemory" in reason:
            fix = "It is full, so no workflow can start. Those that wait can still be resumed or cancelled."
        return store_failure(f"Redis at {self._place} failed: {reason}", fix)


def _dumped(key: Key, status: Status) -> str:
    fields = {"format": store.STATUS_FORMAT, "key": key, **asdict(status)}
    del fields["wake_ms"]  # it has a field of its own, which changes without a claim
    return json.dumps(fields, separators=(",", ":"))


def _wake(status: Status | None) -> int | str:
    return "" if status is None or status.wake_ms is None else status.wake_ms


def _loaded(dumped: bytes, wake_ms: int | None) -> tuple[Key, Status]:
    fields = json.loads(dumped)
    key = Key(*fields.pop("key"))
    if fields.pop("format") > store.STATUS_FORMAT:
        raise store.saved_by_newer(key)
    return key, Status(**fields, wake_ms=wake_ms)


def _notes(fields: list[bytes]) -> Notes:
    named = zip(fields[::2], fields[1::2], strict=True)
    return {name[2:].decode(): note.decode() for name, note in named if name.startswith(b"n:")}


def _literal(text: str | None) -> str:
    return "*" if text is None else re.sub(r"[][*?\\]", r"\\\g<0>", text)


def _is_wanted(key: Key, wanted: Filter) -> bool:
    is_of_kind = key.graph.startswith(store.RUN_MARK) == wanted.of_runs
    return is_of_kind and wanted.graph in (None, key.graph) and wanted.cid in (None, key.cid)


def _refuse_extension(code: int, content: bytes) -> None:
    raise ValueError("a record has no extension types")
