"""Parsing and checking a large graph takes seconds, which the event loop cannot spare."""

from collections.abc import Callable
from typing import TypeVar

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.threads import DaemonThreads, ThreadsExhausted
from engine.base.values import weigh
from engine.language.model import Graph

T = TypeVar("T")

_LONG_SCRIPT = 50_000
_MANY_PARTS = 500
_LIGHT = Limits(state_bytes=150_000)  # weighing gives up here, so it costs little
_MOST_THREADS = 4
_threads = DaemonThreads()


async def run_unblocking(subject: str | Graph, work: Callable[[], T]) -> T:
    """Do work on a script or a graph: at once if that is small, else on a thread. The work must emit no event."""
    if not _is_large(subject):
        return work()
    try:
        return await _threads.run(work, _MOST_THREADS)
    except ThreadsExhausted:
        message = "The server is still working on large graphs for calls that were cancelled"
        raise Problem("busy", message, "Try again in a moment.", status=503) from None


def _is_large(subject: str | Graph) -> bool:
    if isinstance(subject, str):
        return len(subject) > _LONG_SCRIPT
    if len(subject.nodes) + len(subject.connections) > _MANY_PARTS:
        return True
    try:
        weigh([node.properties for node in subject.nodes.values()], _LIGHT)
    except Problem:
        return True
    return False
