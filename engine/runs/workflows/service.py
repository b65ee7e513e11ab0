"""What one process shares among all its runs of workflows."""

from __future__ import annotations

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from engine.workspace.stores.configured import ConfiguredStore
from engine.workspace.stores.sqlite import SqliteStore
from engine.workspace.stores.store import Key, Store
from engine.workspace.workspace import Workspace

T = TypeVar("T")

_LAST_STEPS_S = 2.0  # how long closing waits for the store; a claim that is left lapses by itself


class Workflows:
    def __init__(self, workspace: Workspace, stand_in: Store | None = None) -> None:
        """A test case gives a store to `stand_in` for the real one. Its clock stands still during a run."""
        self.workspace = workspace
        self.clock_runs = stand_in is None
        self._stand_in = stand_in
        self._configured = ConfiguredStore(lambda: workspace.config, workspace.database)
        self._queues: WeakValueDictionary[tuple[str | None, str], asyncio.Lock] = WeakValueDictionary()
        self._steps: set[asyncio.Task[Any]] = set()

    def store(self, session: str | None) -> Store:
        """That of a session's dry runs, or with None the real one."""
        if session is not None:
            return self.dry_store(session)
        return self._stand_in or self._configured.current()

    def former_store(self) -> Store | None:
        """While real workflows are kept in another store, the place where they were kept before."""
        return None if isinstance(self.store(None), SqliteStore) else SqliteStore(self.workspace.database)

    def dry_store(self, session: str) -> SqliteStore:
        return SqliteStore(self.workspace.database, session)

    def queue(self, session: str | None, key: Key) -> asyncio.Lock:
        """This process's calls for one record go to the store one at a time, in the order in which they came."""
        return self._queues.setdefault((session, key.text), asyncio.Lock())

    def start(self, step: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """A step with the store, which goes on to its end whatever becomes of the call that began it."""
        task = asyncio.create_task(step)
        self._steps.add(task)
        task.add_done_callback(self._finished)
        return task

    async def complete(self, step: Coroutine[Any, Any, T]) -> T:
        return await asyncio.shield(self.start(step))

    async def aclose(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_LAST_STEPS_S):
                while self._steps:
                    await asyncio.wait(self._steps)
        for task in self._steps:
            task.cancel()
        self._configured.close()

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._steps.discard(task)
        if not task.cancelled():
            task.exception()  # nobody may be left to hear that the store failed
