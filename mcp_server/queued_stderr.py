"""A server's stderr, written by a thread of its own, so that a reader who is slow or absent holds up no call."""

import os
import select
import stat
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TextIO

Line = Callable[[], str]  # made only when it is written, off the event loop

_MOST_BYTES = 8_000_000  # waiting; past it, output is dropped and counted
_LINE_BYTES = 400  # what a line that is yet to be made counts as
_GATHERS_S = 0.02
_ATOMIC_BYTES = 4096  # a pipe never mixes a write of this size with another worker's
_MOST_UNREAD = 32_768  # half of a pipe: child processes write to it directly, and would block if it were full


class QueuedStderr:
    def __init__(self, stream: TextIO, tell_of_dropped: Callable[[int], str]) -> None:
        self._stream = stream
        self._tell_of_dropped = tell_of_dropped
        self._descriptor = stream.fileno()
        self._mode = os.fstat(self._descriptor).st_mode
        self._lock = threading.RLock()  # a signal's handler may print too
        self._waiting: list[str | Line] = []
        self._bytes = self._dropped = 0
        self._at_line_start = True
        self._has_work, self._is_idle = threading.Event(), threading.Event()
        self._is_idle.set()
        threading.Thread(target=self._work, name="stderr", daemon=True).start()

    def add(self, item: str | Line, size: int = _LINE_BYTES) -> None:
        with self._lock:
            if self._bytes > _MOST_BYTES:
                self._dropped += 1
                return
            if not self._waiting:
                self._is_idle.clear()
                self._has_work.set()
            self._bytes += size
            self._waiting.append(item)

    def write(self, text: str) -> int:
        self.add(text, len(text) + sys.getsizeof(""))
        return len(text)

    def flush(self) -> None:
        """It cannot wait, for the same reason that `write` cannot."""

    def finish(self, within_s: float = 1.0) -> None:
        """Before the process ends."""
        self._is_idle.wait(within_s)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def _work(self) -> None:
        while self._has_work.wait():
            time.sleep(_GATHERS_S)
            with self._lock:
                items, dropped = self._waiting, self._dropped
                self._waiting, self._bytes, self._dropped = [], 0, 0
                self._has_work.clear()
            with suppress(OSError):  # the reader has gone
                for piece in _pieces(self._text_of(items, dropped).encode("utf-8", "backslashreplace")):
                    self._send(piece)
            with self._lock:
                if not self._waiting:
                    self._is_idle.set()

    def _text_of(self, items: list[str | Line], dropped: int) -> str:
        """A line of the log starts on a line of its own, even after a print that did not end its."""
        texts = []
        for item in [*items, lambda: self._tell_of_dropped(dropped)] if dropped else items:
            text = item if isinstance(item, str) else f"{item()}\n" if self._at_line_start else f"\n{item()}\n"
            self._at_line_start = text.endswith("\n") if text else self._at_line_start
            texts.append(text)
        return "".join(texts)

    def _send(self, piece: bytes) -> None:
        while piece:
            if self._has_room():
                with suppress(BlockingIOError):
                    piece = piece[os.write(self._descriptor, piece) :]
            if piece:
                time.sleep(_GATHERS_S / 4)

    def _has_room(self) -> bool:
        if sys.platform == "win32" or stat.S_ISREG(self._mode):
            return True
        import fcntl
        import termios

        if stat.S_ISFIFO(self._mode):
            unread = fcntl.ioctl(self._descriptor, termios.FIONREAD, bytes(4))
            return int.from_bytes(unread, sys.byteorder) < _MOST_UNREAD
        return bool(select.select([], [self._descriptor], [], 1.0)[1])  # a socket says no well before it is full


def _pieces(content: bytes) -> Iterator[bytes]:
    """Cut between lines where that is possible."""
    start = 0
    while start < len(content):
        end = content.rfind(b"\n", start, start + _ATOMIC_BYTES) + 1 or start + _ATOMIC_BYTES
        yield content[start:end]
        start = end
