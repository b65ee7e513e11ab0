"""What moving one graph or flow to 4.12 would change, in full. The checker's hint is the short form of this."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from engine.analysis.checks.dialect_reports import by_difference, shown_line
from engine.analysis.checks.environment import Environment
from engine.analysis.dialects.in_flows import differing_rules
from engine.analysis.dialects.sighting import Sighting
from engine.analysis.dialects.survey import differing_lines
from engine.base.limits import Limits
from engine.language.dialects import DIFFERENCES, MERCURY_4_12
from engine.language.model import Graph
from engine.language.plan.graph_plan import GraphPlan
from engine.runtime.flows.definition import Flow


class Upgrade(NamedTuple):
    dialect: str  # that it runs as
    named: bool  # whether it says so itself, which a flow cannot
    sightings: Sequence[Sighting]

    @property
    def line_count(self) -> int:
        return len({(each.node, each.line, each.line_number) for each in self.sightings})

    def to_json(self) -> dict[str, Any]:
        differences = [
            {"difference": name, **DIFFERENCES[name]._asdict(), "lines": list(map(_line_json, lines))}
            for name, lines in by_difference(self.sightings).items()
        ]
        return {"dialect": self.dialect, "named": self.named, "differences": differences}


def graph_upgrade(graph: Graph, environment: Environment) -> Upgrade:
    plan = GraphPlan(graph, environment.context)
    found = [] if plan.named_dialect is MERCURY_4_12 else differing_lines(plan, environment.deployed)
    return Upgrade(plan.dialect.name, plan.named_dialect is not None, found)


def flow_upgrade(flow: Flow, limits: Limits) -> Upgrade:
    return Upgrade(flow.dialect.name, False, differing_rules(flow, limits))


def _line_json(sighting: Sighting) -> dict[str, Any]:
    if sighting.line_number is None:
        return {"node": sighting.node, "line": shown_line(sighting)}
    return {"task": sighting.node, "line": shown_line(sighting), "line_number": sighting.line_number}
