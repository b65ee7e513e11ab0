"""How two versions of a graph differ: in nodes, lines and connections. A rename is found, and shown as one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher, unified_diff
from itertools import islice, product, zip_longest
from typing import Any, Literal, NamedTuple

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.text_forms import json_text
from engine.base.values import Value
from engine.language.commands import PatchNode
from engine.language.graph.editor import Editor
from engine.language.model import Connection, Graph, Node
from engine.language.plan.entry import script_line
from engine.language.plan.graph_plan import GraphPlan

TYPE_KEY = "with type"  # no property can have this key

_MOST_PAIRS = 40_000  # of a node that went and one that came, tried as renames
_MOST_RENAMES = 50  # following each costs a pass over the graph
_LEAST_LIKENESS = 0.5
_LONGEST_SHOWN = 400


class Line(NamedTuple):
    key: str  # the property's path
    text: str  # as a script spells it
    is_text: bool = True  # a script spells the number 1 and the text "1" alike


class LineChange(NamedTuple):
    was: Line | None
    now: Line | None

    def to_json(self) -> dict[str, str]:
        shown = {side: line.text for side, line in self._asdict().items() if line}
        if self.was and self.now and self.was.text == self.now.text:
            shown["was" if self.was.is_text else "now"] += "  (as text)"
        return shown


class NodeChange(NamedTuple):
    before: Node | None
    after: Node | None
    lines: list[LineChange]

    @property
    def alias(self) -> str:
        node = self.after or self.before
        assert node is not None
        return node.alias

    @property
    def change(self) -> Literal["added", "removed", "renamed", "changed"]:
        if self.before is None or self.after is None:
            return "removed" if self.before else "added"
        return "changed" if self.before.alias == self.after.alias else "renamed"

    def to_json(self) -> dict[str, Any]:
        was = {"was": self.before.alias} if self.before and self.change == "renamed" else {}
        return {"node": self.alias, "change": self.change, **was, "lines": [line.to_json() for line in self.lines]}


class ConnectionChange(NamedTuple):
    """Its ends have the names that the later graph gives them."""

    before: Connection | None
    after: Connection | None

    @property
    def keys(self) -> tuple[str, str]:
        link = self.after or self.before
        assert link is not None
        return link.source.lower(), link.target.lower()

    def to_json(self) -> dict[str, Any]:
        link = self.after or self.before
        assert link is not None
        change = "changed" if self.before and self.after else "removed" if self.before else "added"
        sides = {side: _relations(each) for side, each in (("was", self.before), ("now", self.after)) if each}
        return {"source": link.source, "target": link.target, "change": change, **sides}


@dataclass(frozen=True, slots=True)
class Differences:
    nodes: list[NodeChange]
    connections: list[ConnectionChange]

    def __bool__(self) -> bool:
        return bool(self.nodes or self.connections)

    @property
    def renames(self) -> dict[str, str]:
        return {each.before.alias: each.alias for each in self.nodes if each.before and each.change == "renamed"}

    def to_json(self) -> dict[str, Any]:
        return {
            "nodes": [each.to_json() for each in self.nodes],
            "connections": [each.to_json() for each in self.connections],
        }


def differences_between(before: Graph, after: Graph, limits: Limits) -> Differences:
    """A line that only follows a rename is no change."""
    old_plan, new_plan = GraphPlan(before), GraphPlan(after)
    aligned, old_keys = renamed(before, _likely_renames(old_plan, new_plan), limits)
    aligned_plan, nodes = GraphPlan(aligned), []
    for key in sorted(aligned.nodes.keys() | after.nodes.keys()):
        followed, new = aligned.nodes.get(key), after.nodes.get(key)
        old = before.nodes[old_keys.get(key, key)] if followed else None
        if old is new and followed is old:
            continue
        lines = _changed_lines(lines_of(old_plan, old), lines_of(aligned_plan, followed), lines_of(new_plan, new))
        if (change := NodeChange(old, new, lines)).change != "changed" or lines:
            nodes.append(change)
    pairs = sorted(aligned.connections.keys() | after.connections.keys())
    links = (ConnectionChange(aligned.connections.get(pair), after.connections.get(pair)) for pair in pairs)
    return Differences(nodes, [each for each in links if _differ(each.before, each.after)])


def renamed(graph: Graph, renames: dict[str, str], limits: Limits) -> tuple[Graph, dict[str, str]]:
    """The graph with those of the renames that it can take, and the old key of each by its new one."""
    if not renames:
        return graph, {}
    editor, old_keys = Editor(graph, limits), {}
    for old, new in renames.items():
        with suppress(Problem):
            editor.apply(PatchNode(old, rename=new))
            old_keys[new.lower()] = old.lower()
    return editor.graph(), old_keys


def lines_of(graph_plan: GraphPlan, node: Node | None) -> list[Line]:
    if node is None:
        return []
    types = [] if node.types == ("untyped",) else [Line(TYPE_KEY, f"{TYPE_KEY} {', '.join(node.types)}")]
    properties = graph_plan.of(node).properties
    return types + [line for key in sorted(properties) for line in _flattened(key, properties[key])]


def as_patch(changes: dict[str, Any], most: int) -> list[str]:
    """`Differences.to_json()`, masked if need be, as the rows of a patch."""
    rows = []
    for node in changes["nodes"]:
        name = f"{node['was']} to {node['node']}" if "was" in node else node["node"]
        rows.append(f"{node['change']} node {name}")
        rows += (clip(row, _LONGEST_SHOWN) for line in node["lines"] for row in _patch_rows(line))
    for link in changes["connections"]:
        for sign, side in (("-", "was"), ("+", "now")):
            if side in link:
                rows.append(f"{sign} connect {link['source']} to {link['target']} with {link[side]}")
    return rows if len(rows) <= most else [*rows[:most], f"… and {len(rows) - most} more lines"]


def _patch_rows(line: dict[str, str]) -> Iterator[str]:
    was, now = (line[side].split("\n") if side in line else [] for side in ("was", "now"))
    rows = islice(unified_diff(was, now, n=2, lineterm=""), 2, None)
    return (f"{row[0]} {row[1:]}" for row in rows if not row.startswith("@@"))


def _flattened(key: str, value: Value) -> Iterator[Line]:
    if type(value) is dict and value:
        for name in sorted(value):
            yield from _flattened(f"{key}.{name}", value[name])
        return
    is_listed = type(value) is list and bool(value)
    for item in value if is_listed else [value]:
        is_text = type(item) is str
        yield Line(key, script_line(key, item if is_text else json_text(item), is_listed), is_text)


def _changed_lines(old: list[Line], followed: list[Line], new: list[Line]) -> list[LineChange]:
    """`followed` is `old` with the renames applied, line for line."""
    by_key: dict[str, tuple[list[Line], list[Line], list[Line]]] = {}
    for side, lines in enumerate((old, followed, new)):
        for line in lines:
            by_key.setdefault(line.key, ([], [], []))[side].append(line)
    changes = []
    for written, compared, now in by_key.values():
        opcodes = SequenceMatcher(None, compared, now).get_opcodes() if now not in (written, compared) else []
        for kind, start, end, new_start, new_end in opcodes:
            if kind != "equal":
                pairs = zip_longest(written[start:end], now[new_start:new_end])
                changes += [LineChange(*pair) for pair in pairs if pair[0] != pair[1]]
    return changes


def _likely_renames(old_plan: GraphPlan, new_plan: GraphPlan) -> dict[str, str]:
    """A node that went and one that came are the same if they have one skill, and most lines or neighbours."""
    old, new = old_plan.graph.nodes, new_plan.graph.nodes
    renames = {node.alias: new[key].alias for key, node in old.items() if key in new and new[key].alias != node.alias}
    gone, come = (sorted(a.keys() - b.keys() - {"root", "end"}) for a, b in ((old, new), (new, old)))
    if 0 < len(gone) * len(come) <= _MOST_PAIRS:
        traits = {key: _traits(old_plan, key) for key in gone} | {key: _traits(new_plan, key) for key in come}
        pairs = [(a, b) for a, b in product(gone, come) if old[a].skill == new[b].skill]
        paired: set[str] = set()
        for likeness, a, b in sorted(((_likeness(traits[a], traits[b]), a, b) for a, b in pairs), reverse=True):
            if likeness >= _LEAST_LIKENESS and paired.isdisjoint((a, b)):
                paired |= {a, b}
                renames[old[a].alias] = new[b].alias
    return dict(islice(renames.items(), _MOST_RENAMES))


class _Traits(NamedTuple):
    words: set[str]  # of its lines, with its own name left out
    neighbours: set[str]


def _traits(graph_plan: GraphPlan, key: str) -> _Traits:
    graph, node = graph_plan.graph, graph_plan.graph.nodes[key]
    texts = (line.text for line in lines_of(graph_plan, node) if line.key not in ("skill", TYPE_KEY))
    words = {word.replace(f"{node.alias}.", ".") for text in texts for word in text.split()} - {"->"}
    sources, targets = graph.predecessors.get(key, ()), graph.successors.get(key, ())
    return _Traits(words, {*(f"from {each}" for each in sources), *(f"to {each}" for each in targets)})


def _likeness(a: _Traits, b: _Traits) -> float:
    """Neighbours count for less than lines: a new node may well take the place of an old one."""
    place = _shared(a.neighbours, b.neighbours)
    return 0.75 * _shared(a.words, b.words) + 0.25 * place if a.words or b.words else place


def _shared(a: set[str], b: set[str]) -> float:
    return len(a & b) / (len(a | b) or 1)


def _differ(old: Connection | None, new: Connection | None) -> bool:
    return old is None or new is None or old.relations != new.relations


def _relations(link: Connection) -> str:
    return ", ".join(
        f"{each.type} {json_text(each.properties)}" if each.properties else each.type for each in link.relations
    )
