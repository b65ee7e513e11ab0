"""`minigraph deploy`"""

from pathlib import Path
from typing import Any

import click

from engine.authoring.surface.sessions import DEFAULT_SESSION, Author, Deploy, Options, Workbench
from engine.authoring.surface.values import Problem, clip
from engine.authoring.surface.versions import versions_of
from mcp_server.cli import common
from mcp_server.cli.common import GOOD, Report

_AT_THE_TERMINAL = Author("terminal", "a person at a terminal")
_COMMAND_LINE = "command-line"


@click.command("deploy")
@click.argument("name", metavar="[ID | FILE]", required=False)
@click.option("--session", help=f"Whose draft to deploy. [default: {DEFAULT_SESSION}]")
@click.option("--id", "file_id", metavar="ID", help="With FILE: deploy it as this. [default: the file's name]")
@click.option("--as-tool/--no-tool", default=None, help="Offer it as an MCP tool of its own, or withdraw that.")
@click.option("--version", type=int, metavar="N", help="Go back to this version, and leave the draft alone.")
@click.option("--list", "lists", is_flag=True, help="Only list the versions.")
@click.option("--force", is_flag=True, help="Even over a file that has changed, or if it strands waiting workflows.")
@common.confirm_option
@common.json_option
@common.workspace_option
def command(
    name: str | None,
    session: str | None,
    file_id: str | None,
    as_tool: bool | None,
    version: int | None,
    lists: bool,
    force: bool,
    confirm_writes: bool,
    as_json: bool,
    workspace: str | None,
) -> None:
    """Deploy a script or a graph's JSON FILE, or a session's draft as ID, or go back to an earlier version.

    A draft's ID is by default the name on its root.
    It is refused unless its checks and saved tests pass. You are asked first if it can change other systems.
    """
    file = name if name and common.is_file_name(name) else None
    if file and (session is not None or version is not None):
        raise click.UsageError("Give either FILE, or an ID with --session or --version.")
    if file_id is not None and not file:
        raise click.UsageError("--id goes with FILE.")
    graph_id = (file_id or Path(file).stem) if file else name
    # The runs of its saved tests are kept in a session, and must not push out an author's.
    session_name = _COMMAND_LINE if file else DEFAULT_SESSION if session is None else session

    async def work(workbench: Workbench) -> Report:
        if lists:
            return await _listing(workbench, graph_id, session_name)
        from mcp_server.tools import TOOLS  # brings in the MCP SDK

        graph = common.load_graph(file, workbench.workspace)[1] if file else None
        request = Deploy(graph_id, as_tool, TOOLS, force, version, graph)
        options = Options(consent=common.terminal_consent(confirm_writes), author=_AT_THE_TERMINAL)
        reply = await workbench.session(session_name).perform(request, "deploy graph", options)
        findings = {"findings": [finding.to_json() for finding in reply.findings]}
        notes = [str(finding) for finding in reply.findings if finding.severity != "hint"]
        facts = {"ok": True, **reply.facts}
        report = common.failed(reply.problem) if reply.problem else Report(GOOD, facts, _told(facts))
        return report._replace(data=report.data | findings, notes="\n".join([*notes, report.notes]).strip())

    common.conclude(workspace, as_json, work)


def _told(facts: dict[str, Any]) -> str:
    restores = f", which restores version {facts['restores']}" if "restores" in facts else ""
    lines = [
        f"Deployed {facts['path']} as version {facts['version']}{restores}",
        facts.get("notice"),
        facts.get("no_server"),
    ]
    lines += [f"Now {text}" for text in facts.get("failing_tests", ())]
    lines += [
        f"It breaks {each['graph_id']}: {text}" for each in facts.get("broken_callers", ()) for text in each["reasons"]
    ]
    return common.printable("\n".join(filter(None, lines)))


async def _listing(workbench: Workbench, graph_id: str | None, session: str) -> Report:
    graph_id = graph_id or (await common.load_draft(session, workbench)).root_text("name")
    versions = await versions_of(workbench.workspace, graph_id)
    if not versions and workbench.workspace.graphs.find_deployed(graph_id) is None:
        raise Problem("unknown-graph", f"No graph named '{clip(graph_id)}' has been deployed", "Check the id.")
    lines = [
        f"{each['version']:>4}  {each['time']}  by {each['by']}"
        + (f", restores {each['restores']}" if "restores" in each else "")
        + (" (current)" if each["current"] else "")
        for each in versions
    ]
    text = "\n".join(lines) or f"{graph_id} has no versions yet. Its file becomes the first when it is next deployed."
    return Report(GOOD, {"ok": True, "graph_id": graph_id, "versions": versions}, text)
