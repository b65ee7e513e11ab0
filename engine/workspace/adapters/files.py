"""The files that graphs may read and flows may write. Every rule is applied to where a path leads, links followed."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from engine.base.errors import Problem
from engine.base.text_forms import quoted
from engine.workspace.adapters.atomic import write_atomically
from engine.workspace.config import Config
from engine.workspace.location import CONFIG_FILE

DATA_FOLDER = "data"

_CODE_SUFFIXES = (".py", ".pyc", ".pyo", ".pyw", ".pyd", ".pth", ".so", ".dylib", ".dll")
_LONGEST_PATH = 4_096
# Opening a FIFO must not wait, and a link put in place after our check must not be followed.
_CAREFULLY = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOFOLLOW", 0)


def readable_path(root: Path, config: Config, path: str) -> Path:
    """Where the path leads. Raises Problem if graphs may not read there."""
    root = _real(root)
    target = _target(root, path)
    holders = [folder for folder in (root, *config.file_roots) if target.is_relative_to(folder)]
    if not holders:
        fix = "Use a path relative to the workspace, or list the folder under [files] allow in minigraph.toml."
        raise _refusal(path, "is outside the workspace", fix)
    _refuse_private(path, target, max(holders, key=lambda folder: len(folder.parts)), root)
    return target


def read_file(root: Path, config: Config, path: str) -> bytes | None:
    """None if it is missing or a folder."""
    target = readable_path(root, config, path)
    try:
        status = target.stat()
    except PermissionError as error:
        raise _unreadable(path, error) from None
    except OSError:
        return None
    if stat.S_ISDIR(status.st_mode):
        return None
    if not stat.S_ISREG(status.st_mode):
        raise _refusal(path, "is a pipe, socket or device", "Name an ordinary file.")
    if status.st_size > config.limits.file_bytes:
        raise config.limits.exceeded("file_bytes", f"The file {quoted(path)} has {status.st_size:,} bytes")
    try:
        with open(target, "rb", opener=_open_carefully) as file:
            return file.read(status.st_size)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise _unreadable(path, error) from None


def write_file(root: Path, config: Config, path: str, content: bytes | None, append: bool) -> bool:
    """None deletes. Returns whether it worked. Raises Problem for a path that flows may not write."""
    target = writable_path(_real(root), config, path)
    try:
        status = target.stat() if target.exists() else None
        if status and not stat.S_ISREG(status.st_mode):
            return False
        if content is None:
            target.unlink(missing_ok=True)
            return True
        kept = status.st_size if status and append else 0
    except OSError:
        return False
    if kept + len(content) > config.limits.file_bytes:
        raise config.limits.exceeded("file_bytes", f"The file {quoted(path)} would grow too large")
    if status and append and status.st_nlink > 1:
        raise _refusal(path, "is a hard link, so appending would change another file", "Append to a plain file.")
    try:
        (_append if append else write_atomically)(target, content)
    except (OSError, Problem):
        return False
    return True


def writable_path(root: Path, config: Config, path: str) -> Path:
    target = _target(root, path)
    if root / DATA_FOLDER not in target.parents:
        raise _refusal(path, f"is not under {DATA_FOLDER}/", f"Flows write only in the workspace's {DATA_FOLDER}/.")
    _refuse_private(path, target, root, root)
    if _folded_name(target.name).endswith(_CODE_SUFFIXES) or target in _loaded_files(root, config):
        raise _refusal(path, "could be loaded as code or configuration", "Use another name, such as .json or .txt.")
    return target


def _loaded_files(root: Path, config: Config) -> Iterator[Path]:
    """The real paths of the files that we load. A link may lead from one of them into data/, where flows can write."""
    calls = (*(task.call for task in config.tasks.values()), *config.features.values())
    modules = {root / call.rpartition(":")[0] for call in calls}
    siblings = (file for folder in {module.parent for module in modules} for file in folder.glob("*.py"))
    return map(_real, (root / CONFIG_FILE, *modules, *siblings))


def _refuse_private(path: str, target: Path, holder: Path, root: Path) -> None:
    if any(part.startswith(".") for part in target.relative_to(holder).parts):
        raise _refusal(path, "is hidden: a name on the way starts with a dot", f"Keep the file in {DATA_FOLDER}/.")
    if _folded_name(target.name) == CONFIG_FILE or _same_file(target, root / CONFIG_FILE):
        raise _refusal(path, "is configuration", "Read its values with map(key) or ${key}.")


def _target(root: Path, path: str) -> Path:
    # On Windows, merely resolving \\host\share would contact that host.
    if "\0" in path or len(path) > _LONGEST_PATH or path.replace("\\", "/").startswith("//"):
        raise _refusal(path, "is not a path in the workspace", f"Write a path such as {DATA_FOLDER}/rates.json.")
    try:
        target = _real(root / path)
        settled = _real(target) == target  # at a loop of links, realpath stops following them
    except (OSError, ValueError, RecursionError):
        settled = False
    if not settled:
        raise _refusal(path, "cannot be followed", "Check the name, and the links on the way.")
    return target


def _folded_name(name: str) -> str:
    """A name as a lenient file system reads it: any case, and on Windows no stream, final dot or final space."""
    return name.casefold().partition(":")[0].rstrip(". ")


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False


def _append(target: Path, content: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with open(target, "ab", opener=_open_carefully) as file:
        file.write(content)


def _open_carefully(path: str, flags: int) -> int:
    return os.open(path, flags | _CAREFULLY, 0o666)


def _refusal(path: str, why: str, fix: str) -> Problem:
    return Problem("file-refused", f"The file {quoted(path, 200)} {why}", fix)


def _unreadable(path: str, error: OSError) -> Problem:
    return _refusal(path, f"cannot be read: {error.strerror}", "Check its permissions.")
