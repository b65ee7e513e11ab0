"""Making the draft callable."""

from __future__ import annotations

from typing import TYPE_CHECKING

from engine.errors import Problem
from engine.graph.model import Graph
from engine.runs.approval import decide
from engine.session.reply import Reply
from engine.session.requests import Deploy, Options
from engine.workspace.graphs import GraphFile, file_name_of, ids_in, save_to
from engine.workspace.workspace import Workspace

if TYPE_CHECKING:
    from engine.session.session import Session


async def deploy(session: Session, command: Deploy, options: Options, reply: Reply) -> None:
    workspace, graph = session.workspace, session.graph
    graph_id = command.graph_id or graph.root_text("name")
    if not graph_id:
        raise Problem("bad-argument", "The graph has no id", "Give graph_id, or set name on root.")
    file_name_of(graph_id)
    _require_sound(workspace, graph_id, graph, reply)
    decision = await decide(
        workspace, graph, options.consent, f"Once deployed, every call of {graph_id}", guarded=False
    )
    if refusal := decision.refusal():
        raise refusal
    deployments = workspace.graphs.deployments
    replaced = graph_id in ids_in(deployments)
    path = save_to(deployments, graph_id, graph)
    reply.facts |= {"graph_id": graph_id, "path": str(path), "replaced": replaced}
    reply.say(f"Graph deployed as {graph_id}")


def _require_sound(workspace: Workspace, graph_id: str, graph: Graph, reply: Reply) -> None:
    from engine.checks import Finding, check_graph

    reply.findings = check_graph(graph, workspace.environment(graph_id))
    errors = [finding for finding in reply.findings if finding.severity == "error"]
    broken_rules = GraphFile(graph_id, graph, workspace.limits, workspace.ports.setting).problems
    if not errors and not broken_rules:
        return
    reported = {(finding.code, finding.node) for finding in reply.findings}
    reply.findings += [Finding.of(rule) for rule in broken_rules if (rule.code, rule.node) not in reported]
    first = errors[0] if errors else broken_rules[0]
    raise Problem(first.code, f"{graph_id} was not deployed: {first.message}", first.fix, node=first.node)
