"""Work that may outlive the request that asked for it."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from engine.authoring.surface.values import Problem
from engine.authoring.surface.workspace import Workspace
from mcp_server.logs import logger

T = TypeVar("T")

BUG = Problem("internal", "minigraph-mcp has a bug", "Please report it, with the server's stderr.", status=500)


class Background:
    """Holds its tasks, which the event loop does only weakly, and logs their bugs."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._tasks: set[asyncio.Task[Any]] = set()

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) is not None:
            logger(self._workspace.masker.text).error("A request failed", exc_info=error)
