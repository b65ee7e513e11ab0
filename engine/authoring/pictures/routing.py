"""From rows to places: where each box stands, and the right-angled line that each edge takes."""

from __future__ import annotations

from collections import Counter, defaultdict
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from math import sqrt
from typing import NamedTuple

from engine.authoring.pictures.layers import Layers
from engine.authoring.pictures.model import Edge

BOX_HEIGHT = 50
_STRAIGHT_GAP = 46  # between rows whose lines all run straight down
_ABOVE_TRACKS, _TRACK, _BELOW_TRACKS = 28, 11, 36
_PORT_REACH = 58  # from the middle of a box's side
_PORT_GAP = 26
_FOLDED_FROM = 20  # rows
_COLUMN_GAP = 44
_ASPECT = 1.2  # width to height, which folding aims for
_KIND_ORDER = ("connection", "jump", "reference", "exception")

Point = tuple[float, float]
Channel = tuple[int, bool]  # an edge's kind, and whether it points up. Only lines of one channel ever merge.


class EdgePath(NamedTuple):
    points: list[Point]  # from the source to the target
    label_spots: list[Point]  # best first


class Block(NamedTuple):
    """A drawn group, with its top left corner at the origin."""

    width: float
    height: float
    centres: dict[str, Point]
    lines: dict[Edge, EdgePath]


class _Hop(NamedTuple):
    """A line's way from one row to the next."""

    upper: int
    lower: int
    channel: Channel


def route(layers: Layers) -> Block:
    return _Router(layers).block()


def _port_offsets(leans: dict[Channel, list[float]]) -> dict[Channel, float]:
    """In the order in which the channels lean, so that they do not cross. Of two, the straighter gets the middle."""
    order = sorted(leans, key=lambda channel: (sum(leans[channel]) / len(leans[channel]), channel))
    if len(order) > 2:
        return {channel: round(_PORT_REACH * (2 * at / (len(order) - 1) - 1)) for at, channel in enumerate(order)}
    middle = order.index(min(order, key=lambda channel: (0 not in leans[channel], channel[::-1])))
    return {channel: (at - middle) * _PORT_REACH for at, channel in enumerate(order)}


