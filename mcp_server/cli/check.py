"""`minigraph check`"""

from collections import Counter
from pathlib import Path

import click

from engine.authoring.surface.analysis import Finding, check_graph
from engine.authoring.surface.runs import learn_tools
from engine.authoring.surface.sessions import Workbench
from engine.authoring.surface.values import Problem
from engine.authoring.surface.workspace import Workspace, ids_in, is_graph_id
from mcp_server.cli import common
from mcp_server.cli.common import GOOD, GRAPH_AT_FAULT, Report


@click.command("check")
@click.argument("graphs", nargs=-1)
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@common.json_option
@common.workspace_option
def command(graphs: tuple[str, ...], strict: bool, as_json: bool, workspace: str | None) -> None:
    """Find mistakes without running anything.

    GRAPHS are ids, JSON files, scripts or flow files. With none, the whole workspace is checked.
    """

    async def work(workbench: Workbench) -> Report:
        space = workbench.workspace
        found = {name: await _check(name, space) for name in graphs} if graphs else await _check_workspace(space)
        return _report(found, ("error", "warning") if strict else ("error",))

    common.conclude(workspace, as_json, work)


async def _check(name: str, workspace: Workspace) -> list[Finding]:
    try:
        if name.lower().endswith((".yml", ".yaml")):
            from engine.authoring.surface.analysis import load_flow

            text = common.read_text_file(name, workspace.limits)
            setting, dialect = workspace.ports.setting, workspace.config.dialect
            return list(map(Finding.of, load_flow(text, Path(name).name, setting, workspace.limits, dialect).problems))
        graph_id, graph = common.load_graph(name, workspace)
    except Problem as problem:
        if problem.code in ("unknown-file", "unknown-graph"):
            raise
        return [Finding.of(problem)]
    await learn_tools(workspace, graph)
    return check_graph(graph, workspace.environment(graph_id))


async def _check_workspace(workspace: Workspace) -> dict[str, list[Finding]]:
    deployments = workspace.graphs.deployments
    found = {f"graphs/{graph_id}.json": await _check_deployed(graph_id, workspace) for graph_id in ids_in(deployments)}
    for name in deployments.file_names(".json"):
        if not is_graph_id(name.removesuffix(".json")):
            misnamed = Problem("bad-name", "This file is not deployed", "Name it with letters, digits, - and _ only.")
            found[f"graphs/{name}"] = [Finding.of(misnamed)]
    for name, problems in (("flows", workspace.flows.problems()), ("minigraph.toml", workspace.config.problems)):
        if problems:
            found[name] = list(map(Finding.of, problems))
    if not found and not workspace.flows.has_own():
        fix = "Give --workspace DIR or a file, or make a workspace with `minigraph init`."
        raise Problem("bad-workspace", f"There are no graphs to check in {workspace.root}", fix)
    return found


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
