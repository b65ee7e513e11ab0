"""Saving a copy of the draft. Unlike Mercury's `export graph`, it leaves a named draft its name, and so its tests."""

from engine.authoring.session.editing import change
from engine.authoring.session.reply import Reply
from engine.authoring.session.requests import Change, Options, SaveCopy
from engine.authoring.session.state import SessionState
from engine.base.errors import Problem
from engine.language.graph.editor import Editor
from engine.language.graph.file_format import write_graph
from engine.language.model import Graph, Node
from engine.workspace.graphs import file_name_of, ids_in, load_from, save_to


async def save_copy(session: SessionState, command: SaveCopy, options: Options, reply: Reply) -> None:
    graph_id, exports = command.graph_id, session.workspace.graphs.exports
    file_name, copy = file_name_of(graph_id), _named(session, session.graph, graph_id)
    if not command.replace and graph_id in ids_in(exports) and not _is_saved(session, graph_id, copy):
        fix = "Replace it, or choose another name."
        raise Problem("export-exists", f"exports/{file_name} already holds a different graph", fix)
    reply.facts["path"] = str(save_to(exports, graph_id, copy))
    if not session.graph.root_text("name"):  # an untitled draft takes the name
        await change(session, Change(lambda draft: _named(session, draft, graph_id)), options, reply)
    reply.say(f"Saved as {reply.facts['path']}")


def _named(session: SessionState, graph: Graph, name: str) -> Graph:
    root = graph.find("root") or Node("root", ("root",), {})
    editor = Editor(graph, session.workspace.limits)
    editor.put_node(Node(root.alias, root.types, {**root.properties, "name": name}))
    return editor.graph()


def _is_saved(session: SessionState, graph_id: str, graph: Graph) -> bool:
    try:
        saved = load_from(session.workspace.graphs.exports, graph_id)
    except Problem:
        return False
    return saved is not None and write_graph(saved.graph) == write_graph(graph)
