"""Two people's edits of one graph, the second made without sight of the first."""

from __future__ import annotations

from typing import Any

from engine.base.limits import Limits
from engine.language.graph.differences import Differences, NodeChange, lines_of, renamed
from engine.language.model import Graph, Node
from engine.language.plan.graph_plan import GraphPlan


def erases(theirs: Differences, mine: Differences) -> bool:
    """Whether the later edit takes back any part of the earlier one."""
    changed = {each.before.key: each for each in mine.nodes if each.before}
    arrived = {each.alias.lower() for each in mine.nodes if each.change in ("added", "renamed")}
    for their in theirs.nodes:
        if their.after is None:
            if their.alias.lower() in arrived:
                return True
        elif (my := changed.get(their.after.key)) and _erases_in_node(their, my):
            return True
    old_keys = {new.lower(): old.lower() for old, new in mine.renames.items()}
    my_links = {tuple(old_keys.get(key, key) for key in each.keys): each for each in mine.connections}
    for their_link in theirs.connections:
        if my_link := my_links.get(their_link.keys):
            known, present, left = (list(each.relations if each else ()) for each in (*their_link, my_link.after))
            touched = (each for each in known + present if (each in known) != (each in present))
            if any((each in left) != (each in present) for each in touched):
                return True
    return False


def _erases_in_node(their: NodeChange, my: NodeChange) -> bool:
    if my.after is None or their.change == my.change == "renamed":
        return True
    written = {each.now for each in their.lines if each.now}
    removed = {each.was for each in their.lines if each.was}
    if any(each.was in written or each.now in removed for each in my.lines):
        return True
    # They may only have put the lines in another order.
    keys = {line.key for line in written & removed}
    alone = GraphPlan(Graph())
    return any(
        [line for line in lines_of(alone, their.before) if line.key == key]
        == [line for line in lines_of(alone, my.after) if line.key == key]
        for key in keys
    )


def without_theirs(
    known: Graph, before: Graph, after: Graph, theirs: Differences, mine: Differences, limits: Limits
) -> Graph:
    """`known` with my edit, from `before` to `after`, and still without theirs, from `known` to `before`."""
    known = renamed(renamed(known, theirs.renames, limits)[0], mine.renames, limits)[0]
    before = renamed(before, mine.renames, limits)[0]
    nodes = _merged(known.nodes, before.nodes, after.nodes)
    links = _merged(known.connections, before.connections, after.connections)
    graph = Graph(nodes, {pair: link for pair, link in links.items() if pair[0] in nodes and pair[1] in nodes})
    return renamed(graph, {new: old for old, new in theirs.renames.items()}, limits)[0]


def _merged(known: Any, before: Any, after: Any) -> Any:
    """None is for absent."""
    if before == after:
        return known
    if known == before:
        return after
    kinds = {type(known), type(before), type(after)}
    if kinds == {Node}:
        types = _merged(known.types, before.types, after.types)
        return Node(after.alias, types, _merged(known.properties, before.properties, after.properties))
    if kinds == {dict}:
        merged = {key: _merged(known.get(key), before.get(key), after.get(key)) for key in known | before | after}
        return {key: value for key, value in merged.items() if value is not None}
    if kinds == {list}:
        return [each for each in known if each in after or each not in before] + [
            each for each in after if each not in before
        ]
    return None if after is None else known
