"""Writing a file so that a reader, or a crash, finds the old content or the new and never a part."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from engine.base.errors import Problem


def write_atomically(path: Path, content: bytes) -> None:
    """Creates missing folders, and keeps the permissions of a file that it replaces."""
    scratch = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with scratch.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError):
            scratch.chmod(stat.S_IMODE(path.stat().st_mode))
        scratch.replace(path)
    except OSError as error:
        with suppress(OSError):
            scratch.unlink()
        why = "a file stands where its folder should be" if isinstance(error, FileExistsError) else error.strerror
        fix = "Make the folder writable and check that the disk has room, or choose another workspace."
        raise Problem("cannot-save", f"{path} cannot be saved: {why}", fix, status=500) from None
    _sync_folder(path.parent)


def _sync_folder(folder: Path) -> None:
    """Make the rename durable. Windows and some network file systems cannot."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
