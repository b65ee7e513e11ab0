"""The two properties that put time in a graph: `deadline` on root, and `wake_after` on a node that pauses."""

import re

from engine.language.model import Graph
from engine.language.numbers import LONGEST_DURATION_S, UNIT_SECONDS

DEADLINE, WAKE_AFTER = "deadline", "wake_after"
DURATION = "a whole number with s, m, h or d"

_DURATION = re.compile(r"([0-9]{1,10}) ?([smhd])")


def duration_ms(text: str) -> int | None:
    """None unless it is `DURATION`. Unlike a `ttl` it needs its unit, since a bare 60000 could mean either of two."""
    match = _DURATION.fullmatch(text.strip())
    seconds = int(match[1]) * UNIT_SECONDS[match[2]] if match else 0
    return seconds * 1000 if 1 <= seconds <= LONGEST_DURATION_S else None


def duration_text(ms: int) -> str:
    """In the largest unit that is exact."""
    for unit, seconds in reversed(UNIT_SECONDS.items()):
        if ms and not ms % (seconds * 1000):
            return f"{ms // (seconds * 1000)}{unit}"
    return f"{ms} ms"


def deadline_of(graph: Graph) -> int | None:
    """In milliseconds. A `deadline` that is no duration is the author's own data, as it is to Mercury."""
    return duration_ms(graph.root_text(DEADLINE))
