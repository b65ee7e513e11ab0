import random
from itertools import combinations, pairwise

import pytest

import catalog
from engine.authoring.pictures.drawing import draw
from engine.authoring.pictures.model import Box, Edge, Picture, picture_of
from engine.authoring.pictures.routing import BOX_HEIGHT
from engine.language.graph.file_format import read_graph
from tests.support.graphs import LIMITS

EXAMPLES = sorted((catalog.EXAMPLES / "graphs").glob("*.json"))


def picture(count, links, kinds=("connection",)):
    boxes = [Box(str(number), str(number), "mapper", "", False) for number in range(count)]
    edges = [Edge(str(a), str(b), kinds[at % len(kinds)], "x") for at, (a, b) in enumerate(dict.fromkeys(links))]
    return Picture("", boxes, edges)


def chain(count):
    return picture(count, pairwise(range(count)))


def fork(count):
    return picture(count, [link for part in range(1, count - 1) for link in ((0, part), (part, count - 1))])


def ladder(count):
    """Every step can also leave for the last."""
    return picture(count, [*pairwise(range(count)), *((step, count - 1) for step in range(count - 1))])


def assert_tidy(drawn):
    layout = draw(drawn).layout
    half_width, half_height = layout.box_width / 2, BOX_HEIGHT / 2
    assert layout.centres.keys() == {box.key for box in drawn.boxes}
    for x, y in layout.centres.values():
        assert half_width <= x <= layout.width - half_width and half_height <= y <= layout.height - half_height
    for (x1, y1), (x2, y2) in combinations(layout.centres.values(), 2):
        assert abs(x1 - x2) > layout.box_width or abs(y1 - y2) > BOX_HEIGHT
    assert layout.lines.keys() == {edge for edge in drawn.edges if edge.source != edge.target}
    for edge, line in layout.lines.items():
        for key, (x, y) in ((edge.source, line.points[0]), (edge.target, line.points[-1])):
            assert max(abs(x - layout.centres[key][0]) - half_width, abs(y - layout.centres[key][1]) - half_height) == 0
    for (x1, y1), (x2, y2) in {stretch for line in layout.lines.values() for stretch in pairwise(line.points)}:
        assert x1 == x2 or y1 == y2
        for x, y in layout.centres.values():
            across = min(x1, x2) < x + half_width and max(x1, x2) > x - half_width
            assert not (across and min(y1, y2) < y + half_height and max(y1, y2) > y - half_height)
    return layout


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_no_box_of_an_example_covers_another_box_or_a_line(path):
    assert_tidy(picture_of(read_graph(path.read_bytes(), path.name, LIMITS)))


def test_tangles_with_loops_and_loose_parts_are_tidy_too():
    for seed in range(150):
        dice = random.Random(seed)
        count = dice.randint(1, 45)
        links = [(dice.randrange(count), dice.randrange(count)) for _ in range(dice.randint(0, 2 * count))]
        assert_tidy(picture(count, links, ("connection", "jump", "connection", "exception", "reference")))


@pytest.mark.parametrize("shape", [chain, fork, ladder])
def test_two_hundred_nodes_take_the_shape_of_a_page(shape):
    layout = assert_tidy(shape(200))
    assert 0.5 < layout.width / layout.height < 2
    assert layout.width < 4000


def test_a_short_chain_runs_straight_down_in_order():
    centres = draw(chain(8)).layout.centres
    assert len({x for x, _ in centres.values()}) == 1
    assert sorted(centres, key=lambda key: centres[key][1]) == list("01234567")


def test_the_frame_holds_the_knowledge_layer_and_nothing_else():
    drawn = picture_of(read_graph((catalog.EXAMPLES / "graphs" / "example-retry.json").read_bytes(), "", LIMITS))
    layout = draw(drawn).layout
    left, top, width, height = layout.frame
    inside = {key for key, (x, y) in layout.centres.items() if left < x < left + width and top < y < top + height}
    assert inside == {"shelf", "contact", "people"}


def test_a_fork_and_its_join_are_centred_on_their_branches():
    x = {key: x for key, (x, _) in draw(fork(6)).layout.centres.items()}
    assert x["0"] == x["5"] == (x["1"] + x["4"]) / 2


def test_a_wide_fork_is_a_grid_with_straight_columns():
    centres = draw(fork(2 + 8 * 5)).layout.centres
    assert len({centres[str(part)][0] for part in range(1, 41)}) == 8


def test_branches_are_reordered_so_that_their_lines_do_not_cross():
    links = [(0, 1), (0, 2), (0, 3), (1, 4), (3, 4), (2, 5)]
    x = {int(key): x for key, (x, _) in draw(picture(6, links)).layout.centres.items()}
    assert (x[2] < x[1]) == (x[2] < x[3]) == (x[5] < x[4])


def test_a_dense_graph_is_tidy():
    assert_tidy(picture(30, combinations(range(30), 2)))


def test_a_huge_graph_is_still_laid_out():
    centres = draw(chain(3000)).layout.centres
    assert len(set(centres.values())) == 3000
