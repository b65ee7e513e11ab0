"""Bounds on data that no single state holds."""

from collections.abc import Callable
from typing import Protocol

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.values import Value, weigh


class Budget:
    """Counts what one line or one request gathers outside the state, and refuses more than the state's limit."""

    __slots__ = ("_limits", "_what", "weight")

    def __init__(self, limits: Limits, what: str) -> None:
        """`what` names the things gathered, as the start of a sentence."""
        self._limits = limits
        self._what = what
        self.weight = 0

    def keep(self, value: Value) -> Value:
        self.weight += len(value) if type(value) is str else weigh(value, self._limits, depth=-1)
        if self.weight > self._limits.state_bytes:
            raise self._limits.exceeded("state_bytes", f"{self._what} are too large together")
        return value


class Holder(Protocol):
    def held_bytes(self, exactly: bool) -> int:
        """An upper bound that is free to compute. With `exactly`, the data is weighed instead."""

    def release(self) -> None:
        """Let the data go now. It sits in reference cycles, and the collector does not know how large it is."""


class Pool:
    """What the graphs and flows of one run hold at once, within `run_bytes`."""

    __slots__ = ("_ceiling", "_charged", "_limits", "holders", "on_overflow")

    def __init__(self, limits: Limits, on_overflow: Callable[[Problem], Problem]) -> None:
        self.holders: set[Holder] = set()
        self._limits = limits
        self.on_overflow: Callable[[Problem], Problem] | None = on_overflow  # None once the run is over
        self._charged = 0
        self._ceiling = limits.run_bytes

    def charge(self, weight: int) -> None:
        """Count newly written bytes.

        Freed bytes are never subtracted; when the count passes the limit, the holders are asked what they really hold.
        """
        self._charged += weight
        if self._charged <= self._ceiling:
            return
        most = self._limits.run_bytes
        self._charged = sum(holder.held_bytes(False) for holder in self.holders)
        if self._charged > most:
            self._charged = sum(holder.held_bytes(True) for holder in self.holders)
        if self._charged > most:
            what = "The graphs, flows and calls of this run hold too much data at once"
            problem = self._limits.exceeded("run_bytes", what)
            raise self.on_overflow(problem) if self.on_overflow else problem
        self._ceiling = max(most, self._charged + most // 4)
