"""The nodes that every completed run has been through."""

from collections import deque
from functools import reduce
from operator import and_, or_

from engine.analysis.flow.digraph import reachable, reverse
from engine.analysis.flow.routes import Routes


def unavoidable_nodes(flow: Routes, shortcuts: set[str]) -> set[str]:
    """The dominators of `end`, except that a join needs all of its predecessors.

    From a node in `shortcuts` a run may get to `end` by any way. A jump to {error.source} adds no way, since it leads
    only to a node that has run already. Sets of nodes are numbers, with a bit for each node.
    """
    if not {"root", "end"} <= flow.routes.keys():
        return set()
    onward = {key: [*targets, "end"] if key in shortcuts else targets for key, targets in flow.fixed_targets.items()}
    live = reachable(["root"], onward.__getitem__)
    if "end" not in live:
        return set()
    bits = {key: 1 << index for index, key in enumerate(live)}
    before, connected_from = reverse({key: onward[key] for key in live}), reverse(flow.connected)
    everything = (1 << len(live)) - 1
    needed = dict.fromkeys(live, everything) | {"root": bits["root"]}
    pending, queued = deque(live[1:]), set(live)
    while pending:
        key = pending.popleft()
        queued.remove(key)
        found = reduce(and_, (needed[source] for source in before[key]), everything) | bits[key]
        if flow.routes[key].kind == "join":
            found = reduce(or_, (needed.get(source, 0) for source in connected_from[key]), found)
        if found != needed[key]:
            needed[key] = found
            for target in onward[key]:
                if target not in queued:
                    queued.add(target)
                    pending.append(target)
    return {key for key in live if needed["end"] & bits[key]}
