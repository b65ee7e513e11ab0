"""Threads for work that may never return. They are daemons, so abandoned work cannot delay exit."""

from __future__ import annotations

import asyncio
import queue
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")

_IDLE_S = 30.0
_STUCK_S = 0.5  # a loop that cannot start a coroutine in this time is held by one that blocks


class ThreadsExhausted(Exception):
    """Every thread is held by work that nobody waits for any more."""


class DaemonThreads:
    """A pool that grows on demand. Cancelling `run` abandons work that has started and drops work that has not."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]]] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._threads = 0
        self._unfinished = 0
        self._abandoned: set[Future[Any]] = set()

    async def run(self, work: Callable[[], T], most_threads: int = 32) -> T:
        job: Future[T] = Future()
        with self._lock:
            if len(self._abandoned) >= most_threads:
                raise ThreadsExhausted
            if self._threads <= self._unfinished and self._threads < most_threads:
                threading.Thread(target=self._serve, name="minigraph-worker", daemon=True).start()
                self._threads += 1
            self._unfinished += 1
            self._jobs.put((job, work))
        try:
            return await asyncio.wrap_future(job)
        except asyncio.CancelledError:
            if not job.cancel():
                self._abandoned.add(job)
                job.add_done_callback(self._abandoned.discard)
            raise

    def _serve(self) -> None:
        while True:
            try:
                self._do(*self._jobs.get(timeout=_IDLE_S))
            except queue.Empty:
                with self._lock:
                    if self._jobs.empty():
                        self._threads -= 1
                        return

    def _do(self, job: Future[Any], work: Callable[[], Any]) -> None:
        try:
            if job.set_running_or_notify_cancel():
                job.set_result(work())
        except BaseException as error:
            job.set_exception(error)
        finally:
            with self._lock:
                self._unfinished -= 1


class SideLoop:
    """An event loop for users' coroutines, so that one that blocks cannot freeze ours.

    They all share it, since a module's locks and clients belong to one loop. A loop that is stuck is left behind.
    """

    def __init__(self) -> None:
        self._current: _LoopThread | None = None
        self._left_behind: list[_LoopThread] = []

    async def run(self, work: Callable[[], Awaitable[T]], most_threads: int) -> T:
        while True:
            thread = self._current = self._current or self._new_thread(most_threads)
            started: Future[None] = Future()
            running = asyncio.wrap_future(thread.submit(work, started))
            try:
                await asyncio.wait([running], timeout=_STUCK_S)
                if not started.cancel():
                    return await running
            finally:
                started.cancel()
                running.cancel()
            if self._current is thread:
                self._left_behind.append(thread)
                self.close()

    def close(self) -> None:
        if self._current:
            self._current.retire()
            self._current = None

    def _new_thread(self, most_threads: int) -> _LoopThread:
        self._left_behind = [thread for thread in self._left_behind if thread.is_alive()]
        if len(self._left_behind) >= most_threads:
            raise ThreadsExhausted
        thread = _LoopThread()
        thread.start()
        return thread


class _LoopThread(threading.Thread):
    def __init__(self) -> None:
        super().__init__(name="minigraph-tasks", daemon=True)
        self._loop = asyncio.new_event_loop()
        self._running = 0
        self._retired = False

    def run(self) -> None:
        asyncio.set_event_loop(self._loop)
        while not self._retired or self._running:
            try:
                self._loop.run_forever()
            except (SystemExit, KeyboardInterrupt):  # asyncio lets these out of a task that a user's task started
                continue
        leftovers = asyncio.all_tasks(self._loop)
        for task in leftovers:
            task.cancel()
        self._loop.run_until_complete(asyncio.gather(*leftovers, asyncio.sleep(0), return_exceptions=True))
        self._loop.close()

    def submit(self, work: Callable[[], Awaitable[T]], started: Future[None]) -> Future[T]:
        """Run the work, unless `started` is cancelled first."""

        async def claimed() -> T:
            if not started.set_running_or_notify_cancel():
                raise asyncio.CancelledError
            self._running += 1
            try:
                return await work()
            finally:
                self._running -= 1
                self._stop_if_done()

        return asyncio.run_coroutine_threadsafe(claimed(), self._loop)

    def retire(self) -> None:
        """End once the work that has started is over."""
        self._loop.call_soon_threadsafe(self._retire)

    def _retire(self) -> None:
        self._retired = True
        self._stop_if_done()

    def _stop_if_done(self) -> None:
        if self._retired and not self._running:
            self._loop.stop()
