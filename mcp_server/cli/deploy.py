"""`minigraph deploy`"""

import click

from engine.authoring.surface.sessions import DEFAULT_SESSION, Deploy, Options, Workbench
from mcp_server.cli import common
from mcp_server.cli.common import GOOD, Report


@click.command("deploy")
@click.argument("graph_id", metavar="[ID]", required=False)
@click.option("--session", default=DEFAULT_SESSION, show_default=True, help="Whose draft to deploy.")
@click.option("--as-tool/--no-tool", default=None, help="Offer it as an MCP tool of its own, or withdraw that.")
@click.option("--force", is_flag=True, help="Even if it strands waiting workflows.")
@common.confirm_option
@common.json_option
@common.workspace_option
def command(
    graph_id: str | None,
    session: str,
    as_tool: bool | None,
    force: bool,
    confirm_writes: bool,
    as_json: bool,
    workspace: str | None,
) -> None:
    """Deploy a session's draft as ID, by default the name on its root.

    It is refused unless its checks and saved tests pass. You are asked first if it can change other systems.
    """

    async def work(workbench: Workbench) -> Report:
        from mcp_server.tools import TOOLS  # brings in the MCP SDK

        request = Deploy(graph_id, as_tool, TOOLS, force)
        options = Options(consent=common.terminal_consent(confirm_writes))
        reply = await workbench.session(session).perform(request, "deploy graph", options)
        findings = {"findings": [finding.to_json() for finding in reply.findings]}
        notes = [str(finding) for finding in reply.findings if finding.severity != "hint"]
        report = Report(GOOD, {"ok": True, **reply.facts}, f"Deployed {reply.facts.get('path')}")
        if reply.problem is not None:
            report = common.failed(reply.problem)
        return report._replace(data=report.data | findings, notes="\n".join([*notes, report.notes]).strip())

    common.conclude(workspace, as_json, work)
