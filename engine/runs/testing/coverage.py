"""The nodes, IF branches and exception routes that no case reached."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from engine.analysis.contracts.moves import behaviour_of
from engine.language.model import CALLING_SKILLS, ISLAND, MATH, RESUME, SUSPEND, Graph, Node
from engine.language.statements import If, expand_statements, next_target
from engine.runtime.program import Program
from engine.runtime.trace import Coverage

_CAN_FAIL = (*CALLING_SKILLS, SUSPEND, RESUME)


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
    nodes = _walkable(program)
    branches = dict(pair for node in nodes if node.skill == MATH for pair in _branches(node, program))
    routes = [Route(node.alias, node.text("exception")) for node in nodes if node.skill in _CAN_FAIL]
    routes = [route for route in routes if route.handler]
    return Gaps(
        len(nodes) + len(branches) + len(routes),
        [node.alias for node in nodes if node.alias not in seen.nodes],
        [branch for key, branch in branches.items() if key not in seen.branches],
        [route for route in routes if route.node not in seen.exceptions],
    )


def _walkable(program: Program) -> list[Node]:
    """The nodes with work to do and those they lead to, which leaves out data, islands and mere modules."""
    graph = program.graph
    calculating = (node for node in graph.nodes.values() if node.skill == MATH)
    modules = {module for node in calculating for module in expand_statements(node, graph, program.limits).executed}
    pending = [
        node
        for node in graph.nodes.values()
        if node.key in ("root", "end") or (node.skill not in (None, ISLAND) and node not in modules)
    ]
    found = set(pending)
    for node in pending:
        for target in filter(None, map(graph.find, _targets(node, graph))):
            if target not in found and target.skill != ISLAND:
                found.add(target)
                pending.append(target)
    return sorted(found, key=lambda node: node.key)


def _targets(node: Node, graph: Graph) -> list[str]:
    if node.key == "end":
        return []
    behaviour = behaviour_of(node, graph)
    links = graph.successors.get(node.key, []) if behaviour.falls_through else []
    return [*links, *(next_target(jump.text) for jump in behaviour.jumps), node.text("exception")]


def _branches(node: Node, program: Program) -> Iterator[tuple[tuple[str, str, bool], Branch]]:
    """Keyed as the trace keys them: a borrowed IF belongs to its module, whoever executes it."""
    for line in expand_statements(node, program.graph, program.limits).lines:
        if isinstance(test := line.statement, If):
            for truth, branch, target in ((True, "THEN", test.then), (False, "ELSE", test.otherwise)):
                yield (*line.site, truth), Branch(line.site.node, test.condition, branch, target.text)
