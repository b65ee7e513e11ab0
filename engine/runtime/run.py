"""What every graph and flow within one top-level run shares."""

from __future__ import annotations

from collections.abc import Callable, Coroutine
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from engine.base.budgets import Pool
from engine.base.errors import Problem, Site, clip
from engine.base.limits import Limits
from engine.base.losses import Losses
from engine.base.previews import preview
from engine.base.values import Value
from engine.language.dialects import MERCURY_4_12, how_to_choose
from engine.language.digits import SEND_AS_TEXT
from engine.language.plan.lone_matches import need_of_argument
from engine.language.precision import PRECISION_SETTING, configured_places
from engine.language.state import State
from engine.runtime.call_kinds import call_kind, changes_something, refusal_to_send
from engine.runtime.diagnosis import explain_absence
from engine.runtime.http_warnings import warn_of_surprises
from engine.runtime.mocks import Mocks
from engine.runtime.ports import Answer, Call
from engine.runtime.rounded_wholes import rounded_wholes
from engine.runtime.scheduler import Promise, Scheduler
from engine.runtime.spans import RunSpans, SchedulerWithSpans
from engine.runtime.trace import Trace, TraceLog
from engine.runtime.workflow_calls import recorded_child
from engine.runtime.world import World

_MOST_WARNINGS = 50


class RunWarning(NamedTuple):
    code: str
    node: str
    line: str
    message: str
    fix: str

    def to_json(self) -> dict[str, str]:
        return {key: clip(value, 600) for key, value in self._asdict().items() if value}


