"""The whole picture in place: the walk on the left, its knowledge layer in a frame on the right."""

from __future__ import annotations

from math import sqrt
from typing import NamedTuple

from engine.analysis.flow.digraph import reachable
from engine.authoring.pictures.layers import BOX_GAP, Layers
from engine.authoring.pictures.model import Edge, Picture
from engine.authoring.pictures.routing import BOX_HEIGHT, Block, EdgePath, Point, route

MARGIN = 32
_BLOCK_GAP = 40
_FRAME_GAP, _FRAME_PADDING, _FRAME_HEADING = 56, 20, 40


class Layout(NamedTuple):
    width: float
    height: float
    box_width: int
    centres: dict[str, Point]
    lines: dict[Edge, EdgePath]  # an edge that has none is drawn loose, as a curve
    frame: tuple[float, float, float, float] | None  # around the knowledge layer: x, y, width, height


def lay_out(picture: Picture, box_width: int) -> Layout:
    walk, known = (_region(picture, box_width, knowledge) for knowledge in (False, True))
    placed, frame = [(walk, MARGIN, MARGIN)], None
    width, height = MARGIN + walk.width, MARGIN + walk.height
    if known.centres:
        left = width + _FRAME_GAP if walk.centres else width
        frame = (left, MARGIN, known.width + 2 * _FRAME_PADDING, known.height + _FRAME_HEADING + _FRAME_PADDING)
        placed.append((known, int(left + _FRAME_PADDING), MARGIN + _FRAME_HEADING))
        width, height = left + frame[2], max(height, MARGIN + frame[3])
    whole = _merged(placed)
    if frame is not None:
        whole.lines.update(_bridges(picture, whole.centres, box_width / 2, frame[0]))
    return Layout(width + MARGIN, height + MARGIN, box_width, whole.centres, whole.lines, frame)


def _bridges(picture: Picture, centres: dict[str, Point], half: float, border: float) -> dict[Edge, EdgePath]:
    """The lines between the walk and its knowledge. They pass over their row, not behind its other boxes."""
    known = {box.key for box in picture.boxes if box.knowledge}
    row_ends = {y: x for x, y in sorted(centre for key, centre in centres.items() if key not in known)}
    lanes: dict[str, int] = {}
    lines = {}
    for edge in picture.edges:
        if (edge.source in known) == (edge.target in known):
            continue
        is_outward = edge.source in known
        outer, inner = (edge.target, edge.source) if is_outward else (edge.source, edge.target)
        (x, y), (inner_x, inner_y) = centres[outer], centres[inner]
        lane = border - 14 - lanes.setdefault(inner, len(lanes) % 4) * 9
        points, level = [(x + half, y)], y
        if x < row_ends[y]:
            level = y - BOX_HEIGHT / 2 - 14
            points += [(x + half + BOX_GAP / 2, y), (x + half + BOX_GAP / 2, level)]
        points += [(lane, level), (lane, inner_y), (inner_x - half, inner_y)]
        lines[edge] = EdgePath(points[::-1] if is_outward else points, [])
    return lines


def _region(picture: Picture, box_width: int, knowledge: bool) -> Block:
    """Each connected group of the walk or of the knowledge layer, on shelves. Knowledge is listed in one column."""
    groups = _groups([box.key for box in picture.boxes if box.knowledge == knowledge], picture.edges)
    blocks = [route(Layers(members, links, box_width, single_file=knowledge)) for members, links in groups]
    aspect = 0.3 if knowledge else 1.6
    area = sum((block.width + _BLOCK_GAP) * (block.height + _BLOCK_GAP) for block in blocks)
    shelf_width = max([sqrt(area * aspect), *(block.width for block in blocks)])
    placed: list[tuple[Block, int, int]] = []
    x = y = bottom = 0
    for block in blocks:
        if x and x + block.width > shelf_width:
            x, y = 0, bottom + _BLOCK_GAP
        placed.append((block, x, y))
        x, bottom = int(x + block.width + _BLOCK_GAP), max(bottom, int(y + max(block.height, BOX_HEIGHT)))
    return _merged(placed)


def _groups(keys: list[str], edges: list[Edge]) -> list[tuple[list[str], list[Edge]]]:
    neighbours: dict[str, list[str]] = {key: [] for key in keys}
    inside = [e for e in edges if e.source != e.target and e.source in neighbours and e.target in neighbours]
    for edge in inside:
        neighbours[edge.source].append(edge.target)
        neighbours[edge.target].append(edge.source)
    groups: list[tuple[list[str], list[Edge]]] = []
    group_of: dict[str, int] = {}
    for key in keys:
        if key not in group_of:
            group_of |= dict.fromkeys(reachable([key], neighbours.__getitem__), len(groups))
            groups.append(([], []))
        groups[group_of[key]][0].append(key)
    for edge in inside:
        groups[group_of[edge.source]][1].append(edge)
    return groups


def _merged(placed: list[tuple[Block, int, int]]) -> Block:
    centres: dict[str, Point] = {}
    lines: dict[Edge, EdgePath] = {}
    for block, left, top in placed:
        centres |= {key: (x + left, y + top) for key, (x, y) in block.centres.items()}
        for edge, line in block.lines.items():
            lines[edge] = EdgePath(*([(x + left, y + top) for x, y in points] for points in line))
    width = max((left + block.width for block, left, _ in placed), default=0)
    return Block(width, max((top + block.height for block, _, top in placed), default=0), centres, lines)
