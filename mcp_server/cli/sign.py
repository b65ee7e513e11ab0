"""`minigraph sign`"""

import click

from engine.authoring.surface.runs import signed_headers
from engine.authoring.surface.values import Limits
from engine.authoring.surface.workbench import Workbench
from mcp_server.cli import common
from mcp_server.cli.common import GOOD, Report


@click.command("sign")
@click.argument("graph")
@click.option(
    "--body", required=True, metavar="TEXT", help="The exact bytes to be sent: inline, @FILE, or - for stdin."
)
@common.json_option
@common.workspace_option
def command(graph: str, body: str, as_json: bool, workspace: str | None) -> None:
    """Print the headers with which GRAPH's webhook sender would sign a body just now, for `curl -H @-`.

    GRAPH is a deployed or exported id, a graph JSON file or a script.
    """

    async def work(workbench: Workbench) -> Report:
        space = workbench.workspace
        headers = signed_headers(common.load_graph(graph, space)[1], space.config, _bytes_of(body, space.limits))
        text = "\n".join(f"{name}: {value}" for name, value in headers.items())
        return Report(GOOD, {"ok": True, "headers": headers}, common.printable(text))

    common.conclude(workspace, as_json, work)


def _bytes_of(argument: str, limits: Limits) -> bytes:
    if argument == "-" or argument.startswith("@"):
        return common.read_file(argument.removeprefix("@"), limits)
    return argument.encode("utf-8", "surrogateescape")
