"""Starting, opening, saving and downloading a graph."""

import asyncio

from engine.authoring.surface.graphs import read_graph, write_graph
from engine.authoring.surface.pictures import to_mermaid, to_svg
from engine.authoring.surface.sessions import Build, ImportGiven, ImportGraph, SaveCopy
from engine.authoring.surface.values import Problem, clip
from engine.authoring.surface.workspace import load_from
from mcp_server.web.page.action_group import ActionGroup, Answer

_NEW_GRAPH = """\
create node root
with type Root
mercury=4.12
purpose=Say what this graph does
create node end
with type End
connect root to end with done
"""


class FileActions(ActionGroup):
    async def graph_text(self, form: str) -> Answer:
        graph, mask = self._session.graph, self._workspace.masker.text
        if form == "json":
            text = (await asyncio.to_thread(write_graph, graph)).decode()
            return {"text": text, "has_secret": mask(text) != text}
        draw = to_svg if form == "svg" else to_mermaid
        return {"text": await asyncio.to_thread(draw, graph, mask=mask, dialect=self._workspace.config.dialect)}

    async def save_graph(self, name: str, replace: str = "") -> Answer:
        reply = await self._perform(SaveCopy(name, bool(replace)), f"save a copy as {clip(name)}")
        return {"path": reply.facts["path"]}

    async def new_graph(self) -> Answer:
        """Added to the draft and not put in its place, so that it cannot wipe what an agent has just built."""
        await self._perform(Build(_NEW_GRAPH, replace=False), "new graph")
        return {}

    async def open_graph(self, name: str, shelf: str = "exports") -> Answer:
        """One name may be on each `shelf`: exports, deployments and examples."""
        graphs, echo = self._workspace.graphs, f"import graph from {clip(name)}"
        folders = {"deployments": graphs.deployments, "examples": graphs.examples}
        if shelf not in folders:
            await self._perform(ImportGraph(name), echo)
        elif found := load_from(folders[shelf], name):
            await self._perform(ImportGiven(found.graph), echo)
        else:
            raise Problem("unknown-graph", f"There is no graph '{clip(name)}' any more", "Choose another.", status=404)
        return {}

    async def open_file(self, name: str, text: str) -> Answer:
        graph = read_graph(text.encode(), clip(name), self._workspace.limits, self._workspace.config.dialect)
        await self._perform(Build(graph), f"open {clip(name)}")
        return {}
