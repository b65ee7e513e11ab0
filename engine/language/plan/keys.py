"""Paths as reads and writes are compared: keys only. Two *meet* when one is a prefix of the other."""

import re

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

    def __init__(self) -> None:
        self.exact: dict[Keys, int] = {}
        self._under: dict[Keys, int] = {}

    def add(self, keys: Keys, owners: int = 1) -> None:
        exact, under = self.exact, self._under
        exact[keys] = exact[keys] | owners if keys in exact else owners
        while keys := keys[:-1]:
            under[keys] = under[keys] | owners if keys in under else owners

    def meeting(self, keys: Keys) -> int:
        """The owners of every path that meets this one."""
        owners = self._under.get(keys, 0)
        while keys:
            if keys in self.exact:
                owners |= self.exact[keys]
            keys = keys[:-1]
        return owners
