"""`minigraph-mcp`: the stdio server."""

import asyncio
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import click

from engine.authoring.surface.values import Limits, Problem
from mcp_server import DEFAULT_PORT, VERSION, lasting_imports
from mcp_server.env_option import env_option

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_STOPS_WITHIN_S = 5.0


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--workspace", metavar="DIR", help="The folder of graphs and configuration. [env: MINIGRAPH_WORKSPACE]")
@env_option
@click.option(
    "--playground",
    type=click.IntRange(0, 65535),
    is_flag=False,
    flag_value=DEFAULT_PORT,
    metavar="[PORT]",
    help=f"Also serve the Playground on loopback: on PORT ({DEFAULT_PORT}), or a free one if that is busy.",
)
@click.option("--only-published", is_flag=True, help="Offer only the graphs deployed as tools, and no authoring.")
@click.option("--verbose", is_flag=True, help="Log every tool call to stderr.")
@click.version_option(VERSION)
def main(workspace: str | None, playground: int | None, only_published: bool, verbose: bool) -> None:
    """Serve MiniGraph to an MCP client over stdin and stdout."""
    if only_published and playground is not None:
        raise click.UsageError("The Playground is for authoring, so it cannot go with --only-published.")
    with lasting_imports():
        from engine.authoring.surface.workspace import find_workspace
    try:
        root = find_workspace(workspace)
    except Problem as problem:
        raise click.UsageError(str(problem)) from None
    asyncio.run(_serve(root, playground, only_published=only_published, verbose=verbose))


async def _serve(root: Path, playground_port: int | None, **options: bool) -> None:
    with lasting_imports():
        from engine.authoring.surface.sessions import Workbench
        from mcp_server.client import connect
        from mcp_server.logs import log_children
        from mcp_server.server import MiniGraphServer
        from mcp_server.stdio import Wire
        from mcp_server.streams import mask_printing

        def present_limits() -> Limits:
            server.workbench.workspace.refresh()
            return server.workbench.workspace.limits

        try:
            server = MiniGraphServer(Workbench(root, connect), **options)
        except Problem as problem:
            raise click.UsageError(str(problem)) from None
        wire = Wire(present_limits)
        mask_printing(server.workbench.workspace)
        log_children(server.workbench)
        server.workbench.runner.is_server = True
    for notice in server.workbench.runner.notices:
        click.echo(notice, err=True)
    if playground_port is not None:
        from mcp_server.web.with_stdio import open_playground

        _playground = open_playground(server, playground_port)  # held, or it may be collected
    exits = _Exit(server.workbench.workspace.database.close, wire.end_input)
    await server.sdk.run(wire, wire, server.sdk.create_initialization_options())
    with suppress(TimeoutError):
        await asyncio.wait_for(server.workbench.aclose(), _STOPS_WITHIN_S)
    sys.stdout.flush()
    exits.leave()


class _Exit:
    """SIGTERM and SIGINT end the input, and the process then ends by that signal. A second one ends it at once."""

    def __init__(self, close_database: Callable[[], None], end_input: Callable[[], None]) -> None:
        self._close_database = close_database
        self._end_input = end_input
        self._loop = asyncio.get_running_loop()
        self._signal: int | None = None
        for number in _STOP_SIGNALS:
            signal.signal(number, self._on_signal)

    def leave(self) -> None:
        self._close_database()
        if self._signal is not None:
            signal.raise_signal(self._signal)
        os._exit(0)  # a task's threads must not keep the server alive after its client has left

    def _on_signal(self, received: int, frame: object) -> None:
        self._signal = received
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        self._loop.call_soon_threadsafe(self._end_input)
        threading.Timer(_STOPS_WITHIN_S, self.leave).start()  # the loop may be stuck on a client that no longer reads
