"""Every line of a graph that depends on its dialect."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from engine.analysis.dialects.in_expressions import Calculation
from engine.analysis.dialects.in_sources import Readings
from engine.analysis.dialects.newer import newer_in_graph
from engine.analysis.dialects.sighting import Sighting
from engine.analysis.dialects.surroundings import Deployed, Surroundings
from engine.analysis.dialects.table import IN_EXPRESSIONS, IN_NODES, IN_SOURCES, InNode
from engine.analysis.flow.data import DataFlow
from engine.analysis.shape import SHAPES_KEPT, Shape, shape_of
from engine.language.dialects import MERCURY_4_11
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import PROVIDER, NodePlan
from engine.language.templates import no_variables, scan_variables

_MARKS = "".join(finder.marks for finder in IN_EXPRESSIONS.values())
_NOT_A_MARK = re.compile(f"[^{re.escape(_MARKS)}]+")


def differing_lines(graph_plan: GraphPlan, deployed: Deployed, data: DataFlow | None = None) -> list[Sighting]:
    """Of a graph that names no dialect, or names 4.11. `data` is its data flow, if that is at hand."""
    if graph_plan.dialect is not MERCURY_4_11:  # by the workspace's setting
        graph_plan, data = GraphPlan(graph_plan.graph, graph_plan.context._replace(dialect=MERCURY_4_11)), None
    graph = Surroundings(graph_plan, deployed, data)
    found = {sighting[:3]: sighting for sighting in newer_in_graph(graph_plan, graph_plan.nodes.values())}
    for plan in graph_plan.nodes.values():
        for difference, line in _search(plan, graph):
            found.setdefault((difference, plan.alias, line), Sighting(difference, plan.alias, line))
    return list(found.values())


def _search(plan: NodePlan, graph: Surroundings) -> Iterator[tuple[str, str]]:
    """Each difference in the node, with its line."""
    for entry in plan.entries:
        if entry.expression is not None:
            calculation = Calculation.of(plan, entry, entry.expression, graph)
            for difference, differs in _expression_finders(_NOT_A_MARK.sub("", entry.formula)):
                if differs(calculation):
                    yield difference, entry.line
        elif source := entry.source or (entry.parameter and entry.parameter.default_source):
            scan = no_variables if entry.parameter or plan.role == PROVIDER else scan_variables
            if readings := Readings.of(source, scan, plan.limits):
                yield from ((name, entry.line) for name, differs in IN_SOURCES.items() if differs(readings))
    text = " ".join([entry.text for entry in plan.entries])
    for difference, finder in _node_finders(shape_of(plan)):
        if finder.word in text:
            for line in finder.find(plan, graph):
                yield difference, line


@lru_cache(maxsize=256)
def _expression_finders(marks: str) -> list[tuple[str, Callable[[Calculation], bool]]]:
    present = set(marks)
    return [(name, each.find) for name, each in IN_EXPRESSIONS.items() if not each.marks or present & set(each.marks)]


@lru_cache(maxsize=SHAPES_KEPT)
def _node_finders(shape: Shape) -> list[tuple[str, InNode]]:
    return [(name, each) for name, each in IN_NODES.items() if each.when is None or each.when(shape)]