class _Router:
    def __init__(self, layers: Layers) -> None:
        self.layers = layers
        self.hops = {
            edge: [_Hop(*link, (_KIND_ORDER.index(edge.kind), layers.is_upward(edge))) for link in pairwise(chain)]
            for edge, chain in layers.chains.items()
        }
        self.gaps: list[list[_Hop]] = [[] for _ in layers.rows]  # below each row
        for hop in dict.fromkeys(hop for hops in self.hops.values() for hop in hops):
            self.gaps[layers.row[hop.upper]].append(hop)
        self.leaving = Counter((hop.upper, hop.channel) for gap in self.gaps for hop in gap)
        self.arriving = Counter((hop.lower, hop.channel) for gap in self.gaps for hop in gap)
        self.exits, self.entries = self._ports(0), self._ports(1)
        self._straighten(1)
        self._straighten(0)
        self.track = {hop: track for gap in self.gaps for hop, track in self._tracks(gap).items()}
        self.tops: list[float] = []  # of each row
        self.shifts: list[float] = []  # of each row, sideways
        self.gutters: dict[int, tuple[float, dict[object, int]]] = {}  # by the row that ends a column: x, and lanes
        self._stack()

    def block(self) -> Block:
        layers = self.layers
        centres = {
            key: (layers.x[vertex] + self.shifts[layers.row[vertex]], self.tops[layers.row[vertex]] + BOX_HEIGHT / 2)
            for key, vertex in layers.vertex.items()
        }
        lines = {edge: self._line(edge) for edge in self.hops}
        corners = [(x + layers.box_width / 2, y + BOX_HEIGHT / 2) for x, y in centres.values()]
        corners += (point for line in lines.values() for point in line.points)
        return Block(max(x for x, _ in corners), max(y for _, y in corners), centres, lines)

    def _ports(self, end: int) -> dict[tuple[int, Channel], float]:
        """Where each channel meets a vertex's lower side (end 0) or upper side (1)."""
        x = self.layers.x
        leans: dict[int, dict[Channel, list[float]]] = defaultdict(lambda: defaultdict(list))
        for gap in self.gaps:
            for hop in gap:
                here, there = (hop.lower, hop.upper) if end else (hop.upper, hop.lower)
                leans[here][hop.channel].append(x[there] - x[here])
        return {
            (vertex, channel): x[vertex] + offset
            for vertex, lean in leans.items()
            for channel, offset in _port_offsets(lean).items()
        }

    def _straighten(self, end: int) -> None:
        """A line that would jog by a little meets its box off the port instead, if that spot is free."""
        layers = self.layers
        ports, users = (self.entries, self.arriving) if end else (self.exits, self.leaving)
        channels: dict[int, set[Channel]] = defaultdict(set)
        for vertex, channel in ports:
            channels[vertex].add(channel)
        for hop in (hop for gap in self.gaps for hop in gap):
            vertex, wanted = (hop.lower if end else hop.upper), self._sides(hop)[1 - end]
            others = (ports[vertex, channel] for channel in channels[vertex] - {hop.channel})
            if (
                abs(wanted - ports[vertex, hop.channel]) < _PORT_GAP
                and abs(wanted - layers.x[vertex]) <= layers.half_width(vertex) - _PORT_GAP
                and users[vertex, hop.channel] == 1
                and all(abs(wanted - other) >= _PORT_GAP for other in others)
            ):
                ports[vertex, hop.channel] = wanted

    def _bus(self, hop: _Hop) -> tuple[int, int, Channel]:
        """Lines that fan out of one port, or else into one, share their level stretch."""
        fans_out = self.leaving[hop.upper, hop.channel] > 1
        return (0, hop.upper, hop.channel) if fans_out else (1, hop.lower, hop.channel)

    def _sides(self, hop: _Hop) -> tuple[float, float]:
        return self.exits[hop.upper, hop.channel], self.entries[hop.lower, hop.channel]

    def _tracks(self, gap: list[_Hop]) -> dict[_Hop, int]:
        """A level for each bus, such that no two overlap."""
        buses: dict[object, list[_Hop]] = defaultdict(list)
        for hop in gap:
            if len(set(self._sides(hop))) > 1:
                buses[self._bus(hop)].append(hop)
        placed: list[tuple[float, float, int]] = []
        tracks: dict[_Hop, int] = {}
        for bus in self._top_down(buses):
            reach = [x for hop in buses[bus] for x in self._sides(hop)]
            left, right = min(reach) - 8, max(reach) + 8
            track = max((level + 1 for start, end, level in placed if start < right and left < end), default=0)
            placed.append((left, right, track))
            tracks |= dict.fromkeys(buses[bus], track)
        return tracks

    def _top_down(self, buses: dict[object, list[_Hop]]) -> list[object]:
        """A bus that comes down a column must turn off before another bus turns into that column."""

        def fewest_crossings(bus: object) -> float:
            start, end = self._sides(buses[bus][0])
            return -start if end > start else start

        order = sorted(buses, key=fewest_crossings)
        comes_down = {self._sides(hop)[0]: bus for bus in order for hop in buses[bus]}
        above = {
            bus: [other for hop in buses[bus] if (other := comes_down.get(self._sides(hop)[1], bus)) != bus]
            for bus in order
        }
        try:
            return list(TopologicalSorter(above).static_order())
        except CycleError:
            return order

    def _gap_height(self, row: int) -> float:
        tracks = [self.track[hop] for hop in self.gaps[row] if hop in self.track]
        return _ABOVE_TRACKS + max(tracks) * _TRACK + _BELOW_TRACKS if tracks else _STRAIGHT_GAP

    def _extent(self, rows: range) -> tuple[float, float]:
        layers = self.layers
        vertices = [vertex for row in rows for vertex in layers.rows[row]]
        return (
            min(layers.x[vertex] - layers.half_width(vertex) for vertex in vertices),
            max(layers.x[vertex] + layers.half_width(vertex) for vertex in vertices),
        )

    def _columns(self) -> list[range]:
        """A tall group is folded like a newspaper's text, where the fewest lines have to follow."""
        count = len(self.gaps)
        left, right = self._extent(range(count))
        height = sum(BOX_HEIGHT + self._gap_height(row) for row in range(count))
        wanted = round(sqrt(_ASPECT * height / (right - left + 2 * _COLUMN_GAP))) if count >= _FOLDED_FROM else 1
        length = max(count / max(wanted, 1), _FOLDED_FROM / 2)
        starts, slack = [0], int(length / 4)
        for column in range(1, round(count / length)):
            ideal = round(column * length)
            near = range(ideal - slack, min(ideal + slack + 1, count))
            starts.append(min((len(self.gaps[row - 1]), abs(row - ideal), row) for row in near)[2])
        return [range(*ends) for ends in pairwise([*starts, count])]

    def _stack(self) -> None:
        columns = self._columns()
        lanes = [dict.fromkeys(map(self._bus, self.gaps[rows[-1]])) for rows in columns]
        headroom = _BELOW_TRACKS + max(map(len, lanes)) * _TRACK if columns[1:] else 0
        start = 0.0
        for rows, buses in zip(columns, lanes, strict=True):
            left, right = self._extent(rows)
            top = float(headroom)
            for row in rows:
                self.tops.append(top)
                self.shifts.append(start - left)
                top += BOX_HEIGHT + self._gap_height(row)
            gutter = start + right - left + _COLUMN_GAP
            self.gutters[rows[-1]] = gutter, {bus: lane for lane, bus in enumerate(buses)}
            start = gutter + (len(buses) - 1) * _TRACK + _COLUMN_GAP

    def _points(self, hop: _Hop) -> list[Point]:
        row = self.layers.row[hop.upper]
        start, end = self._sides(hop)
        start, end = start + self.shifts[row], end + self.shifts[row + 1]
        top, bottom = self.tops[row] + BOX_HEIGHT, self.tops[row + 1]
        turns: list[Point] = []
        if row in self.gutters:
            gutter, lanes = self.gutters[row]
            lane = lanes[self._bus(hop)] * _TRACK
            under, over = top + _ABOVE_TRACKS + lane, lane
            turns = [(start, under), (gutter + lane, under), (gutter + lane, over), (end, over)]
        elif hop in self.track:
            level = top + _ABOVE_TRACKS + self.track[hop] * _TRACK
            turns = [(start, level), (end, level)]
        return [(start, top), *turns, (end, bottom)]

    def _line(self, edge: Edge) -> EdgePath:
        hops = self.hops[edge]
        points = [self._points(hops[0])[0]]
        for hop in hops:
            points += self._points(hop)[1:-1]
        points.append(self._points(hops[-1])[-1])
        upward = self.layers.is_upward(edge)
        ends = [hops[-1], hops[0]] if upward else [hops[0], hops[-1]]
        return EdgePath(points[::-1] if upward else points, [spot for hop in ends for spot in self._label_spots(hop)])

    def _label_spots(self, hop: _Hop) -> list[Point]:
        """Only on stretches that this hop has to itself."""
        points = self._points(hop)
        (start, top), (end, bottom) = points[0], points[-1]
        leaves_alone = self.leaving[hop.upper, hop.channel] == 1 and self.layers.is_box(hop.upper)
        arrives_alone = self.arriving[hop.lower, hop.channel] == 1
        if bottom - top == _STRAIGHT_GAP:
            return [(start, top + 20)] if leaves_alone or self.layers.is_box(hop.lower) else []
        spots = [(start, top + 14)] if leaves_alone else []
        if arrives_alone:
            spots.append((end, bottom - 20))
        elif not leaves_alone and self.layers.is_box(hop.upper):
            spots.append(((start + 2 * end) / 3, points[-2][1]) if points[2:] else (start, top + _ABOVE_TRACKS + 4))
        return spots
