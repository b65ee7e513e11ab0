"""The two properties that put time in a graph: `deadline` on root, and `wake_after` on a node that pauses."""

import re
from datetime import UTC, datetime

from engine.base.errors import Problem, clip
from engine.language.model import Graph, Node
from engine.language.numbers import LONGEST_DURATION_S, UNIT_SECONDS

DEADLINE, WAKE_AFTER = "deadline", "wake_after"
WAKE_BODY = {"wake": True}
WOKEN = "wake"  # `model.run` in the run of a wake-up, which no caller can bring about
DURATION = "a whole number with s, m, h or d"
MOMENT = "a time from 1971 to 2999 with its offset, such as 2026-03-02T09:00:00Z"

_DURATION = re.compile(r"([0-9]{1,10}) ?([smhd])")
_LATEST_MS = 253_402_300_799_000  # the end of the year 9999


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


def moment_text(ms: int) -> str:
    """A time as replies show it."""
    return datetime.fromtimestamp(min(ms, _LATEST_MS) // 1000, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def moment_ms(text: str) -> int | None:
    """None unless it is an ISO 8601 time with an offset, since without one it would depend on the machine."""
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        return None
    return round(moment.timestamp() * 1000) if moment.tzinfo and 1971 <= moment.year <= 2999 else None


def deadline_of(graph: Graph) -> int | None:
    """In milliseconds. A `deadline` that is no duration is the author's own data, as it is to Mercury."""
    return duration_ms(graph.root_text(DEADLINE))


def has_deadline(node: Node) -> bool:
    """For a node as it is written, where a setting may yet become a duration."""
    written = node.text(DEADLINE)
    return node.key == "root" and ("${" in written or duration_ms(written) is not None)


def wake_after_of(graph: Graph, pause_point: str) -> str:
    """As written, or empty. The one on `suspend` is for every pause point that has none of its own."""
    nodes = filter(None, map(graph.find, (pause_point, "suspend")))
    return next(filter(None, (node.text(WAKE_AFTER) for node in nodes)), "")


def waking_nodes(graph: Graph) -> list[str]:
    """The aliases of the nodes that ask for a wake-up."""
    if "suspend" not in graph.nodes:
        return []
    return [node.alias for node in graph.nodes.values() if node.text(WAKE_AFTER) and _may_pause(graph, node)]


def _may_pause(graph: Graph, node: Node) -> bool:
    """On any other node, `wake_after` is the author's own data."""
    can_jump = "statement" in node.properties or "exception" in node.properties
    return can_jump or node.key == "suspend" or (node.key, "suspend") in graph.connections


def wake_after_ms(written: str, ttl_s: int | None) -> int:
    """Raises Problem if it is no duration, or if the record would be gone by then."""
    ms = duration_ms(written)
    if ms is None:
        raise Problem("bad-wake", f"'{clip(written)}' is not a duration", f"Write {DURATION}, such as {WAKE_AFTER}=2d.")
    if ttl_s is not None and ms >= ttl_s * 1000:
        message = f"The workflow expires after {duration_text(ttl_s * 1000)}, so a wake-up after {written} never comes"
        raise Problem("bad-wake", message, f"Give suspend a ttl above {written}, or wake sooner.")
    return ms
