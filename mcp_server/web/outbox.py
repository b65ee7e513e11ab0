"""Writing to a WebSocket without ever waiting for its reader."""

import asyncio
from collections import deque
from contextlib import suppress

from starlette.websockets import WebSocket, WebSocketDisconnect

from engine.authoring.surface.values import scrub

BACKLOG_BYTES = 16_000_000
_FRAME_BYTES = 64  # roughly what a waiting frame costs beside its text
_TRY_AGAIN_LATER = 1013
_GONE = (WebSocketDisconnect, RuntimeError, OSError)  # how Starlette and uvicorn report a closed socket


class Outbox:
    """Frames wait here for `pump`. A reader that falls too far behind loses its socket."""

    def __init__(self, websocket: WebSocket, backlog_bytes: int = BACKLOG_BYTES) -> None:
        self._websocket = websocket
        self._limit = backlog_bytes
        self._frames: deque[str] = deque()
        self._backlog = 0
        self._largest = 0  # is not counted, so that one huge message does not cost a good reader its socket
        self._has_frames = asyncio.Event()
        self._pumping: asyncio.Timeout | None = None
        self.closed = False

    def send(self, *frames: str) -> None:
        """Queue one message, in one text frame or several. Never waits and never raises."""
        if self.closed:
            return
        size = sum(len(frame) + _FRAME_BYTES for frame in frames)
        self._backlog += size
        self._largest = max(self._largest, size)
        if self._backlog - self._largest > self._limit:
            self._give_up()
        else:
            self._frames.extend(frames)
            self._has_frames.set()

    async def pump(self) -> None:
        """Deliver frames in order. Returns when the reader has gone or was dropped."""
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(None) as self._pumping:
                    while not self.closed:
                        await self._deliver()
            async with asyncio.timeout(1):
                await self._websocket.close(_TRY_AGAIN_LATER, "The client reads too slowly")
        except _GONE:
            pass
        finally:
            self.closed = True
            self._frames.clear()

    async def _deliver(self) -> None:
        await self._has_frames.wait()
        while self._frames:
            frame = self._frames.popleft()
            self._backlog -= len(frame) + _FRAME_BYTES
            await self._websocket.send_text(scrub(frame))
        self._largest = 0
        self._has_frames.clear()

    def _give_up(self) -> None:
        self.closed = True
        self._frames.clear()
        if self._pumping is not None:
            self._pumping.reschedule(0)  # it may be stuck in a write
