"""The two ends of the stdio wire, kept from everything else in the process."""

from __future__ import annotations

import asyncio
import io
import os
import sys
import threading
from contextlib import suppress


class Wire:
    """Takes stdin and stdout for good: a print or a child process now reaches only stderr and the null device.

    The SDK would give them back as it stops, when an abandoned task may still be printing. It also moves every
    read and write through a worker thread, which costs more than most calls do.
    """

    def __init__(self) -> None:
        self._input = os.fdopen(os.dup(0), "rb", 1 << 16, closefd=False)
        self._output = os.fdopen(os.dup(1), "wb", closefd=False)
        self._lines: asyncio.Queue[str | None] = asyncio.Queue()
        self.has_replied = asyncio.Event()
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)

    def __aiter__(self) -> Wire:
        threading.Thread(target=self._read, args=[asyncio.get_running_loop()], name="stdin", daemon=True).start()
        return self

    async def __anext__(self) -> str:
        line = await self._lines.get()
        if line is None:
            raise StopAsyncIteration
        return line

    async def write(self, text: str) -> None:
        try:
            self._output.write(text.encode())
            self._output.flush()
            self.has_replied.set()
        except OSError:  # the client has gone
            self._lines.put_nowait(None)

    async def flush(self) -> None:
        """Every write is flushed already."""

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(OSError):
            for line in self._input:
                loop.call_soon_threadsafe(self._lines.put_nowait, line.decode("utf-8", "replace").lstrip("\ufeff"))
        loop.call_soon_threadsafe(self._lines.put_nowait, None)
