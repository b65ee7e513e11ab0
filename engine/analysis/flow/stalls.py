"""Runs that never reach `end`.

A *scenario* is the runs that get to one decision and take one of its outcomes; every choice that does not bear on
getting there stays open. All scenarios are walked at once, one bit each. Bit 0 leaves every choice open.
"""

from __future__ import annotations

from heapq import heappop, heappush
from typing import NamedTuple

from engine.analysis.flow.digraph import gather, positions, reachable, reverse
from engine.analysis.flow.routes import Outcome, Routes
from engine.language.statements import SINK

_ANY_RUN = 1


class Choice(NamedTuple):
    node: str
    outcome: Outcome


class Stall(NamedTuple):
    node: str  # the join that waits, or where a branch stops
    choice: Choice | None  # what leads to it; None if every run stalls
    lacks: tuple[str, ...] = ()  # the predecessors that a join waits for


def find_stalls(flow: Routes) -> list[Stall]:
    if _every_outcome_goes_on(flow):
        return []
    walk = _Walk(flow)
    lost = walk.entered & ~walk.runs.get("end", 0)
    if lost & _ANY_RUN:
        lost = _ANY_RUN
    stalls = []
    for join in walk.joins:
        if waiting := lost and lost & walk.arrived.get(join, 0) & ~walk.runs.get(join, 0):
            lost &= ~waiting  # later joins only wait for this one
            scenario = next(positions(waiting))
            lacks = tuple(key for key in walk.joins[join] if not walk.done.get(key, 0) >> scenario & 1)
            stalls.append(Stall(join, walk.choices[scenario], lacks))
    if lost:
        stops = _Stops(flow)
        for scenario in positions(lost):
            choice = walk.choices[scenario]
            stalls += (Stall(key, choice) for key in stops.of(choice))
    return stalls


def _every_outcome_goes_on(flow: Routes) -> bool:
    """With no join to wait, a run can stall only after an outcome from which `end` cannot be reached."""
    if not flow.rank.keys().isdisjoint(flow.joins) or "root" not in (onward := flow.toward_end):
        return False
    for key in flow.order:
        route = flow.routes[key]
        if route.jumps or route.handler or route.retries or "suspend" in flow.connected[key]:
            if SINK in route.jumps or route.handler == SINK or (route.falls and onward.isdisjoint(flow.falls_to[key])):
                return False
            if not onward.issuperset(flow.targets[key]):
                return False
    return True


class _Walk:
    """For each node, the scenarios in which a branch arrives, it runs, and it finishes without failing."""

    def __init__(self, flow: Routes) -> None:
        self.flow = flow
        self.joins: dict[str, list[str]] = {key: [] for key in flow.order if key in flow.joins}
        if self.joins:
            for source, target in flow.links:
                if target in self.joins:
                    self.joins[target].append(source)
        self.choices: list[Choice | None] = [None]
        self.decided: dict[str, int] = {}
        self.allowed = self._allowed_outcomes()
        self.arrived = {"root": (1 << len(self.choices)) - 1}
        self.runs: dict[str, int] = {}
        self.done: dict[str, int] = {}
        self._spread()
        self.entered = _ANY_RUN
        for key, scenarios in self.decided.items():
            self.entered |= scenarios & self.runs.get(key, 0)

    def _allowed_outcomes(self) -> dict[str, list[int]]:
        """For each outcome of each decision, the scenarios in which it may be taken."""
        flow = self.flow
        # A loop with a fork can leave by one branch and go on with another, so its decisions all stay open.
        forking = {key for loop in flow.loops if any(map(flow.forks_at, loop)) for key in loop}
        deciding = (key for key in flow.order if len(flow.outcomes[key]) > 1 and key not in forking)
        allowed = {key: self._own_scenarios(key) for key in deciding}
        leads_to = gather(reversed(flow.groups), flow.targets, self.decided) if allowed else {}
        everything = (1 << len(self.choices)) - 1
        for key, masks in allowed.items():
            unconcerned = everything ^ leads_to[key]
            for index, outcome in enumerate(flow.outcomes[key]):
                masks[index] |= unconcerned
                for target in outcome.targets:
                    masks[index] |= leads_to[target]
        return allowed

    def _own_scenarios(self, key: str) -> list[int]:
        """One for each outcome, except that going round a loop is never the last word."""
        loop = self.flow.loop_of.get(key, frozenset())
        scenarios = []
        for outcome in self.flow.outcomes[key]:
            scenario = 0
            if loop.isdisjoint(outcome.targets):
                scenario = 1 << len(self.choices)
                self.choices.append(Choice(key, outcome))
                self.decided[key] = self.decided.get(key, 0) | scenario
            scenarios.append(scenario)
        return scenarios

    def _spread(self) -> None:
        order, rank = self.flow.order, self.flow.rank
        pending, queued = [rank["root"]], {"root"}
        while pending:
            key = order[heappop(pending)]
            queued.remove(key)
            for woken in self._visit(key):
                if woken not in queued:
                    queued.add(woken)
                    heappush(pending, rank[woken])

    def _visit(self, key: str) -> list[str]:
        """Pass the node's scenarios on. Returns the nodes that must be looked at again."""
        arrived = self.arrived
        runs = arrived.get(key, 0)
        for predecessor in self.joins.get(key, ()):
            runs &= self.done.get(predecessor, 0)
        if runs == self.runs.get(key, 0):
            return []
        self.runs[key] = self.done[key] = runs
        woken = [target for target in self.flow.connected[key] if target in self.joins] if self.joins else []
        allowed = self.allowed.get(key)
        for index, (kind, targets) in enumerate(self.flow.outcomes[key]):
            taken = runs & allowed[index] if allowed else runs
            if kind == "failure" and allowed:
                self.done[key] = runs & _union(allowed[:index])
            for target in targets:
                arrived[target] = arrived[target] | taken if target in arrived else taken
            woken += targets
        return woken


class _Stops:
    """Where the branches of lost scenarios stop. What one scenario has explained, the next leaves out."""

    def __init__(self, flow: Routes) -> None:
        self.flow = flow
        self.explored: set[str] = set()
        self.barriers = set() if "end" in flow.rank else self._islands_on_the_way()

    def of(self, choice: Choice | None) -> list[str]:
        flow, explored = self.flow, self.explored
        if choice and self._goes_nowhere(choice.outcome):
            return [choice.node]
        starts = [key for key in (choice.outcome.targets if choice else ["root"]) if key not in explored]
        walked = reachable(starts, lambda key: (target for target in flow.targets[key] if target not in explored))
        explained = any(target in explored for key in walked for target in flow.targets[key])
        explored.update(walked)
        barriers = [key for key in walked if key in self.barriers]
        stops = [key for key in walked if any(map(self._goes_nowhere, flow.outcomes[key]))]
        return barriers or stops or ([] if explained else walked[-1:])

    def _goes_nowhere(self, outcome: Outcome) -> bool:
        return all(self.flow.routes[key].kind == "island" and key not in self.barriers for key in outcome.targets)

    def _islands_on_the_way(self) -> set[str]:
        """Islands that were taken for steps: `end` lies behind them, and not by way of a handler that they anchor."""
        routes, back = self.flow.routes, reverse(self.flow.connected)
        jumped_to = {name for route in routes.values() for name in (*route.jumps, route.handler)} - {"end"}
        behind = reachable(["end"], lambda key: () if key in jumped_to else back.get(key, ()))
        return {key for key in behind if key in routes and routes[key].kind == "island"}


def _union(masks: list[int]) -> int:
    union = 0
    for mask in masks:
        union |= mask
    return union
