"""One connected group of boxes, sorted into rows. fast-sugiyama untangles the rows and aligns them."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from itertools import pairwise
from math import isqrt

from fast_sugiyama import from_edges

from engine.analysis.checks.digraph import walk_order
from engine.authoring.pictures.model import Edge, EdgeKind

BOX_GAP = 28
_LINE_GAP = 26
_NARROWEST_LIMIT = 8  # rows of up to this many boxes are never wrapped
_MOST_SPREAD = 1.6  # how much wider than its widest row alignment may make a group
_MOST_WAYPOINTS = 20_000
_MOST_CROSSINGS = 200_000  # of a row by an edge
# The library holds the interpreter's lock, so it only gets work that it finishes in a blink.
_MOST_LINKS = 1_500
_MOST_SPARE_LINKS = 250  # beyond those of a tree
_MOST_TRANSPOSED = 450


class Layers:
    """A vertex is a number: first the boxes, then the waypoints at which a long edge crosses a row."""

    def __init__(self, keys: list[str], edges: list[Edge], box_width: int, *, single_file: bool = False) -> None:
        self.keys = _downward(keys, edges)
        self.box_width = box_width
        self.vertex = {key: number for number, key in enumerate(self.keys)}
        self.row = self._assign_rows(edges, 1 if single_file else max(_NARROWEST_LIMIT, isqrt(len(keys) * 2 // 3)))
        self.chains = self._add_waypoints(edges)  # each edge's vertices, from the top down, whichever way it points
        self.rows: list[list[int]] = [[] for _ in range(max(self.row) + 1)]
        for vertex, row in enumerate(self.row):
            self.rows[row].append(vertex)
        self.x = self._from_the_left() if single_file else self._place(len(self.chains) == len(edges))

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

    def _place(self, is_whole: bool) -> list[float]:
        links = sorted({link for chain in self.chains.values() for link in pairwise(chain)})
        if not links or not is_whole or len(links) > min(_MOST_LINKS, len(self.row) + _MOST_SPARE_LINKS):
            self._follow_parents(links)
            return self._centred()
        # Every link spans one row, so the library finds the same rows.
        placed = from_edges(links, vertex_spacing=100, transpose=len(links) <= _MOST_TRANSPOSED, check_layout=False)
        x = {int(vertex): -float(place[0]) for vertex, place in placed[0][0]}
        for row in self.rows:
            row.sort(key=x.__getitem__)
        centred = self._centred()
        if any(x[right] - x[left] < 1 for row in self.rows for left, right in pairwise(row)):
            return centred
        aligned = self._tightened([x[vertex] for vertex in range(len(self.row))])
        # Aligning the rows of a grid makes a staircase of them.
        is_sprawling = max(aligned) > _MOST_SPREAD * 2 * max(centred) + 2 * self.box_width
        return centred if is_sprawling else aligned

    def _tightened(self, x: list[float]) -> list[float]:
        """The library gives all vertices one width. Scale each strip to what its rows need, keeping what is aligned."""
        marks = sorted(set(x))
        scales = [0.5] * len(marks)
        for row in self.rows:
            for left, right in pairwise(row):
                scale = self._distance(left, right) / (x[right] - x[left])
                for strip in range(bisect_left(marks, x[left]), bisect_left(marks, x[right])):
                    scales[strip] = max(scales[strip], scale)
        moved = {marks[0]: 0.0}
        for (start, end), scale in zip(pairwise(marks), scales, strict=False):
            moved[end] = moved[start] + (end - start) * scale
        return [round(moved[each]) for each in x]

    def _follow_parents(self, links: list[tuple[int, int]]) -> None:
        """Sort each row by the one above."""
        parent = {lower: upper for upper, lower in links}
        position: dict[int, int] = {}
        for row in self.rows:
            row.sort(key=lambda vertex: position[parent[vertex]] if vertex in parent else 0)
            position |= {vertex: index for index, vertex in enumerate(row)}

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
