"""`minigraph serve`"""

import asyncio
import os
import signal
import socket
import sys

import click

from engine.authoring.surface.sessions import Workbench
from engine.authoring.surface.values import Problem
from mcp_server import DEFAULT_PORT, LOOPBACK
from mcp_server.cli import common
from mcp_server.web.access import Access
from mcp_server.web.listening import listen, url_of


@click.command("serve")
@click.option(
    "--port", "-p", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True, help="0 takes a free one."
)
@click.option(
    "--host", default=LOOPBACK, show_default=True, help="The address to bind. Any but loopback needs a token."
)
@click.option("--token", envvar="MINIGRAPH_TOKEN", help="What every client must present. [env: MINIGRAPH_TOKEN]")
@click.option("--allow-host", "names", multiple=True, metavar="NAME", help="A name that clients call this machine by.")
@common.workspace_option
def command(port: int, host: str, token: str | None, names: tuple[str, ...], workspace: str | None) -> None:
    """Serve the Playground, Mercury's HTTP routes and MCP at /mcp, until Ctrl-C."""
    workbench = common.open_workbench(workspace)
    try:
        access = Access.of(host, token, names)
        listener = listen(host, port)
    except Problem as problem:
        click.echo(f"error {problem.code}: {problem}", err=True)
        sys.exit(common.CALL_AT_FAULT)
    asyncio.run(_serve(workbench, listener, access))


async def _serve(workbench: Workbench, listener: socket.socket, access: Access) -> None:
    from mcp_server.server import MiniGraphServer
    from mcp_server.web.hosting import WebServer

    server = MiniGraphServer(workbench)
    url = server.playground_url = url_of(listener)  # replies end up in transcripts, so theirs has no token
    web = WebServer(server, access)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, web.stop)
    click.echo(f"Playground  {url}{f'?token={access.token}' if access.token else ''}")
    click.echo(f"MCP         {url}mcp")
    click.echo(f"Workspace   {workbench.workspace.root}")
    await web.serve([listener])
    await workbench.aclose()
    sys.stdout.flush()
    os._exit(0)  # a task's threads must not keep a stopped server alive
