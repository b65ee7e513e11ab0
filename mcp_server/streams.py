"""The process's own output, which tasks share with us."""

import json
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO

from engine.authoring.surface.workspace import Workspace

_LONGEST_LINE = 65_536  # that waits for its end


class _Masked:
    def __init__(self, stream: TextIO, workspace: Workspace) -> None:
        self._stream = stream
        self._workspace = workspace  # its masker changes with the configuration

    def write(self, text: str) -> int:
        self._stream.write(self._workspace.masker.text(text))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class JsonLines:
    """Passes on each line that is a JSON object, and has `wrap` make one of any other."""

    def __init__(self, stream: Any, wrap: Callable[[str], str]) -> None:
        self._stream = stream
        self._wrap = wrap
        self._begun = threading.local()  # print writes a line in pieces, and tasks print from threads

    def write(self, text: str) -> int:
        *lines, self._begun.text = (getattr(self._begun, "text", "") + text).split("\n")
        for line in lines:
            self._send(line)
        if len(self._begun.text) > _LONGEST_LINE:
            self.flush()
        return len(text)

    def flush(self) -> None:
        line, self._begun.text = getattr(self._begun, "text", ""), ""
        self._send(line)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def _send(self, line: str) -> None:
        if line.strip():
            self._stream.write(f"{line if _is_json_object(line) else self._wrap(line)}\n")


def _is_json_object(line: str) -> bool:
    try:
        return type(json.loads(line)) is dict
    except (ValueError, RecursionError):
        return False


def masked(stream: Any, workspace: Workspace) -> Any:
    return _Masked(stream, workspace)


def mask_printing(workspace: Workspace) -> None:
    """From now on, nothing that Python code prints, logs or warns of shows a secret."""
    sys.stdout, sys.stderr = masked(sys.stdout, workspace), masked(sys.stderr, workspace)


@contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """For child processes too, which inherit the descriptor and know nothing of `sys.stdout`."""
    sys.stdout.flush()
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(original, 1)
        os.close(original)
