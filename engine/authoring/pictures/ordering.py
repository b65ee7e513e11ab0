"""The order of the vertices in each row, chosen so that few links cross. Every link joins two adjacent rows."""

from bisect import bisect_right, insort
from collections.abc import Iterable
from itertools import pairwise

Rows = list[list[int]]
Neighbours = list[list[int]]  # of each vertex, in the row above or in the row below

_MOST_SWEEPS = 12
_MOST_WORK = 60_000  # links times sweeps, so that a larger graph gets fewer sweeps


def untangled(rows: Rows, above: Neighbours, below: Neighbours) -> Rows:
    """Sweep down and up, sorting each row by the one before it, and keep the best order seen.

    The first order that is best wins, so a graph that needs no untangling stays in the order of its walk.
    """
    rows = [row.copy() for row in rows]
    place = places_in(rows)
    best, fewest = [row.copy() for row in rows], crossings(rows, below, place)
    links = sum(map(len, below))
    for sweep in range(min(_MOST_SWEEPS, max(1, _MOST_WORK // max(links, 1)))):
        if fewest == 0:
            break
        is_upward = sweep % 2 == 1
        for row in reversed(rows) if is_upward else rows:
            _sort_by_neighbours(row, below if is_upward else above, place)
        for row in rows:
            _swap_pairs(row, (above, below), place, even_if_equal=sweep % 4 >= 2)
        if (count := crossings(rows, below, place)) < fewest:
            best, fewest = [row.copy() for row in rows], count
    return best


def places_in(rows: Rows) -> dict[int, int]:
    return {vertex: index for row in rows for index, vertex in enumerate(row)}


def crossings(rows: Rows, below: Neighbours, place: dict[int, int]) -> int:
    count = 0
    for row in rows:
        earlier_ends: list[int] = []
        for vertex in row:
            ends = [place[lower] for lower in below[vertex]]
            count += _inversions(earlier_ends, ends)
            for end in ends:
                insort(earlier_ends, end)
    return count


def _inversions(left_ends: list[int], right_ends: Iterable[int]) -> int:
    """How often links from the left cross links from the right. `left_ends` must be sorted."""
    return sum(len(left_ends) - bisect_right(left_ends, end) for end in right_ends)


def _sort_by_neighbours(row: list[int], neighbours: Neighbours, place: dict[int, int]) -> None:
    """By the mean place of each vertex's neighbours. A vertex that has none stays where it is."""
    linked = [vertex for vertex in row if neighbours[vertex]]
    ordered = sorted(
        linked, key=lambda vertex: sum(map(place.__getitem__, neighbours[vertex])) / len(neighbours[vertex])
    )
    for index, vertex in zip([place[vertex] for vertex in linked], ordered, strict=True):
        row[index], place[vertex] = vertex, index


def _swap_pairs(row: list[int], sides: tuple[Neighbours, ...], place: dict[int, int], even_if_equal: bool) -> None:
    """Swap adjacent vertices where that saves crossings. Swapping those that tie can open the way to a better order."""
    ends = {vertex: [sorted(map(place.__getitem__, side[vertex])) for side in sides] for vertex in row}
    for first, second in pairwise(range(len(row))):
        left, right = row[first], row[second]
        now = sum(map(_inversions, ends[left], ends[right]))
        if now and sum(map(_inversions, ends[right], ends[left])) < now + even_if_equal:
            row[first], row[second] = right, left
            place[left], place[right] = second, first
