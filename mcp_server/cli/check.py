"""`minigraph check`"""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import click

from engine.authoring.surface.analysis import (
    Finding,
    Flow,
    Upgrade,
    check_graph,
    flow_findings,
    flow_upgrade,
    graph_upgrade,
    load_flow,
)
from engine.authoring.surface.background import schedule_problems
from engine.authoring.surface.graphs import each_mistake
from engine.authoring.surface.review import problems_as_caller
from engine.authoring.surface.runs import learn_tools
from engine.authoring.surface.sessions import Workbench
from engine.authoring.surface.values import Problem
from engine.authoring.surface.workspace import Workspace, ids_in, is_graph_id
from mcp_server.cli import common
from mcp_server.cli.common import GOOD, GRAPH_AT_FAULT, Report
from mcp_server.cli.upgrade_report import upgrade_report


@click.command("check")
@click.argument("graphs", nargs=-1)
@click.option("--strict", is_flag=True, help="Fail on warnings too; with --upgrade, on any line that is listed.")
@click.option("--upgrade", is_flag=True, help="List instead the lines that mean something else in Mercury 4.12.")
@common.json_option
@common.workspace_option
def command(graphs: tuple[str, ...], strict: bool, upgrade: bool, as_json: bool, workspace: str | None) -> None:
    """Find mistakes without running anything.

    GRAPHS are ids, JSON files, scripts or flow files. With none, the whole workspace is checked.
    --strict does run the saved tests of deployed graphs that call others, sealed off as tests are.
    """

    async def work(workbench: Workbench) -> Report:
        space = workbench.workspace
        if upgrade:
            return upgrade_report(_upgrades(graphs, space), strict)
        found = {name: await _check(name, space) for name in graphs} if graphs else await _check_workspace(space)
        for name, findings in found.items():
            if name.startswith("graphs/") or (graphs and not common.is_file_name(name)):  # only deployed graphs
                problems = await problems_as_caller(workbench.runner, Path(name).stem, with_tests=strict)
                findings += [replace(Finding.of(problem), severity="warning") for problem in problems]
        return _report(found, ("error", "warning") if strict else ("error",))

    common.conclude(workspace, as_json, work)


async def _check(name: str, workspace: Workspace) -> list[Finding]:
    try:
        if _is_flow_file(name):
            return flow_findings(_load_flow(name, workspace), workspace.limits)
        graph_id, graph = common.load_graph(name, workspace)
    except Problem as problem:
        return list(map(_unreadable, each_mistake(problem)))
    await learn_tools(workspace, graph)
    return check_graph(graph, workspace.environment(graph_id))


def _is_flow_file(name: str) -> bool:
    return name.lower().endswith((".yml", ".yaml"))


def _load_flow(name: str, workspace: Workspace) -> Flow:
    text = common.read_text_file(name, workspace.limits)
    return load_flow(text, Path(name).name, workspace.ports.setting, workspace.limits, workspace.config.dialect)


def _unreadable(problem: Problem) -> Finding:
    """A name that leads to nothing is the caller's mistake, and no finding."""
    if problem.code in ("unknown-file", "unknown-graph"):
        raise problem
    return Finding.of(problem)


async def _check_workspace(workspace: Workspace) -> dict[str, list[Finding]]:
    deployments = workspace.graphs.deployments
    found = {f"graphs/{graph_id}.json": await _check_deployed(graph_id, workspace) for graph_id in ids_in(deployments)}
    for name in deployments.file_names(".json"):
        if not is_graph_id(name.removesuffix(".json")):
            misnamed = Problem("bad-name", "This file is not deployed", "Name it with letters, digits, - and _ only.")
            found[f"graphs/{name}"] = [Finding.of(misnamed)]
    of_flows = [
        finding
        for flow in workspace.flows.own_files().values()
        for finding in ([Finding.of(flow)] if isinstance(flow, Problem) else flow_findings(flow, workspace.limits))
    ]
    if of_flows := [*of_flows, *map(Finding.of, workspace.flows.hidden())]:
        found["flows"] = of_flows
    if problems := [*workspace.config.problems, *schedule_problems(workspace)]:
        found["minigraph.toml"] = list(map(Finding.of, problems))
    if not found and not workspace.flows.has_own():
        raise _nothing_to_check(workspace)
    return found


def _nothing_to_check(workspace: Workspace) -> Problem:
    fix = "Give --workspace DIR or a file, or make a workspace with `minigraph init`."
    return Problem("bad-workspace", f"There are no graphs to check in {workspace.root}", fix)


def _upgrades(names: tuple[str, ...], workspace: Workspace) -> dict[str, Upgrade | Finding]:
    if names:
        return {name: _upgrade(name, workspace) for name in names}
    found = {f"graphs/{each}.json": _upgrade(each, workspace) for each in ids_in(workspace.graphs.deployments)}
    for name, flow in workspace.flows.own_files().items():
        found[f"flows/{name}"] = Finding.of(flow) if isinstance(flow, Problem) else flow_upgrade(flow, workspace.limits)
    if not found:
        raise _nothing_to_check(workspace)
    return found


def _upgrade(name: str, workspace: Workspace) -> Upgrade | Finding:
    try:
        if _is_flow_file(name):
            return flow_upgrade(_load_flow(name, workspace), workspace.limits)
        return graph_upgrade(common.load_graph(name, workspace)[1], workspace.environment())
    except Problem as problem:
        return _unreadable(problem)


async def _check_deployed(graph_id: str, workspace: Workspace) -> list[Finding]:
    """What is only a hint in a draft, such as a missing purpose, makes a deployed graph uncallable."""
    findings = await _check(graph_id, workspace)
    if not any(finding.severity == "error" for finding in findings):
        try:
            workspace.program(graph_id)
        except Problem as problem:
            return [Finding.of(problem), *findings]
    return findings


def _report(found: dict[str, list[Finding]], failing: tuple[str, ...]) -> Report:
    counts = Counter(finding.severity for findings in found.values() for finding in findings)
    ok = not any(counts[severity] for severity in failing)
    lines = [f"{name}: {finding}" for name, findings in found.items() for finding in findings]
    totals = ", ".join(f"{counts[kind]} {kind}{'s' * (counts[kind] != 1)}" for kind in ("error", "warning", "hint"))
    rows = [{"file": name, **finding.to_json()} for name, findings in found.items() for finding in findings]
    data = {"ok": ok, "checked": len(found), "findings": rows}
    return Report(GOOD if ok else GRAPH_AT_FAULT, data, "\n".join([*lines, f"{len(found)} checked: {totals}"]))
