"""Where each vertex stands in its row, so that most links run straight down. The method is Brandes and Köpf's.

Vertices are joined into vertical columns and packed to one side, once from each corner of the picture. Each vertex then
goes in the middle of its four places, which centres a box over the branches that it forks into.
"""

from collections.abc import Callable
from graphlib import TopologicalSorter
from itertools import pairwise

from engine.authoring.pictures.ordering import Neighbours, Rows, places_in

Distance = Callable[[int, int], float]  # the least between the centres of two vertices that are side by side


def aligned(
    rows: Rows, above: Neighbours, below: Neighbours, is_box: Callable[[int], bool], distance: Distance
) -> list[float]:
    """The x of each vertex."""
    from_left, from_right = [], []
    for downward, earlier in ((rows, above), (rows[::-1], below)):
        mirrored = [row[::-1] for row in downward]
        from_left.append(_packed(downward, _columns(downward, earlier, is_box), distance))
        from_right.append([-x for x in _packed(mirrored, _columns(mirrored, earlier, is_box), distance)])
    narrowest = min(max(x) - min(x) for x in from_left + from_right)
    layouts = from_left + [[x + narrowest for x in layout] for layout in from_right]
    return [sum(sorted(places)[1:3]) // 2 for places in zip(*layouts, strict=True)]


def _columns(rows: Rows, earlier: Neighbours, is_box: Callable[[int], bool]) -> list[int]:
    """For each vertex, the first of its column. A vertex joins its median neighbour, unless two columns would cross."""
    place = places_in(rows)
    column = list(range(len(earlier)))
    for row in rows:
        # A link between two waypoints is part of a long line, and has the first right to be straight.
        through = {
            vertex: place[neighbour]
            for vertex in row
            for neighbour in earlier[vertex]
            if not is_box(vertex) and not is_box(neighbour)
        }
        reserved = list(through.values())[::-1]
        taken = -1
        for vertex in row:
            neighbours = sorted(earlier[vertex], key=place.__getitem__)
            choices = neighbours[(len(neighbours) - 1) // 2 : len(neighbours) // 2 + 1]
            if vertex in through:
                reserved.pop()
                choices = [neighbour for neighbour in neighbours if not is_box(neighbour)]
            for neighbour in choices:
                if taken < place[neighbour] and (vertex in through or not reserved or place[neighbour] < reserved[-1]):
                    column[vertex], taken = column[neighbour], place[neighbour]
                    break
    return column


def _packed(rows: Rows, column: list[int], distance: Distance) -> list[float]:
    """The columns as far left as they fit. Then each moves up to those on its right, which closes the gaps."""
    on_right: dict[int, dict[int, float]] = {each: {} for each in column}
    for row in rows:
        for left, right in pairwise(row):
            gaps = on_right[column[left]]
            gaps[column[right]] = max(gaps.get(column[right], 0), distance(left, right))
    right_to_left = list(TopologicalSorter(on_right).static_order())
    x = dict.fromkeys(on_right, 0.0)
    for left in reversed(right_to_left):
        for right, gap in on_right[left].items():
            x[right] = max(x[right], x[left] + gap)
    for left in right_to_left:
        x[left] = min((x[right] - gap for right, gap in on_right[left].items()), default=x[left])
    start = min(x.values())
    return [x[each] - start for each in column]
