"""Adding, editing, connecting and deleting nodes, and taking that back."""

from engine.authoring.surface.building import TEMPLATES, with_copy, with_template
from engine.authoring.surface.graphs import CODE_PROPERTY, QUOTES, Graph, Node
from engine.authoring.surface.sessions import (
    Change,
    Connect,
    CreateNode,
    DeleteNode,
    PatchNode,
    Undo,
    UpdateNode,
    parse_command,
)
from engine.authoring.surface.values import Problem, Value, clip
from mcp_server.web.page.action_group import ActionGroup, Answer
from mcp_server.web.page.node_view import node_view, version_of
from mcp_server.web.page.recent_runs import find_run

_DEFINITION = 'A definition is {"types": ["Name"], "properties": {…}}.'


class NodeActions(ActionGroup):
    async def undo(self) -> Answer:
        return {"said": (await self._perform(Undo(1), "undo")).output[-1]}

    async def redo(self) -> Answer:
        return {"said": (await self._perform(Undo(-1), "redo")).output[-1]}

    async def node(self, name: str, run: str = "") -> Answer:
        """With its part in that run."""
        record = await find_run(self._session, run) if run else self._session.last_run
        graph = self._session.graph
        return node_view(graph, graph.node(name), record, self._workspace.masker)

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
        await self._perform(DeleteNode(node.alias), f"delete node {node.alias}", revision)
        return {}

    async def add_node(self, template: str, place: str) -> Answer:
        if template not in TEMPLATES:
            raise Problem("bad-argument", f"There is no template '{clip(template)}'", "Reload the page.")
        graph, revision = self._session.draft
        added, name = with_template(graph, TEMPLATES[template], place, self._workspace.limits)
        return await self._put(added, name, revision)

    async def paste_node(self, name: str, text: str) -> Answer:
        graph, revision = self._session.draft
        added, name = with_copy(graph, CreateNode(name, *self._from_json(text)), self._workspace.limits)
        return await self._put(added, name, revision)

    async def connect(self, source: str, target: str) -> Answer:
        graph = self._session.graph
        first, second = graph.node(source), graph.node(target)
        if (first.key, second.key) not in graph.connections:
            echo = f"connect {first.alias} to {second.alias} with then"
            await self._perform(Connect(first.alias, second.alias, "then"), echo)
        return {}

    async def disconnect(self, source: str, target: str) -> Answer:
        """One way only, unlike the console's `delete connection`."""
        pair = (source.lower(), target.lower())

        def without(graph: Graph) -> Graph:
            return Graph(graph.nodes, {ends: link for ends, link in graph.connections.items() if ends != pair})

        await self._perform(Change(without), f"disconnect {clip(source)} from {clip(target)}")
        return {}

    async def _put(self, graph: Graph, name: str, revision: int) -> Answer:
        await self._perform(Change(lambda _: graph), f"create node {name}", revision)
        return {"name": name}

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


def _from_script(node: Node, text: str) -> tuple[tuple[str, ...], dict[str, Value]]:
    command = parse_command(f"update node {node.alias}\n{text}".strip())
    assert isinstance(command, UpdateNode)
    # The console takes a lone word for a property with no value, as Mercury does. Here it is a slip.
    for line in map(str.strip, "=".join(text.split(QUOTES)[::2]).splitlines()):
        if line and "=" not in line and not line.lower().startswith("with "):
            fix = f"Write KEY=VALUE, or remove the line. For an empty property, write {clip(line)}="
            raise Problem("bad-property", f"'{clip(line)}' is not a property", fix)
    return command.types, command.properties
