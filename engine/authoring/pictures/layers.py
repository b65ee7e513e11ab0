"""One connected group of boxes, sorted into rows. `ordering` untangles the rows and `alignment` spaces them.

No layout library does this for us, because the fast ones need a compiler on some of the systems that we install on.
"""

from __future__ import annotations

from collections import Counter
from itertools import pairwise
from math import isqrt

from engine.analysis.flow.digraph import walk_order
from engine.authoring.pictures.alignment import aligned
from engine.authoring.pictures.model import Edge, EdgeKind
from engine.authoring.pictures.ordering import untangled

BOX_GAP = 28
_LINE_GAP = 26
_NARROWEST_LIMIT = 8  # rows of up to this many boxes are never wrapped
_MOST_SPREAD = 1.6  # how much wider than its widest row alignment may make a group
_GRID_SHARE = 0.6  # a group is a grid if more of its boxes than this are in full rows
_MOST_WAYPOINTS = 20_000
_MOST_CROSSINGS = 200_000  # of a row by an edge


class Layers:
    """A vertex is a number: first the boxes, then the waypoints at which a long edge crosses a row."""

    def __init__(self, keys: list[str], edges: list[Edge], box_width: int, *, single_file: bool = False) -> None:
        self.keys = _downward(keys, edges)
        self.box_width = box_width
        self.vertex = {key: number for number, key in enumerate(self.keys)}
        limit = 1 if single_file else max(_NARROWEST_LIMIT, isqrt(len(keys) * 2 // 3))
        self.row = self._assign_rows(edges, limit)
        is_grid = sum(boxes == limit for boxes in Counter(self.row).values()) * limit > len(keys) * _GRID_SHARE
        self.chains = self._add_waypoints(edges)  # each edge's vertices, from the top down, whichever way it points
        self.rows: list[list[int]] = [[] for _ in range(max(self.row) + 1)]
        for vertex, row in enumerate(self.row):
            self.rows[row].append(vertex)
        self.x = self._from_the_left() if single_file else self._place(is_grid)

    def is_box(self, vertex: int) -> bool:
        return vertex < len(self.keys)

    def is_upward(self, edge: Edge) -> bool:
        return self.vertex[edge.source] > self.vertex[edge.target]

    def half_width(self, vertex: int) -> float:
        return self.box_width / 2 if self.is_box(vertex) else 0

    def _ends(self, edge: Edge) -> tuple[int, int]:
        source, target = self.vertex[edge.source], self.vertex[edge.target]
        return min(source, target), max(source, target)

    def _assign_rows(self, edges: list[Edge], limit: int) -> list[int]:
        """Each box goes below all that lead to it. A full row spills into the next, so a wide fork becomes a grid."""
        above: list[list[int]] = [[] for _ in self.keys]
        for upper, lower in map(self._ends, edges):
            above[lower].append(upper)
        rows: list[int] = []
        filled: Counter[int] = Counter()
        for uppers in above:
            row = max((rows[upper] + 1 for upper in uppers), default=0)
            while filled[row] == limit:
                row += 1
            filled[row] += 1
            rows.append(row)
        return rows

    def _add_waypoints(self, edges: list[Edge]) -> dict[Edge, list[int]]:
        """Long edges of a kind that share an end share their waypoints too, and so run as one trunk."""

        def span(edge: Edge) -> int:
            upper, lower = self._ends(edge)
            return self.row[lower] - self.row[upper]

        def trunks(edge: Edge) -> list[tuple[int, int, EdgeKind, bool]]:
            return [(side, end, edge.kind, self.is_upward(edge)) for side, end in enumerate(self._ends(edge))][::-1]

        sharers = Counter(trunk for edge in edges if span(edge) > 1 for trunk in trunks(edge))
        waypoints: dict[tuple[object, int], int] = {}
        chains, crossings = {}, 0
        for edge in sorted(edges, key=span):
            crossings += span(edge) - 1
            if len(waypoints) > _MOST_WAYPOINTS or crossings > _MOST_CROSSINGS:
                break  # the longest edges of a huge tangle are drawn loose
            upper, lower = self._ends(edge)
            trunk = max(trunks(edge), key=sharers.__getitem__)
            crossed = range(self.row[upper] + 1, self.row[lower])
            for row in crossed:
                if waypoints.setdefault((trunk, row), len(self.row)) == len(self.row):
                    self.row.append(row)
            chains[edge] = [upper, *(waypoints[trunk, row] for row in crossed), lower]
        return chains

    def _place(self, is_grid: bool) -> list[float]:
        above: list[list[int]] = [[] for _ in self.row]
        below: list[list[int]] = [[] for _ in self.row]
        for upper, lower in sorted({link for chain in self.chains.values() for link in pairwise(chain)}):
            above[lower].append(upper)
            below[upper].append(lower)
        self.rows = untangled(self.rows, above, below)
        centred = self._centred()
        if is_grid:  # aligning its rows would make a staircase of them
            return centred
        x = aligned(self.rows, above, below, self.is_box, self._distance)
        is_sprawling = max(x) - min(x) > _MOST_SPREAD * 2 * max(centred) + 2 * self.box_width
        return centred if is_sprawling else x

    def _from_the_left(self) -> list[float]:
        x = [0.0] * len(self.row)
        for row in self.rows:
            for left, right in pairwise(row):
                x[right] = x[left] + self._distance(left, right)
        return x

    def _centred(self) -> list[float]:
        """On each row's boxes, so that the columns of a grid line up."""
        x = self._from_the_left()
        boxes = ([x[vertex] for vertex in row if self.is_box(vertex)] or [0] for row in self.rows)
        middles = [(places[0] + places[-1]) // 2 for places in boxes]
        return [place - middles[row] for place, row in zip(x, self.row, strict=True)]

    def _distance(self, left: int, right: int) -> float:
        return (
            self.half_width(left) + self.half_width(right) + (BOX_GAP if self.is_box(min(left, right)) else _LINE_GAP)
        )


def _downward(keys: list[str], edges: list[Edge]) -> list[str]:
    """An order in which only the edges that close a loop point back."""
    targets: dict[str, list[str]] = {key: [] for key in keys}
    for edge in edges:
        targets[edge.source].append(edge.target)
    return walk_order(keys, targets)
