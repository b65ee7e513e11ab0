"""The whole-graph rules: those that stop a run, and the few more that stop a deployment."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from engine.base.errors import Problem, Site, clip
from engine.language.dialects import Dialect
from engine.language.graph.call_gate import call_problems
from engine.language.graph.data_gate import data_problems, default_problems
from engine.language.mappings import MAPPING_LISTS, engine_key_problem, may_name_engine_key
from engine.language.model import ISLAND, JS, MATH, RESUME, SUSPEND, Graph, Node
from engine.language.numbers import parse_duration
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import NodePlan
from engine.language.plan.schema_node import has_schema
from engine.language.plan.server import SERVER_KEY, server_problems
from engine.language.plan.skills import CALLING_SKILLS
from engine.language.precision import PRECISION

_DURATION = "a whole number of seconds, or one followed by s, m, h or d"


def run_problems(graph_plan: GraphPlan) -> list[Problem]:
    """Every broken rule of the check that `run` makes first. The graph has its `${…}` resolved."""
    graph, dialect = graph_plan.graph, graph_plan.dialect
    of_nodes = _of_each_node(graph, f"run_problems {dialect.name}", lambda node: _node_problems(node, graph_plan))
    of_nodes += (plan.schema_problem.again() for plan in _with_schemas(graph_plan) if plan.schema_problem)
    return [*of_nodes, *default_problems(graph, dialect, graph_plan.context.limits), *_suspend_link_problems(graph)]


def gate_problems(graph_plan: GraphPlan) -> list[Problem]:
    """Every reason that the graph cannot be deployed."""
    graph = graph_plan.graph
    arrows = _of_each_node(graph, "arrow_problems", _arrow_problems)
    return [*root_and_end_problems(graph), *root_problems(graph), *arrows, *run_problems(graph_plan)]


def root_and_end_problems(graph: Graph) -> list[Problem]:
    """What stops the graph from being instantiated."""
    return [
        Problem(
            "missing-root-or-end",
            f"The graph has no node named '{name}', where a run {does}",
            f"Create a node named {name} and connect it, or rename the {which} node to {name}.",
            node=name,
        )
        for name, does, which in (("root", "starts", "first"), ("end", "finishes", "last"))
        if name not in graph.nodes
    ]


def _with_schemas(graph_plan: GraphPlan) -> list[NodePlan]:
    ends = filter(None, map(graph_plan.graph.find, ("root", "end")))
    return [graph_plan.of(node) for node in ends if has_schema(node)]


def _of_each_node(graph: Graph, name: str, find: Callable[[Node], Iterator[Problem]]) -> list[Problem]:
    problems: list[Problem] = []
    for node in graph.nodes.values():
        found = node.derived.get(name)
        if found is None:
            found = node.derived[name] = tuple(find(node))
        if found:
            problems += (problem.again() for problem in found)
    return sorted(problems, key=lambda problem: problem.node or "")


def root_problems(graph: Graph) -> Iterator[Problem]:
    root = graph.nodes.get("root")
    if root and root.alias != "root":
        message = f"A graph is deployed only if its root is spelt in lower case, not '{root.alias}'"
        yield Problem("no-purpose", message, "Rename the node to root.", node=root.alias)
    if root and not graph.root_text("purpose"):
        message = "A graph is deployed only if its root has a purpose, as text"
        yield Problem("no-purpose", message, "Add purpose=WHAT THE GRAPH DOES to the root node.", node=root.alias)


def _arrow_problems(node: Node) -> Iterator[Problem]:
    for key in ("mapping", "output", "for_each"):
        for entry in node.lines(key):
            if "->" not in entry:
                message = f"The mapping '{clip(entry)}' has no ->"
                yield Problem("bad-mapping", message, "Write it as SOURCE -> TARGET.", node=node.alias, line=entry)


def _node_problems(node: Node, graph_plan: GraphPlan) -> Iterator[Problem]:
    """The answer is kept beside the node, so it must not depend on other nodes."""
    if node.skill == SUSPEND or node.key == "suspend":
        yield from _suspend_node_problems(node)
    if node.skill == RESUME and not _has_task(node):
        yield _bad_suspend(node, "A graph.resume node needs a task", "Add task=v1.redis.retrieve.model.")
    if "exception" in node.properties and node.text("exception").lower() == "suspend":
        message = "suspend cannot handle a failure: the failed node would be saved as done"
        yield _bad_suspend(node, message, "Name another node as the handler.", "exception")
    if "ttl" in node.properties and node.skill not in (None, SUSPEND) and node.key != "suspend":
        yield from _deadline_problems(node)
    text, dialect = node.all_text(), graph_plan.dialect
    if dialect.node_servers and any(key.startswith(SERVER_KEY) for key in node.properties):  # others need no lowering
        yield from server_problems(graph_plan.of(node))
    if may_name_engine_key(text):
        yield from _engine_key_problems(node, dialect)
    yield from call_problems(node, dialect)
    if "$" in text or PRECISION in node.properties:
        yield from data_problems(node, dialect, graph_plan.context.limits)


def _suspend_node_problems(node: Node) -> Iterator[Problem]:
    if node.skill == SUSPEND and node.alias != "suspend":
        yield _bad_suspend(node, "A graph.suspend node must be named suspend", "Rename it to suspend.", "skill")
    if node.key != "suspend":
        return
    if node.skill != SUSPEND:
        fix = "Set skill=graph.suspend, or rename the node."
        yield _bad_suspend(node, "The name suspend is kept for the node with skill graph.suspend", fix, "skill")
        return
    if not _has_task(node):
        yield _bad_suspend(node, "The suspend node needs a task", "Add task=v1.redis.persist.model.")
    if parse_duration(node.properties.get("ttl")) is None:
        found = f"'{clip(node.text('ttl'))}' is not a valid ttl" if "ttl" in node.properties else "It has no ttl"
        fix = f"Set ttl to {_DURATION}, such as ttl=2d."
        yield _bad_suspend(node, f"{found}: the suspend node must say how long a workflow may wait", fix, "ttl")


def _deadline_problems(node: Node) -> Iterator[Problem]:
    if node.skill not in CALLING_SKILLS:
        fix = f"Remove or rename it. Only {', '.join(CALLING_SKILLS)} and graph.suspend take a ttl."
        yield _bad_suspend(node, f"ttl means nothing to skill {clip(node.text('skill'))}", fix, "ttl")
    elif parse_duration(node.properties["ttl"]) is None:
        message = f"'{clip(node.text('ttl'))}' is not a valid ttl"
        yield _bad_suspend(node, message, f"Set ttl to {_DURATION}, such as ttl=10s.", "ttl")


def _engine_key_problems(node: Node, dialect: Dialect) -> Iterator[Problem]:
    for key in (*MAPPING_LISTS, "statement"):
        for entry in node.lines(key) if key in node.properties else ():
            problem = engine_key_problem(entry.rpartition("->")[2].strip(), dialect) if "->" in entry else None
            if problem and (key != "statement" or entry.lstrip()[:8].lower() == "mapping:"):
                yield problem.at(Site(node.alias, entry))


def _suspend_link_problems(graph: Graph) -> Iterator[Problem]:
    suspend = graph.nodes.get("suspend")
    if suspend is None:
        return
    if "suspend" not in graph.successors:
        fix = f"connect {suspend.alias} to end with then"
        yield _bad_suspend(suspend, "The suspend node needs an outgoing connection", fix)
    for key in sorted(graph.predecessors.get("suspend", ())):
        node = graph.nodes[key]
        if node.skill in (MATH, JS):
            fix = "Delete that connection, and jump there with THEN: suspend or ELSE: suspend."
            yield _bad_suspend(node, f"A {node.skill} node cannot be connected to suspend", fix)
        elif node.skill != ISLAND and len(graph.successors[key]) == 1:
            fix = f"Also connect {node.alias} to the node that runs when the workflow resumes."
            yield _bad_suspend(node, "This node is connected only to suspend, so a resumed run has nowhere to go", fix)


def _has_task(node: Node) -> bool:
    return type(node.properties.get("task")) is str and bool(node.text("task"))


def _bad_suspend(node: Node, message: str, fix: str, key: str = "") -> Problem:
    line = f"{key}={node.text(key)}" if key in node.properties else None
    return Problem("bad-suspend", message, fix, node=node.alias, line=line)
