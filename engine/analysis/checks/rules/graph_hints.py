"""Hints on the graph as a whole: its purpose, its size and its loose nodes."""

from collections.abc import Iterator

from engine.analysis.checks.finding import MORE_EDITS, Report, report_node
from engine.analysis.checks.registry import graph_rule
from engine.analysis.checks.review import Review
from engine.language.graph.gate import root_problems
from engine.language.model import ISLAND
from engine.language.plan.entry import JUMP_WORDS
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
    attached = {"root", "end"}.union(*graph.connections)
    loose = [plan for key, plan in review.nodes.items() if key not in attached]
    loose = [plan for plan in loose if plan.node.skill is None or plan.key in review.users]
    if not loose:
        return
    names = (pair for plan in review.nodes.values() for entry in plan.naming for pair in entry.names)
    attached.update(name.lower() for word, name in names if word in JUMP_WORDS)
    if not any(plan.role == ISLAND for plan in review.nodes.values()):
        # Fetchers find these by name, so only an author who keeps an island can have forgotten one.
        attached.update(key for key in review.users if key in review.nodes and review.nodes[key].role in _LOOKED_UP)
    for plan in loose:
        if plan.key not in attached:
            fix = f"Connect root to a node with skill=graph.island, and that node to {plan.alias}."
            if plan.key not in review.users:
                fix = f"If it is a step, give it a skill and connect it. If it is data: {fix}"
            yield report_node(plan, "orphan-node", "The node has no connection", fix, awaits=MORE_EDITS)
