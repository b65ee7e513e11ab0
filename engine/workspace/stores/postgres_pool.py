"""A few connections to PostgreSQL. They are used on threads, since psycopg's async mode refuses Windows' usual loop.

No statement is tried twice: one whose answer was lost may have taken effect, and its repeat would say that it failed.
Instead, a connection that the server has closed is noticed before it is used.
"""

from __future__ import annotations

import asyncio
import re
import socket
import threading
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from engine.base.errors import Problem
from engine.base.threads import DaemonThreads
from engine.workspace.stores import postgres_schema as schema
from engine.workspace.stores.store import store_failure

Rows = list[tuple[Any, ...]]

CONNECTIONS = 8
_STATEMENT_S = 5.0  # the server gives up on a statement after this long
_PATIENCE_S = 10.0  # we give up after this long, which includes connecting and waiting for a connection
_IDLE_S = 60.0  # a connection that was not needed for this long is closed at the next use of another

_UNLESS_IN_URL = {"connect_timeout": 5, "keepalives_idle": 30, "fallback_application_name": "minigraph-mcp"}
# A symbol in a password that is not percent-encoded would make a part of it pass for the host or the database.
_WELL_DELIMITED = re.compile(r"[a-z]+://(?:[^@/\0]*@)?[^@\0]*")

_CHECK_IT = "Check that it is running, and [store] url in minigraph.toml."
_FIXES = {
    schema.NEWER: "Nothing was changed. Upgrade minigraph-mcp.",
    "42501": f"Grant this user CREATE on the database, or make it the owner of a schema named {schema.SCHEMA}.",
    "25006": "It is read-only. Name the primary server in [store] url in minigraph.toml.",
    "53100": "Its disk is full. Make room, then try again.",
    "57014": "It is overloaded, or another program holds a lock on our tables. Try again.",
}
# A failure to connect has no SQLSTATE.
_FIXES_BY_TEXT = {
    "password": "Check the user and the password in [store] url in minigraph.toml. Percent-encode any symbols.",
    'database ".*" does not exist': "Create that database, or correct its name in [store] url in minigraph.toml.",
    "too many|slots are reserved": f"Raise its max_connections. Each process keeps up to {CONNECTIONS} for workflows.",
}


class _Link:
    """A connection, and a second handle on its socket, with which another thread can look at it or cut it."""

    def __init__(self, options: dict[str, Any]) -> None:
        self.connection = psycopg.connect(**options, autocommit=True)
        self.is_prepared = False
        self.since = time.monotonic()  # of its present use, or of its idleness
        try:
            self._socket = socket.fromfd(self.connection.fileno(), socket.AF_INET, socket.SOCK_STREAM)
        except OSError:
            self.connection.close()
            raise
        self._socket.setblocking(False)

    def prepare(self) -> None:
        # The statements rely on READ COMMITTED, whatever the database's default. None is long enough to gain by JIT.
        self.connection.execute(
            f"""SET statement_timeout = {_STATEMENT_S * 1000:.0f}; SET default_transaction_isolation = 'read committed';
            SET idle_in_transaction_session_timeout = {_PATIENCE_S * 1000:.0f}; SET jit = off"""
        )
        schema.migrate(self.connection)
        self.is_prepared = True

    def is_alive(self) -> bool:
        """All that a server sends to an idle connection is its farewell."""
        try:
            self._socket.recv(1, socket.MSG_PEEK)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def cut(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.connection.close()
        self._socket.close()


class Pool:
    """Connects on first use, and again on the next use after a failure."""

    def __init__(self, url: str) -> None:
        given = _options_in(url)
        self._options = _UNLESS_IN_URL | given | {"client_encoding": "UTF8"}
        self._passwords = [given[name] for name in ("password", "sslpassword") if given.get(name)]
        self._place = ":".join(given[name] for name in ("host", "port") if given.get(name)) or "its default address"
        self._threads = DaemonThreads()
        self._lock = threading.Lock()
        self._idle: deque[_Link] = deque()
        self._busy: set[_Link] = set()

    async def run(self, sql: str, parameters: Mapping[str, Any], *, is_routine: bool = True) -> Rows:
        """One statement, which is its own transaction. The plan of a routine one is kept, whatever its parameters."""
        job = self._threads.submit(lambda: self._perform(sql, parameters, is_routine), CONNECTIONS)
        try:
            async with asyncio.timeout(_PATIENCE_S):
                return await asyncio.wrap_future(job)
        except TimeoutError:
            self._cut_overdue()
            message = f"PostgreSQL at {self._place} did not answer in {_PATIENCE_S:g} s"
            raise store_failure(message, "Check it, then try again.") from None

    def close_idle(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def _perform(self, sql: str, parameters: Mapping[str, Any], is_routine: bool) -> Rows:
        link, is_sound = None, False
        try:
            link = self._take()
            if not link.is_prepared:
                link.prepare()
            cursor = link.connection.execute(sql, parameters, prepare=None if is_routine else False, binary=True)
            rows = cursor.fetchall() if cursor.rownumber is not None else []
            is_sound = True
        except (psycopg.Error, OSError, UnicodeError) as error:  # the last: a host name that DNS cannot carry
            self.close_idle()  # after a failover they would each fail in turn
            raise self._explained(error) from None
        finally:
            if link is not None:
                self._give_back(link, is_sound)
        return rows

    def _take(self) -> _Link:
        with self._lock:
            while self._idle and self._idle[0].since < time.monotonic() - _IDLE_S:
                self._idle.popleft().close()
            while self._idle and not self._idle[-1].is_alive():
                self._idle.pop().close()
            link = self._idle.pop() if self._idle else None
        link = link or _Link(self._options)
        with self._lock:
            link.since = time.monotonic()
            self._busy.add(link)
        return link

    def _give_back(self, link: _Link, is_sound: bool) -> None:
        with self._lock:
            self._busy.remove(link)
            if is_sound:
                link.since = time.monotonic()
                self._idle.append(link)
            else:
                link.close()

    def _cut_overdue(self) -> None:
        """A server that hangs cannot keep its own timeout, and would hold our threads for ever."""
        with self._lock:
            for link in self._busy:
                if link.since < time.monotonic() - _STATEMENT_S:
                    link.cut()

    def _explained(self, error: Exception) -> Problem:
        reason = str(error).partition("\n")[0]
        reason = " ".join((reason.rpartition(" failed: ")[2]).removeprefix("FATAL:").split())
        by_text = (fix for pattern, fix in _FIXES_BY_TEXT.items() if re.search(pattern, reason))
        fix = _FIXES.get(getattr(error, "sqlstate", None) or "") or next(by_text, _CHECK_IT)
        for password in self._passwords:
            reason = reason.replace(password, "***")
        return store_failure(f"PostgreSQL at {self._place} failed: {reason}", fix)


def _options_in(url: str) -> dict[str, Any]:
    if _WELL_DELIMITED.fullmatch(url):
        with suppress(psycopg.Error, UnicodeError):  # its message may quote the password
            options = conninfo_to_dict(url)
            if re.fullmatch("[0-9,]*", str(options.get("port", ""))):  # without a host, a password passes for the port
                return options
    fix = "Write postgresql://USER:PASSWORD@HOST[:PORT]/DATABASE, with symbols in the password percent-encoded."
    raise store_failure("[store] url in minigraph.toml is malformed", f"{fix} Options after ? must be libpq's.")
