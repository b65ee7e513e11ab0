"""What a workspace holds, bad files included."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from engine.base.errors import Problem
from engine.language.model import Graph
from engine.workspace.graphs import GraphFile, ids_in, load_from
from engine.workspace.workspace import Workspace


class Entry(NamedTuple):
    graph_id: str
    file: GraphFile | None
    unreadable: Problem | None = None

    @property
    def graph(self) -> Graph:
        return self.file.graph if self.file else Graph()

    @property
    def purpose(self) -> str:
        return self.graph.root_text("purpose")


def deployed_entries(workspace: Workspace) -> list[Entry]:
    return _entries(workspace.graphs.deployed_ids(), workspace.graphs.find_deployed)


def exported_entries(workspace: Workspace) -> list[Entry]:
    exports = workspace.graphs.exports
    return _entries(ids_in(exports), lambda graph_id: load_from(exports, graph_id))


def _entries(graph_ids: Iterable[str], load: Callable[[str], GraphFile | None]) -> list[Entry]:
    entries = []
    for graph_id in graph_ids:
        try:
            entries.append(Entry(graph_id, load(graph_id)))
        except Problem as problem:
            entries.append(Entry(graph_id, None, problem))
    return entries
