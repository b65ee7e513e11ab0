"""What a picture of a graph shows, before anything has a place."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from engine.analysis.flow.digraph import reachable
from engine.analysis.flow.routes import Routes
from engine.authoring.pictures.styles import STYLES
from engine.language import model as graphs
from engine.language.dialects import MERCURY_4_11, Dialect
from engine.language.model import Graph
from engine.language.plan.call_policy import Policy, policy_of
from engine.language.plan.entry import ERROR_SOURCE, Entry
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import DICTIONARY, PROVIDER, Context, NodePlan
from engine.language.plan.skills import SKILLS
from engine.language.preference import asks_for_background
from engine.language.timing import DEADLINE, WAKE_AFTER, has_deadline, waking_nodes
from engine.language.webhooks import SIGNATURE, asks_for_signature
from engine.runtime.urls import host_of

Mask = Callable[[str], str]
EdgeKind = Literal["connection", "jump", "exception", "reference"]  # a run never walks a reference

_DIGITS = re.compile(r"[0-9]+")
_VARIABLE = re.compile(r"(?<!\$)\{(?:[\w\[\]-]+\.)+([\w\[\]-]+)\}")


class Box(NamedTuple):
    key: str
    name: str
    kind: str  # a key of STYLES
    caption: str  # one line on what it does
    knowledge: bool  # looked up by other nodes, rather than walked
    manner: str = ""  # the part of the caption that says how it runs: for each, all pages, retries, its times


class Edge(NamedTuple):
    source: str
    target: str
    kind: EdgeKind
    label: str


class Picture(NamedTuple):
    title: str
    boxes: list[Box]  # in the order in which a run meets them
    edges: list[Edge]


def picture_of(graph: Graph, mask: Mask = str, dialect: Dialect = MERCURY_4_11) -> Picture:
    """`mask` hides secrets in captions and labels, before they are cut or escaped.

    `dialect` is that of a graph which names none.
    """
    # No settings are filled in, so that a picture never holds a configured value.
    graph_plan = GraphPlan(graph, Context(dialect=dialect))
    flow = Routes(
        [plan.route._replace(anywhere=False) for plan in graph_plan.nodes.values()],
        sorted(graph.connections, key=lambda pair: _natural(pair[1])),
    )
    knowledge = _knowledge(graph, graph_plan, flow)
    keys = [*flow.order, *sorted(graph.nodes.keys() - flow.rank.keys(), key=_natural)]
    boxes, waking = [], set(waking_nodes(graph))
    for key in keys:
        plan = graph_plan.nodes[key]
        kind = _kind(plan, key in knowledge, key in graph_plan.users)
        policy = policy_of(plan, graph_plan)
        caption, manner = (
            _one_line(mask(" · ".join(filter(None, (*_times(plan, plan.alias in waking), text)))))
            for text in (_caption(plan, kind, policy), _manner(plan, kind, policy))
        )
        boxes.append(Box(key, mask(plan.alias), kind, caption, key in knowledge, manner))
    edges = [edge for key in keys for edge in _edges_from(key, graph_plan, flow, knowledge)]
    edges = [edge._replace(label=_one_line(mask(edge.label))) for edge in edges]
    return Picture(_one_line(mask(graph.root_text("name"))), boxes, edges)


def _knowledge(graph: Graph, graph_plan: GraphPlan, flow: Routes) -> set[str]:
    idle = graph.nodes.keys() - flow.rank.keys() - {"end"}
    islands = [
        key for key, plan in graph_plan.nodes.items() if plan.role == graphs.ISLAND and key not in ("root", "end")
    ]
    held = reachable(islands, lambda key: [each for each in graph.successors.get(key, ()) if each in idle])
    looked_up = (key for key in idle if graph_plan.nodes[key].role in (DICTIONARY, PROVIDER) or key in graph_plan.users)
    return {*held, *looked_up}


def _kind(plan: NodePlan, is_knowledge: bool, is_used: bool) -> str:
    if plan.key in ("root", "end"):
        return plan.key
    if not plan.role:
        return "data" if is_knowledge else "plain"
    if plan.python is not None and plan.server is None:
        return "python"
    if plan.is_async:
        return "async"
    if plan.role == graphs.MATH:
        if is_knowledge and is_used:
            return "module"
        if _condition(plan):
            return "decision"
    return plan.declaration.short_name


def _caption(plan: NodePlan, kind: str, policy: Policy) -> str:
    node, title = plan.node, STYLES[kind].title
    if kind == "root" and asks_for_signature(node):
        title = f"{title} · signed by {node.text(SIGNATURE) or 'nobody'}"
    match kind:
        case "root" | "end" if node.skill:
            return f"{title} · {plan.declaration.short_name if plan.role in SKILLS else node.skill}"
        case "decision":
            return f"if {_condition(plan)}"
        case "provider":
            return _provider_caption(plan, policy) or title
        case "mapper":
            detail = _counted(len(plan.lines("mapping")), "mapping")
        case "math" | "module":
            detail = _counted(len(plan.lines("statement")), "statement")
        case "fetcher":
            detail = ", ".join(entry.text for entry in plan.lines("dictionary"))
        case "task" if plan.server is not None:
            detail = f"{plan.text('task')} at {host_of(plan.server.url)}"
        case "task" | "extension":
            detail = plan.text(kind)
        case "async":
            detail = plan.text("extension")
        case "python":
            detail = plan.text("task")
        case "suspend":
            detail = plan.text("ttl")
        case "unknown":
            return node.skill or title
        case _:
            detail = ""
    if plan.iterates:
        title = f"{title} {_manner(plan, kind, policy)}"
    return f"{title} · {detail}" if detail else title


def _times(plan: NodePlan, wakes: bool) -> tuple[str, str, str]:
    """They lead a caption, since a narrow box shows only its start."""
    node, wake_after = plan.node, plan.node.text(WAKE_AFTER) if wakes else ""
    return (
        "in the background" if asks_for_background(node) else "",
        f"within {node.text(DEADLINE)}" if has_deadline(node) else "",
        wake_after and f"wakes after {wake_after}",
    )


def _provider_caption(plan: NodePlan, policy: Policy) -> str:
    """A narrow box shows only the start, so paging is said before the path."""
    address = plan.text("url").rpartition("://")[2]
    request = f"{plan.text('method')} {'all pages ' if policy.pages else ''}{address[max(address.find('/'), 0) :]}"
    return " · ".join(filter(None, (request.strip(), *_pacing(plan, policy))))


def _manner(plan: NodePlan, kind: str, policy: Policy) -> str:
    if kind == "provider":
        return " · ".join(filter(None, ("all pages" if policy.pages else "", *_pacing(plan, policy))))
    if plan.iterates:
        return "for each, settled" if policy.settles else "for each"
    return ""


def _pacing(plan: NodePlan, policy: Policy) -> tuple[str, str, str]:
    rate = plan.text("rate") if policy.rate else ""
    retries = f"{policy.retries} {'retry' if policy.retries == 1 else 'retries'}" if policy.retries else ""
    return rate, retries, "" if policy.is_cached else "no cache"


def _condition(plan: NodePlan) -> str:
    return next(filter(None, map(_tested_by, plan.statements)), "")


def _tested_by(entry: Entry) -> str:
    """An IF's condition, with each variable cut to its last key, so that there is room for what it is compared with."""
    written = entry.written.lstrip()
    return _VARIABLE.sub(r"\1", written[3:].strip().partition("\n")[0]) if written[:3].upper() == "IF:" else ""


