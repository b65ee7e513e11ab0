"""Paths as reads and writes are compared: keys only. Two *meet* when one is a prefix of the other."""

import re
from collections.abc import Iterable

from engine.language.memo import parsed_once

Keys = tuple[str, ...]

NAMESPACES = frozenset({"input", "output", "model", "error", "cache"})
DEEPEST = 16  # paths that agree this far are taken to meet

_INDEX = re.compile(r"\[[^\[\]]*\]")


@parsed_once
def keys_of(path: str) -> Keys:
    if "[" in path:
        path = _INDEX.sub("", path).partition("[")[0]
    return tuple(path.split(".", DEEPEST))[:DEEPEST] if path else ()


def meet(one: Keys, other: Keys) -> bool:
    return one[: len(other)] == other[: len(one)]


class PathIndex:
    """Paths with a set of owners each, as the bits of a number."""

    __slots__ = ("_under", "exact")

    def __init__(self, paths: Iterable[Keys] = ()) -> None:
        self.exact: dict[Keys, int] = {}
        self._under: dict[Keys, int] = {}
        for keys in paths:
            self.add(keys)

    def add(self, keys: Keys, owners: int = 1) -> None:
        exact, under = self.exact, self._under
        known = exact.get(keys)
        exact[keys] = owners if known is None else known | owners
        while keys := keys[:-1]:
            known = under.get(keys)
            under[keys] = owners if known is None else known | owners

    def meeting(self, keys: Keys) -> int:
        """The owners of every path that meets this one."""
        owners = self._under.get(keys, 0)
        while keys:
            if keys in self.exact:
                owners |= self.exact[keys]
            keys = keys[:-1]
        return owners
