"""The stdio transport: JSON-RPC lines to and from the SDK's server, kept from everything else in the process.

The SDK's own transport gives stdout back as it stops, when an abandoned task may still be printing. It also moves
each read and write through a worker thread, and decodes a message once for every kind of message that it might be.
"""

from __future__ import annotations

import asyncio
import io
import os
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Self

import anyio
import mcp_types as types
from mcp.shared.message import SessionMessage

from engine.authoring.surface.values import Limits
from mcp_server.framing import ID_WITHIN, Framing

_CHUNK = 1 << 16


class Wire:
    """Both of the SDK's streams. From its creation on, prints and child processes reach only stderr."""

    def __init__(self, limits: Callable[[], Limits]) -> None:
        """`limits` gives those of this moment, and is called only on the event loop."""
        self._limits = limits
        self._framing = Framing(self._write_line)
        self._unserved: deque[types.JSONRPCMessage] = deque()
        self._input = os.fdopen(os.dup(0), "rb", _CHUNK, closefd=False)
        self._output = os.fdopen(os.dup(1), "wb", closefd=False)
        self._lines: asyncio.Queue[tuple[bytes, bool] | None] = asyncio.Queue()  # each with whether it is whole
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
        threading.Thread(target=self._read, args=[asyncio.get_running_loop()], name="stdin", daemon=True).start()

    async def receive(self) -> SessionMessage:
        while not self._unserved:
            if (received := await self._lines.get()) is None:
                self._lines.put_nowait(None)
                raise anyio.EndOfStream
            (line, is_whole), limits = received, self._limits()
            if is_whole and len(line) <= limits.request_bytes:
                self._unserved.extend(self._framing.read(line, limits))
            else:
                self._framing.refuse(line, str(limits.exceeded("request_bytes", "The request is too large")))
        return SessionMessage(self._unserved.popleft())

    async def send(self, item: SessionMessage, /) -> None:
        self._framing.write(item.message)

    def end_input(self) -> None:
        """As if the client had closed stdin."""
        self._lines.put_nowait(None)

    async def aclose(self) -> None:
        """The descriptors stay ours until the process ends."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> SessionMessage:
        try:
            return await self.receive()
        except anyio.EndOfStream:
            raise StopAsyncIteration from None

    def _write_line(self, line: bytes) -> None:
        try:
            self._output.write(line + b"\n")
            self._output.flush()
        except OSError:  # the client has gone
            self.end_input()

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(OSError):
            while line := self._input.readline(_CHUNK):
                is_whole = line.endswith(b"\n")
                loop.call_soon_threadsafe(self._lines.put_nowait, (line, True) if is_whole else self._rest(line, loop))
        loop.call_soon_threadsafe(self._lines.put_nowait, None)

    def _rest(self, start: bytes, loop: asyncio.AbstractEventLoop) -> tuple[bytes, bool]:
        """Read on to the end of a long line. Of one that is too long, keep only where its id could be."""

        async def present_limit() -> int:
            return self._limits().request_bytes

        # Asked only now, because the limit may have been raised while this thread waited for the line.
        longest = asyncio.run_coroutine_threadsafe(present_limit(), loop).result()
        end = start + self._input.readline(max(longest + 1 - len(start), 0))
        if len(end) <= longest:
            return end, True
        while not end.endswith(b"\n") and (more := self._input.readline(_CHUNK)):
            end = end[-ID_WITHIN:] + more
        return start[:ID_WITHIN] + end[-ID_WITHIN:], False
