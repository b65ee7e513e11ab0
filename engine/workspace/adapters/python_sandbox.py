"""Running Python steps. Their authors are not trusted, so the code runs only in pydantic-monty's worker processes.

A step is given its body, its headers, a stopped clock and a seed. No file, host function or handler of system calls is
passed in, so the sandbox refuses every way out. Each call has a fresh interpreter.
"""

from __future__ import annotations

import asyncio
import datetime
from dataclasses import replace

import pydantic_monty as monty

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.threads import DaemonThreads
from engine.base.values import Value, scrub
from engine.language.python_code import Signature, line_of, no_run
from engine.runtime.ports import Answer, PythonJob
from engine.workspace.adapters.python_driver import Returned, checked, read_answer, script_and_inputs

_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
_LONGEST_MESSAGE = 2_000


class PythonSandbox:
    def __init__(self) -> None:
        self._pools: dict[int, monty.AsyncMonty] = {}  # by size, since the limit may change while steps run
        self._threads = DaemonThreads()

    async def run(self, name: str, job: PythonJob, body: Value, headers: dict[str, str], limits: Limits) -> Answer:
        """Failure is an answer. Cancelling the call ends its worker."""
        printed = _Printed(limits.python_printed)
        try:
            returned = await self._returned(job, body, headers, printed, limits)
            if returned.is_small:
                answer = read_answer(returned, limits)
            else:
                answer = await self._threads.run(lambda: read_answer(returned, limits))
        except Problem as problem:
            status = 408 if problem.details.get("limit") == "python_ms" else 500
            answer = Answer(status, f"The Python step {name} failed. {problem}")
        return replace(answer, printed=printed.text()) if printed.length else answer

    async def aclose(self) -> None:
        while self._pools:
            await self._pools.popitem()[1].__aexit__(None, None, None)

    async def _returned(
        self, job: PythonJob, body: Value, headers: dict[str, str], printed: _Printed, limits: Limits
    ) -> Returned:
        script, inputs = script_and_inputs(job.code, job.signature or Signature(), body, headers, limits)
        if job.signature is None:  # a syntax error, which would hide `run` from us, is the better thing to report
            script = job.code
        try:
            pool = self._pools.get(limits.python_workers) or await self._new_pool(limits.python_workers)
            async with pool.checkout(limits=_resources(limits), os_policy=_surroundings(job)) as session:
                returned = await session.feed_run(script, inputs=inputs, print_callback=printed.add)
        except monty.MontyError as error:
            raise _explained(error, job.code, limits) from None
        except (OSError, RuntimeError, ValueError) as error:  # ValueError: it does not know the time zone
            raise cannot_start(error) from None
        if job.signature is None:
            raise no_run()
        return checked(returned)

    async def _new_pool(self, size: int) -> monty.AsyncMonty:
        pool = await monty.AsyncMonty(min_processes=0, max_processes=size).__aenter__()
        if self._pools.setdefault(size, pool) is not pool:  # another first call was quicker
            await asyncio.shield(pool.__aexit__(None, None, None))
        return self._pools[size]


class _Printed:
    """The start of what a step prints. The rest is only counted."""

    def __init__(self, room: int) -> None:
        self.length = 0
        self._room = room
        self._pieces: list[str] = []

    def add(self, stream: str, text: str) -> None:
        if self.length < self._room:
            self._pieces.append(text[: self._room - self.length])
        self.length += len(text)

    def text(self) -> str:
        kept = "".join(self._pieces)
        return kept if self.length <= self._room else f"{kept}… ({self.length} characters)"


def _resources(limits: Limits) -> monty.ResourceLimits:
    return {"max_feed_duration_secs": limits.python_ms / 1000, "max_memory": limits.python_bytes}


def _explained(error: monty.MontyError, code: str, limits: Limits) -> Problem:
    """The sandbox's error, with the line of the step's own code that it came from."""
    if isinstance(error, monty.MontyCrashedError) and error.timed_out:
        return limits.exceeded("python_ms", "It ran for too many milliseconds")
    if not isinstance(error, monty.MontyRuntimeError | monty.MontySyntaxError):
        return Problem("task-failed", f"The sandbox stopped: {clip(str(error), _LONGEST_MESSAGE)}")
    said, last_line = error.display("type-msg"), code.count("\n") + 1
    lines = [frame.line for frame in error.traceback()]
    if isinstance(error, monty.MontySyntaxError):  # an open bracket is noticed only after the code's end
        lines = [min(line, last_line) for line in lines]
    own = [line for line in lines if line <= last_line]
    place = f" (line {own[-1]}: {clip(line_of(code, own[-1]), 200)})" if own else ""
    if said.startswith("TimeoutError: feed time limit"):
        return limits.exceeded("python_ms", f"It ran for too many milliseconds{place}")
    if said.startswith("MemoryError") and "memory limit" in said:
        return limits.exceeded("python_bytes", f"It needed too many bytes of memory{place}")
    return Problem("task-failed", clip(scrub(said), _LONGEST_MESSAGE) + place)


def cannot_start(error: Exception) -> Problem:
    fix = "Install minigraph-mcp again, with its dependencies, and let it start processes."
    return Problem("python-unavailable", f"The sandbox cannot start: {clip(str(error), 300)}", fix)


def _surroundings(job: PythonJob) -> monty.OSPolicy:
    """The clock stands still, so there is nothing to sleep for."""
    now = _EPOCH + datetime.timedelta(microseconds=job.now_ns // 1000)
    return {"datetime": now, "timezone": job.zone, "sleep": "zero", "random_start": {"seed": job.seed}}
