"""Adding a template or a copied node to a graph. Neither ever overwrites a node that is there."""

from collections.abc import Callable, Iterable
from itertools import count

from engine.authoring import node_templates
from engine.authoring.node_templates import NodeTemplate
from engine.base.limits import Limits
from engine.language.commands import Connect, CreateNode, Disconnect, PatchNode
from engine.language.graph.editor import Editor
from engine.language.model import ISLAND, RESUME, SUSPEND, Graph
from engine.language.script import parse_script


def with_copy(graph: Graph, copied: CreateNode, limits: Limits) -> tuple[Graph, str]:
    """Returns the copy's name too. Under a new name, it reads its own results and not the original's."""
    alone, editor = Editor(Graph(), limits), Editor(graph, limits)
    alone.apply(copied)
    names = _merge(editor, alone.graph(), limits)
    return editor.graph(), names[copied.name.lower()]


def with_template(graph: Graph, template: NodeTemplate, place: str, limits: Limits) -> tuple[Graph, str]:
    """Returns the name of its first node too. `place` is a node that it follows, `end` to go last, or empty."""
    editor, place = Editor(graph, limits), place and graph.node(place).key
    if template.pauses:
        _make_pausable(editor, limits)
        place = _with_skill(editor.graph(), RESUME) if place == "root" else place
    names = _merge(editor, _built(template.script, limits), limits)
    entry = names[template.name]
    if place:
        _splice(editor, place, entry, [names[name] for name in template.exits or (template.name,)])
    if template.pauses:
        editor.apply(Connect(entry, _with_skill(editor.graph(), SUSPEND), "pause"))
    if template.knowledge:
        _hang_from_island(editor, [names[name] for name in template.knowledge], limits)
    return editor.graph(), entry


def _built(script: str, limits: Limits) -> Graph:
    editor = Editor(Graph(), limits)
    editor.apply_script(parse_script(script, limits))
    return editor.graph()


def _merge(editor: Editor, added: Graph, limits: Limits) -> dict[str, str]:
    """Returns the name that each added node got, by the key that it had."""
    renamed, names = Editor(added, limits), {}
    for key, node in added.nodes.items():
        names[key] = _free(node.alias, lambda name: editor.graph().find(name) is None)
        renamed.apply(PatchNode(node.alias, rename=names[key]))
    for node in renamed.graph().nodes.values():
        editor.put_node(node)
    for connection in renamed.graph().connections.values():
        editor.put_connection(connection)
    return names


def _free(name: str, is_free: Callable[[str], bool]) -> str:
    return next(filter(is_free, (name if number == 1 else f"{name}-{number}" for number in count(1))))


def _splice(editor: Editor, place: str, entry: str, exits: list[str]) -> None:
    """Take over the connections out of `place`, or those into `end`. The ways to islands and pauses stay."""
    graph = editor.graph()
    if place == "end":
        sources, targets = _walked_on(graph, graph.predecessors.get("end", ())), ["end"]
    else:
        sources, targets = [place], _walked_on(graph, graph.successors.get(place, ()))
    for source in sources:
        for target in targets:
            for relation in graph.connections[source, target].relations:
                editor.apply(Disconnect(source, target, relation.type))
        editor.apply(Connect(source, entry, "then"))
    for source in exits:
        for target in targets:
            editor.apply(Connect(source, target, "then"))


def _walked_on(graph: Graph, keys: Iterable[str]) -> list[str]:
    return [key for key in keys if graph.nodes[key].skill not in (ISLAND, SUSPEND)]


def _with_skill(graph: Graph, skill: str) -> str:
    return next((key for key, node in graph.nodes.items() if node.skill == skill), "")


def _make_pausable(editor: Editor, limits: Limits) -> None:
    if not _with_skill(editor.graph(), RESUME):
        resume = _merge(editor, _built(node_templates.RESUME, limits), limits)["resume"]
        _splice(editor, editor.graph().node("root").key, resume, [resume])
    if not _with_skill(editor.graph(), SUSPEND):
        suspend = _merge(editor, _built(node_templates.SUSPEND, limits), limits)["suspend"]
        editor.apply(Connect(suspend, "end", "then"))


def _hang_from_island(editor: Editor, names: list[str], limits: Limits) -> None:
    island = _with_skill(editor.graph(), ISLAND)
    if not island:
        island = _merge(editor, _built(node_templates.ISLAND, limits), limits)["knowledge"]
        editor.apply(Connect("root", island, "keeps"))
    for name in names:
        editor.apply(Connect(island, name, "holds"))
