"""Making the draft callable."""

from __future__ import annotations

from functools import partial
from typing import Any

from engine.analysis.tool_marks import mark_of
from engine.authoring.published_tools import marked_for_deployment, typed_by_samples
from engine.authoring.session.origins import Replacing
from engine.authoring.session.reply import Reply
from engine.authoring.session.requests import Deploy, Options
from engine.authoring.session.state import SessionState
from engine.base.errors import Problem
from engine.language.model import Graph
from engine.language.preference import responds_async
from engine.runs.approval import decide
from engine.runs.durable.outlook import unfired_timers
from engine.runs.long_work import run_unblocking
from engine.runs.tool_lists import learn_tools
from engine.workspace import server_extra
from engine.workspace.graphs import GraphFile, file_name_of
from engine.workspace.storage.authorship import Origin
from engine.workspace.versions import (
    DeployedFile,
    Deployment,
    Version,
    deployed_file,
    digest_of,
    graph_of_version,
    kept_versions,
    save_version,
)
from engine.workspace.workspace import Workspace


async def deploy(session: SessionState, command: Deploy, options: Options, reply: Reply) -> None:
    workspace, graph, author = session.workspace, command.graph or session.graph, options.author
    graph_id = command.graph_id or graph.root_text("name")
    if not graph_id:
        raise Problem("bad-argument", "The graph has no id", "Give graph_id, or set name on root.")
    file_name = file_name_of(graph_id)
    is_rollback, is_given = command.version is not None, command.graph is not None
    is_draft = not (is_rollback or is_given)
    if command.version is not None:
        graph = await graph_of_version(workspace, graph_id, command.version)
    origin = None if is_given else session.drafts.origins(session.name).get(graph_id)
    replacing = Replacing(graph_id, graph, origin, author, session.name, is_rollback, is_given)
    replaced: DeployedFile | None = None
    notice: str | None = None

    def permit(file: DeployedFile | None, versions: list[Version]) -> None:
        nonlocal replaced, notice
        if file and not command.force and replacing.is_stale(file, versions):
            raise replacing.refusal(workspace, file, versions)
        replaced, notice = file, replacing.notice(file, versions)

    await learn_tools(workspace, graph)
    await run_unblocking(graph, lambda: _require_sound(workspace, graph_id, graph, reply))
    marked = marked_for_deployment(workspace, graph_id, graph, command.as_tool, command.reserved_names)
    if mark_of(marked):
        runs = await session.runner.history.good_dry_runs(session.name) if is_draft else []
        marked = await run_unblocking(graph, partial(typed_by_samples, workspace, graph_id, marked, graph, runs))
    # Both are tried before a person is asked anything, and again afterwards, since the answer may take long.
    versions = await kept_versions(workspace, graph_id)
    await run_unblocking(graph, lambda: permit(deployed_file(workspace, graph_id), versions))
    await _require_no_stranding(session, graph_id, graph, command.force, reply)
    await (_require_approved_rollback if is_rollback else _require_tested_and_approved)(
        session, graph_id, graph, options, reply
    )
    broken = await _broken_callers(session, graph_id, replaced, graph)
    await _require_no_stranding(session, graph_id, graph, command.force, reply)
    version = await save_version(workspace, Deployment(graph_id, marked, author, session.name, command.version), permit)
    if is_draft:
        await session.drafts.in_turn(
            lambda: session.drafts.note_origin(session.name, graph_id, Origin(digest_of(graph)))
        )
    path = workspace.graphs.deployments.path(file_name)
    reply.facts |= {"graph_id": graph_id, "path": str(path), "replaced": replaced is not None, "version": version}
    told = {"restores": command.version, "tool": mark_of(marked), "broken_callers": broken}
    told["notice"] = notice and f"This replaced {notice}. It is kept as version {version - 1}."
    lacks = await unfired_timers(session.runner, graph_id, graph), _lack_of_queue(graph)
    told["no_server"] = " ".join(filter(None, lacks))
    reply.facts |= {key: value for key, value in told.items() if value}
    reply.say(f"Graph deployed as {graph_id}, version {version}")
    if notice:
        reply.say(reply.facts["notice"])
    if told["no_server"]:
        reply.say(reply.facts["no_server"])
    if broken:
        reply.say(f"It breaks {', '.join(each['graph_id'] for each in broken)}")


def _lack_of_queue(graph: Graph) -> str | None:
    if not responds_async(graph) or server_extra.is_installed():
        return None
    return f"Its HTTP calls will get 501 here. {server_extra.missing('Background runs')}"


async def _broken_callers(
    session: SessionState, graph_id: str, file: DeployedFile | None, graph: Graph
) -> list[dict[str, Any]]:
    """They do not stop the deployment, since mending them may be the next step."""
    from engine.runs.comparing.callers import broken_callers
    from engine.runs.testing.subject import undeployed_subject

    workspace = session.workspace
    try:
        old = file.graph if file else workspace.graphs.deployed(graph_id).graph  # it may hide a shipped example
        before, after = (undeployed_subject(workspace, graph_id, each or Graph(), "") for each in (old, graph))
    except Problem:
        return []  # no caller can have worked with it
    return await broken_callers(session.runner, before, after)


async def _require_approved_rollback(
    session: SessionState, graph_id: str, graph: Graph, options: Options, reply: Reply
) -> None:
    """The saved tests may have been written for the version that is being left, so they are only reported."""
    from engine.runs.comparing.callers import failing_tests
    from engine.runs.testing.subject import undeployed_subject

    action = f"Once deployed, every call of {graph_id}"
    if refusal := (await decide(session.workspace, graph, options.consent, action, guarded=False)).refusal():
        raise refusal
    if failing := await failing_tests(session.runner, undeployed_subject(session.workspace, graph_id, graph, "")):
        reply.facts["failing_tests"] = list(failing.values())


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
