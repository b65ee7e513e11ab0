"""Forks: which nodes their branches share, and which run side by side."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from engine.analysis.flow.digraph import (
    components,
    gather,
    gather_forward,
    reachable,
    reverse,
    runs_forward,
    walk_order,
)
from engine.analysis.flow.routes import Routes


class Merge(NamedTuple):
    fork: str
    node: str  # the first that two branches share on the way to `end`
    heads: tuple[str, ...]  # the first node of each branch that gets there


class Branches:
    def __init__(self, flow: Routes) -> None:
        self._flow = flow
        self.fanning: dict[str, list[str]] = {}  # nodes that fall through to targets of their own jumps, and those
        self.forks: dict[str, list[str]] = {}  # the other nodes that start several branches, and the first nodes
        for key in flow.order:
            if len(targets := flow.falls_to[key]) > 1:
                self._classify(key, [target for target in targets if target not in flow.islands])

    @cached_property
    def merges(self) -> list[Merge]:
        flow, merges = self._flow, []
        for fork, branches in self._branches.items():
            shared = _shared(branches)[1]
            if shared and not self._onward[flow.named(shared)] & flow.bit.get("end", 0):
                shared &= self._toward_end
            if shared:
                first = flow.named(shared)
                heads = (
                    head for head, nodes in zip(self.forks[fork], branches, strict=True) if nodes & flow.bit[first]
                )
                merges.append(Merge(fork, first, tuple(heads)))
        return merges

    def parallel_to(self, key: str) -> int:
        """The nodes that may run at the same time as this one, in either order."""
        if not self.forks:
            return 0
        return self._in_siblings[key] & ~(self._onward[key] | self._behind[key])

    def _classify(self, key: str, heads: list[str]) -> None:
        route = self._flow.routes[key]
        if len(heads) < 2:
            return
        jumps = {*route.jumps, route.handler, *(self._flow.error_sources(key) if route.retries else ())}
        if both := [head for head in heads if head in jumps]:
            self.fanning[key] = both
        elif len(heads := [head for head in heads if head not in self._flow.joins]) > 1:
            self.forks[key] = heads

    @cached_property
    def _toward_end(self) -> int:
        return sum(map(self._flow.bit.__getitem__, self._flow.toward_end))

    @cached_property
    def _edges(self) -> dict[str, list[str]]:
        """Fall-through only, and never into a join or an island."""
        flow = self._flow
        stops = flow.joins | flow.islands
        edges = {key: flow.falls_to[key] for key in flow.order}
        for key, targets in edges.items() if stops else ():
            if stops.issuperset(targets):
                edges[key] = []
            elif not stops.isdisjoint(targets):
                edges[key] = [target for target in targets if target not in stops]
        return edges

    @cached_property
    def _back(self) -> dict[str, list[str]]:
        return reverse(self._edges)

    @cached_property
    def _groups(self) -> list[list[str]]:
        if runs_forward(self._flow.rank, self._edges):
            return [[key] for key in self._flow.order]
        return components(walk_order(self._flow.order, self._edges), self._back)

    @cached_property
    def _onward(self) -> dict[str, int]:
        order, bit = self._flow.order, self._flow.bit
        return gather_forward(order, self._edges, bit) or gather(reversed(self._groups), self._edges, bit)

    @cached_property
    def _behind(self) -> dict[str, int]:
        return gather(self._groups, self._back, self._flow.bit)

    @cached_property
    def _branches(self) -> dict[str, list[int]]:
        branches = {}
        for fork, heads in self.forks.items():
            onward, bit = self._onward, self._flow.bit[fork]
            branches[fork] = [self._short_of(fork, head) if onward[head] & bit else onward[head] for head in heads]
        return branches

    def _short_of(self, fork: str, head: str) -> int:
        """A branch that comes round to its fork."""
        bit = self._flow.bit
        nodes = reachable([head], lambda key: (target for target in self._edges[key] if target != fork))
        return sum(bit[key] for key in nodes)

    @cached_property
    def _in_siblings(self) -> dict[str, int]:
        """For each node, what belongs only to the siblings of a branch that it is on."""
        at_heads: dict[str, int] = {}
        for fork, branches in self._branches.items():
            every, shared = _shared(branches)
            exclusive = every ^ shared
            for head, nodes in zip(self.forks[fork], branches, strict=True):
                at_heads[head] = at_heads.get(head, 0) | exclusive & ~nodes
        return gather(self._groups, self._back, at_heads)


def _shared(branches: list[int]) -> tuple[int, int]:
    """The nodes that are in any branch, and those in more than one."""
    every = shared = 0
    for nodes in branches:
        shared |= every & nodes
        every |= nodes
    return every, shared
