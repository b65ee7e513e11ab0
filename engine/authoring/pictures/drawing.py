"""A picture as a tree of SVG elements. A file gets it as XML; the page and the MCP App build it in the browser.

An element is `[tag, attributes, *children]` and any other child is text, so users' words never meet a parser.
"""

from __future__ import annotations

from collections import defaultdict
from itertools import pairwise
from math import dist
from typing import Any, NamedTuple

from engine.authoring.pictures.layout import Layout, lay_out
from engine.authoring.pictures.lettering import FONT, fitted, fitted_name, width_of
from engine.authoring.pictures.model import Box, Edge, Picture
from engine.authoring.pictures.routing import BOX_HEIGHT, Point
from engine.authoring.pictures.styles import LIGHT, STYLES, Palette

Element = list[Any]

_NARROWEST, _WIDEST = 184, 272
_TEXT_LEFT, _TEXT_RIGHT = 47, 9
_NAME_SIZE, _CAPTION_SIZE, _LABEL_SIZE = 13.5, 11, 10.5
_LABEL_ROOM, _LABEL_HEIGHT = 130, 16
_CORNER = 9
_DASHES = {"exception": "6 4", "reference": "1.5 4"}
_MOST_BRIDGES_SHOWN = 8  # lines to the knowledge layer; of more, the page shows only the selected node's


class Drawing(NamedTuple):
    layout: Layout
    root: Element  # a group

    def to_json(self) -> dict[str, Any]:
        layout = self.layout
        box = [layout.box_width, BOX_HEIGHT]
        return {"width": layout.width, "height": layout.height, "box": box, "root": self.root}


def draw(picture: Picture, palette: Palette = LIGHT) -> Drawing:
    needed = max((width_of(box.name[:60], _NAME_SIZE) for box in picture.boxes), default=0) + _TEXT_LEFT + _TEXT_RIGHT
    layout = lay_out(picture, min(max(_NARROWEST, int(needed / 2 + 1) * 2), _WIDEST))
    known = {box.key for box in picture.boxes if box.knowledge}
    bridges = {edge for edge in picture.edges if (edge.source in known) != (edge.target in known)}
    hazy = bridges if len(bridges) > _MOST_BRIDGES_SHOWN else set()
    layers = {
        "frames": _frame(layout, palette),
        "edges": [_edge(edge, layout, palette, edge in hazy) for edge in picture.edges],
        "labels": _labels(picture.edges, layout, palette),
        "nodes": [_box(box, layout, palette) for box in picture.boxes],
    }
    groups = (["g", {"class": name}, *elements] for name, elements in layers.items())
    return Drawing(layout, ["g", {"class": "picture", "font-family": FONT}, *groups])


def _frame(layout: Layout, palette: Palette) -> list[Element]:
    if layout.frame is None:
        return []
    x, y, width, height = layout.frame
    outline = {"x": x, "y": y, "width": width, "height": height, "rx": 16}
    heading = {"x": x + 20, "y": y + 25, "font-size": 10.5, "font-weight": 600, "letter-spacing": 1}
    return [
        ["rect", outline | {"fill": palette.frame, "stroke": palette.border, "stroke-dasharray": "5 4"}],
        ["text", heading | {"fill": palette.muted}, "KNOWLEDGE"],
    ]


def _box(box: Box, layout: Layout, palette: Palette) -> Element:
    style, width = STYLES[box.kind], layout.box_width
    x, y = layout.centres[box.key]
    is_round = box.kind in ("root", "end")
    room = width - _TEXT_LEFT - _TEXT_RIGHT
    card = {"class": "card", "width": width, "height": BOX_HEIGHT, "rx": 25 if is_round else 10}
    tile = {"class": "tile", "x": 10, "y": 11, "width": 28, "height": 28, "rx": 14 if is_round else 7}
    icon = {"class": "icon", "d": style.icon, "transform": "translate(16 17)", "fill": "none", "stroke": "#fff"}
    name = {"class": "name", "x": _TEXT_LEFT, "y": 22, "font-size": _NAME_SIZE, "font-weight": 600}
    caption = {"class": "caption", "x": _TEXT_LEFT, "y": 37.5, "font-size": _CAPTION_SIZE}
    place = f"translate({_xy((x - width / 2, y - BOX_HEIGHT / 2))})"
    return [
        "g",
        {"class": f"node {box.kind}", "data-key": box.key, "transform": place, "color": style.colour},
        ["title", {}, f"{box.name}: {box.caption}"],
        ["rect", card | {"fill": palette.card, "stroke": palette.border}],
        ["rect", tile | {"fill": style.colour}],
        ["path", icon | {"stroke-width": 1.5, "stroke-linecap": "round", "stroke-linejoin": "round"}],
        ["text", name | {"fill": palette.text}, fitted_name(box.name, _NAME_SIZE, room)],
        ["text", caption | {"fill": palette.muted}, fitted(box.caption, _CAPTION_SIZE, room + 6)],
    ]


