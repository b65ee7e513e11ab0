"""Partial matching, for a mock's `when` and a test's `expect`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

ANYTHING = "<any>"


class Difference(NamedTuple):
    path: str
    expected: Any
    actual: Any


def differences(expected: Any, actual: Any, path: str = "") -> Iterator[Difference]:
    """Where `actual` falls short of `expected`, both plain JSON.

    A map may have more keys than expected; a list must have the same length. An expected null means absent,
    "<any>" means present, and 8 matches 8.0, since JSON clients do not keep them apart.
    """
    if expected == ANYTHING and actual is not None:
        return
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, item in expected.items():
            yield from differences(item, actual.get(key), f"{path}.{key}" if path else key)
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for index, (item, found) in enumerate(zip(expected, actual, strict=True)):
            yield from differences(item, found, f"{path}[{index}]")
    elif expected != actual or isinstance(expected, bool) != isinstance(actual, bool):
        yield Difference(path, expected, actual)


def matches(expected: Any, actual: Any) -> bool:
    return next(differences(expected, actual), None) is None
