"""Progress notifications while a call's runs go on: a graph's own messages, and between them a sign of life."""

import asyncio
from collections import deque
from contextlib import suppress
from typing import Any

from mcp.server import ServerRequestContext

from engine.authoring.surface.runs import Execution, ProgressEvent, watch_progress
from engine.authoring.surface.values import clip, scrub, text_form
from engine.authoring.surface.workspace import Workspace

_INTERVAL_S = 0.5
_REPEATS_AFTER_S = 10  # a graph's own message stands this long, and is then sent again so that the client keeps waiting
_MESSAGE_LENGTH = 1_000


class Progress:
    """A graph does not know how far it has to go, so the number only grows, and the message says where it is."""

    def __init__(self, context: ServerRequestContext[Any, Any], workspace: Workspace) -> None:
        self._context = context
        self._workspace = workspace
        self._execution: Execution | None = None
        self._sender: asyncio.Task[None] | None = None
        self._unsent: deque[str] = deque()
        self._changed = asyncio.Event()
        self._is_over = False

    def watch(self, execution: Execution) -> None:
        if (self._context.meta or {}).get("progress_token") is None:
            return
        self._execution = execution
        watch_progress(execution, self._hear)
        if self._sender is None:
            self._sender = asyncio.create_task(self._send())

    async def flush(self) -> None:
        """Send what is left. A client ignores progress that comes after the result."""
        if self._sender is not None:
            self._is_over = True
            self._changed.set()
            await asyncio.wait([self._sender])

    def stop(self) -> None:
        if self._sender is not None:
            self._sender.cancel()

    def _hear(self, event: ProgressEvent) -> None:
        if (message := event.get("message", event.get("event"))) is not None:
            if len(self._unsent) >= self._workspace.limits.progress_events:
                self._unsent.popleft()
            self._unsent.append(scrub(clip(self._workspace.masker.text(text_form(message)), _MESSAGE_LENGTH)))
            self._changed.set()

    async def _send(self) -> None:
        progress, latest = 0.0, None
        while self._unsent or not self._is_over:
            if not self._unsent:
                self._changed.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._changed.wait(), _INTERVAL_S if latest is None else _REPEATS_AFTER_S)
            if self._unsent:
                latest = self._unsent.popleft()
            elif self._is_over:
                return
            progress += _INTERVAL_S
            if message := latest or self._place():
                await self._context.session.report_progress(progress, message=message)

    def _place(self) -> str | None:
        if self._workspace.is_production:  # the names of nodes are the author's
            return "Still running"
        path = self._execution.walk.path if self._execution else []
        return f"At {path[-1]}, node {len(path)} of the walk" if path else None
