"""One parse for each distinct line, shared by the checker and the runtime."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

Parsed = TypeVar("Parsed")

_LINES_KEPT = 50_000
_LONGEST_KEPT = 1_000  # longer lines are rare, and would pin their memory


def parsed_once(parse: Callable[[str], Parsed]) -> Callable[[str], Parsed]:
    remembering = lru_cache(_LINES_KEPT)(parse)

    @wraps(parse)
    def parse_line(text: str) -> Parsed:
        return remembering(text) if len(text) <= _LONGEST_KEPT else parse(text)

    return parse_line