def _edge(edge: Edge, layout: Layout, palette: Palette, hazy: bool) -> Element:
    line = layout.lines.get(edge)
    points = line.points if line else _curve(edge, layout)
    path = _rounded(points) if line else f"M{_xy(points[0])}C{' '.join(map(_xy, points[1:]))}"
    stroke = {"class": "stroke", "d": path, "fill": "none", "stroke": "currentColor", "stroke-width": 1.5}
    if dashes := _DASHES.get(edge.kind):
        stroke |= {"stroke-dasharray": dashes, "stroke-linecap": "round"}
    group = _about(edge, "edge", palette)
    if hazy and edge.kind == "reference":
        group |= {"class": f"{group['class']} hazy", "opacity": 0.3}
    return [
        "g",
        group,
        ["title", {}, f"{edge.source} → {edge.target}: {edge.label or edge.kind}"],
        ["path", stroke],
        ["path", {"d": _arrowhead(points[-2], points[-1]), "fill": "currentColor"}],
    ]


def _about(edge: Edge, role: str, palette: Palette) -> dict[str, Any]:
    colour = {"jump": palette.jump, "exception": palette.failure}.get(edge.kind, palette.line)
    return {"class": f"{role} {edge.kind}", "data-source": edge.source, "data-target": edge.target, "color": colour}


def _curve(edge: Edge, layout: Layout) -> list[Point]:
    """The four points of a Bézier curve from one box's side to another's."""
    (x1, y1), (x2, y2) = layout.centres[edge.source], layout.centres[edge.target]
    half = layout.box_width / 2
    if x1 == x2:
        side = x1 + half
        return [(side, y1 + 10), (side + 32, y1 + 20), (side + 32, y2 - 20), (side, y2 - 10)]
    way = 1 if x2 > x1 else -1
    start, end = x1 + way * half, x2 - way * half
    pull = way * max(abs(end - start) / 2, 30)
    return [(start, y1), (start + pull, y1), (end - pull, y2), (end, y2)]


def _rounded(points: list[Point]) -> str:
    path = [f"M{_xy(points[0])}"]
    for (before, corner), (_, after) in pairwise(pairwise(points)):
        radius = min(_CORNER, dist(before, corner) / 2, dist(corner, after) / 2)
        path.append(f"L{_xy(_toward(corner, before, radius))}Q{_xy(corner)} {_xy(_toward(corner, after, radius))}")
    return "".join(path) + f"L{_xy(_toward(points[-1], points[-2], 5))}"


def _arrowhead(tail: Point, tip: Point) -> str:
    x, y = _toward(tip, tail, 8)
    across_x, across_y = (tip[1] - y) / 2, (x - tip[0]) / 2
    return f"M{_xy(tip)}L{_xy((x + across_x, y + across_y))} {_xy((x - across_x, y - across_y))}z"


def _labels(edges: list[Edge], layout: Layout, palette: Palette) -> list[Element]:
    """Jumps choose first. A label with no free spot is left to its edge's tooltip; `then` says nothing."""
    taken: dict[int, list[tuple[float, float, float]]] = defaultdict(list)  # by band of height: x, y, width
    labels = []
    for edge in sorted(edges, key=lambda edge: edge.kind != "jump"):
        if edge.label in ("", "then") or edge not in layout.lines:
            continue
        text = fitted(edge.label, _LABEL_SIZE, _LABEL_ROOM)
        width = round(width_of(text, _LABEL_SIZE)) + 8
        for x, y in layout.lines[edge].label_spots:
            band = int(y // _LABEL_HEIGHT)
            near = (label for each in (band - 1, band, band + 1) for label in taken[each])
            if all(abs(x - x2) >= (width + width2) / 2 or abs(y - y2) >= _LABEL_HEIGHT for x2, y2, width2 in near):
                taken[band].append((x, y, width))
                labels.append(_label(edge, text, (x, y), width, palette))
                break
    return labels


def _label(edge: Edge, text: str, centre: Point, width: int, palette: Palette) -> Element:
    ground = {"x": -width / 2, "y": -7.5, "width": width, "height": 15, "rx": 7.5, "fill": palette.background}
    colour = "currentColor" if edge.kind in ("jump", "exception") else palette.muted
    letters = {"y": 3.5, "font-size": _LABEL_SIZE, "font-weight": 500, "text-anchor": "middle", "fill": colour}
    group = _about(edge, "label", palette) | {"transform": f"translate({_xy(centre)})"}
    return ["g", group, ["rect", ground], ["text", letters, text]]


def _toward(start: Point, goal: Point, distance: float) -> Point:
    share = distance / (dist(start, goal) or 1)
    return start[0] + (goal[0] - start[0]) * share, start[1] + (goal[1] - start[1]) * share


def _xy(point: Point) -> str:
    return f"{point[0]:.1f} {point[1]:.1f}".replace(".0", "")
