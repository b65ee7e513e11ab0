"""What a picture of a graph shows, before anything has a place."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from engine.analysis.checks.digraph import reachable
from engine.analysis.checks.entries import ERROR_SOURCE
from engine.analysis.checks.environment import Environment
from engine.analysis.checks.facts import DICTIONARY, PROVIDER, Facts, Mention, route_of
from engine.analysis.checks.flow import Flow
from engine.analysis.checks.review import Review
from engine.authoring.pictures.styles import STYLES
from engine.base.limits import Limits
from engine.language import model as graphs
from engine.language.model import Graph

Mask = Callable[[str], str]
EdgeKind = Literal["connection", "jump", "exception", "reference"]  # a run never walks a reference

_KINDS = {
    graphs.MAPPER: "mapper",
    graphs.MATH: "math",
    graphs.FETCHER: "fetcher",
    graphs.TASK: "task",
    graphs.EXTENSION: "extension",
    graphs.JOIN: "join",
    graphs.ISLAND: "island",
    graphs.SUSPEND: "suspend",
    graphs.RESUME: "resume",
    DICTIONARY: "dictionary",
    PROVIDER: "provider",
}
_DIGITS = re.compile(r"[0-9]+")
# Nothing is configured, so that a picture never holds a configured value.
_NOWHERE = Environment(tuple, tuple, tuple, lambda key: None, Limits(), lambda graph, node: False)


class Box(NamedTuple):
    key: str
    name: str
    kind: str  # a key of STYLES
    caption: str  # one line on what it does
    knowledge: bool  # looked up by other nodes, rather than walked


class Edge(NamedTuple):
    source: str
    target: str
    kind: EdgeKind
    label: str


class Picture(NamedTuple):
    title: str
    boxes: list[Box]  # in the order in which a run meets them
    edges: list[Edge]


def picture_of(graph: Graph, mask: Mask = str) -> Picture:
    """`mask` hides secrets in captions and labels, before they are cut or escaped."""
    review = Review(twin(graph, "picture"), _NOWHERE)
    routes = (route_of(facts, review.statements(facts)) for facts in review.facts.values())
    flow = Flow(
        [route._replace(anywhere=False) for route in routes],
        sorted(graph.connections, key=lambda pair: _natural(pair[1])),
    )
    knowledge = _knowledge(graph, review, flow)
    keys = [*flow.order, *sorted(graph.nodes.keys() - flow.rank.keys(), key=_natural)]
    boxes = []
    for key in keys:
        facts = review.facts[key]
        kind = _kind(facts, key in knowledge, key in review.users)
        boxes.append(Box(key, mask(facts.alias), kind, _one_line(mask(_caption(facts, kind))), key in knowledge))
    edges = [edge for key in keys for edge in _edges_from(key, review, flow, knowledge)]
    edges = [edge._replace(label=_one_line(mask(edge.label))) for edge in edges]
    return Picture(_one_line(mask(graph.root_text("name"))), boxes, edges)


def twin(graph: Graph, purpose: str) -> Graph:
    """The checker keeps its facts beside each node. Those from another environment or thread go beside a copy."""
    nodes = {
        key: node.derived.setdefault(purpose, graphs.Node(node.alias, node.types, node.properties))
        for key, node in graph.nodes.items()
    }
    return Graph(nodes, graph.connections, graph.repeated_connections)


def _knowledge(graph: Graph, review: Review, flow: Flow) -> set[str]:
    idle = graph.nodes.keys() - flow.rank.keys() - {"end"}
    islands = [key for key, facts in review.facts.items() if facts.role == graphs.ISLAND and key not in ("root", "end")]
    held = reachable(islands, lambda key: [each for each in graph.successors.get(key, ()) if each in idle])
    looked_up = (key for key in idle if review.facts[key].role in (DICTIONARY, PROVIDER) or key in review.users)
    return {*held, *looked_up}


def _kind(facts: Facts, is_knowledge: bool, is_used: bool) -> str:
    if facts.key in ("root", "end"):
        return facts.key
    if not facts.role:
        return "data" if is_knowledge else "plain"
    if facts.role == graphs.MATH:
        if is_knowledge and is_used:
            return "module"
        if _condition(facts):
            return "decision"
    return _KINDS.get(facts.role, "unknown")


def _caption(facts: Facts, kind: str) -> str:
    node, title = facts.node, STYLES[kind].title
    match kind:
        case "root" | "end" if node.skill:
            return f"{title} · {_KINDS.get(node.skill, node.skill)}"
        case "decision":
            return f"if {_condition(facts)}"
        case "provider":
            path = node.text("url").rpartition("://")[2]
            return f"{node.text('method')} {path[max(path.find('/'), 0) :]}".strip() or title
        case "mapper":
            detail = _counted(len(node.lines("mapping")), "mapping")
        case "math" | "module":
            detail = _counted(len(node.lines("statement")), "statement")
        case "fetcher":
            detail = ", ".join(node.lines("dictionary"))
        case "task" | "extension":
            detail = node.text(kind)
        case "suspend":
            detail = node.text("ttl")
        case "unknown":
            return node.skill or title
        case _:
            detail = ""
    if "for_each" in facts.by_key:
        title = f"{title} for each"
    return f"{title} · {detail}" if detail else title


def _condition(facts: Facts) -> str:
    tests = (entry for entry in facts.statements if entry.written.lstrip()[:3].upper() == "IF:")
    return next((entry.written.lstrip()[3:].strip().partition("\n")[0] for entry in tests), "")


def _edges_from(key: str, review: Review, flow: Flow, knowledge: set[str]) -> list[Edge]:
    """One edge to each target, and one more to the handler. A jump takes the place of a connection beside it."""
    facts, graph = review.facts[key], review.graph
    edges: dict[str, Edge] = {}
    for target in sorted(graph.successors.get(key, ()), key=_natural):
        walked = flow.routes[key].falls and key not in knowledge and target not in knowledge
        label = ", ".join(relation.type for relation in graph.connections[key, target].relations)
        edges[target] = Edge(key, target, "connection" if walked else "reference", label)
    for target in facts.uses:
        if target in graph.nodes and target != key:
            edges.setdefault(target, Edge(key, target, "reference", "uses"))
    if key not in knowledge:
        for target, words in _jumps(facts, review, flow).items():
            relation = edges[target].label if (key, target) in graph.connections else ""
            label = "/".join(words) + ("" if relation in ("", "then") else f" · {relation}")
            edges[target] = Edge(key, target, "jump", label)
    handler = flow.routes[key].handler
    return [*edges.values(), *([Edge(key, handler, "exception", "on error")] if handler in graph.nodes else [])]


def _jumps(facts: Facts, review: Review, flow: Flow) -> dict[str, dict[str, None]]:
    """For each target, the words that lead there. A module's jumps belong to the node that executes it."""
    holders = [facts, *(review.facts[key] for key in facts.executes if key in review.facts)]
    mentions: list[Mention] = [mention for holder in holders for mention in holder.mentions]
    jumps: dict[str, dict[str, None]] = {}
    for _, word, name in mentions:
        if word in ("THEN", "ELSE", "NEXT"):
            for target in flow.error_sources(facts.key) if name == ERROR_SOURCE else [name.lower()]:
                if target in review.facts:
                    jumps.setdefault(target, {})[word] = None
    return jumps


def _natural(key: str) -> tuple[bool, str, str]:
    """Sorts step-2 before step-10, and `end` last."""
    return key == "end", _DIGITS.sub(lambda match: match[0].zfill(12), key), key


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _one_line(text: str) -> str:
    """Also without the control characters that XML cannot hold."""
    return " ".join("".join(char if char.isprintable() else " " for char in text[:400]).split())
