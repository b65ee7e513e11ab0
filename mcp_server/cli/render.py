"""`minigraph render`"""

from pathlib import Path

import click

from engine.authoring.surface.graphs import Graph
from engine.authoring.surface.pictures import DARK, LIGHT, to_mermaid, to_svg
from engine.authoring.surface.sessions import Workbench
from engine.authoring.surface.values import Problem
from mcp_server.cli import common
from mcp_server.cli.common import GOOD, Report

_MERMAID_SUFFIXES = (".mmd", ".mermaid")


@click.command("render")
@click.argument("graph", required=False)
@click.option("--session", metavar="NAME", help="Draw this session's draft instead.")
@click.option(
    "--format", "form", type=click.Choice(["svg", "mermaid"]), help="Default: svg, or mermaid for a .mmd FILE."
)
@click.option("--theme", type=click.Choice(["light", "dark"]), default="light", help="The colours of an SVG.")
@click.option("-o", "--output", metavar="FILE", help="Write here instead of to stdout.")
@common.json_option
@common.workspace_option
def command(
    graph: str | None,
    session: str | None,
    form: str | None,
    theme: str,
    output: str | None,
    as_json: bool,
    workspace: str | None,
) -> None:
    """Draw a graph as SVG or Mermaid.

    GRAPH is an id, a JSON file or a script.
    """
    form = form or ("mermaid" if (output or "").lower().endswith(_MERMAID_SUFFIXES) else "svg")

    async def work(workbench: Workbench) -> Report:
        chosen, mask = await _chosen(workbench, graph, session), workbench.workspace.masker.text
        palette, dialect = DARK if theme == "dark" else LIGHT, workbench.workspace.config.dialect
        text = to_svg(chosen, palette, mask, dialect) if form == "svg" else to_mermaid(chosen, mask, dialect)
        if output in (None, "-"):
            return Report(GOOD, {"ok": True, "format": form, "picture": text}, text.rstrip("\n"))
        _write(Path(output), text)
        return Report(GOOD, {"ok": True, "format": form, "path": output}, "", f"Wrote {output}")

    common.conclude(workspace, as_json, work)


async def _chosen(workbench: Workbench, name: str | None, session: str | None) -> Graph:
    if name is not None and session is None:
        return common.load_graph(name, workbench.workspace)[1]
    if name is not None or session is None:
        raise Problem("bad-argument", "There must be one thing to draw", "Give either GRAPH or --session NAME.")
    return await common.load_draft(session, workbench)


def _write(path: Path, text: str) -> None:
    try:
        path.write_text(text, encoding="utf-8", newline="\n")
    except OSError as error:
        raise Problem("cannot-save", f"{path} cannot be written: {error.strerror}", "Check its folder.") from None
