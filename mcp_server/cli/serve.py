"""`minigraph serve`"""

import os
import signal
import socket
import sys
from collections.abc import Callable

import click

from engine.authoring.surface.production import faults_at_start
from engine.authoring.surface.values import Problem
from engine.authoring.surface.workbench import Workbench
from mcp_server import DEFAULT_PORT, LOOPBACK, lasting_imports
from mcp_server.cli import common
from mcp_server.logs import log_as_a_server, log_config_changes, log_faults, log_line
from mcp_server.web.access import Access
from mcp_server.web.listening import allow_many_connections, listen, url_of

_TOKEN, _OPERATOR_TOKEN = "MINIGRAPH_TOKEN", "MINIGRAPH_OPERATOR_TOKEN"
_NO_START = "The server does not start"
_MOST_WORKERS = 60  # Windows cannot wait for many more processes at once


@click.command("serve")
@click.option("--production", is_flag=True, help="Offer only the deployed graphs: no authoring, page or examples.")
@click.option(
    "--port", "-p", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True, help="0 takes a free one."
)
@click.option(
    "--host", default=LOOPBACK, show_default=True, help="The address to bind. Any but loopback needs a token."
)
@click.option(
    "--token",
    "tokens",
    envvar=_TOKEN,
    multiple=True,
    metavar="[NAME=]TOKEN",
    help=f"What a client must present; with --production, a caller. It can be repeated. [env: {_TOKEN}]",
)
@click.option(
    "--operator-token",
    "operator_tokens",
    envvar=_OPERATOR_TOKEN,
    multiple=True,
    metavar="[NAME=]TOKEN",
    help=f"With --production: one that also lists and steers workflows. [env: {_OPERATOR_TOKEN}]",
)
@click.option("--allow-host", "names", multiple=True, metavar="NAME", help="A name that clients call this machine by.")
@click.option(
    "--workers",
    type=click.IntRange(1, _MOST_WORKERS),
    default=1,
    show_default=True,
    help="With --production: how many processes serve. One for each core is a good start.",
)
@common.workspace_option
def command(
    production: bool,
    port: int,
    host: str,
    tokens: tuple[str, ...],
    operator_tokens: tuple[str, ...],
    names: tuple[str, ...],
    workers: int,
    workspace: str | None,
) -> None:
    """Serve the Playground, Mercury's HTTP routes and MCP at /mcp, until Ctrl-C."""
    if workers > 1 and not production:
        raise click.UsageError(
            "--workers needs --production. Authors' sessions, sockets and instances live in one process, "
            "and the next request could reach another."
        )
    if production:
        for name in (_TOKEN, _OPERATOR_TOKEN):  # out of the reach of [secrets], tasks and child processes
            os.environ.pop(name, None)
    log_as_a_server()
    workbench = common.open_quietly(workspace)
    space = workbench.workspace
    if production and (faults := faults_at_start(space.config, space.env)):
        log_faults(space, _NO_START, faults)
        sys.exit(common.CALL_AT_FAULT)
    for notice in common.notices_of(workbench, workspace):
        log_line(space, notice, "warning")
    try:
        access = Access.of(host, tokens, names, operator_tokens, production=production)
        if production:
            space.enter_production()
            log_config_changes(space)
            allow_many_connections()
        listener = listen(host, port)
        url = url_of(listener)

        def announce() -> None:
            token = f"?token={access.tokens[0].secret.decode()}" if access.tokens and not production else ""
            click.echo(f"{'Production' if production else 'Playground'}  {url}{token}")
            click.echo(f"MCP         {url}mcp")
            click.echo(f"Workspace   {space.root}")
            click.echo(f"Environment {space.env or '(none)'}")
            click.echo(f"Store       {'(unclear)' if space.config.store_in_doubt else space.config.store_kind}")

        if workers > 1:
            from mcp_server.web.supervisor import Supervisor

            Supervisor(space, listener, access, workers).run(announce)
        else:
            _serve_alone(workbench, listener, access, announce)
    except Problem as problem:
        if production:
            log_faults(space, _NO_START, [problem])
        else:
            click.echo(f"error {problem.code}: {problem}", err=True)
        sys.exit(common.CALL_AT_FAULT)


def _serve_alone(workbench: Workbench, listener: socket.socket, access: Access, announce: Callable[[], None]) -> None:
    with lasting_imports():
        from mcp_server.server import MiniGraphServer
        from mcp_server.web import process
        from mcp_server.web.hosting import WebServer

    async def main() -> None:
        server = MiniGraphServer(workbench)
        if not workbench.workspace.is_production:
            server.playground_url = url_of(listener)  # replies end up in transcripts, so theirs has no token
        web = WebServer(server, access)
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, web.stop)
        announce()
        await process.serve(server, web, [listener])

    process.run(main())
