"""Every line of a graph that depends on its dialect. What one node shows by itself is kept with its plan."""

import re
from collections.abc import Callable
from functools import lru_cache

from engine.analysis.dialects.in_expressions import Calculation
from engine.analysis.dialects.in_sources import Readings
from engine.analysis.dialects.newer import newer_in_graph
from engine.analysis.dialects.sighting import Sighting
from engine.analysis.dialects.surroundings import Deployed, Surroundings, Verdict
from engine.analysis.dialects.table import IN_EXPRESSIONS, IN_NODES, IN_SOURCES, InNode
from engine.analysis.flow.data import DataFlow
from engine.analysis.shape import SHAPES_KEPT, Shape, shape_of
from engine.language.dialects import MERCURY_4_11
from engine.language.plan.entry import Entry
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import PROVIDER, NodePlan
from engine.language.templates import no_variables, scan_variables

_MARKS = "".join(finder.marks for finder in IN_EXPRESSIONS.values())
_NOT_A_MARK = re.compile(f"[^{re.escape(_MARKS)}]+")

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
        known = plan.derived["may differ"] = _search(plan)
    return known


def _search(plan: NodePlan) -> list[_Candidate]:
    found: list[_Candidate] = []
    texts = []
    for entry in plan.entries:
        texts.append(entry.text)
        if entry.expression is not None:
            calculation = Calculation.of(plan, entry, entry.expression)
            for difference, find in _expression_finders(_NOT_A_MARK.sub("", entry.formula)):
                if verdict := find(calculation):
                    found.append((difference, entry, verdict))
        elif source := entry.source or (entry.parameter and entry.parameter.default_source):
            scan = no_variables if entry.parameter or plan.role == PROVIDER else scan_variables
            if readings := Readings.of(source, scan, plan.limits):
                found += [(name, entry, True) for name, differs in IN_SOURCES.items() if differs(readings)]
    text = " ".join(texts)
    for difference, finder in _node_finders(shape_of(plan)):
        if finder.word in text:
            for line, verdict in finder.find(plan):
                if verdict:
                    found.append((difference, line, verdict))
    return found


@lru_cache(maxsize=256)
def _expression_finders(marks: str) -> list[tuple[str, Callable[[Calculation], Verdict]]]:
    present = set(marks)
    return [(name, each.find) for name, each in IN_EXPRESSIONS.items() if not each.marks or present & set(each.marks)]


@lru_cache(maxsize=SHAPES_KEPT)
def _node_finders(shape: Shape) -> list[tuple[str, InNode]]:
    return [(name, each) for name, each in IN_NODES.items() if each.when is None or each.when(shape)]
