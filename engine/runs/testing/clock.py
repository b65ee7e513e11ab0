"""The time of one test case. It passes only when a step says so, and takes no real time."""

from collections.abc import AsyncIterator

from engine.base.limits import Limits
from engine.runs.wakeups import wakeup_of
from engine.runtime.scopes import Wakeup
from engine.workspace.storage.database import Database
from engine.workspace.stores.sqlite import SqliteStore, now_ms
from engine.workspace.stores.store import WAITING, Filter

_EVERY_ONE = 10**9


class CaseClock:
    def __init__(self, limits: Limits, fixed_ns: int | None = None) -> None:
        """With `fixed_ns`, graphs read that time. Without, they read the real one. Either is put forward by waits."""
        self.store = SqliteStore(Database(None), clock=self.now_ms)  # the case's own, which keeps this time
        self._limits = limits
        self._fixed_ns = fixed_ns
        self._began_ms = now_ms() if fixed_ns is None else fixed_ns // 1_000_000
        self._waited_ms = 0
        self._wakeups = 0

    def now_ms(self) -> int:
        """For the store, so that between waits nothing expires or falls due, however slow the machine is."""
        return self._began_ms + self._waited_ms

    def reading_ns(self, real_ns: int) -> int:
        """What a graph reads."""
        return (real_ns if self._fixed_ns is None else self._fixed_ns) + self._waited_ms * 1_000_000

    async def wait(self, ms: int) -> AsyncIterator[Wakeup]:
        """Let time pass, and stop at each wake-up for the caller to run it. Each comes once, even if its run fails."""
        end_ms = self.now_ms() + ms
        while (next_ms := await self._next_wakeup_ms()) is not None and next_ms <= end_ms:
            self._waited_ms += max(0, next_ms - self.now_ms())
            for saved in sorted(await self.store.due_wakeups(_EVERY_ONE), key=lambda each: _order(wakeup_of(each))):
                self._wakeups += 1
                if self._wakeups > self._limits.test_wakeups:
                    raise self._limits.exceeded("test_wakeups", "This case has too many wake-ups")
                await self.store.clear_wakeup(saved)
                yield wakeup_of(saved)
        self._waited_ms = end_ms - self._began_ms

    async def _next_wakeup_ms(self) -> int | None:
        waiting = (await self.store.page(Filter(state=WAITING), None, _EVERY_ONE)).found
        return min((each.status.wake_ms for each in waiting if each.status and each.status.wake_ms), default=None)


def _order(wakeup: Wakeup) -> tuple[object, ...]:
    """Item 10 comes after item 9."""
    return wakeup.due_ms, wakeup.graph, wakeup.cid, len(wakeup.item), wakeup.item
