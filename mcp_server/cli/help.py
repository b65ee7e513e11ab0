"""`minigraph help`"""

import click

from engine.authoring.surface.sessions import Workbench, help_text, tool_help
from mcp_server.cli import common
from mcp_server.cli.common import GOOD, Report


@click.command("help")
@click.argument("words", metavar="[TOPIC]", nargs=-1)
@common.json_option
@common.workspace_option
def command(words: tuple[str, ...], as_json: bool, workspace: str | None) -> None:
    """Print the guide to the language, or its page on TOPIC. For a command's options, use COMMAND --help.

    \b
      minigraph help topics
      minigraph help webhooks
      minigraph help example-refund
    """
    topic = " ".join(words)

    async def work(workbench: Workbench) -> Report:
        page = await tool_help(workbench.workspace, topic) or help_text(topic)
        return Report(GOOD, {"ok": True, "page": page}, common.printable(page.rstrip("\n")))

    common.conclude(workspace, as_json, work)
