"""Where each node can send a branch, what is live, and which nodes form loops."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import count
from typing import Literal, NamedTuple

from engine.analysis.flow.digraph import components, gather, reachable, reverse, runs_forward, walk_order
from engine.language.plan.node_plan import Route
from engine.language.statements import SINK

Link = tuple[str, str]


class Outcome(NamedTuple):
    kind: Literal["fall", "jump", "failure"]
    targets: list[str]


class Routes:
    """`order`, `loops` and what is derived from them hold live nodes only."""

    def __init__(self, routes: Sequence[Route], links: Sequence[Link]) -> None:
        self.routes = {route.key: route for route in routes}
        self.links = links
        self._sources: dict[str, list[str]] = {}
        self._handled_by: dict[str, list[str]] = {}  # for each handler, its calls
        self._jumped_to: set[str] = set()
        self.connected: dict[str, list[str]] = {key: [] for key in self.routes}
        for source, target in links:
            self.connected[source].append(target)
        self.falls_to = self.connected.copy()  # leaving out suspend, which is an outcome of its own
        self.fixed_targets = self.connected.copy()  # leaving out {error.source}
        self.joins: set[str] = set()  # live or not, like the islands
        self.islands: set[str] = set()
        retrying, going_anywhere = [], set()
        for key, kind, falls, jumps, handler, retries, anywhere, _ in routes:
            if kind == "join":
                self.joins.add(key)
            elif kind == "island":
                self.islands.add(key)
            if not falls:
                self.falls_to[key] = self.fixed_targets[key] = []
            elif "suspend" in self.connected[key]:
                self.falls_to[key] = [name for name in self.connected[key] if name != "suspend"]
            if handler in self.routes:
                self.fixed_targets[key] = [*self.fixed_targets[key], handler]
                self._handled_by.setdefault(handler, []).append(key)
            if jumps:
                self.fixed_targets[key] = [*self.fixed_targets[key], *filter(self.routes.__contains__, jumps)]
                self._jumped_to.update(jumps)
            if retries:
                retrying.append(key)
            if anywhere:
                going_anywhere.add(key)
        self.targets = self.fixed_targets | {key: self.fixed_targets[key] + self.error_sources(key) for key in retrying}
        self.order = walk_order(["root"] if "root" in self.routes else [], self.targets)
        self.unpredictable = bool(going_anywhere) and not going_anywhere.isdisjoint(self.order)
        if self.unpredictable:
            self.order = walk_order(self.routes, self.targets)
        self.rank = dict(zip(self.order, count()))
        if len(self.order) < len(self.routes):
            self.targets = {key: self.targets[key] for key in self.order}

    def error_sources(self, key: str) -> list[str]:
        """What {error.source} can be at this node: the calls whose failure is the last one on a way there."""
        handled_by = self._handled_by
        if key in handled_by and key not in self._jumped_to:
            return handled_by[key]
        if key not in self._sources:
            calls = [call for node in self.after_failure(key) for call in handled_by.get(node, ())]
            self._sources[key] = calls or [call for calls in handled_by.values() for call in calls]
        return self._sources[key]

    def after_failure(self, key: str) -> list[str]:
        """The node, and those that lead to it from the nearest handlers. A handler may pass a failure on."""
        handlers, relays = self._handled_by, self._jumped_to
        return reachable([key], lambda node: () if node in handlers and node not in relays else self._led_from[node])

    def forks_at(self, key: str) -> bool:
        targets = self.falls_to[key]
        return len(targets) > 1 and sum(target not in self.islands for target in targets) > 1

    def named(self, bits: int) -> str:
        """The earliest node of a set."""
        return self.order[(bits & -bits).bit_length() - 1]

    @cached_property
    def outcomes(self) -> dict[str, list[Outcome]]:
        return {key: self._outcomes(key) for key in self.order}

    @cached_property
    def has_loops(self) -> bool:
        return not runs_forward(self.rank, self.targets)

    @cached_property
    def sources(self) -> dict[str, list[str]]:
        return reverse(self.targets)

    @cached_property
    def toward_end(self) -> set[str]:
        """The nodes from which some run gets to `end`."""
        return set(reachable(["end"] if "end" in self.rank else [], self.sources.__getitem__))

    @cached_property
    def groups(self) -> list[list[str]]:
        return components(self.order, self.sources) if self.has_loops else [[key] for key in self.order]

    @cached_property
    def loops(self) -> list[list[str]]:
        """Each in walking order, so its entry is first."""
        if not self.has_loops:
            return []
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
    def _led_from(self) -> dict[str, list[str]]:
        """Who leads to each node other than by failing."""
        return reverse(
            {
                key: [target for target in targets if target != self.routes[key].handler]
                for key, targets in self.fixed_targets.items()
            }
        )

    def _outcomes(self, key: str) -> list[Outcome]:
        """The fall-through comes first and the failure last. A name that is no node has no outcome."""
        _, _, falls, jumps, handler, retries, _, _ = self.routes[key]
        outcomes = [Outcome("fall", self.falls_to[key])] if falls else []
        if falls and "suspend" in self.connected[key]:
            outcomes.append(Outcome("jump", ["suspend"]))
        for name in (*jumps, *self.error_sources(key)) if retries else jumps:
            if name == SINK or name in self.routes:
                outcomes.append(Outcome("jump", [] if name == SINK else [name]))
        if handler == SINK or handler in self.routes:
            outcomes.append(Outcome("failure", [] if handler == SINK else [handler]))
        return outcomes
