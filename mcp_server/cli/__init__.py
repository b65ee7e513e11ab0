"""`minigraph`: the same engine, headless. Exit 0 is good, 1 means the graph is at fault, 2 the call."""

import io
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from mcp_server import VERSION, lasting_imports
from mcp_server.env_option import env_option

# Each command's module is imported only when it is used, so that one does not pay for another's libraries.
_COMMANDS = (
    "run",
    "check",
    "test",
    "diff",
    "deploy",
    "init",
    "replay",
    "import-openapi",
    "serve",
    "console",
    "push",
    "sign",
    "render",
    "workflows",
    "runs",
    "backup",
    "restore",
    "help",
)


@contextmanager
def _usage_errors_as_json(arguments: list[str]) -> Iterator[None]:
    """The arguments are searched, because parsing them is what may have failed."""
    as_json = "--json" in (arguments[: arguments.index("--")] if "--" in arguments else arguments)
    try:
        yield
    except click.UsageError as error:
        if not as_json:
            raise
        fix = f"See `{error.ctx.command_path if error.ctx else 'minigraph'} --help`."
        click.echo(json.dumps({"ok": False, "code": "bad-argument", "error": error.format_message(), "fix": fix}))
        raise click.exceptions.Exit(error.exit_code) from None


class _Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = list(args)
        with _usage_errors_as_json(args):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _usage_errors_as_json(ctx.meta["arguments"]):
            return super().invoke(ctx)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        with lasting_imports():
            command: click.Command = import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--workspace", metavar="DIR", help="The folder of graphs and configuration. [env: MINIGRAPH_WORKSPACE]")
@env_option
@click.version_option(VERSION)
@click.pass_context
def main(context: click.Context, workspace: str | None) -> None:
    """Run, check and test MiniGraph graphs. Exit 0: good. 1: the graph is at fault. 2: the call is."""
    context.obj = workspace
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
