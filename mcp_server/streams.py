"""The process's own output, which tasks share with us."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO

from engine.authoring.surface.workspace import Workspace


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
