"""Making the draft callable."""

from __future__ import annotations

from functools import partial

from engine.analysis.tool_marks import mark_of
from engine.authoring.published_tools import marked_for_deployment, typed_by_samples
from engine.authoring.session.reply import Reply
from engine.authoring.session.requests import Deploy, Options
from engine.authoring.session.state import SessionState
from engine.base.errors import Problem
from engine.language.model import Graph
from engine.runs.approval import decide
from engine.runs.long_work import run_unblocking
from engine.runs.tool_lists import learn_tools
from engine.workspace.graphs import GraphFile, file_name_of, ids_in, save_to
from engine.workspace.workspace import Workspace


async def deploy(session: SessionState, command: Deploy, options: Options, reply: Reply) -> None:
    workspace, graph = session.workspace, session.graph
    graph_id = command.graph_id or graph.root_text("name")
    if not graph_id:
        raise Problem("bad-argument", "The graph has no id", "Give graph_id, or set name on root.")
    file_name_of(graph_id)
    await learn_tools(workspace, graph)
    await run_unblocking(graph, lambda: _require_sound(workspace, graph_id, graph, reply))
    marked = marked_for_deployment(workspace, graph_id, graph, command.as_tool, command.reserved_names)
    if mark_of(marked):
        runs = await session.runner.history.good_dry_runs(session.name)
        marked = await run_unblocking(graph, partial(typed_by_samples, workspace, graph_id, marked, graph, runs))
    await _require_no_stranding(session, graph_id, graph, command.force, reply)  # before a person is asked anything
    await _require_tested_and_approved(session, graph_id, graph, options, reply)
    await _require_no_stranding(session, graph_id, graph, command.force, reply)  # more may have paused meanwhile
    deployments = workspace.graphs.deployments
    replaced = graph_id in ids_in(deployments)
    path = save_to(deployments, graph_id, marked)
    reply.facts |= {"graph_id": graph_id, "path": str(path), "replaced": replaced}
    if tool_name := mark_of(marked):
        reply.facts["tool"] = tool_name
    reply.say(f"Graph deployed as {graph_id}")


async def _require_no_stranding(session: SessionState, graph_id: str, graph: Graph, force: bool, reply: Reply) -> None:
    from engine.runs.workflows import stranding

    workspace = session.workspace
    program = GraphFile(graph_id, graph, workspace.context).program()
    try:
        stranded = await stranding.stranded_by(session.runner.workflows, graph_id, program)
    except Problem as problem:
        if force:
            return
        problem.message = f"{graph_id} was not deployed: who waits in it is unknown. {problem.message}"
        problem.fix += " Or deploy with force=true."
        raise
    if stranded and not force:
        raise stranding.refusal(graph_id, stranded)
    if stranded:
        reply.facts["stranded"] = stranded


async def _require_tested_and_approved(
    session: SessionState, graph_id: str, graph: Graph, options: Options, reply: Reply
) -> None:
    """Run the saved tests and get approval for the graph's writes, asking at most once.

    The question comes after the tests have passed, unless the tests themselves write.
    """
    from engine.runs.testing.gate import require_passing, saved_suite

    suite = saved_suite(session.runner, graph_id, graph)
    action = f"Once deployed, every call of {graph_id}"
    if suite and suite.writers:
        action = f"Its live tests now and, once deployed, every call of {graph_id}"
    elif suite:
        decision = await suite.approval(options.consent)
        reply.facts["tests_passed"] = await require_passing(suite, decision, session.name, options.watch)
    decision = await decide(session.workspace, graph, options.consent, action, guarded=False)
    if refusal := decision.refusal():
        raise refusal
    if suite and suite.writers:
        reply.facts["tests_passed"] = await require_passing(suite, decision, session.name, options.watch)


def _require_sound(workspace: Workspace, graph_id: str, graph: Graph, reply: Reply) -> None:
    from engine.analysis.checks import Finding, check_graph

    reply.findings = check_graph(graph, workspace.environment(graph_id))
    errors = [finding for finding in reply.findings if finding.severity == "error"]
    broken_rules = GraphFile(graph_id, graph, workspace.context).problems
    if not errors and not broken_rules:
        return
    reported = {(finding.code, finding.node) for finding in reply.findings}
    reply.findings += [Finding.of(rule) for rule in broken_rules if (rule.code, rule.node) not in reported]
    first = errors[0] if errors else broken_rules[0]
    raise Problem(first.code, f"{graph_id} was not deployed: {first.message}", first.fix, node=first.node)
