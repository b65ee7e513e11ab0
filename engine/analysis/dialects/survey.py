"""Every line of a graph that depends on its dialect. What one node shows by itself is kept with its plan."""

from collections.abc import Callable, Iterator
from functools import lru_cache

from engine.analysis.dialects.in_expressions import Calculation
from engine.analysis.dialects.in_sources import Readings
from engine.analysis.dialects.newer import newer_in_graph
from engine.analysis.dialects.sighting import Sighting
from engine.analysis.dialects.surroundings import Deployed, Surroundings, Verdict
from engine.analysis.dialects.table import IN_EXPRESSIONS, IN_NODES, IN_SOURCES, InNode
from engine.analysis.flow.data import DataFlow
from engine.language.dialects import MERCURY_4_11
from engine.language.plan.entry import Entry
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import PROVIDER, NodePlan
from engine.language.templates import no_variables, scan_variables

_TELLING_KEYS = frozenset(key for finder in IN_NODES.values() for key in finder.keys)
_TELLING_MARKS = frozenset(mark for finder in IN_EXPRESSIONS.values() for mark in finder.marks)

_Candidate = tuple[str, Entry | str, Verdict]  # the difference, the line, and whether it differs


def differing_lines(graph_plan: GraphPlan, deployed: Deployed, data: DataFlow | None = None) -> list[Sighting]:
    """Of a graph that names no dialect, or names 4.11. `data` is its data flow, if that is at hand."""
    if graph_plan.dialect is not MERCURY_4_11:  # by the workspace's setting
        graph_plan, data = GraphPlan(graph_plan.graph, graph_plan.context._replace(dialect=MERCURY_4_11)), None
    graph = Surroundings(graph_plan, deployed, data)
    found = {sighting[:3]: sighting for sighting in newer_in_graph(graph_plan, graph_plan.nodes.values())}
    for plan in graph_plan.nodes.values():
        for difference, line, verdict in _candidates(plan):
            if verdict is True or (verdict and verdict(graph)):
                text = line if isinstance(line, str) else line.line
                found.setdefault((difference, plan.alias, text), Sighting(difference, plan.alias, text))
    return list(found.values())


def _candidates(plan: NodePlan) -> list[_Candidate]:
    known: list[_Candidate] | None = plan.derived.get("may differ")
    if known is None:
        known = plan.derived["may differ"] = list(_search(plan))
    return known


def _search(plan: NodePlan) -> Iterator[_Candidate]:
    for entry in plan.entries:
        if entry.expression is not None:
            calculation = Calculation.of(plan, entry, entry.expression)
            for difference, find in _expression_finders(_TELLING_MARKS.intersection(entry.formula)):
                if verdict := find(calculation):
                    yield difference, entry, verdict
        elif source := entry.source or (entry.parameter and entry.parameter.default_source):
            scan = no_variables if entry.parameter or plan.role == PROVIDER else scan_variables
            if readings := Readings.of(source, scan, plan.limits):
                yield from ((name, entry, True) for name, differs in IN_SOURCES.items() if differs(readings))
    text = " ".join([entry.text for entry in plan.entries])
    for difference, (find_lines, _, when, word) in _node_finders(_TELLING_KEYS.intersection(plan.properties)):
        if word in text and (when is None or when(plan)):
            for line, verdict in find_lines(plan):
                if verdict:
                    yield difference, line, verdict


@lru_cache(maxsize=256)
def _expression_finders(marks: frozenset[str]) -> list[tuple[str, Callable[[Calculation], Verdict]]]:
    return [(name, find) for name, (find, wanted) in IN_EXPRESSIONS.items() if not wanted or marks & set(wanted)]


@lru_cache(maxsize=256)
def _node_finders(keys: frozenset[str]) -> list[tuple[str, InNode]]:
    return [(name, finder) for name, finder in IN_NODES.items() if not finder.keys or not keys.isdisjoint(finder.keys)]
