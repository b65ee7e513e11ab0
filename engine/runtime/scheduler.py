"""A deterministic scheduler for the branches of one run.

Branches are coroutines, run first in, first out until each waits. Only when none is ready does the scheduler take
the next thing that happened outside: an answer or a timer. A run is therefore a function of its input and of the
order of those happenings, which is all that replay has to record. Engine coroutines await only `Promise`s,
`SERVE_OTHERS` and each other, never asyncio.
"""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine, Generator
from time import perf_counter
from typing import Any, Generic, Protocol, TypeVar

from engine.runtime.ports import Answer, Call
from engine.runtime.scopes import Place

T = TypeVar("T")

SLICE_S = 0.005  # how long a run may keep the event loop to itself


class _ServeOthers:
    def __await__(self) -> Generator[Any, None, None]:
        yield self


SERVE_OTHERS = _ServeOthers()  # lets the event loop serve others; no other branch of this run moves meanwhile


class Promise(Generic[T]):
    """A value that one branch waits for and another, or the outside, provides. The first to settle it wins."""

    __slots__ = ("_scheduler", "done", "value", "waiting")
    value: T

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self.done = False
        self.waiting: list[Branch] = []

    def settle(self, value: T) -> None:
        if not self.done:
            self.done, self.value = True, value
            self._scheduler.ready.extend(self.waiting)
            self.waiting.clear()

    def __await__(self) -> Generator[Any, None, T]:
        if not self.done:
            yield self
        return self.value


Branch = Coroutine[Any, Any, None]


class Timeline(Protocol):
    """Where answers and timers come from: the real world, a virtual clock or a recording.

    Each wait has a ticket, numbered in the order in which the run asked.
    """

    def start_call(self, ticket: int, call: Call) -> None: ...
    def start_timer(self, ticket: int, ms: float) -> None: ...
    def cancel(self, ticket: int) -> None: ...

    async def next(self) -> tuple[int, float, Answer | None]:
        """The next ticket to finish, the ms since the run began, and the answer if it was a call."""

    def elapsed_ms(self) -> float: ...


class Scheduler:
    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.ready: deque[Branch] = deque()
        self.now_ms = 0.0  # moves only when something happens outside, so it is the same in a replay
        self.slice_end = perf_counter() + SLICE_S  # long work checks this, and awaits SERVE_OTHERS once it has passed
        self.stopped = False  # once set, no other branch moves
        self.place: Place | None = None  # of the branch that is moving, if it is within a workflow
        self._places: dict[Branch, Place] = {}  # of those that are not moving
        self._tickets = 0
        self._waits: dict[int, Callable[[Any], None]] = {}

    @property
    def idle(self) -> bool:
        return not self.ready and not self._waits

    def spawn(self, branch: Branch) -> None:
        """Queue a branch. It must handle its own Problems; anything it raises ends the whole run."""
        self.ready.append(branch)
        if self.place is not None:
            self._places[branch] = self.place

    def promise(self) -> Promise[Any]:
        return Promise(self)

    def after(self, ms: float, then: Callable[[], None]) -> int:
        """Call `then` later. Returns a ticket for `cancel`."""
        if (place := self.place) is None:
            ticket = self._ticket(lambda _: then())
        else:
            ticket = self._ticket(lambda _: self._call_at(place, then))
        self.timeline.start_timer(ticket, ms)
        return ticket

    def send(self, call: Call, then: Callable[[Answer], None]) -> int:
        ticket = self._ticket(then)
        self.timeline.start_call(ticket, call)
        return ticket

    def cancel(self, ticket: int) -> None:
        if self._waits.pop(ticket, None) is not None:
            self.timeline.cancel(ticket)

    async def sleep(self, ms: float) -> None:
        woken: Promise[None] = Promise(self)
        self.after(ms, lambda: woken.settle(None))
        await woken

    async def drive(self, goal: Promise[Any] | None = None) -> None:
        """Run, as an asyncio coroutine, until the goal is settled or nothing is left to do."""
        ready, places = self.ready, self._places
        while not (self.stopped or (goal is not None and goal.done)):
            if ready:
                branch = ready.popleft()
                self.place = places.pop(branch, None) if places else None
                try:
                    while (awaited := branch.send(None)) is SERVE_OTHERS:
                        await self._serve_others()
                except StopIteration:
                    pass
                else:
                    awaited.waiting.append(branch)
                    if self.place is not None:
                        places[branch] = self.place
            elif self._waits:
                ticket, self.now_ms, answer = await self.timeline.next()
                self.place = None
                self._waits.pop(ticket)(answer)
            else:
                return
            if perf_counter() > self.slice_end and not (goal is not None and goal.done):
                await self._serve_others()

    def abandon(self) -> None:
        """Drop everything that is still ready or waiting."""
        for ticket in list(self._waits):
            self.cancel(ticket)
        while self.ready:
            self.ready.popleft().close()
        self._places.clear()

    async def _serve_others(self) -> None:
        await asyncio.sleep(0)
        self.slice_end = perf_counter() + SLICE_S

    def _call_at(self, place: Place, then: Callable[[], None]) -> None:
        self.place = place
        then()

    def _ticket(self, then: Callable[[Any], None]) -> int:
        self._tickets += 1
        self._waits[self._tickets] = then
        return self._tickets
