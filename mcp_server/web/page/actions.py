"""What a person can ask for in the page. Each edit or run is the command that the agent would give."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from itertools import count
from typing import Any

from engine.authoring.surface.graphs import CODE_PROPERTY, Node, read_graph, write_graph
from engine.authoring.surface.pictures import to_mermaid, to_svg
from engine.authoring.surface.runs import explain_absence
from engine.authoring.surface.sessions import (
    Build,
    CreateNode,
    DeleteNode,
    Export,
    ImportGraph,
    Load,
    Options,
    PatchNode,
    Reply,
    Request,
    RunAfresh,
    Session,
    Undo,
    UpdateNode,
    look_up,
    parse_command,
    require_structure,
)
from engine.authoring.surface.values import Problem, Value, clip, parse_json
from mcp_server.web.page.node_view import node_view, version_of
from mcp_server.web.page.shown import shown

Answer = dict[str, Any]
_DEFINITION = 'A definition is {"types": ["Name"], "properties": {…}}.'
_NEW_GRAPH = """\
create node root
with type Root
mercury=4.12
purpose=Say what this graph does
create node end
with type End
connect root to end with done
"""


class Actions:
    """Every argument is text."""

    def __init__(self, session: Session, options: Options) -> None:
        self._session = session
        self._options = options
        self._workspace = session.workspace
        offered: tuple[Callable[..., Awaitable[Answer]], ...] = (
            *(self.command, self.run, self.query, self.undo, self.redo),
            *(self.node, self.save_node, self.delete_node, self.paste_node),
            *(self.graph_text, self.save_graph, self.new_graph, self.open_graph, self.open_file),
        )
        self.by_name = {action.__name__: action for action in offered}

    async def command(self, text: str) -> Answer:
        """Perform a console command. A failure is not raised, because the console already shows it."""
        reply = await self._session.console(text, self._options)
        return {"failed": reply.problem is not None, "said": reply.output[-1]}

    async def run(self, body: str, headers: str, cid: str) -> Answer:
        given = self._json(body.strip() or "{}", "The body")
        require_structure(given)
        load = Load(given, _headers(headers), {"cid": cid.strip()} if cid.strip() else None)
        reply = await self._session.perform(RunAfresh(load), "run", self._options)
        return {} if reply.runs else _done(reply)

    async def query(self, key: str) -> Answer:
        root = self._session.require_instance().state.root
        value = look_up(root, key.strip() or "$", self._workspace.limits)
        if value is not None:
            return {"value": shown(value, self._workspace.masker)}
        reason, nearest = explain_absence(root, key.strip())
        return {"reason": reason, "nearest": nearest}

    async def undo(self) -> Answer:
        return await self._perform(Undo(1), "undo")

    async def redo(self) -> Answer:
        return await self._perform(Undo(-1), "redo")

    async def node(self, name: str) -> Answer:
        graph = self._session.graph
        return node_view(graph, graph.node(name), self._session.last_run, self._workspace.masker)

    async def save_node(self, name: str, version: str, new_name: str, form: str, text: str, code: str) -> Answer:
        node, revision = self._unchanged(name, version)
        types, properties = self._from_json(text) if form == "json" else _from_script(node, text)
        if code.strip():
            properties = {CODE_PROPERTY: code} | properties
        masker = self._workspace.masker
        if masker.mask(node.properties) != node.properties:  # the person was shown labels in place of these secrets
            properties = masker.unmask(properties)
        rename = None if new_name.strip() == node.alias else new_name.strip()
        await self._perform(PatchNode(name, types, properties, rename=rename), f"update node {node.alias}", revision)
        return await self.node(rename or name)

    async def delete_node(self, name: str, version: str) -> Answer:
        node, revision = self._unchanged(name, version)
        return await self._perform(DeleteNode(node.alias), f"delete node {node.alias}", revision)

    async def paste_node(self, name: str, text: str) -> Answer:
        """Never over a node that is there."""
        graph = self._session.graph
        names = (name if number == 1 else f"{name}-{number}" for number in count(1))
        free = next(each for each in names if graph.find(each) is None)
        await self._perform(CreateNode(free, *self._from_json(text)), f"create node {free}")
        return {"name": free}

    async def graph_text(self, form: str) -> Answer:

        graph, mask = self._session.graph, self._workspace.masker.text
        if form == "json":
            return {"text": (await asyncio.to_thread(write_graph, graph)).decode()}
        return {"text": await asyncio.to_thread(to_svg if form == "svg" else to_mermaid, graph, mask=mask)}

    async def save_graph(self, name: str) -> Answer:
        reply = await self._session.perform(Export(name), f"export graph as {name}", self._options)
        return _done(reply) | {"path": reply.facts["path"]}

    async def new_graph(self) -> Answer:
        """Added to the draft and not put in its place, so that it cannot wipe what an agent has just built."""
        return await self._perform(Build(_NEW_GRAPH, replace=False), "new graph")

    async def open_graph(self, name: str) -> Answer:
        return await self._perform(ImportGraph(name), f"import graph from {name}")

    async def open_file(self, name: str, text: str) -> Answer:
        graph = read_graph(text.encode(), clip(name), self._workspace.limits, self._workspace.config.dialect)
        return await self._perform(Build(graph), f"open {clip(name)}")

    async def _perform(self, request: Request, echo: str, revision: int | None = None) -> Answer:
        return _done(await self._session.perform(request, echo, replace(self._options, if_revision=revision)))

    def _unchanged(self, name: str, version: str) -> tuple[Node, int]:
        graph, revision = self._session.draft
        node = graph.node(name)
        if version_of(node) != version:
            fix = "Look at the new version, then decide which to keep."
            raise Problem("stale-revision", f"Someone else has changed {node.alias} meanwhile", fix, status=409)
        return node, revision

    def _from_json(self, text: str) -> tuple[tuple[str, ...], dict[str, Value]]:
        match self._json(text, "The definition"):
            case {"types": [_, *_] as types, "properties": dict(properties), **others} if not others:
                if all(type(name) is str for name in types):
                    return tuple(types), properties
        raise Problem("bad-argument", f"This is not a node's definition: {clip(text)}", _DEFINITION)

    def _json(self, text: str, subject: str) -> Value:
        try:
            return parse_json(text, self._workspace.limits)
        except ValueError as error:
            fix = "Put keys and text in double quotes, with no comma after the last item."
            raise Problem("bad-argument", f"{subject} is not JSON: {clip(str(error))}", fix) from None


def _from_script(node: Node, text: str) -> tuple[tuple[str, ...], dict[str, Value]]:
    command = parse_command(f"update node {node.alias}\n{text}".strip())
    assert isinstance(command, UpdateNode)
    return command.types, command.properties


def _headers(text: str) -> dict[str, Value]:
    headers: dict[str, Value] = {}
    for line in filter(str.strip, text.splitlines()):
        name, colon, value = line.partition(":")
        if not colon or not name.strip():
            raise Problem("bad-argument", f"'{clip(line)}' is not a header", "Write one NAME: VALUE on each line.")
        headers[name.strip()] = value.strip()
    return headers


def _done(reply: Reply) -> Answer:
    if reply.problem is not None:
        raise reply.problem
    return {}
