"""Importing a workspace's Python files, apart from our own modules.

Each folder is imported as a private package whose `import` statements look at the folder first. So a user's
`engine.py` is theirs and ours stays ours, `sys.path` is untouched, and forgetting the package reloads it all.
"""

from __future__ import annotations

import builtins
import importlib
import itertools
import sys
import threading
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

_OUR_PACKAGES = ("catalog", "engine", "mcp_server")
_numbers = itertools.count(1)


class UserModules:
    """Safe to use from several threads."""

    def __init__(self) -> None:
        self._packages: dict[Path, _Package] = {}
        self._lock = threading.Lock()

    def load(self, file: Path) -> ModuleType:
        """The module, imported afresh if it or a sibling that it imported has changed."""
        with self._lock:
            package = self._packages.get(file.parent)
            if package is None or package.is_stale():
                if package:
                    package.forget()
                package = self._packages[file.parent] = _Package(file.parent)
        return importlib.import_module(f"{package.name}.{file.stem.replace('.', '/')}")

    def close(self) -> None:
        with self._lock:
            while self._packages:
                self._packages.popitem()[1].forget()


class _Package:
    """One version of one folder's modules, and the import hook that finds them."""

    def __init__(self, folder: Path) -> None:
        self.name = f"_minigraph_tasks_{next(_numbers)}"
        self.builtins = {**vars(builtins), "__import__": self._import}
        self.stamps: dict[Path, tuple[int, ...]] = {}
        self._folder = folder
        sys.modules[self.name] = module_from_spec(_folder_spec(self.name, folder))
        sys.meta_path = [self, *sys.meta_path]  # a new list, because other threads may be walking the old one

    def is_stale(self) -> bool:
        return any(_stamp(file) != stamp for file, stamp in self.stamps.copy().items())

    def forget(self) -> None:
        sys.meta_path = [finder for finder in sys.meta_path if finder is not self]
        for name in sys.modules.copy():
            if name.partition(".")[0] == self.name:
                sys.modules.pop(name, None)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not path or not name.startswith(f"{self.name}."):
            return None
        folder, stem = Path(path[0]), name.rpartition(".")[2].replace("/", ".")
        if source := _source_of(folder, stem):
            return spec_from_file_location(name, source, loader=_Loader(name, source, self))
        return _folder_spec(name, folder / stem) if (folder / stem).is_dir() else None

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level or not self._is_sibling(top):
            return builtins.__import__(name, globals, locals, fromlist, level)
        module = builtins.__import__(f"{self.name}.{name}", globals, locals, fromlist)
        return module if fromlist else sys.modules[f"{self.name}.{top}"]

    def _is_sibling(self, name: str) -> bool:
        if _source_of(self._folder, name):
            return name not in sys.builtin_module_names
        # As in Python, a folder without __init__.py gives way to an installed package.
        return (self._folder / name).is_dir() and (name in _OUR_PACKAGES or find_spec(name) is None)


class _Loader(SourceFileLoader):
    def __init__(self, name: str, source: Path, package: _Package) -> None:
        super().__init__(name, str(source))
        self._source = source
        self._package = package

    def get_code(self, fullname: str) -> CodeType:
        """Always from source: cached bytecode misses an edit made within a second, and litters the workspace."""
        self._package.stamps[self._source] = _stamp(self._source)
        return self.source_to_code(self._source.read_bytes(), self.path)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self._package.builtins
        super().exec_module(module)


def _source_of(folder: Path, stem: str) -> Path | None:
    return next((file for file in (folder / stem / "__init__.py", folder / f"{stem}.py") if file.is_file()), None)


def _folder_spec(name: str, folder: Path) -> ModuleSpec:
    spec = ModuleSpec(name, None, is_package=True)
    spec.submodule_search_locations = [str(folder)]
    return spec


def _stamp(file: Path) -> tuple[int, ...]:
    try:
        status = file.stat()
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
