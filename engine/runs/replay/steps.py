"""All that a replay did, in order. Unlike a trace, nothing is summarised and no value is cut."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from engine.base.errors import Problem, Site
from engine.base.values import Value
from engine.runtime.mocks import Mock, Mocks
from engine.runtime.ports import Call
from engine.runtime.trace import Event

INNER_KINDS = ("write", "decision")  # these count only through what they lead to
_MOST_INNER = 500_000  # after this many steps, a difference is found in the final state instead


class Step(NamedTuple):
    kind: str  # "path", "write", "decision", "request", "ask" or "outcome"
    graph: str | None  # None for the top-level one
    site: Site
    subject: str  # the path written, the target, the port or the code of the failure
    value: Value = None


class Steps:
    def __init__(self) -> None:
        self.all: list[Step] = []
        self.latest = Step("path", None, Site("root"), "")
        self._graph_of: dict[str, str | None] = {}  # for the nodes that have started

    def add(self, kind: str, graph: str | None, site: Site, subject: str, value: Value = None) -> None:
        self.latest = Step(kind, graph, site, subject, value)
        if len(self.all) < _MOST_INNER or kind not in INNER_KINDS:
            self.all.append(self.latest)

    def hear(self, event: Event) -> None:
        if event["type"] == "node.start":
            self._graph_of[event["node"]] = event.get("graph")
            self.add("path", event.get("graph"), Site(event["node"]), "")

    def request(self, call: Call) -> None:
        self.add("request", self._graph_of.get(call.node), Site(call.node), call.target, request_of(call))

    def end(self, problem: Problem | None) -> None:
        self.all.append(outcome_step(problem))


class WitnessedMocks(Mocks):
    """Every call is offered to the mocks first, so this sees those that never reach the world too."""

    def __init__(self, mocks: Sequence[Mock], steps: Steps) -> None:
        super().__init__(mocks)
        self._steps = steps

    def take(self, call: Call) -> Mock | None:
        self._steps.request(call)
        return super().take(call)


def request_of(call: Call) -> dict[str, Value]:
    """The order of headers means nothing; that of a body's keys is sent."""
    request = call.request()
    request["headers"] = dict(sorted(request["headers"].items()))
    return request | ({"features": list(call.http.features)} if call.http and call.http.features else {})


def outcome_step(problem: Problem | None) -> Step:
    if problem is None:
        return Step("outcome", None, Site(""), "")
    return Step("outcome", None, Site(problem.node or "", problem.line or ""), problem.code, problem.message)


def steps_of_trace(events: Sequence[Event]) -> list[Step]:
    """The steps of a recorded run, in as much detail as its trace has."""
    kinds = {"node.start": "path", "write": "write", "decision": "decision"}
    return [
        Step(
            kinds[event["type"]],
            event.get("graph"),
            Site(event.get("node", ""), event.get("line", "")),
            event.get("path") or event.get("target", ""),
            event.get("value"),
        )
        for event in events
        if event.get("type") in kinds
    ]
