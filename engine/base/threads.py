"""Threads for work that may never return. They are daemons, so abandoned work cannot delay exit."""

from __future__ import annotations

import asyncio
import queue
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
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

    def submit(self, work: Callable[[], T], most_threads: int) -> Future[T]:
        job: Future[T] = Future()
        with self._lock:
            if len(self._abandoned) >= most_threads:
                raise ThreadsExhausted
            if self._threads <= self._unfinished and self._threads < most_threads:
                threading.Thread(target=self._serve, name="minigraph-worker", daemon=True).start()
                self._threads += 1
            self._unfinished += 1
            self._jobs.put((job, work))
        return job

    async def run(self, work: Callable[[], T], most_threads: int = 32) -> T:
        job = self.submit(work, most_threads)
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

    They all share it, since a module's locks and clients belong to one loop. A spare steps in only while it is stuck.
    """

    def __init__(self) -> None:
        self._threads: list[_LoopThread] = []

    async def run(self, work: Callable[[], Awaitable[T]], most_threads: int) -> T:
        while True:
            thread = next((each for each in self._threads if not each.stuck), None) or self._new_thread(most_threads)
            started: Future[None] = Future()
            running = asyncio.wrap_future(thread.submit(work, started))
            try:
                await asyncio.wait([running], timeout=_STUCK_S)
                if not started.cancel():
                    return await running
            finally:
                started.cancel()
                running.cancel()
            thread.avoid_until_it_moves()

    def close(self) -> None:
        while self._threads:
            self._threads.pop().stop()

    def _new_thread(self, most_threads: int) -> _LoopThread:
        if len(self._threads) >= most_threads:
            raise ThreadsExhausted
        thread = _LoopThread(most_threads)
        thread.start()
        self._threads.append(thread)
        return thread


class _DaemonExecutor(ThreadPoolExecutor):
    """For `asyncio.to_thread` in a task. Python waits at exit for the threads of the standard executor."""

    def __init__(self, most_threads: int) -> None:
        super().__init__()
        self._daemons = DaemonThreads()
        self._most_threads = most_threads

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        return self._daemons.submit(partial(fn, *args, **kwargs), self._most_threads)


class _LoopThread(threading.Thread):
    def __init__(self, most_threads: int) -> None:
        super().__init__(name="minigraph-tasks", daemon=True)
        self.stuck = False
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(_DaemonExecutor(most_threads))
        self._closing = self._loop.create_future()

    def run(self) -> None:
        asyncio.set_event_loop(self._loop)
        while not self._closing.done():
            with suppress(SystemExit, KeyboardInterrupt, RuntimeError):  # a task may exit, or stop its loop
                self._loop.run_until_complete(self._closing)
        leftovers = asyncio.all_tasks(self._loop)
        for task in leftovers:
            task.cancel()
        if leftovers:
            self._loop.run_until_complete(asyncio.wait(leftovers))
        self._loop.close()

    def submit(self, work: Callable[[], Awaitable[T]], started: Future[None]) -> Future[T]:
        """Run the work, unless `started` is cancelled first."""

        async def claimed() -> T:
            if not started.set_running_or_notify_cancel():
                raise asyncio.CancelledError
            return await work()

        return asyncio.run_coroutine_threadsafe(claimed(), self._loop)

    def avoid_until_it_moves(self) -> None:
        self.stuck = True
        with suppress(RuntimeError):  # closed meanwhile
            self._loop.call_soon_threadsafe(setattr, self, "stuck", False)

    def stop(self) -> None:
        self._loop.call_soon_threadsafe(self._closing.set_result, None)