class Run:
    """The host of every state in the run, and the one way its nodes make calls."""

    def __init__(
        self,
        world: World,
        limits: Limits,
        *,
        mocks: Mocks | None = None,
        log: TraceLog | None = None,
        settings: dict[str, str] | None = None,
        spans: RunSpans | None = None,
    ) -> None:
        self.world = world
        self.limits = limits
        self.mocks = mocks or Mocks()
        self.log = log
        self.settings = {} if settings is None else settings  # what f:setConfig has stored
        self.spans = spans
        self.scheduler = Scheduler(world) if spans is None else SchedulerWithSpans(world, spans)
        self.warnings: dict[tuple[str, Site, str], RunWarning] = {}
        self.abort: Callable[[Problem], None] | None = None  # fails the top-level walk
        self.gaps_expected = False  # while mapping the answer of a call that failed
        self.losses = Losses()  # the nulls of the request, and of the answers so far
        self.pool = Pool(limits, self.halt)
        self.nested_calls = 0
        self.http_writes = 0  # that were sent
        self.recalled_answers = 0
        self._calls = 0
        self._decimal_places: int | None = None
        if log is not None:
            log.clock = world.elapsed_ms

    def trace(self, within: str | None = None) -> Trace | None:
        return None if self.log is None else Trace(self.log, within)

    async def call(
        self,
        call: Call,
        deadline_ms: float,
        trace: Trace | None,
        inside: Callable[[], Coroutine[Any, Any, Answer]] | None = None,
    ) -> Answer:
        """Answer from a mock, else from `inside` (a graph or flow of this run), else from the world."""
        scheduler = self.scheduler
        answered: Promise[Answer] = scheduler.promise()
        late = f"{call.target} did not answer within {deadline_ms:.0f} ms"
        tickets = [scheduler.after(deadline_ms, lambda: answered.settle(Answer(408, late, delivery="unknown")))]
        self._calls += 1
        about = {"node": call.node, "call": self._calls, "kind": call.kind, "target": call.target}
        if trace is not None and not trace.admits("call.start", call.node, call.target):
            about["repeat"] = True
        elif trace is not None:
            trace.event("call.start", **about, request=preview(call.request()))
        if spans := self.spans:
            caller, span = spans.current, spans.start_call(call, inside is not None)
        if mock := self.mocks.take(call):
            tickets.append(scheduler.after(mock.wait_ms(call), lambda: answered.settle(mock.answer(call, self.limits))))
        elif inside is not None:
            if scheduler.place is not None and not call_kind(call.kind).journaled:
                inside = partial(recorded_child, scheduler, call, inside)
            scheduler.spawn(_settle(answered, inside))
        elif refusal := refusal_to_send(call):
            answered.settle(refusal)
        else:
            if self.mocks.covers(call.target):
                fix = "Loosen its when, raise its times, or add a mock without either."
                self.warn("unmocked-call", Site(call.node), f"No mock of {call.target} fitted this call", fix)
            self.http_writes += call.http is not None and changes_something(call)
            tickets.append(scheduler.send(replace(call, deadline_ms=round(deadline_ms)), answered.settle))
        answer = await answered
        if spans:
            spans.end_call(span, call, answer, bool(mock))
            spans.current = caller
        for ticket in tickets:
            scheduler.cancel(ticket)
        self.recalled_answers += answer.is_recalled
        if answer.veto is not None and self.abort is not None:
            self.abort(answer.veto.again().at(Site(call.node)))
        if answer.losses is not None:
            self.losses.add_nulls_of(answer.losses)
            for _, sentence in islice(rounded_wholes(answer.losses, answer.body, "body"), 1):
                self.warn("digits-lost", Site(call.node), f"In the answer of {call.target}, {sentence}", SEND_AS_TEXT)
        if call.http is not None:
            warn_of_surprises(call, answer, self.warn)
        if trace is not None and (not about.get("repeat") or answer.failed):
            if about.pop("repeat", False):  # its start was left out
                about["request"] = preview(call.request())
            about["delivery"] = None if answer.delivery == "answered" else answer.delivery
            printed = answer.printed or None
            trace.event("call.end", **about, mocked=bool(mock), answer=preview(answer.to_json()), printed=printed)
        return answer

    def enter_nested(self, depth: int) -> Answer | None:
        """Count a call to a graph or flow made at this depth; the refusal, if it is too deep."""
        self.nested_calls += 1
        if self.nested_calls > self.limits.nested_calls:
            raise self.halt(self.limits.exceeded("nested_calls", "This run has called too many graphs and flows"))
        if depth >= self.limits.call_depth:
            return Answer(400, str(self.limits.exceeded("call_depth", "Graphs and flows are nested too deeply")))
        return None

    def halt(self, problem: Problem) -> Problem:
        """End the whole run, leftovers too, at a limit on the whole run: a handler could only meet it again."""
        if self.abort is not None and not self.scheduler.stopped:
            self.abort(problem)
            self.scheduler.stopped = True
        return problem

    def abandon(self) -> None:
        """Drop whatever is still to do, and the data that it holds."""
        self.scheduler.abandon()
        for holder in list(self.pool.holders):
            holder.release()

    def now_ns(self) -> int:
        return int(self.world.ask("now_ns"))

    def zone(self) -> str:
        return str(self.world.ask("zone"))

    def uuid(self) -> str:
        return str(self.world.ask("uuid"))

    def hex_id(self) -> str:
        return self.uuid().replace("-", "")

    def random(self) -> float:
        return float(self.world.ask("random"))

    def read_file(self, path: str) -> bytes | None:
        content: bytes | None = self.world.ask("read_file", path)
        return content

    def setting(self, key: str) -> Value:
        return self.settings[key] if key in self.settings else self.world.ask("setting", key)

    def set_setting(self, key: str, text: str) -> None:
        self.settings[key] = text
        if sum(map(len, self.settings.values())) + sum(map(len, self.settings)) > self.limits.state_bytes:
            del self.settings[key]
            raise self.limits.exceeded("state_bytes", "f:setConfig has stored too much")

    def decimal_places(self) -> int:
        if self._decimal_places is None:  # asked of the workspace, so f:setConfig cannot change it
            self._decimal_places = configured_places(self.world.ask("setting", PRECISION_SETTING))
        return self._decimal_places

    def warn(self, code: str, site: Site, message: str, fix: str = "") -> None:
        if len(self.warnings) < _MOST_WARNINGS:
            self.warnings.setdefault((code, site, ""), RunWarning(code, site.node, site.line, message, fix))

    def lone_match(self, site: Site, match: Value) -> None:
        """A flow has no plan to ask, so only a query that is itself counted or searched is known to need a list."""
        if type(match) is not list and (need := need_of_argument(site.line)):
            message = f"The query had one match, and gave it bare and not as a list of one, so {need}"
            self.warn("lone-match", site, message, how_to_choose(MERCURY_4_12, in_flow=True))

    def missing(self, site: Site, source: str, state: State) -> None:
        key = "no-value", site, source if source in site.line else ""  # a computed path may differ on every pass
        if not self.gaps_expected and key not in self.warnings and len(self.warnings) < _MOST_WARNINGS:
            reason, near = explain_absence(state.root, source)
            node, _, as_written = source.partition(".")
            if site.line.startswith(as_written) and as_written.startswith(("result", "response")):
                # An output[] line leaves out the calling node's name, and so must what is suggested for it.
                source, reason, *near = (text.removeprefix(f"{node}.") for text in (source, reason, *near))
                reason = f"the call gave no {as_written.partition('.')[0]}" if reason.startswith(f"{node} ") else reason
            fix = f"Did you mean {near[0]}?" if near else "If it is optional, read it with f:defaultValue."
            self.warnings[key] = RunWarning("no-value", *site, f"{clip(source, 200)} had no value: {reason}", fix)


async def _settle(promise: Promise[Answer], work: Callable[[], Coroutine[Any, Any, Answer]]) -> None:
    promise.settle(await work())
