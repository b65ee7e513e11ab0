"""One parse for each distinct line, shared by the checker and the runtime."""

from collections.abc import Callable
from typing import TypeVar

from engine.language.dialects import DIALECTS, Dialect

Parsed = TypeVar("Parsed")

# A parse can be a hundred times the size of its text, so each memo is bounded by text and not by lines.
CHARACTERS_KEPT = 2_000_000
_LINE_OVERHEAD = 20
_LONGEST_KEPT = 1_000  # longer lines are rare, and would crowd out the rest


class _Memo(dict[str, Parsed]):
    __slots__ = ("_characters", "_dialect", "_parse")

    def __init__(self, parse: Callable[..., Parsed], dialect: Dialect | None = None) -> None:
        self._parse, self._dialect = parse, dialect
        self._characters = 0

    def __missing__(self, text: str) -> Parsed:
        parsed = self._parse(text) if self._dialect is None else self._parse(text, self._dialect)
        if (length := len(text)) <= _LONGEST_KEPT:
            if self._characters > CHARACTERS_KEPT:
                self.clear()
                self._characters = 0
            self._characters += length + _LINE_OVERHEAD
            self[text] = parsed
        return parsed


def parsed_once(parse: Callable[[str], Parsed]) -> Callable[[str], Parsed]:
    return _Memo(parse).__getitem__


def parsed_once_in_dialect(parse: Callable[[str, Dialect], Parsed]) -> Callable[[str, Dialect], Parsed]:
    memos = {dialect: _Memo(parse, dialect) for dialect in DIALECTS.values()}
    return lambda text, dialect: memos[dialect][text]
