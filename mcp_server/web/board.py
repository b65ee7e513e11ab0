"""What the workers of one server and their supervisor know of each other, in shared memory.

Each number has one writer at a time, so there is no lock that a killed worker could leave held.
"""

from multiprocessing.sharedctypes import RawArray, RawValue
from typing import Any


class Board:
    def __init__(self, workers: int) -> None:
        self.stops_asked: Any = RawValue("i", 0)  # the signals that the supervisor has had
        # By worker:
        self.calls: Any = RawArray("q", workers)  # under way
        self.is_accepting: Any = RawArray("b", workers)
        self.accepted: Any = RawArray("q", workers)  # connections, in all
        self.closed: Any = RawArray("q", workers)

    def has_more_than_another(self, worker: int) -> bool:
        """Whether some worker that takes connections has fewer open than this one."""
        own = self.accepted[worker] - self.closed[worker]
        every = zip(self.is_accepting, self.accepted, self.closed, strict=True)
        return any(is_accepting and accepted - closed < own for is_accepting, accepted, closed in every)

    def clear(self, worker: int) -> None:
        """For one that has ended."""
        for numbers in (self.is_accepting, self.calls, self.accepted, self.closed):
            numbers[worker] = 0
