"""A picture as a Mermaid flowchart. Mermaid lays it out itself."""

import re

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
# Labels may hold HTML, Markdown, icons and formulas, so only plain words are left as they are.
_MARKUP = re.compile(r"[^\w ,·./-]|(?<![^\W_])[_.-]|[_.-](?![^\W_])")


def to_mermaid(graph: Graph, mask: Mask = str, dialect: Dialect = MERCURY_4_11) -> str:
    picture = picture_of(graph, mask, dialect)
    ids = {box.key: f"n{number}" for number, box in enumerate(picture.boxes)}  # a name may be a keyword, as `end` is
    lines = ["flowchart TD", *(_node(box, ids) for box in picture.boxes if not box.knowledge)]
    if knowledge := [f"  {_node(box, ids)}" for box in picture.boxes if box.knowledge]:
        lines += ['  subgraph knowledge["Knowledge"]', *knowledge, "  end"]
    for edge in picture.edges:
        label = f'|"{_text(edge.label)}"|' if edge.label else ""
        lines.append(f"  {ids[edge.source]} {_ARROWS[edge.kind]}{label} {ids[edge.target]}")
    if failures := [str(number) for number, edge in enumerate(picture.edges) if edge.kind == "exception"]:
        lines.append(f"  linkStyle {','.join(failures)} stroke:#e5484d")
    for kind in dict.fromkeys(box.kind for box in picture.boxes):
        lines.append(f"  classDef is_{kind} stroke:{STYLES[kind].colour},fill:{STYLES[kind].colour}22")
    return "\n".join(lines) + "\n"


def _node(box: Box, ids: dict[str, str]) -> str:
    label = f"{_text(box.name)}<br>{STYLES[box.kind].title}" if box.kind != box.key else _text(box.name)
    if box.manner:
        label += f"<br>{_text(box.manner)}"
    shape = _SHAPES.get(box.kind, '("{}")')
    return f"  {ids[box.key]}{shape.format(label)}:::is_{box.kind}"


def _text(text: str) -> str:
    return _MARKUP.sub(lambda match: f"#{ord(match[0])};", text)
