"""Which nodes a run can reach, and which every completed run has been through."""

from collections import deque
from functools import reduce
from operator import and_, or_
from typing import NamedTuple

from engine.analysis.contracts.moves import Behaviour
from engine.language.model import ISLAND, JOIN, RESUME, Graph
from engine.language.statements import next_target

_RETRY = "{error.source}"  # leads only to a node that has run already
_ANYWHERE = "*"


class Routes(NamedTuple):
    live: list[str]  # nearest to the root first
    unavoidable: set[str]


def find_routes(graph: Graph, behaviours: dict[str, Behaviour]) -> Routes:
    """In a graph that cannot complete, such as a draft, every node is live and none is unavoidable."""
    onward = {key: _onward(key, graph, behaviours[key]) for key in graph.nodes}
    live = ["root"] if "root" in onward else []
    seen = {*live, _ANYWHERE}
    for key in live:
        for target in onward[key]:
            if target not in seen:
                seen.add(target)
                live.append(target)
    unavoidable = _unavoidable(graph, live, onward) if "end" in seen else set()
    if "end" not in seen or any(_ANYWHERE in onward[key] for key in live):
        live += [key for key in graph.nodes if key not in seen]
    return Routes(live, unavoidable)


def _onward(key: str, graph: Graph, behaviour: Behaviour) -> list[str]:
    node = graph.nodes[key]
    if key == "end" or node.skill == ISLAND:
        return []
    targets = sorted(graph.successors.get(key, ())) if behaviour.falls_through else []
    names = [next_target(jump.text) for jump in behaviour.jumps if jump.text != _RETRY]
    if node.skill is not None and node.text("exception"):
        names.append(node.text("exception"))
    targets += [name.lower() for name in names if graph.find(name)]
    if "end" in graph.nodes and any("{" in name for name in names):
        targets += ["end", _ANYWHERE]
    elif "end" in graph.nodes and node.skill == RESUME:
        targets.append("end")  # a resumed run skips whatever ran before its pause
    return targets


def _unavoidable(graph: Graph, live: list[str], onward: dict[str, list[str]]) -> set[str]:
    """The dominators of `end`, as bit sets, except that a join needs all of its predecessors."""
    bits = {key: 1 << index for index, key in enumerate(live)}
    before: dict[str, list[str]] = {key: [] for key in live}
    for key in live:
        for target in onward[key]:
            before.get(target, []).append(key)
    everything = (1 << len(live)) - 1
    needed = dict.fromkeys(live, everything) | {"root": bits["root"]}
    pending, queued = deque(live[1:]), set(live)
    while pending:
        key = pending.popleft()
        queued.remove(key)
        found = reduce(and_, (needed[source] for source in before[key]), everything) | bits[key]
        if graph.nodes[key].skill == JOIN and key != "end":
            found = reduce(or_, (needed.get(source, 0) for source in graph.predecessors.get(key, ())), found)
        if found != needed[key]:
            needed[key] = found
            for target in onward[key]:
                if target not in queued and target != _ANYWHERE:
                    queued.add(target)
                    pending.append(target)
    return {key for key in live if needed["end"] & bits[key]}
