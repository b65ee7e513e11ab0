"""The nodes, IF branches and exception routes that no case reached."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from engine.analysis.flow.control import every_way_through
from engine.analysis.flow.digraph import reachable
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import NodePlan
from engine.language.statements import If
from engine.runtime.program import Program
from engine.runtime.trace import Coverage


class Branch(NamedTuple):
    node: str
    condition: str
    branch: str  # THEN or ELSE
    target: str


class Route(NamedTuple):
    node: str
    handler: str


@dataclass(frozen=True, slots=True)
class Gaps:
    total: int  # of all three kinds, reached or not
    nodes: list[str]
    branches: list[Branch]
    exceptions: list[Route]

    @property
    def reached(self) -> int:
        return self.total - len(self.nodes) - len(self.branches) - len(self.exceptions)

    @property
    def complete(self) -> bool:
        return self.reached == self.total

    def to_json(self) -> dict[str, Any]:
        unreached = {
            "nodes": self.nodes,
            "branches": [branch._asdict() for branch in self.branches],
            "exceptions": [route._asdict() for route in self.exceptions],
        }
        return {"complete": self.complete, "reached": self.reached, "total": self.total, "unreached": unreached}

    def lines(self) -> list[str]:
        return [
            *(f"node {name}" for name in self.nodes),
            *(f"{each.node}: IF {each.condition}, {each.branch} {each.target}" for each in self.branches),
            *(f"{each.node}: exception to {each.handler}" for each in self.exceptions),
        ]


def find_gaps(program: Program, runs: Iterable[Coverage]) -> Gaps:
    seen = Coverage()
    for run in runs:
        seen.nodes |= run.nodes
        seen.branches |= run.branches
        seen.exceptions |= run.exceptions
    nodes = _walkable(program.plan)
    branches = dict(pair for plan in nodes for pair in _branches(plan))
    routes = [Route(plan.alias, handler) for plan in nodes if (handler := plan.text("exception"))]
    return Gaps(
        len(nodes) + len(branches) + len(routes),
        [node.alias for node in nodes if node.alias not in seen.nodes],
        [branch for key, branch in branches.items() if key not in seen.branches],
        [route for route in routes if route.node not in seen.exceptions],
    )


def _walkable(graph_plan: GraphPlan) -> list[NodePlan]:
    """The nodes with work to do and those they lead to, which leaves out data, islands and mere modules."""
    plans, targets = graph_plan.nodes, every_way_through(graph_plan).fixed_targets
    modules = {module.key for plan in plans.values() for module in plan.modules}
    islands = {key for key, plan in plans.items() if plan.declaration.passage == "island"}
    working = (
        key
        for key, plan in plans.items()
        if key in ("root", "end") or (plan.node.skill is not None and key not in islands and key not in modules)
    )
    found = reachable(working, lambda key: (target for target in targets[key] if target not in islands))
    return [plans[key] for key in sorted(found)]


def _branches(plan: NodePlan) -> Iterator[tuple[tuple[str, str, bool], Branch]]:
    """Keyed as the trace keys them: a borrowed IF belongs to its module, whoever executes it."""
    for entry in plan.expanded:
        if isinstance(test := entry.statement, If):
            for truth, branch, target in ((True, "THEN", test.then), (False, "ELSE", test.otherwise)):
                yield (*entry.site, truth), Branch(entry.node, test.condition, branch, target.text)
