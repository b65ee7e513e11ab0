"""The live world behind a run, and the journal of what it answered."""

import asyncio
import heapq
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, Protocol

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.values import Value, weigh
from engine.runtime.call_kinds import ASYNC_START
from engine.runtime.ports import Answer, Call, Ports
from engine.runtime.rates import RATE_PORTS, Rates
from engine.runtime.scheduler import Scheduler, Timeline
from engine.runtime.scopes import KEEPER, STORE_TASKS, Keeper, Place

Guard = Callable[[Call], Problem | None]  # a problem vetoes the call, and nothing is sent

_DRAWN = ("now_ns", "uuid", "random")  # the ports whose answers a repeated attempt at a workflow gets again


class World(Timeline, Protocol):
    def ask(self, port: str, *arguments: Value) -> Any:
        """Use one of the ports that answer at once, by its method's name."""

    def interrupts(self, expires_ms: float) -> bool:
        """Whether a deadline has passed in the middle of computation, which the caller then ends."""


@dataclass(slots=True)
class Journal:
    """Everything a run learnt from outside, in order. With the graph and its input, that decides the run."""

    asked: list[tuple[str, tuple[Value, ...], Value | Problem]] = field(default_factory=list)
    calls: dict[int, Call] = field(default_factory=dict)  # by ticket
    finished: list[tuple[int, float, Answer | None]] = field(default_factory=list)
    weight: int = 0
    complete: bool = True  # false once it outgrew its budget and was dropped
    interrupted: bool = False  # a deadline cut computation short, at a point that only the machine's speed chose
    from_first_client: bool = False  # version 1 recorded it, whose HTTP client encoded some requests wrongly


