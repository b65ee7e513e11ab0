"""`minigraph push`"""

import json
import tempfile
from typing import Any

import click

from engine.authoring.surface.graphs import Editor, Graph, to_commands
from engine.authoring.surface.portability import warnings_for_mercury
from engine.authoring.surface.sessions import EditCommand, Workbench, parse_command
from engine.authoring.surface.values import Limits, Problem, clip
from mcp_server.cli import common
from mcp_server.cli.common import GOOD, Report
from mcp_server.cli.push_target import Playground


@click.command("push")
@click.argument("graph")
@click.option("--to", "url", required=True, metavar="URL", help="The Playground, such as http://127.0.0.1:8085.")
@click.option("--session", required=True, metavar="ID", help="The id that its console shows, such as ws-494701-1.")
@click.option("--replace", is_flag=True, help="First delete what the session's draft holds.")
@click.option("--token", envvar="MINIGRAPH_TOKEN", help="Sent only to a server that asks. [env: MINIGRAPH_TOKEN]")
@common.json_option
@common.workspace_option
def command(
    graph: str, url: str, session: str, replace: bool, token: str | None, as_json: bool, workspace: str | None
) -> None:
    """Build GRAPH in a session of a running Playground, Mercury's or ours, one console command at a time.

    GRAPH is a deployed or exported id, a graph JSON file or a script.
    """

    async def work(workbench: Workbench) -> Report:
        written = common.load_graph(graph, workbench.workspace)[1]
        commands, losses = to_commands(written)
        _rehearse(commands, workbench.workspace.limits)
        async with Playground(url, session, token) as playground:
            replaced = await _push(playground, commands, replace)
        counts = {"nodes": len(written.nodes), "connections": len(written.connections)}
        data = {"ok": True, "session": playground.session, **counts, "replaced_nodes": replaced, "losses": losses}
        text = f"Pushed {counts['nodes']} nodes and {counts['connections']} connections to {playground.session}"
        text += f", in place of {replaced} nodes" if replaced else ""
        unsafe = warnings_for_mercury(written)
        notes = "\n".join(f"warning: {each}" for each in (*losses, *unsafe))
        return Report(GOOD, data | ({"warnings": unsafe} if unsafe else {}), common.printable(text), notes)

    common.conclude(workspace, as_json, work)


def _rehearse(commands: list[str], limits: Limits) -> None:
    """Build the graph locally first, so that a script we would refuse never changes the remote session."""
    if not commands:
        raise Problem("bad-argument", "The graph has no nodes", "Check the id or the file.")
    editor = Editor(Graph(), limits)
    for text in commands:
        edit = parse_command(text, limits)
        assert isinstance(edit, EditCommand)
        editor.apply(edit)


async def _push(playground: Playground, commands: list[str], replace: bool) -> int:
    """Returns how many nodes were replaced."""
    await playground.find_primary()
    draft = await playground.draft()
    names = [node["alias"] for node in draft["nodes"]]
    if names and not replace:
        message = (
            f"The draft of {playground.session} is not empty, so nothing was sent. It holds {clip(', '.join(names))}"
        )
        raise Problem("draft-not-empty", message, "Add --replace to delete it, or use another session.")
    steps = [*(f"delete node {name}" for name in names), *commands]
    for done, text in enumerate(steps):
        try:
            await playground.send(text)
        except Problem as problem:
            problem.message = f"Stopped after {done} of {len(steps)} commands. {problem.message}"
            problem.details |= {"commands_done": done}
            if names:
                saved = problem.details["saved_draft"] = _save(draft)
                problem.fix += f" The draft that it held before is saved in {saved}."
            raise
    return len(names)


def _save(draft: dict[str, Any]) -> str:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="replaced-", suffix=".json", delete=False) as file:
        json.dump(draft, file, indent=2)
    return file.name
