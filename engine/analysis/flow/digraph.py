"""Plain graph algorithms, none recursive. A set of nodes is a number with one bit for each."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

Edges = Mapping[str, Sequence[str]]

_GO_BACK = ""  # on the stack of a walk, under the targets of a node


def reverse(edges: Edges) -> dict[str, list[str]]:
    back: dict[str, list[str]] = {node: [] for node in edges}
    for node, targets in edges.items():
        for target in targets:
            back[target].append(node)
    return back


def reachable(starts: Iterable[str], following: Callable[[str], Iterable[str]]) -> list[str]:
    """The starts and all that they lead to, nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for node in found:
        for target in following(node):
            if target not in seen:
                seen.add(target)
                found.append(target)
    return found


def walk_order(starts: Iterable[str], edges: Edges) -> list[str]:
    """The reachable nodes, each before its targets unless a cycle prevents it."""
    finished, seen = [], set()
    way_here: list[str] = []
    pending = [None, *reversed(list(starts))]
    for node in iter(pending.pop, None):
        if node == _GO_BACK:
            finished.append(way_here.pop())
        elif node not in seen:
            seen.add(node)
            way_here.append(node)
            pending.append(_GO_BACK)
            pending += edges[node]
    return finished[::-1]


def runs_forward(rank: Mapping[str, int], edges: Edges) -> bool:
    """Whether every edge leads to a later node, so that there is no cycle."""
    for node, place in rank.items():
        for target in edges[node]:
            if rank[target] <= place:
                return False
    return True


def components(order: Sequence[str], back: Edges) -> list[list[str]]:
    """The sets of nodes that all reach each other, upstream first. `order` is a `walk_order` of the graph."""
    groups, placed = [], set()
    for first in order:
        if first not in placed:
            placed.add(first)
            group = [first]
            for node in group:
                for source in back[node]:
                    if source not in placed:
                        placed.add(source)
                        group.append(source)
            groups.append(group)
    return groups


def gather(groups: Iterable[Sequence[str]], edges: Edges, own: Mapping[str, int]) -> dict[str, int]:
    """For each node, the union of `own` over itself and all that it reaches. `groups` come downstream first."""
    gathered: dict[str, int] = {}
    for group in groups:
        bits = 0
        for node in group:
            if node in own:
                bits |= own[node]
            for target in edges[node]:
                if more := gathered.get(target):
                    bits = bits | more if bits else more
        for node in group:
            gathered[node] = bits
    return gathered


def gather_forward(order: Sequence[str], edges: Edges, own: Mapping[str, int]) -> dict[str, int] | None:
    """As `gather`, in one pass. None unless every edge leads to a later node of `order`."""
    gathered: dict[str, int] = {}
    try:
        for node in reversed(order):
            bits = own[node]
            for target in edges[node]:
                bits |= gathered[target]
            gathered[node] = bits
    except KeyError:
        return None
    return gathered


def positions(bits: int) -> Iterator[int]:
    """The set bits, lowest first."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