def _edges_from(key: str, graph_plan: GraphPlan, flow: Routes, knowledge: set[str]) -> list[Edge]:
    """One edge to each target, and one more to the handler. A jump takes the place of a connection beside it."""
    plan, graph = graph_plan.nodes[key], graph_plan.graph
    edges: dict[str, Edge] = {}
    for target in sorted(graph.successors.get(key, ()), key=_natural):
        walked = flow.routes[key].falls and key not in knowledge and target not in knowledge
        label = ", ".join(relation.type for relation in graph.connections[key, target].relations)
        edges[target] = Edge(key, target, "connection" if walked else "reference", label)
    for target in plan.uses:
        if target in graph.nodes and target != key:
            edges.setdefault(target, Edge(key, target, "reference", "uses"))
    if key not in knowledge:
        for target, words in _jumps(plan, graph_plan, flow).items():
            relation = edges[target].label if (key, target) in graph.connections else ""
            label = "/".join(words) + ("" if relation in ("", "then") else f" · {relation}")
            edges[target] = Edge(key, target, "jump", label)
    handler = flow.routes[key].handler
    return [*edges.values(), *([Edge(key, handler, "exception", "on error")] if handler in graph.nodes else [])]


def _jumps(plan: NodePlan, graph_plan: GraphPlan, flow: Routes) -> dict[str, dict[str, None]]:
    """For each target, the words that lead there. A module's jumps belong to the node that executes it."""
    jumps: dict[str, dict[str, None]] = {}
    is_chain = sum(bool(_tested_by(entry)) for entry in plan.expanded) > 1  # then THEN alone would not say which
    for entry, word, name in ((each, *pair) for each in plan.expanded for pair in each.names):
        if word in ("THEN", "ELSE", "NEXT"):
            label = (word == "THEN" and is_chain and _tested_by(entry)) or word
            for target in flow.error_sources(plan.key) if name == ERROR_SOURCE else [name.lower()]:
                if target in graph_plan.nodes:
                    jumps.setdefault(target, {})[label] = None
    return jumps


def _natural(key: str) -> tuple[bool, str, str]:
    """Sorts step-2 before step-10, and `end` last."""
    return key == "end", _DIGITS.sub(lambda match: match[0].zfill(12), key), key


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _one_line(text: str) -> str:
    """Also without the control characters that XML cannot hold."""
    return " ".join("".join(char if char.isprintable() else " " for char in text[:400]).split())
