"""The spans of one run, for a tracing system. They only watch: nothing here reaches the journal or the state.

Trace events cannot serve for this, since they are cut and summarised, and do not say on which branch they happened.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextvars import ContextVar
from types import coroutine
from typing import Any, Literal, Protocol

from engine.base.errors import Problem
from engine.runtime.ports import Answer, Call
from engine.runtime.scheduler import Branch, Scheduler, Timeline
from engine.runtime.urls import split_url

Attributes = dict[str, str | int | bool | None]

# What tells the callee its place in the trace, in the task that makes a call. It is kept out of the `Call`, which
# mocks, replays and the record of writes compare.
TRACE_HEADERS: ContextVar[dict[str, str] | None] = ContextVar("trace_headers", default=None)


class Span(Protocol):
    @property
    def is_sampled(self) -> bool: ...
    @property
    def trace_id(self) -> str: ...
    def child(self, name: str, kind: Literal["internal", "client"], attributes: Attributes) -> Span: ...
    def headers(self) -> dict[str, str]: ...

    def end(self, attributes: Attributes, error: str | None) -> None:
        """`error` is a code or a status, never a message: messages quote data."""


class RunSpans:
    def __init__(self, capacity: int) -> None:
        self.current: Span  # of the branch that is moving
        self._run: Span
        self._room = capacity
        self._left_out = 0
        self._open: dict[Span, None] = {}

    def start_run(self, span: Span) -> None:
        self.current = self._run = span

    def end_run(self, attributes: Attributes, error: str | None) -> None:
        self._run.end(attributes | {"minigraph.spans_left_out": self._left_out or None}, error)

    def start_node(self, within: Span, graph_id: str, alias: str, skill: str | None) -> Span | None:
        attributes: Attributes = {"minigraph.graph": graph_id, "minigraph.node": alias, "minigraph.skill": skill}
        return self._start(within, f"node {alias}", "internal", attributes)

    def end_node(self, span: Span | None, exit_path: str | None, error: str | None) -> None:
        self._end(span, {"minigraph.exit": exit_path}, error)

    def start_call(self, call: Call, is_inside: bool) -> Span | None:
        """`is_inside` says that the callee is a graph or a flow of this run."""
        attributes: Attributes = {"minigraph.call.kind": call.kind, "minigraph.call.target": call.target}
        attributes |= {"minigraph.node": call.node, "minigraph.call.retry": call.is_retry or None}
        if call.http is None:
            kind: Literal["internal", "client"] = "internal" if is_inside or call.python else "client"
            return self._start(self.current, f"call {call.target}", kind, attributes)
        attributes |= {"http.request.method": call.http.method} | _address(call.http.url)
        return self._start(self.current, f"{call.http.method} {call.target}", "client", attributes)

    def end_call(self, span: Span | None, call: Call, answer: Answer, is_mocked: bool) -> None:
        was_answered = call.http is not None and answer.delivery == "answered" and answer.veto is None
        attributes: Attributes = {"minigraph.status": answer.status, "minigraph.call.mocked": is_mocked or None}
        attributes["http.response.status_code"] = answer.status if was_answered else None
        self._end(span, attributes, str(answer.status) if answer.failed else None)

    def end_unfinished(self) -> None:
        """The run has ended, and these nodes and calls never will."""
        for span in reversed(list(self._open)):
            self._end(span, {"minigraph.unfinished": True}, None)

    def _start(
        self, parent: Span, name: str, kind: Literal["internal", "client"], attributes: Attributes
    ) -> Span | None:
        """Without a span of its own, what follows belongs to the parent."""
        self.current = parent
        if not parent.is_sampled:
            return None
        if self._room == 0:
            self._left_out += 1
            return None
        self._room -= 1
        span = self.current = parent.child(name, kind, attributes)
        self._open[span] = None
        return span

    def _end(self, span: Span | None, attributes: Attributes, error: str | None) -> None:
        if span is not None and span in self._open:
            del self._open[span]
            span.end(attributes, error)


class SchedulerWithSpans(Scheduler):
    """Keeps each branch in the span where it was started, however branches take turns."""

    def __init__(self, timeline: Timeline, spans: RunSpans) -> None:
        super().__init__(timeline)
        self._spans = spans
        self._unstarted: set[Branch] = set()

    def spawn(self, branch: Branch) -> None:
        self._unstarted.add(branch)
        super().spawn(self._within(self._spans.current, branch))

    def after(self, ms: float, then: Callable[[], None]) -> int:
        span = self._spans.current

        def then_within() -> None:
            self._spans.current = span
            then()

        return super().after(ms, then_within)

    def send(self, call: Call, then: Callable[[Answer], None]) -> int:
        before = TRACE_HEADERS.set(self._spans.current.headers())  # the call's task starts with a copy
        try:
            return super().send(call, then)
        finally:
            TRACE_HEADERS.reset(before)

    def abandon(self) -> None:
        super().abandon()
        while self._unstarted:
            self._unstarted.pop().close()
        self._spans.end_unfinished()

    async def _within(self, span: Span, branch: Branch) -> None:
        self._unstarted.discard(branch)
        await self._turns(span, branch)

    @coroutine
    def _turns(self, span: Span, branch: Branch) -> Generator[Any, None, None]:
        try:
            while True:
                self._spans.current = span
                awaited = branch.send(None)
                span = self._spans.current
                yield awaited
        except StopIteration:
            return
        finally:
            branch.close()


def _address(url: str) -> Attributes:
    """Without the query, which so often holds keys and personal data."""
    try:
        origin, _ = split_url(url)
    except Problem:
        return {}
    return {"server.address": origin.host, "server.port": origin.port, "url.full": url.partition("?")[0]}
