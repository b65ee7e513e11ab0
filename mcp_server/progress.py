"""Progress notifications while a call's runs go on."""

import asyncio
from typing import Any

from mcp.server import ServerRequestContext

from engine.authoring.surface.runs import Execution

_INTERVAL_S = 0.5


class Progress:
    def __init__(self, context: ServerRequestContext[Any, Any]) -> None:
        self._context = context
        self._execution: Execution | None = None
        self._ticker: asyncio.Task[None] | None = None

    def watch(self, execution: Execution) -> None:
        self._execution = execution
        if self._ticker is None and (self._context.meta or {}).get("progress_token") is not None:
            self._ticker = asyncio.create_task(self._tick())

    def stop(self) -> None:
        if self._ticker is not None:
            self._ticker.cancel()

    async def _tick(self) -> None:
        """A graph does not know how far it has to go, so progress counts seconds and the message says where it is."""
        seconds = 0.0
        while True:
            await asyncio.sleep(_INTERVAL_S)
            seconds += _INTERVAL_S
            if self._execution is not None and (path := self._execution.walk.path):
                await self._context.session.report_progress(
                    seconds, message=f"At {path[-1]}, node {len(path)} of the walk"
                )
