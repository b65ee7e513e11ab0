"""Hints on the graph as a whole: its purpose, its size and its loose nodes."""

from collections.abc import Iterator

from engine.analysis.checks.finding import MORE_EDITS, Report, report_node
from engine.analysis.checks.registry import graph_rule
from engine.analysis.checks.review import Review
from engine.language.graph.gate import root_problems
from engine.language.model import ISLAND
from engine.language.plan.node_plan import DICTIONARY, PROVIDER

MERCURY_NODES = 750
_LOOKED_UP = (DICTIONARY, PROVIDER)


@graph_rule("no-purpose", "not-portable", "orphan-node")
def graph_hints(review: Review) -> Iterator[Report]:
    graph = review.graph
    for problem in root_problems(graph):
        yield Report("no-purpose", problem.node or "", problem.message, problem.fix)
    size_before = len(graph.nodes) - len(review.change.written) if review.change else 0
    if size_before <= MERCURY_NODES < len(graph.nodes):
        message = f"Mercury loads no graph of more than about {MERCURY_NODES} nodes"
        yield Report("not-portable", "", message, "Split it into graphs that call each other with graph.extension.")
    if review.drafting:
        return
    attached = {key for link in graph.connections for key in link} | {"root", "end"}
    attached.update(m.name.lower() for plan in review.nodes.values() for m in plan.mentions if m.is_jump)
    if not any(plan.role == ISLAND for plan in review.nodes.values()):
        # Fetchers find these by name, so only an author who keeps an island can have forgotten one.
        attached.update(key for key in review.users if key in review.nodes and review.nodes[key].role in _LOOKED_UP)
    for key, plan in review.nodes.items():
        if key not in attached and (plan.node.skill is None or key in review.users):
            fix = f"Connect root to a node with skill=graph.island, and that node to {plan.alias}."
            if key not in review.users:
                fix = f"If it is a step, give it a skill and connect it. If it is data: {fix}"
            yield report_node(plan, "orphan-node", "The node has no connection", fix, awaits=MORE_EDITS)
