"""A world made of a journal: it sends nothing, runs no task, opens no file and never waits.

Only a Python step whose code has been edited is run again, since the journal cannot say what it gives now.
"""

from __future__ import annotations

import math
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from engine.base.errors import Problem, Site
from engine.base.values import Value
from engine.runs.replay.divergence import Comparer, Divergence, Found
from engine.runs.replay.steps import Step, Steps, request_of
from engine.runtime.http import HTTP_TASK
from engine.runtime.ports import Answer, Call
from engine.runtime.world import Journal

# Asking these again changes nothing, so an edited graph may ask more often than the recorded one.
_LOOK_UPS = frozenset({"has_task", "has_feature", "task_names", "zone", "setting", "read_file"})


class Stopped(Exception):
    """The journal has no answer to what the run is waiting for."""


@dataclass(slots=True)
class Timer:
    ms: float
    started_ms: float
    lasted_ms: float = 0.0  # until it was cancelled; infinite if it fired


RunStep = Callable[[Call], Awaitable[Answer]]


class Earlier(NamedTuple):
    """What the recorded graph did, by ticket, for the replay of an edited one."""

    timers: dict[int, Timer]
    code: dict[int, str]
    run_step: RunStep


class ReplayWorld:
    def __init__(self, journal: Journal, steps: Steps, comparer: Comparer, earlier: Earlier | None = None) -> None:
        self.timers: dict[int, Timer] = {}
        self.code: dict[int, str] = {}  # of the Python steps that were called
        self._earlier = earlier
        self._edited_steps: dict[int, Call] = {}
        self._steps = steps
        self._comparer = comparer
        self._calls = journal.calls
        self._from_first_client = journal.from_first_client
        self._finished = iter(journal.finished)
        self._answers: defaultdict[str, deque[Value | Problem]] = defaultdict(deque)
        for port, arguments, answer in journal.asked:
            self._answers[repr((port, arguments))].append(answer)
        self._open: set[int] = set()
        self._now_ms = 0.0
        self._departure: Found | None = None
        self._unanswered: Problem | None = None

    def departure(self) -> Found | None:
        """The first point at which the run left the journal."""
        found, problem = self._departure, self._unanswered
        if found is None or problem is None or not problem.line:
            return found
        # On its way up through the engine, the problem was given the line that asked.
        return Found(replace(found.divergence, node=problem.node or "", line=problem.line), found.after)

    def ask(self, port: str, *arguments: Value) -> Any:
        latest = self._steps.latest
        asking = Step("ask", latest.graph, Site(latest.site.node), port, list(arguments))
        if port == "write_file":
            self._steps.add(*asking)
        answers = self._answers[repr((port, arguments))]
        if not answers:
            problem = Problem("diverged", f"The recorded run has no answer to {port}")
            if self._departure is None:
                self._unanswered = problem
                self._depart("ask", "did not ask for that here", self._comparer.told(asking))
            raise problem
        answer = answers[0] if port in _LOOK_UPS and len(answers) == 1 else answers.popleft()
        if isinstance(answer, Problem):
            raise answer.again()
        return answer

    def elapsed_ms(self) -> float:
        return self._now_ms

    def interrupts(self, expires_ms: float) -> bool:
        return False

    def start_call(self, ticket: int, call: Call) -> None:
        self._open.add(ticket)
        if call.python is not None:
            self.code[ticket] = call.python.code
            if self._earlier is not None and self._earlier.code.get(ticket) != call.python.code:
                self._edited_steps[ticket] = call
        now, recorded = self._request(call), self._calls.get(ticket)
        if recorded is None:
            self._depart("request", "made no call here", self._comparer.told(now))
        elif self._departure is None and (divergence := self._comparer.step(self._request(recorded), now)):
            self._departure = Found(divergence, len(self._steps.all))
        elif recorded.kind == "python" and call.python is None:
            self._depart("request", "ran a Python step", self._comparer.told(now))

    def start_timer(self, ticket: int, ms: float) -> None:
        self._open.add(ticket)
        self.timers[ticket] = Timer(ms, self._now_ms)
        earlier = self._earlier.timers.get(ticket) if self._earlier else None
        if earlier is not None and ms != earlier.ms and ms < earlier.lasted_ms:
            # A call starts its deadline first. If the call itself is new, that is the better thing to report.
            self._depart("wait", f"allowed {earlier.ms:.0f} ms", f"allows {ms:.0f} ms", lookahead=1)

    def cancel(self, ticket: int) -> None:
        self._open.discard(ticket)
        if timer := self.timers.get(ticket):
            timer.lasted_ms = self._now_ms - timer.started_ms

    async def next(self) -> tuple[int, float, Answer | None]:
        ticket, ms, answer = happening = next(self._finished, (0, 0.0, None))
        timer = self.timers.get(ticket)
        if ticket not in self._open or (answer is None) != (timer is not None):
            call = self._calls.get(ticket)
            awaited = f"the answer of {call.target}" if call else "a delay or a deadline"
            self._depart("wait", f"waited for {awaited}" if ticket else "waited no more", "waited for something else")
        if self._departure is not None:
            raise Stopped
        self._open.remove(ticket)
        self._now_ms = ms
        if timer is not None:
            timer.lasted_ms = math.inf
        if self._earlier is not None and (step := self._edited_steps.pop(ticket, None)):
            return ticket, ms, await self._earlier.run_step(step)
        return happening

    def _request(self, call: Call) -> Step:
        request = request_of(call)
        if self._from_first_client and call.http:
            request = _without_mended_parts(call, request)
        return Step("request", self._steps.latest.graph, Site(call.node), call.target, request)

    def _depart(self, kind: str, recorded: str, now: str, lookahead: int = 0) -> None:
        if self._departure is None:
            latest = self._steps.latest
            divergence = Divergence(kind, recorded, now, latest.site.node, graph=latest.graph)
            self._departure = Found(divergence, len(self._steps.all) + lookahead)


def _without_mended_parts(call: Call, request: dict[str, Value]) -> dict[str, Value]:
    """Version 1 left numbers out of a task's query, and gave multipart no boundary.

    An edit to either is still found, because an edited graph is also compared with the replay of the recorded one.
    """
    headers = request["headers"]
    if headers.get("content-type", "").lower().startswith("multipart/"):
        headers = {name: text for name, text in headers.items() if name != "content-type"}
    url = request["url"].partition("?")[0] if call.target == HTTP_TASK else request["url"]
    return request | {"url": url, "headers": headers}
