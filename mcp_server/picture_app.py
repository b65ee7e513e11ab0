"""The MCP App: a graph's picture, which clients that show Apps put beside a `describe_graph` result."""

import asyncio
import re
from functools import cache
from pathlib import Path
from typing import Any

from mcp.server import ServerRequestContext

from engine.authoring.surface.graphs import Graph
from engine.authoring.surface.sessions import Workbench
from engine.authoring.surface.workspace import Workspace

EXTENSION = "io.modelcontextprotocol/ui"
URI = "ui://minigraph/picture.html"
MIME_TYPE = "text/html;profile=mcp-app"
TOOL = "describe_graph"
TOOL_META = {"ui": {"resourceUri": URI}}

_MOST_DRAWN = 400  # nodes; clients keep results in their transcripts
_STATIC = Path(__file__).parent / "web" / "page" / "static"
_STYLES = ("theme.css", "picture.css", "app.css")
_SCRIPTS = ("dom.js", "viewport.js", "app.js")  # each after those that it imports
_LINKAGE = re.compile(r"^import .*\n|^export ", re.MULTILINE)


@cache
def document() -> str:
    """An App is one file, so the modules that it shares with the page are joined into it."""
    styles, scripts = (
        "".join((_STATIC / name).read_text(encoding="utf-8") for name in names) for names in (_STYLES, _SCRIPTS)
    )
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>MiniGraph</title>'
        f'<style>{styles}</style><body><script type="module">{_LINKAGE.sub("", scripts)}</script></body></html>'
    )


async def result_meta(
    context: ServerRequestContext[Any, Any], workbench: Workbench, described: dict[str, Any]
) -> dict[str, Any] | None:
    """The picture rides in `_meta`, which reaches the App and not the model. Other clients are spared it."""
    capabilities = context.session.client_capabilities
    if not (capabilities and capabilities.extensions and EXTENSION in capabilities.extensions):
        return None
    workspace, graph_id = workbench.workspace, described.get("graph_id")
    graph = workspace.graphs.named(graph_id).graph if graph_id else workbench.session(described["session"]).graph
    return {"minigraph/picture": await asyncio.to_thread(_picture, graph, workspace)}


def _picture(graph: Graph, workspace: Workspace) -> dict[str, Any]:
    from engine.authoring.surface.pictures import draw, picture_of

    masker, dialect = workspace.masker, workspace.config.dialect
    about = {"name": graph.root_text("name"), "nodes": len(graph.nodes)}
    drawing = draw(picture_of(graph, masker.text, dialect)).to_json() if 0 < len(graph.nodes) <= _MOST_DRAWN else None
    return dict(masker.mask(about | {"drawing": drawing}))
