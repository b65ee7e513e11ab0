"""One look at one graph: what the rules share, worked out when first asked for."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

from engine.analysis.checks.change import Change
from engine.analysis.checks.environment import Environment
from engine.analysis.checks.finding import Report
from engine.analysis.flow.control import ControlFlow, control_flow_of
from engine.analysis.flow.data import DataFlow
from engine.analysis.flow.digraph import reachable
from engine.base.suggest import nearest
from engine.language.model import Graph
from engine.language.plan.entry import ERROR_SOURCE
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import DICTIONARY, NodePlan

_NEIGHBOURS = 20  # a name is compared with this many on each side of it, in order of spelling and of ending
_COMPARISONS = 3_000  # of two names; once they are spent, further findings come without a suggestion


class Review:
    def __init__(self, graph_plan: GraphPlan, environment: Environment, change: Change | None = None) -> None:
        """With a `change`, the graph is a draft in the making, and only what that edit can bear on is looked at."""
        self.graph_plan, self.graph, self.nodes = graph_plan, graph_plan.graph, graph_plan.nodes
        self.environment, self.change = environment, change
        self.drafting = change is not None
        self.told: set[tuple[str, str]] = set()  # causes already reported, for rules that would repeat them
        self.kept: dict[str, Any] = {}  # room for what a rule works out once for the whole graph
        self.asked: list[Report] | None = None  # if set, all that is wanted is whether these are found
        self._comparisons = 0
        self._in_role: dict[str, list[str]] = {}
        keys = self.nodes if change is None else change.affected(self.nodes)
        self.focus = [self.nodes[key] for key in sorted(keys) if key in self.nodes]

    def of_earlier(self, before: Graph, asked: list[Report]) -> Review:
        """The same part of the draft as it was before the change, to see which of these reports it had already."""
        graph_plan = GraphPlan(before, self.graph_plan.context)
        if before.nodes == self.graph.nodes:
            graph_plan.nodes = self.nodes
        change = self.change and self.change._replace(deleted=set())
        earlier = Review(graph_plan, self.environment, change)
        earlier.focus = [earlier.nodes[plan.key] for plan in self.focus if plan.key in earlier.nodes]
        earlier.asked = asked
        return earlier

    def asks_for(self, *codes: str) -> bool:
        return self.asked is None or any(report.code in codes for report in self.asked)

    @cached_property
    def downstream(self) -> Collection[str]:
        """The live nodes that the change can lead a run to, or all of them."""
        flow = self.flow
        if self.change is None:
            return flow.rank
        starts = [key for key in self.change.leads_to(self.nodes) if key in flow.rank]
        return set(reachable(starts, flow.targets.__getitem__))

    @cached_property
    def loops(self) -> list[list[str]]:
        """The loops that have a node in focus, other than those that can suspend: each of their passes is a run."""
        flow, focus = self.flow, {plan.key for plan in self.focus}
        if self.drafting and not any(not focus.isdisjoint(flow.targets[key]) for key in self.downstream):
            return []
        near = (loop for loop in flow.loops if not focus.isdisjoint(loop))
        # A decision that lacks its skill only looks like an endless loop.
        unclear = {key for key, plan in self.nodes.items() if not plan.role and "statement" in plan.node.properties}
        unclear.update(flow.sources.get("suspend", ()))
        return [loop for loop in near if unclear.isdisjoint(loop)]

    @cached_property
    def by_alias(self) -> dict[str, NodePlan]:
        return self.graph_plan.by_alias

    @cached_property
    def users(self) -> dict[str, list[NodePlan]]:
        return self.graph_plan.users

    @cached_property
    def flow(self) -> ControlFlow:
        return control_flow_of(self.graph_plan)

    @cached_property
    def data(self) -> DataFlow:
        return DataFlow(self.graph_plan, self.flow, self._writers_for_focus)

    @cached_property
    def resetters(self) -> dict[str, list[NodePlan]]:
        """For each name in a live RESET, the nodes that run it. Any variable but {error.source} is under `{`."""
        resetters: dict[str, list[NodePlan]] = {}
        for plan in map(self.nodes.__getitem__, self.flow.order):
            for name in self.resets(plan) if plan.resets or plan.executes else ():
                resetters.setdefault(name, []).append(plan)
        return resetters

    @cached_property
    def tasks(self) -> Collection[str]:
        return self.environment.tasks()

    @cached_property
    def callable_ids(self) -> Collection[str]:
        """All that `extension` may be."""
        return {*self.environment.graphs(), *(f"flow://{flow}" for flow in self.environment.flows())}

    def shows(self, awaits: str) -> bool:
        """Whether a report that awaits this is wanted. A rule may ask first, to spare itself the search for a fix."""
        return self.change is None or not awaits or awaits.lower() in self.change.deleted

    def first_idle(self, key: str) -> str:
        """The start of the row that leads to a node that is not live."""
        before, live = self.graph.predecessors, self.flow.rank
        row = reachable([key], lambda node: (other for other in before.get(node, ()) if other not in live))
        return row[-1]

    def resets(self, plan: NodePlan) -> list[str]:
        """The aliases in all the RESETs that the node runs."""
        names = plan.resets
        if plan.executes:
            modules = (self.nodes[key] for key in set(plan.executes) if key in self.nodes)
            names = [*names, *(name for module in modules for name in module.resets)]
        aliases: list[str] = []
        for name in names:
            aliases += self.reset_by(name, plan) if "{" in name else (name,)
        return aliases

    def reset_by(self, name: str, runner: NodePlan) -> list[str]:
        """The aliases that one name in a RESET may stand for."""
        if name == ERROR_SOURCE:
            return [self.nodes[key].alias for key in self.flow.error_sources(runner.key)]
        return ["{" if "{" in name else name]

    def aliases_in_role(self, role: str) -> list[str]:
        if role not in self._in_role:
            self._in_role[role] = [plan.alias for plan in self.nodes.values() if plan.role == role]
        return self._in_role[role]

    def alias(self, key: str) -> str:
        return self.nodes[key].alias

    def listing(self, keys: Iterable[str], most: int = 5) -> str:
        names = [self.alias(key) for key in keys]
        if len(names) > most:
            return f"{', '.join(names[:most])} and {len(names) - most} more"
        return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))

    def dictionaries(self, fetcher: NodePlan) -> list[NodePlan]:
        named = (self.nodes.get(key) for key in fetcher.dictionaries)
        return [plan for plan in named if plan and plan.role == DICTIONARY]

    def nearest(self, name: str, known: Collection[str], cutoff: float = 0.6) -> str | None:
        self._comparisons += min(len(known), 4 * _NEIGHBOURS)
        if self._comparisons > _COMPARISONS:
            return None
        if len(known) > 4 * _NEIGHBOURS:
            backwards = _around(name[::-1], [other[::-1] for other in known])
            known = [*_around(name, known), *(other[::-1] for other in backwards)]
        return next(iter(nearest(name, (each for each in known if each != name), cutoff=cutoff)), None)

    def _writers_for_focus(self) -> list[str]:
        """The live nodes that may write what the nodes in focus read."""
        if not self.drafting:
            return self.flow.order
        heads = {read.keys[:2] for plan in self.focus for entry in plan.steps for read in entry.reads}
        keys = {key for key, plan in self.nodes.items() if not heads.isdisjoint(plan.written_heads)}
        keys |= {user.key for key in keys for user in self.users.get(key, ())}
        keys |= {"suspend", *(head[0].lower() for head in heads if head)}
        return [key for key in keys if key in self.flow.rank]


def _around(name: str, known: Iterable[str]) -> list[str]:
    ordered = sorted(known)
    place = bisect(ordered, name)
    return ordered[max(0, place - _NEIGHBOURS) : place + _NEIGHBOURS]
