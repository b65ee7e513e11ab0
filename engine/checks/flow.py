"""Control flow: where each node can send a branch, what is live, and which nodes form loops."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from engine.checks.branches import Branches
from engine.checks.digraph import components, gather, reachable, reverse, walk_order
from engine.checks.stalls import Outcome, Stall, find_stalls
from engine.language.statements import SINK

Link = tuple[str, str]


class Route(NamedTuple):
    """All that control flow needs to know of a node. Names are lower-case."""

    key: str
    kind: str  # step, join, island or end
    falls: bool  # can follow its connections
    jumps: tuple[str, ...] = ()
    handler: str = ""
    retries: bool = False  # jumps to {error.source}
    anywhere: bool = False  # jumps to some other variable


class Flow:
    """`order`, `loops` and what is derived from them hold live nodes only."""

    def __init__(self, routes: Sequence[Route], links: Sequence[Link]) -> None:
        self.routes = {route.key: route for route in routes}
        self.links = links
        self._sources: dict[str, list[str]] = {}
        self.connected: dict[str, list[str]] = {key: [] for key in self.routes}
        for source, target in links:
            self.connected[source].append(target)
        self.outcomes = {route.key: self._outcomes(route) for route in routes}
        self.fixed_targets = {key: _targets(outcomes) for key, outcomes in self.outcomes.items()}
        self.targets = self.fixed_targets.copy()
        for route in routes:
            if route.retries:
                retries = [Outcome("jump", [call]) for call in self.error_sources(route.key)]
                self.outcomes[route.key] += retries
                self.targets[route.key] = _targets(self.outcomes[route.key])
        self.order = walk_order(["root"] if "root" in self.routes else [], self.targets)
        self.unpredictable = any(self.routes[key].anywhere for key in self.order)
        if self.unpredictable:
            self.order = walk_order(self.routes, self.targets)
        self.rank = {key: rank for rank, key in enumerate(self.order)}
        if len(self.order) < len(self.routes):
            self.targets = {key: self.targets[key] for key in self.order}

    def error_sources(self, key: str) -> list[str]:
        """What {error.source} can be at this node: the calls whose failure is the last one on a way there."""
        if key not in self._sources:
            calls = [call for node in self.after_failure(key) for call in self._handled_by.get(node, ())]
            self._sources[key] = calls or [call for calls in self._handled_by.values() for call in calls]
        return self._sources[key]

    def after_failure(self, key: str) -> list[str]:
        """The node, and those that lead to it from the nearest handlers."""
        handlers, back = self._handled_by, self._fixed_sources
        return reachable([key], lambda node: () if node in handlers and not self._relays(node) else back[node])

    def falls_to(self, key: str) -> list[str]:
        outcomes = self.outcomes[key]
        return outcomes[0].targets if outcomes and outcomes[0].kind == "fall" else []

    def named(self, bits: int) -> str:
        """The earliest node of a set."""
        return self.order[(bits & -bits).bit_length() - 1]

    @cached_property
    def sources(self) -> dict[str, list[str]]:
        return reverse(self.targets)

    @cached_property
    def groups(self) -> list[list[str]]:
        return components(self.order, self.sources)

    @cached_property
    def loops(self) -> list[list[str]]:
        """Each in walking order, so its entry is first."""
        loops = (group for group in self.groups if len(group) > 1 or group[0] in self.targets[group[0]])
        return [sorted(loop, key=self.rank.__getitem__) for loop in loops]

    @cached_property
    def loop_of(self) -> dict[str, frozenset[str]]:
        return {key: members for members in map(frozenset, self.loops) for key in members}

    @cached_property
    def bit(self) -> dict[str, int]:
        return {key: 1 << rank for key, rank in self.rank.items()}

    @cached_property
    def loop_bits(self) -> dict[frozenset[str], int]:
        return {self.loop_of[loop[0]]: sum(self.bit[key] for key in loop) for loop in self.loops}

    @cached_property
    def ahead(self) -> dict[str, int]:
        """Each node, and all that can run after it."""
        return gather(reversed(self.groups), self.targets, self.bit)

    @cached_property
    def branches(self) -> Branches:
        return Branches(self)

    @cached_property
    def stalls(self) -> list[Stall]:
        return find_stalls(self)

    @cached_property
    def _handled_by(self) -> dict[str, list[str]]:
        calls: dict[str, list[str]] = {}
        for route in self.routes.values():
            if route.handler in self.routes:
                calls.setdefault(route.handler, []).append(route.key)
        return calls

    @cached_property
    def _fixed_sources(self) -> dict[str, list[str]]:
        """Who leads to each node other than by failing."""
        return reverse(
            {
                key: [target for target in targets if target != self.routes[key].handler]
                for key, targets in self.fixed_targets.items()
            }
        )

    def _relays(self, handler: str) -> bool:
        """Whether this handler is also jumped to, as a shared one is by the handlers before it."""
        return any(handler in self.routes[source].jumps for source in self._fixed_sources[handler])

    def _outcomes(self, route: Route) -> list[Outcome]:
        """The fall-through comes first. A name that is no node has no outcome."""
        outcomes = []
        if route.falls:
            connected = self.connected[route.key]
            if "suspend" in connected:
                outcomes = [
                    Outcome("fall", [key for key in connected if key != "suspend"]),
                    Outcome("jump", ["suspend"]),
                ]
            else:
                outcomes = [Outcome("fall", connected)]
        for name in route.jumps:
            if name == SINK or name in self.routes:
                outcomes.append(Outcome("jump", [] if name == SINK else [name]))
        if route.handler == SINK or route.handler in self.routes:
            outcomes.append(Outcome("failure", [] if route.handler == SINK else [route.handler]))
        return outcomes


@lru_cache(maxsize=2)
def flow_of(routes: tuple[Route, ...], links: tuple[Link, ...]) -> Flow:
    """Remembered, because most edits leave the flow as it was, and the rest compare it with the one before."""
    return Flow(routes, links)


def _targets(outcomes: list[Outcome]) -> list[str]:
    if len(outcomes) == 1:
        return outcomes[0].targets
    return list(dict.fromkeys(target for outcome in outcomes for target in outcome.targets))
