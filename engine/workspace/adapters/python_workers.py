"""The sandbox's worker processes, each driven by a thread of ours.

pydantic-monty also has an asyncio pool. That one completes its futures on threads that Python cannot join, and one of
them can abort the process as it exits.
"""

from __future__ import annotations

import asyncio
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import TypeVar

import pydantic_monty as monty

T = TypeVar("T")


class Turn:
    """One call's use of a worker. Another thread may stop it."""

    def __init__(self, pool: monty.Monty) -> None:
        self._pool = pool
        self._lock = threading.Lock()
        self._pid: int | None = None  # only while the worker is this call's own
        self._is_stopped = False

    @contextmanager
    def session(self, limits: monty.ResourceLimits, policy: monty.OSPolicy) -> Iterator[monty.MontySession]:
        with self._pool.checkout(limits=limits, os_policy=policy) as session:
            with self._lock:
                if self._is_stopped:
                    raise asyncio.CancelledError
                self._pid = session.worker_pid
            try:
                yield session
            finally:
                with self._lock:
                    self._pid = None

    def stop(self) -> None:
        """Code that is running cannot be interrupted, so its worker is ended. The pool starts another."""
        with self._lock, suppress(OSError):
            self._is_stopped = True
            if self._pid is not None:
                os.kill(self._pid, getattr(signal, "SIGKILL", signal.SIGTERM))


class Workers:
    def __init__(self, most: int) -> None:
        """Neither a process nor a thread starts until it is needed."""
        self._pool = monty.Monty(min_processes=0, max_processes=most).__enter__()
        self._threads = ThreadPoolExecutor(most, "minigraph-python")
        self._turns: set[Turn] = set()

    async def run(self, work: Callable[[Turn], T]) -> T:
        """Do the work on a thread, when one is free."""
        self._turns.add(turn := Turn(self._pool))
        try:
            return await asyncio.wrap_future(self._threads.submit(work, turn))
        finally:
            self._turns.discard(turn)
            turn.stop()  # it is still going only if we were cancelled

    def close(self) -> None:
        for turn in list(self._turns):
            turn.stop()
        self._threads.shutdown(cancel_futures=True)
        self._pool.__exit__(None, None, None)
