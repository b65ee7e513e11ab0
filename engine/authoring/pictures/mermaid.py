"""A picture as a Mermaid flowchart. Mermaid lays it out itself."""

import re
from collections.abc import Mapping

from engine.authoring.pictures.model import Box, Mask, picture_of
from engine.authoring.pictures.styles import STYLES
from engine.language.dialects import MERCURY_4_11, Dialect
from engine.language.model import Graph

_SHAPES = {
    "root": '(["{}"])',
    "end": '(["{}"])',
    "decision": '{{{{"{}"}}}}',
    "extension": '[["{}"]]',
    "module": '[["{}"]]',
    "provider": '[("{}")]',
    "data": '[("{}")]',
}
_ARROWS = {"connection": "-->", "jump": "==>", "exception": "-.->", "reference": "-.-"}
_CHANGE_COLOURS = {"added": "#30a46c", "removed": "#e5484d", "changed": "#f5a623", "renamed": "#3e63dd"}
# Labels may hold HTML, Markdown, icons and formulas, so only plain words are left as they are.
_MARKUP = re.compile(r"[^\w ,·./-]|(?<![^\W_])[_.-]|[_.-](?![^\W_])")

Changes = Mapping[str | tuple[str, str], str]  # by the key of a node or the two of a connection: added, removed…


def to_mermaid(graph: Graph, mask: Mask = str, dialect: Dialect = MERCURY_4_11, changes: Changes | None = None) -> str:
    picture, changes = picture_of(graph, mask, dialect), changes or {}
    ids = {box.key: f"n{number}" for number, box in enumerate(picture.boxes)}  # a name may be a keyword, as `end` is
    lines = ["flowchart TD", *(_node(box, ids, changes) for box in picture.boxes if not box.knowledge)]
    if knowledge := [f"  {_node(box, ids, changes)}" for box in picture.boxes if box.knowledge]:
        lines += ['  subgraph knowledge["Knowledge"]', *knowledge, "  end"]
    for edge in picture.edges:
        words = " · ".join(filter(None, [edge.label, changes.get((edge.source, edge.target))]))
        label = f'|"{_text(words)}"|' if words else ""
        lines.append(f"  {ids[edge.source]} {_ARROWS[edge.kind]}{label} {ids[edge.target]}")
    if failures := [str(number) for number, edge in enumerate(picture.edges) if edge.kind == "exception"]:
        lines.append(f"  linkStyle {','.join(failures)} stroke:#e5484d")
    for kind in dict.fromkeys(box.kind for box in picture.boxes):
        lines.append(f"  classDef is_{kind} stroke:{STYLES[kind].colour},fill:{STYLES[kind].colour}22")
    for key in filter(changes.get, ids):
        lines.append(f"  style {ids[key]} stroke:{_CHANGE_COLOURS[changes[key]]},stroke-width:4px")
    for number, edge in enumerate(picture.edges):
        if change := changes.get((edge.source, edge.target)):
            lines.append(f"  linkStyle {number} stroke:{_CHANGE_COLOURS[change]},stroke-width:3px")
    return "\n".join(lines) + "\n"


def _node(box: Box, ids: dict[str, str], changes: Changes) -> str:
    label = f"{_text(box.name)}<br>{STYLES[box.kind].title}" if box.kind != box.key else _text(box.name)
    if box.manner:
        label += f"<br>{_text(box.manner)}"
    if box.key in changes:
        label += f"<br>{changes[box.key]}"
    shape = _SHAPES.get(box.kind, '("{}")')
    return f"  {ids[box.key]}{shape.format(label)}:::is_{box.kind}"


def _text(text: str) -> str:
    return _MARKUP.sub(lambda match: f"#{ord(match[0])};", text)
