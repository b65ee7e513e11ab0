"""`minigraph`: the same engine, headless. Exit 0 is good, 1 means the graph is at fault, 2 the call."""

import gc
import io
import sys
from importlib import import_module

import click

from mcp_server import GC_THRESHOLD, VERSION

# Each command's module is imported only when it is used, so that one does not pay for another's libraries.
_COMMANDS = (
    "run",
    "check",
    "test",
    "init",
    "replay",
    "import-openapi",
    "serve",
    "console",
    "push",
    "render",
    "workflows",
    "backup",
    "restore",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        gc.set_threshold(GC_THRESHOLD)
        command: click.Command = import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--workspace", metavar="DIR", help="The folder of graphs and configuration. [env: MINIGRAPH_WORKSPACE]")
@click.version_option(VERSION)
@click.pass_context
def main(context: click.Context, workspace: str | None) -> None:
    """Run, check and test MiniGraph graphs. Exit 0: good. 1: the graph is at fault. 2: the call is."""
    context.obj = workspace
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
