"""The whole picture in place: the walk on the left, its knowledge layer in a frame on the right."""

from __future__ import annotations

from math import sqrt
from typing import NamedTuple

from engine.checks.digraph import reachable
from engine.pictures.layers import Layers
from engine.pictures.model import Edge, Picture
from engine.pictures.routing import BOX_HEIGHT, Block, Line, Point, route

MARGIN = 32
_BLOCK_GAP = 40
_FRAME_GAP, _FRAME_PADDING, _FRAME_HEADING = 56, 20, 40


class Layout(NamedTuple):
    width: float
    height: float
    box_width: int
    centres: dict[str, Point]
    lines: dict[Edge, Line]  # an edge that has none is drawn loose, as a curve
    frame: tuple[float, float, float, float] | None  # around the knowledge layer: x, y, width, height


def lay_out(picture: Picture, box_width: int) -> Layout:
    walk = _region([box.key for box in picture.boxes if not box.knowledge], picture.edges, box_width, 1.6)
    known = _region([box.key for box in picture.boxes if box.knowledge], picture.edges, box_width, 0.4)
    placed, frame = [(walk, MARGIN, MARGIN)], None
    width, height = MARGIN + walk.width, MARGIN + walk.height
    if known.centres:
        left = width + _FRAME_GAP if walk.centres else width
        frame = (left, MARGIN, known.width + 2 * _FRAME_PADDING, known.height + _FRAME_HEADING + _FRAME_PADDING)
        placed.append((known, int(left + _FRAME_PADDING), MARGIN + _FRAME_HEADING))
        width, height = left + frame[2], max(height, MARGIN + frame[3])
    whole = _merged(placed)
    return Layout(width + MARGIN, height + MARGIN, box_width, whole.centres, whole.lines, frame)


def _region(keys: list[str], edges: list[Edge], box_width: int, aspect: float) -> Block:
    """The connected groups among these boxes, on shelves."""
    blocks = [route(Layers(members, links, box_width)) for members, links in _groups(keys, edges)]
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
    lines: dict[Edge, Line] = {}
    for block, left, top in placed:
        centres |= {key: (x + left, y + top) for key, (x, y) in block.centres.items()}
        for edge, line in block.lines.items():
            lines[edge] = Line(*([(x + left, y + top) for x, y in points] for points in line))
    width = max((left + block.width for block, left, _ in placed), default=0)
    return Block(width, max((top + block.height for block, _, top in placed), default=0), centres, lines)
