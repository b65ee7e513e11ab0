"""A picture as an SVG file that needs no style sheet, script or font."""

from xml.etree import ElementTree

from engine.authoring.pictures.drawing import Element, draw
from engine.authoring.pictures.model import Mask, picture_of
from engine.authoring.pictures.styles import LIGHT, Palette
from engine.language.dialects import MERCURY_4_11, Dialect
from engine.language.model import Graph


def to_svg(graph: Graph, palette: Palette = LIGHT, mask: Mask = str, dialect: Dialect = MERCURY_4_11) -> str:
    picture = picture_of(graph, mask, dialect)
    layout, root = draw(picture, palette)
    width, height = round(layout.width), round(layout.height)
    size = {"width": width, "height": height}
    document = [
        "svg",
        {"xmlns": "http://www.w3.org/2000/svg", **size, "viewBox": f"0 0 {width} {height}", "role": "img"},
        ["title", {}, picture.title or "A MiniGraph graph"],
        ["rect", size | {"fill": palette.background}],
        root,
    ]
    return ElementTree.tostring(_as_xml(document), encoding="unicode") + "\n"


def _as_xml(element: Element) -> ElementTree.Element:
    tag, attributes, *children = element
    xml = ElementTree.Element(tag, {name: str(value) for name, value in attributes.items()})
    for child in children:
        if isinstance(child, str):
            xml.text = child
        else:
            xml.append(_as_xml(child))
    return xml
