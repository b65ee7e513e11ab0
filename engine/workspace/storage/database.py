"""The workspace's SQLite file, shared by every server process and thread that uses the workspace.

The event loop never waits for a lock. Coroutines use `transact` and `query`, which wait on threads. Readers have
connections of their own, and in SQLite's write-ahead mode no writer is in their way once the file is open.
"""

from __future__ import annotations

import asyncio
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from engine.base.errors import Problem
from engine.base.threads import DaemonThreads
from engine.workspace.storage import opening, problems
from engine.workspace.storage.opening import NotYetError, Opened

T = TypeVar("T")
Rows = list[tuple[Any, ...]]
Work = Callable[[sqlite3.Connection], T]

BUSY_TIMEOUT_S = 10.0
_LOOP_WAIT_S = 0.05  # all that `read` and `write` wait when the event loop calls them
_LAST_WRITES_S = 2.0  # how long closing waits for the transactions that are queued
_LONGEST_PAUSE_S = 0.01
_READERS = 4


class Database:
    """Opened at first use; no file is made until the first write. With no path, everything is kept in memory."""

    def __init__(self, path: Path | None, busy_timeout_s: float = BUSY_TIMEOUT_S) -> None:
        self.path = path
        self._busy_timeout_s = busy_timeout_s
        self._lock = threading.RLock()  # for `_opened` and its connection; never held while waiting for a process
        self._opened: Opened | None = None
        self._writing_thread: int | None = None
        self._idle_readers: list[tuple[Opened, sqlite3.Connection]] = []
        self._queued: set[Future[Any]] = set()
        self._writer, self._reading_threads = DaemonThreads(), DaemonThreads()

    @property
    def unsaved(self) -> str | None:
        """Why writes stay in memory although there is a path."""
        opened = self._opened
        return opened.unsaved if opened else None

    @property
    def is_unread(self) -> bool:
        """Whether it only seems empty, because the file is another user's."""
        opened = self._opened
        return opened is not None and opened.is_unread

    async def transact(self, work: Work[T], *, durable: bool = False) -> T:
        """Do `work` in one transaction, on the writer's thread, after those asked for earlier.

        Cancelling drops it if it is still waiting for the lock. Otherwise it goes on to commit.
        Every commit survives the death of the process. A `durable` one waits for the disk, to survive a power cut too.
        """
        return await asyncio.wrap_future(self.submit(work, durable=durable))

    async def transact_promptly(self, work: Work[T]) -> T:
        """As `transact`, but here and now if the lock is free, so that calls sent together take effect in order."""
        job = self.submit_promptly(work)
        return job.result() if job.done() else await asyncio.wrap_future(job)

    def submit_promptly(self, work: Work[T]) -> Future[T]:
        """As `transact_promptly`, for a caller that need not wait. What fails here and now is raised."""
        if not self._queued:
            with suppress(NotYetError):
                with self._transaction(lambda: self._once(self._begin)) as connection:
                    result = work(connection)
                done: Future[T] = Future()
                done.set_result(result)
                return done
        return self.submit(work)

    def submit(self, work: Work[T], *, durable: bool = False) -> Future[T]:
        """As `transact`, for a caller that need not wait. Time spent in the queue counts towards the timeout."""
        job: Future[T] = Future()
        deadline = time.monotonic() + self._busy_timeout_s
        self._queued.add(job)
        self._writer.submit(lambda: self._perform(job, work, deadline, durable), most_threads=1)
        return job

    async def query(self, sql: str, params: Sequence[Any] = ()) -> Rows:
        """`read`, on a thread."""
        deadline = time.monotonic() + self._busy_timeout_s
        job = self._reading_threads.submit(lambda: self._read(sql, params, deadline), _READERS)
        return await asyncio.wrap_future(job)

    async def ready(self) -> None:
        """Wait until the file is open and migrated, so that the event loop can `read`."""
        try:
            self._once(self._ensure_open)
        except NotYetError:
            await self.query("SELECT 1")
        except Problem:
            return  # a call that does need the database hears of this when it reads

    def read(self, sql: str, params: Sequence[Any] = ()) -> Rows:
        """The rows of one statement. Inside a transaction, it sees that transaction."""
        return self._read(sql, params, self._deadline())

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """One transaction, for a worker thread. It holds the write lock from its start. Any exception undoes it."""
        with self._transaction(lambda: self._patiently(self._begin, self._deadline())) as connection:
            yield connection

    async def aclose(self) -> None:
        if queued := [asyncio.wrap_future(job) for job in self._queued.copy()]:
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.gather(*queued, return_exceptions=True), _LAST_WRITES_S)
        self.close()

    def close(self) -> None:
        """The last connection to close folds the write-ahead log into the file."""
        for job in self._queued.copy():
            job.cancel()
        with self._lock:
            self._disconnect()

    def _deadline(self) -> float:
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            return time.monotonic() + self._busy_timeout_s
        return time.monotonic() + min(_LOOP_WAIT_S, self._busy_timeout_s)

    def _once(self, attempt: Callable[[float], T], wait_s: float = 0) -> T:
        """`attempt` is told how long it may wait for this process's other threads."""
        try:
            return attempt(wait_s)
        except sqlite3.Error as error:
            problem = problems.explained(self.path, error)
            raise (NotYetError(problem) if problems.result_code(error) in problems.BUSY else problem) from error

    def _patiently(self, attempt: Callable[[float], T], deadline: float, job: Future[Any] | None = None) -> T:
        """SQLite's own waiting cannot be interrupted, and it skips some locks, such as that on the journal mode."""
        pause_s = 0.0005
        while True:
            try:
                return self._once(attempt, max(deadline - time.monotonic(), 0))
            except NotYetError as obstacle:
                if time.monotonic() >= deadline or (job is not None and job.cancelled()):
                    raise obstacle.problem from None
            time.sleep(pause_s)
            pause_s = min(pause_s * 2, _LONGEST_PAUSE_S)

    def _perform(self, job: Future[T], work: Work[T], deadline: float, durable: bool) -> None:
        begin = partial(self._begin, durable=durable)
        try:
            try:
                if job.cancelled():
                    return
                with self._transaction(lambda: self._patiently(begin, deadline, job)) as connection:
                    if not job.set_running_or_notify_cancel():
                        return
                    result = work(connection)
            finally:
                self._queued.discard(job)  # before the caller hears, so that its next transaction can be prompt
        except Exception as error:
            if job.running() or job.set_running_or_notify_cancel():
                job.set_exception(error)
        else:
            job.set_result(result)

    @contextmanager
    def _transaction(self, begin: Callable[[], sqlite3.Connection]) -> Iterator[sqlite3.Connection]:
        if self._opened and self._writing_thread == threading.get_ident():
            yield self._opened.connection
            return
        connection = begin()
        self._writing_thread = threading.get_ident()
        try:
            with connection:
                # A newer release may have migrated the file since it was opened.
                opening.refuse_newer(connection.execute("PRAGMA user_version").fetchone()[0], self.path)
                yield connection
        except sqlite3.Error as error:
            raise problems.explained(self.path, error) from error
        finally:
            self._writing_thread = None
            self._lock.release()

    def _begin(self, wait_s: float, durable: bool = False) -> sqlite3.Connection:
        """If it returns, it leaves `_lock` held."""
        with self._locked(wait_s):
            opened = self._open(create=True)
            try:
                opened.connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                opened.connection.execute("BEGIN IMMEDIATE")
            except sqlite3.Error as error:
                if self.path is None or problems.result_code(error) not in problems.CANNOT_WRITE:
                    raise
                self._disconnect()
                opened = self._opened = opening.open_copy(self.path, str(error))
                opened.connection.execute("BEGIN IMMEDIATE")
            self._lock.acquire()
            return opened.connection

    def _read(self, sql: str, params: Sequence[Any], deadline: float) -> Rows:
        def attempt(wait_s: float) -> Rows:
            if self._opened and self._writing_thread == threading.get_ident():
                return self._opened.connection.execute(sql, params).fetchall()
            opened = self._ensure_open(wait_s)
            if self.path is None or opened.inode is None:
                with self._locked(wait_s):
                    return self._open(create=False).connection.execute(sql, params).fetchall()
            reader = self._idle_reader(opened) or opening.connect_existing(self.path)
            try:
                return reader.execute(sql, params).fetchall()
            finally:
                self._idle_readers.append((opened, reader))

        return self._patiently(attempt, deadline)

    def _idle_reader(self, opened: Opened) -> sqlite3.Connection | None:
        with suppress(IndexError):
            while True:
                opened_then, reader = self._idle_readers.pop()
                if opened_then is opened:
                    return reader
                reader.close()
        return None

    @contextmanager
    def _locked(self, wait_s: float) -> Iterator[None]:
        if not self._lock.acquire(timeout=wait_s):
            raise NotYetError(problems.locked(self.path))
        try:
            yield
        finally:
            self._lock.release()

    def _ensure_open(self, wait_s: float) -> Opened:
        if opened := self._current():
            return opened
        with self._locked(wait_s):
            return self._open(create=False)

    def _current(self) -> Opened | None:
        """The file may have been made, deleted or replaced, and writes to one that is gone would be lost."""
        opened = self._opened
        if opened is None or self.path is None or opened.unsaved or opened.inode == opening.inode_of(self.path):
            return opened
        return None

    def _open(self, create: bool) -> Opened:
        opened = self._current()
        if opened and (opened.inode is not None or opened.unsaved or self.path is None or not create):
            return opened
        self._disconnect()
        if self.path is not None and (create or opening.inode_of(self.path) is not None):
            self._opened = opening.open_file(self.path)
        else:
            self._opened = opening.open_in_memory()  # an empty database stands in for a file that is not there
        return self._opened

    def _disconnect(self) -> None:
        opened, self._opened = self._opened, None
        with suppress(IndexError):
            while True:
                self._idle_readers.pop()[1].close()
        if opened:
            opened.connection.close()
