"""Whose turn it is under a Provider's `rate`. The runs of a workspace share one `Rates`."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

RATE_PORTS = ("book_turn", "begin_turn")

_PRUNED_AT = 1_000


@dataclass(slots=True)
class _Queue:
    free_at_ms: float = -math.inf  # when the next turn that is not booked begins
    begun_ms: deque[float] = field(default_factory=deque)  # the requests of the last period


class Rates:
    """Turns are evenly spaced, because a service may count in windows that begin at any moment."""

    def __init__(self, clock_ms: Callable[[], float]) -> None:
        self._clock_ms = clock_ms
        self._queues: dict[tuple[str, int, int], _Queue] = {}

    def book_turn(self, origin: str, requests: int, period_ms: int, within_ms: int) -> int | None:
        """How long to wait. None, with nothing booked, if that is longer than `within_ms`."""
        now, queue = self._clock_ms(), self._queue(origin, requests, period_ms)
        turn = max(now, queue.free_at_ms)
        if turn - now > max(within_ms, 0):
            return None
        queue.free_at_ms = turn + period_ms / requests
        return math.ceil(turn - now)

    def begin_turn(self, origin: str, requests: int, period_ms: int) -> int:
        """0 if the request may go now, or else how much longer to wait: on a busy machine, turns wake up in a bunch."""
        now, begun = self._clock_ms(), self._queue(origin, requests, period_ms).begun_ms
        while begun and begun[0] + period_ms <= now:
            begun.popleft()
        if len(begun) >= requests:
            return math.ceil(begun[0] + period_ms - now)
        begun.append(now)
        return 0

    def _queue(self, origin: str, requests: int, period_ms: int) -> _Queue:
        key = origin, requests, period_ms
        if key not in self._queues:
            if len(self._queues) >= _PRUNED_AT:
                now = self._clock_ms()
                self._queues = {old: queue for old, queue in self._queues.items() if queue.free_at_ms + old[2] > now}
            self._queues[key] = _Queue()
        return self._queues[key]
