"""Pauses that come while another branch is under way. A record saves one pause point, and no running branch."""

from collections.abc import Iterator
from functools import reduce
from operator import and_, or_
from typing import Literal, NamedTuple

from engine.analysis.flow.control import ControlFlow
from engine.analysis.flow.digraph import components, gather, positions, reachable, reverse, walk_order


class LostBranch(NamedTuple):
    pause: str
    fork: str
    node: str  # on the other branch
    cause: Literal["pauses", "waits", "comes later"]


def lost_branches(flow: ControlFlow, waiting: int) -> Iterator[LostBranch]:
    """At most one for each pause. `waiting` are the nodes that make a call or have a DELAY."""
    pauses = sum(flow.bit[key] for key in set(flow.sources.get("suspend", ())))
    if not pauses or not flow.branches.forks:
        return
    search, found = _Search(flow, pauses, waiting), 0
    for fork, heads in reversed(flow.branches.forks.items()):  # the innermost fork explains it best
        branches = [search.branch(fork, head) for head in heads]
        every = reduce(or_, branches)
        for rank in positions(pauses & every & ~reduce(and_, branches)):
            pause = flow.order[rank]
            if found & flow.bit[pause]:
                continue
            own = reduce(or_, (nodes for nodes in branches if nodes & flow.bit[pause]))
            if lost := search.lost_beside(pause, fork, own, every & ~own):
                found |= flow.bit[pause] | flow.bit[lost.node]
                yield lost


class _Search:
    def __init__(self, flow: ControlFlow, pauses: int, waiting: int) -> None:
        self._flow, self._pauses, self._waiting = flow, pauses, waiting
        # Without {error.source}: a handler that branches share sends each failure back to its own branch.
        self._edges = {key: [each for each in flow.fixed_targets[key] if each != "suspend"] for key in flow.order}
        self._back = reverse(self._edges)
        groups = components(walk_order(flow.order, self._edges), self._back)
        self._ahead = gather(reversed(groups), self._edges, flow.bit)
        self._behind = gather(groups, self._back, flow.bit)
        self._joins = sum(flow.bit[key] for key in flow.order if flow.routes[key].kind == "join")

    def branch(self, fork: str, head: str) -> int:
        """All that can follow from the head, by jumps and through joins too, short of coming round to the fork."""
        if not self._ahead[head] & self._flow.bit[fork]:
            return self._ahead[head]
        nodes = reachable([head], lambda key: (target for target in self._edges[key] if target != fork))
        return sum(map(self._flow.bit.__getitem__, nodes))

    def lost_beside(self, pause: str, fork: str, own: int, others: int) -> LostBranch | None:
        flow = self._flow
        if rivals := others & self._pauses:
            return LostBranch(pause, fork, flow.named(rivals), "pauses")
        # Work that no later join needs, such as a notification, goes on after the reply and is not missed.
        later_joins = (flow.order[rank] for rank in positions(self._joins & self._ahead[pause]))
        needed = others & reduce(or_, map(self._behind.__getitem__, later_joins), 0)
        if slow := needed & self._waiting:
            return LostBranch(pause, fork, flow.named(slow), "waits")
        leading = own & self._behind[pause]
        if not needed or leading & self._waiting or any(leading & loop for loop in flow.loop_bits.values()):
            return None
        # Branches that never wait take a step each in turn, and `suspend` is one step after the pause point.
        late = needed & ~self._within(fork, leading.bit_count() + 1)
        return LostBranch(pause, fork, flow.named(late), "comes later") if late else None

    def _within(self, fork: str, steps: int) -> int:
        reached, front = 0, {fork}
        for _ in range(steps):
            front = {target for key in front for target in self._edges[key] if not reached & self._flow.bit[target]}
            reached |= sum(map(self._flow.bit.__getitem__, front))
        return reached