class LiveWorld:
    def __init__(
        self,
        ports: Ports,
        limits: Limits,
        *,
        guard: Guard | None = None,
        virtual_clock: bool = False,
        budget: int = 0,
        make_keeper: Callable[[], Keeper] | None = None,
        rates: Rates | None = None,
    ) -> None:
        """With `virtual_clock`, time jumps to the next timer whenever no real call is in flight.

        `make_keeper` is called only if the run comes to use the workflow store. Without `rates` to share with
        other runs, it has its own, on its own clock.
        """
        self.scheduler: Scheduler | None = None  # the run's, which knows where each call is made from
        self.keeper: Keeper | None = None
        self.start_children: Callable[[Call], Awaitable[Answer]] | None = None  # answers the calls of async=true
        self._make_keeper = make_keeper
        self.journal = Journal()
        self._ports = ports
        self._rates = rates
        self._limits = limits
        self._guard = guard
        self._virtual = virtual_clock
        self._budget = budget or limits.stored_run_bytes
        self._began = perf_counter()
        self._skipped_ms = 0.0
        self._waited_ms = 0.0  # the same in round figures: without the real time that went by during each wait
        self._timers: list[tuple[float, int, float]] = []  # when it is due, its ticket, and `_waited_ms` by then
        self._calls: dict[int, asyncio.Task[Answer]] = {}
        self._answers: deque[tuple[float, int, asyncio.Task[Answer]]] = deque()
        self._open: set[int] = set()
        self._wake: asyncio.Future[None] | None = None

    def ask(self, port: str, *arguments: Value) -> Any:
        if port in RATE_PORTS and self._rates is None:
            self._rates = Rates(self.elapsed_ms)
        try:
            answer = getattr(self._rates if port in RATE_PORTS else self._ports, port)(*arguments)
        except Problem as problem:
            if self._keeps(list(arguments)):
                self.journal.asked.append((port, arguments, problem.again()))
            raise
        if port == "now_ns" and self._virtual:
            answer += round(self._waited_ms * 1e6)
        if self.keeper and port in _DRAWN and self.scheduler and self.scheduler.place:
            answer = self.keeper.drawn(port, self.scheduler.place, answer)
        if self._keeps([*arguments, answer]):
            self.journal.asked.append((port, arguments, answer))
        return answer

    def close_journal(self) -> Journal:
        """Hand over the journal, and record no more."""
        journal, self.journal = self.journal, Journal(complete=False)
        return journal

    def elapsed_ms(self) -> float:
        return (perf_counter() - self._began) * 1000 + self._skipped_ms

    def interrupts(self, expires_ms: float) -> bool:
        overdue = self.elapsed_ms() > expires_ms
        self.journal.interrupted |= overdue
        return overdue

    def start_timer(self, ticket: int, ms: float) -> None:
        self._open.add(ticket)
        heapq.heappush(self._timers, (self.elapsed_ms() + ms, ticket, self._waited_ms + ms))

    def start_call(self, ticket: int, call: Call) -> None:
        if self._keeps(call.request()):
            self.journal.calls[ticket] = call
        self._open.add(ticket)
        task = self._calls[ticket] = asyncio.create_task(
            self._make(call, self.scheduler.place if self.scheduler else None)
        )
        task.add_done_callback(lambda done: self._answered(ticket, done))

    def cancel(self, ticket: int) -> None:
        self._open.discard(ticket)
        if task := self._calls.pop(ticket, None):
            task.cancel()
        if len(self._timers) > 2 * len(self._open) + 100:  # cancelled timers pile up behind an earlier deadline
            self._timers = sorted(timer for timer in self._timers if timer[1] in self._open)

    async def next(self) -> tuple[int, float, Answer | None]:
        while (ready := self._earliest()) is None:
            await self._wait()
        ticket, answer = ready
        self._open.remove(ticket)
        happening = ticket, round(self.elapsed_ms(), 3), answer
        if self._keeps(answer and answer.to_json()):
            self.journal.finished.append(happening)
        return happening

    async def _make(self, call: Call, place: Place | None) -> Answer:
        send: Callable[[Call], Awaitable[Answer]] = self._ports.call
        if call.kind == ASYNC_START:  # each child has the guard for its own calls
            assert self.start_children is not None
            send = self.start_children
        elif call.kind != KEEPER:
            if refusal := await self._ports.prepare(call):
                return refusal
            if self._guard and (veto := self._guard(call)):
                return Answer(veto.status, veto.message, veto=veto)
        if self._make_keeper and (place is not None or call.target in STORE_TASKS):
            self.keeper = self.keeper or self._make_keeper()
            return await self.keeper.call(call, place, send)
        return await send(call)

    def _answered(self, ticket: int, task: asyncio.Task[Answer]) -> None:
        if self._calls.pop(ticket, None) is not None:
            self._answers.append((self.elapsed_ms(), ticket, task))
            self._wake_up()

    def _earliest(self) -> tuple[int, Answer | None] | None:
        timers, answers = self._timers, self._answers
        while timers and timers[0][1] not in self._open:
            heapq.heappop(timers)
        while answers and answers[0][1] not in self._open:
            answers.popleft()
        if answers and not (timers and timers[0][0] < answers[0][0]):
            _, ticket, task = answers.popleft()
            return ticket, task.result()
        if not timers:
            return None
        remaining = timers[0][0] - self.elapsed_ms()
        if remaining > 0:
            if not self._virtual or self._calls:
                return None
            self._skipped_ms += remaining
        _, ticket, waited_ms = heapq.heappop(timers)
        self._waited_ms = max(self._waited_ms, waited_ms)
        return ticket, None

    async def _wait(self) -> None:
        loop = asyncio.get_running_loop()
        self._wake = loop.create_future()
        alarm = (
            loop.call_later((self._timers[0][0] - self.elapsed_ms()) / 1000, self._wake_up) if self._timers else None
        )
        try:
            await self._wake
        finally:
            if alarm:
                alarm.cancel()

    def _wake_up(self) -> None:
        if self._wake is not None and not self._wake.done():
            self._wake.set_result(None)

    def _keeps(self, value: Value) -> bool:
        if not self.journal.complete:
            return False
        try:
            self.journal.weight += weigh(value, self._limits)
        except Problem:
            self.journal.weight = self._budget + 1
        if self.journal.weight > self._budget:
            self.journal = Journal(complete=False)
        return self.journal.complete
