"""A workspace folder whose files are parsed once, and again when they change."""

# Start-up and every call come through here, and pathlib costs more than the system calls do.
# ruff: noqa: PTH116, PTH123, PTH208

import errno
import os
from collections.abc import Callable
from pathlib import Path
from stat import S_ISREG
from typing import Generic, TypeVar

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.text_files import decode_text

T = TypeVar("T")
Stamp = tuple[int, int, int, int]
PASSING = 503  # the status of a Problem that may go away by itself, and so must not be remembered
_PASSING_ERRORS = (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EIO, errno.EAGAIN, errno.EBUSY, errno.ESTALE)


def may_pass(error: OSError) -> bool:
    return error.errno in _PASSING_ERRORS


def stamp_of(path: str) -> Stamp | None:
    """What changes when the file does; None if there is no file."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def stamps_in(folder: Path) -> dict[str, Stamp | None]:
    try:
        with os.scandir(folder) as entries:
            return {entry.name: stamp_of(entry.path) for entry in entries}
    except OSError:
        return {}


class Folder(Generic[T]):
    def __init__(self, root: Path, name: str, limits: Limits, parse: Callable[[bytes, str], T]) -> None:
        """`parse` gets a file's content and the name to call it in messages."""
        self.name = name
        self._root = root
        self._prefix = f"{root / name}{os.sep}"
        self._limits = limits
        self._parse = parse
        self._parsed: dict[str, tuple[Stamp, T | Problem]] = {}

    def file_names(self, *suffixes: str) -> list[str]:
        try:
            names = os.listdir(self._prefix)
        except OSError as error:
            if may_pass(error):
                raise _unreadable(self.name, error) from None
            return []
        return sorted(name for name in names if name.endswith(suffixes) and not name.startswith("."))

    def load(self, file_name: str) -> T | None:
        """None if there is no such file. Raises the Problem of one that cannot be used."""
        stamp = stamp_of(self._prefix + file_name)
        if stamp is None:
            self._parsed.pop(file_name, None)
            return None
        known = self._parsed.get(file_name)
        if known is None or known[0] != stamp:
            if not self._has_exact_name(file_name):
                return None
            try:
                known = stamp, self._parse(self.read(file_name), f"{self.name}/{file_name}")
            except Problem as problem:
                if problem.code == "unreadable-file":  # not the content's fault, so it can end with the same stamp
                    raise
                known = stamp, problem
            self._parsed[file_name] = known
        if isinstance(known[1], Problem):
            raise known[1].again()
        return known[1]

    def stamp(self, file_name: str) -> Stamp | None:
        return stamp_of(self._prefix + file_name)

    def has(self, file_name: str) -> bool:
        return self.stamp(file_name) is not None and self._has_exact_name(file_name)

    def mentions(self, file_name: str, word: str) -> bool:
        """Whether the file holds this text, found without parsing it.

        Where a link leads is judged only when the file is loaded.
        """
        return word in decode_text(self._content(self._prefix + file_name, file_name), file_name)

    def read(self, file_name: str) -> bytes:
        return self._content(str(self.path(file_name)), file_name)

    def path(self, file_name: str) -> Path:
        """Where the file is or would be. Refused if a link leads out of the workspace."""
        path = self._root / self.name / file_name
        if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(self._root)):
            message = f"{self.name}/{file_name} is a link that leads out of the workspace"
            raise Problem("outside-workspace", message, "Put the file itself in the workspace.")
        return path

    def delete(self, file_name: str) -> bool:
        if not self.has(file_name):
            return False
        try:
            self.path(file_name).unlink()
        except OSError as error:
            message = f"{self.name}/{file_name} cannot be deleted: {error.strerror}"
            raise Problem("cannot-save", message, "Make the workspace writable.") from None
        return True

    def _content(self, path: str, file_name: str) -> bytes:
        shown = f"{self.name}/{file_name}"
        try:
            status = os.stat(path)
            if not S_ISREG(status.st_mode):
                raise Problem("unreadable-file", f"{shown} is not a file", "Remove or rename it.")
            if status.st_size > self._limits.file_bytes:
                raise self._limits.exceeded("file_bytes", f"{shown} is too large")
            with open(path, "rb", buffering=0) as file:
                return file.readall()
        except OSError as error:
            raise _unreadable(shown, error) from None

    def _has_exact_name(self, file_name: str) -> bool:
        """Ids are case-sensitive, even where the file system is not."""
        ignores_case = stamp_of(self._prefix + file_name.swapcase()) is not None
        return not ignores_case or file_name in self.file_names("")


def _unreadable(shown: str, error: OSError) -> Problem:
    message = f"{shown} cannot be read: {error.strerror}"
    if may_pass(error):
        return Problem("unreadable-file", message, "Try again.", status=PASSING)
    return Problem("unreadable-file", message, "Make it readable.")
