"""Running Python steps. Their authors are not trusted, so the code runs only in pydantic-monty's worker processes.

A step is given its body, its headers, a stopped clock and a seed. No file, host function or handler of system calls is
passed in, so the sandbox refuses every way out. Each call has a fresh interpreter.
"""

from __future__ import annotations

import datetime
import re
from dataclasses import replace

import pydantic_monty as monty

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.values import scrub
from engine.language.python_code import BUILT_IN_METHODS, line_of, no_run
from engine.runtime.ports import Answer, Call, PythonJob
from engine.workspace.adapters.python_driver import read_answer, script_and_inputs
from engine.workspace.adapters.python_workers import Turn, Workers

_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
_LONGEST_MESSAGE = 2_000
_NO_ATTRIBUTE = re.compile(r"AttributeError: (?!'NoneType').* has no attribute '(\w+)'")


class PythonSandbox:
    def __init__(self) -> None:
        self._workers: dict[int, Workers] = {}  # by their number, since the limit may change while steps run

    async def run(self, call: Call, job: PythonJob, limits: Limits) -> Answer:
        """Failure is an answer. Cancelling the call ends its worker."""
        if limits.python_workers not in self._workers:
            try:
                self._workers[limits.python_workers] = Workers(limits.python_workers)
            except (OSError, RuntimeError) as error:
                return _failure(call, cannot_start(error))
        return await self._workers[limits.python_workers].run(lambda turn: _answer(turn, call, job, limits))

    def close(self) -> None:
        while self._workers:
            self._workers.popitem()[1].close()


def _answer(turn: Turn, call: Call, job: PythonJob, limits: Limits) -> Answer:
    printed = _Printed(limits.python_printed)
    try:
        answer = read_answer(_script_value(turn, call, job, printed, limits), limits)
    except Problem as problem:
        answer = _failure(call, problem)
    return replace(answer, printed=printed.text()) if printed.length else answer


def _failure(call: Call, problem: Problem) -> Answer:
    status = 408 if problem.details.get("limit") == "python_ms" else 500
    return Answer(status, f"The Python step {call.target} failed. {problem}")


def _script_value(turn: Turn, call: Call, job: PythonJob, printed: _Printed, limits: Limits) -> object:
    # Code in which we found no `run` is still compiled: a syntax error would be the better thing to report.
    script, inputs = job.code, dict[str, object]()
    if job.signature is not None:
        script, inputs = script_and_inputs(job.code, job.signature, call.body, call.headers, limits)
    try:
        with turn.session(_resources(limits), _surroundings(job)) as session:
            value = session.feed_run(script, inputs=inputs, print_callback=printed.add)
    except monty.MontyError as error:
        raise _explained(error, job.code, limits) from None
    except (OSError, RuntimeError, ValueError) as error:  # ValueError: it does not know the time zone
        raise cannot_start(error) from None
    if job.signature is None:
        raise no_run()
    return value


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
    return Problem("task-failed", clip(scrub(said), _LONGEST_MESSAGE) + place, _workaround(said))


def _workaround(said: str) -> str:
    """For the errors that correct Python meets most often in the sandbox."""
    if (found := _NO_ATTRIBUTE.match(said)) and found[1] in BUILT_IN_METHODS:
        return f"If the method is passed as a value, wrap .{found[1]}(…) in a lambda."
    if said == "TypeError: 'list' object is not an iterator":
        return "A generator expression is a list in the sandbox: write next(iter(…))."
    return ""


def cannot_start(error: Exception) -> Problem:
    fix = "Install minigraph-mcp again, with its dependencies, and let it start processes."
    return Problem("python-unavailable", f"The sandbox cannot start: {clip(str(error), 300)}", fix)


def _surroundings(job: PythonJob) -> monty.OSPolicy:
    """The clock stands still, so there is nothing to sleep for."""
    now = _EPOCH + datetime.timedelta(microseconds=job.now_ns // 1000)
    return {"datetime": now, "timezone": job.zone, "sleep": "zero", "random_start": {"seed": job.seed}}
