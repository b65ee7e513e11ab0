"""What running a graph may do to the world, through its sub-graphs and flows."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from engine.analysis.contracts.needs import Callees, Needs, flow_needs, node_needs
from engine.analysis.contracts.writes import Write
from engine.language.graph.effect_classes import EFFECTS
from engine.language.model import Graph
from engine.runtime.flows.definition import FLOW_PREFIX

_UNKNOWN_HOST = "(unknown)"


class NodeEffect(NamedTuple):
    effect: str = "none"
    single_shot: bool = False
    hosts: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    secrets: tuple[str, ...] = ()
    background: bool = False  # it happens in a child that the run does not wait for

    def to_json(self) -> dict[str, Any]:
        return {key: list(value) if type(value) is tuple else value for key, value in self._asdict().items() if value}


@dataclass(frozen=True, slots=True)
class Effects:
    nodes: dict[str, NodeEffect]
    open_world: bool
    suspends: bool
    targets: set[str]
    writes: list[Write]

    @property
    def effect(self) -> str:
        return _strongest(node.effect for node in self.nodes.values())

    @property
    def single_shot(self) -> bool:
        return any(node.single_shot for node in self.nodes.values())

    def to_json(self) -> dict[str, Any]:
        acting = {
            alias: node.to_json() for alias, node in self.nodes.items() if node.effect != "none" or node.background
        }
        summary = {
            "effect": self.effect,
            "single_shot": self.single_shot,
            "open_world": self.open_world,
            "suspends": self.suspends,
            "secrets": sorted({name for node in self.nodes.values() for name in node.secrets}),
            "writes": list(map(str, self.writes)),
            "nodes": acting,
        }
        return {key: value for key, value in summary.items() if value}


def effects_of(graph: Graph, callees: Callees, *, mocked: Collection[str] = (), only: str | None = None) -> Effects:
    """Every node counts, reachable or not: a jump may be computed, and any node can be executed alone."""
    library = _Library(callees)
    nodes: dict[str, NodeEffect] = {}
    targets: set[str] = set()
    writes: dict[Write, None] = {}
    open_world = suspends = False
    graph_plan = callees.plan(graph)
    for node in graph.nodes.values() if only is None else filter(None, [graph.find(only)]):
        plan = graph_plan.of(node)
        own = node_needs(plan, graph, callees)
        for _, needs in library.reached(own, ()):
            targets.update(needs.callees.values(), (call.target for call in needs.calls))
        reached = list(library.reached(own, mocked))
        nodes[node.alias] = _node_effect([needs for _, needs in reached], mocked)._replace(background=plan.is_async)
        for inside, needs in reached:
            suspends |= needs.suspends
            for call in needs.calls:
                if call.target.lower() not in mocked:
                    open_world |= call.remote
                    if call.judged.needs_approval:
                        how = call.method, call.host, call.is_http, inside, call.is_function
                        writes[Write(node.alias, call.target, *how)] = None
    return Effects(nodes, open_world, suspends, targets, list(writes))


class _Library:
    """The needs of each graph and flow that is called, read once."""

    def __init__(self, callees: Callees) -> None:
        self._callees = callees
        self._read: dict[str, list[Needs]] = {}

    def reached(self, start: Needs, mocked: Collection[str]) -> Iterator[tuple[str, Needs]]:
        """`start`, and all that it leads to, each with the name of the graph or flow that it is in."""
        pending, seen = [("", start)], set()
        for inside, needs in pending:
            yield inside, needs
            for name, shown in needs.callees.items():
                if name not in seen and name.lower() not in mocked:
                    seen.add(name)
                    pending += [(shown, inner) for inner in self._needs_of(name)]

    def _needs_of(self, name: str) -> list[Needs]:
        if name not in self._read:
            if name.startswith(FLOW_PREFIX):
                flow = self._callees.flow(name.removeprefix(FLOW_PREFIX))
                self._read[name] = [flow_needs(flow, self._callees)] if flow else []
            else:
                graph = self._callees.graph(name) or Graph()
                plans = self._callees.plan(graph).nodes.values()
                every = (node_needs(plan, graph, self._callees) for plan in plans)
                self._read[name] = [needs for needs in every if needs != Needs()]
        return self._read[name]


def _node_effect(reached: list[Needs], mocked: Collection[str]) -> NodeEffect:
    calls = [call for needs in reached for call in needs.calls if call.target.lower() not in mocked]
    judged = [needs.own for needs in reached] + [call.judged for call in calls]
    return NodeEffect(
        _strongest(each.effect for each in judged),
        any(each.single_shot for each in judged),
        hosts=tuple(sorted({call.host or _UNKNOWN_HOST for call in calls if call.is_http})),
        tasks=tuple(sorted({call.target for call in calls if not call.is_http})),
        files=tuple(sorted({path for needs in reached for path in needs.files})),
        secrets=tuple(sorted({name for needs in reached for name in needs.secrets})),
    )


def _strongest(effects: Iterable[str]) -> str:
    return max(effects, key=EFFECTS.index, default="none")
