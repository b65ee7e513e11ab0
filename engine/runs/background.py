"""The children that are waiting or running in this process, after the runs that started them have gone on."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.values import weigh
from engine.runs.call_log import CallEntry, CallLog, bug_in, entry_of, entry_without_record
from engine.runs.children import Child
from engine.runs.execution import Execution
from engine.runs.record import RunRecord


class Background:
    def __init__(
        self, limits: Callable[[], Limits], keep: Callable[[Execution, RunRecord], None], log: CallLog
    ) -> None:
        """`keep` is given each child that has ended."""
        self._log = log
        self._limits = limits
        self._keep = keep
        self._weights: dict[str, int] = {}  # of the input of each child that has not ended, by run id
        self._weight = 0
        self._workers: set[asyncio.Task[None]] = set()
        self._waiting: dict[int, deque[Child]] = {}  # the queues that are not yet empty
        self._is_closed = False

    def __len__(self) -> int:
        return len(self._weights)

    def __contains__(self, run_id: object) -> bool:
        return run_id in self._weights

    def add(self, children: list[Child], concurrency: int) -> None:
        """Take all of them, or raise Problem."""
        limits = self._limits()
        if self._is_closed:
            raise Problem("stopped", "The server is stopping, so no child was started", "Send the request again.")
        if len(self._weights) + len(children) > limits.async_children:
            raise limits.exceeded("async_children", "Too many children would be waiting or running")
        weights = {child.run_id: weigh(child.launch.state["input"], limits) for child in children}
        if self._weight + sum(weights.values()) > limits.idle_bytes:
            raise limits.exceeded("idle_bytes", "The inputs of the children that are waiting or running are too large")
        self._weights |= weights
        self._weight += sum(weights.values())
        queue = deque(children)
        self._waiting[id(queue)] = queue
        for _ in range(min(concurrency, len(children))):
            worker = asyncio.create_task(self._work_through(queue))
            self._workers.add(worker)
            worker.add_done_callback(self._workers.discard)

    async def drain(self) -> None:
        """Wait for every child, and for those that they start. Each ends at its deadline at the latest."""
        while self._workers:
            await asyncio.wait(self._workers)

    async def aclose(self) -> None:
        """Give the children a moment. Those that need longer end as failed runs, so that none is lost in silence."""
        with suppress(TimeoutError):
            async with asyncio.timeout(self._limits().async_stop_ms / 1000):
                await self.drain()
        self._is_closed = True
        unstarted = [child for queue in self._waiting.values() for child in queue]
        for queue in self._waiting.values():
            queue.clear()
        for worker in self._workers:
            worker.cancel()
        await asyncio.gather(*self._workers, return_exceptions=True)
        for number, child in enumerate(unstarted):
            problem = _stopped("before this child could start", "Nothing of it was done. Start it again.")
            if number < self._limits().stored_runs:  # more would only push these out of the history
                child.launch.refusal = problem
                await self._run(child)
            else:
                self._ended(entry_without_record(child.launch, child.run_id, 0, problem))

    async def _work_through(self, queue: deque[Child]) -> None:
        while queue:
            child = queue.popleft()
            if not queue:
                self._waiting.pop(id(queue), None)
            await self._run(child)
            await asyncio.sleep(0)  # a short run never pauses by itself

    async def _run(self, child: Child) -> None:
        try:
            execution = child.execution()
            record = await execution.finish()
        except asyncio.CancelledError:
            fix = "Its state shows how far it came. Check what it did before you start it again."
            self._finish(execution, execution.cut_short(_stopped("while this child was running", fix)))
            raise
        except Exception as error:  # nobody waits for a child, so the log is where its bug can be seen
            bug = bug_in("this child", error)
            self._ended(entry_without_record(child.launch, child.run_id, 0, bug))
        else:
            self._finish(execution, record)

    def _finish(self, execution: Execution, record: RunRecord) -> None:
        self._keep(execution, record)
        self._ended(entry_of(record))

    def _ended(self, entry: CallEntry) -> None:
        self._weight -= self._weights.pop(entry.run_id)
        self._log(entry)


def _stopped(when: str, fix: str) -> Problem:
    return Problem("stopped", f"The server stopped {when}", fix, status=503)
