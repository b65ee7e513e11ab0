import catalog
from engine.authoring.pictures.lettering import fitted, fitted_name
from engine.authoring.pictures.model import picture_of
from engine.language.graph.file_format import read_graph
from tests.support.graphs import LIMITS, built, graph_of

MAPPER = {"skill": "graph.data.mapper", "mapping": ["int(1) -> model.a"]}
CALL = {"skill": "graph.task", "task": "no.op"}


def example(name):
    return picture_of(read_graph((catalog.EXAMPLES / "graphs" / f"{name}.json").read_bytes(), name, LIMITS))


def math(*statements):
    return {"skill": "graph.math", "statement": list(statements)}


def edges(picture):
    return {(edge.source, edge.target, edge.kind): edge.label for edge in picture.edges}


def test_connections_jumps_exception_routes_and_references_are_told_apart():
    found = edges(example("example-retry"))
    assert found["lookup", "end", "connection"] == "done"
    assert found["lookup", "retry", "exception"] == "on error"
    assert found["retry", "lookup", "jump"] == "THEN"
    assert found["retry", "stand-in", "jump"] == "ELSE · exhausted"
    assert found["lookup", "contact", "reference"] == "uses"
    assert ("retry", "stand-in", "connection") not in found


def test_the_knowledge_layer_holds_what_is_looked_up_but_not_a_handler_that_the_island_holds():
    def knowledge(name):
        return {box.key: box.kind for box in example(name).boxes if box.knowledge}

    assert knowledge("example-retry") == {"shelf": "island", "contact": "dictionary", "people": "provider"}
    assert knowledge("example-module") == {"shelf": "island", "add-vat": "module", "vat": "data"}


def test_a_step_that_is_not_connected_yet_stays_with_the_walk():
    assert not any(box.knowledge for box in picture_of(graph_of(root={}, later=MAPPER)).boxes)


def test_a_connection_that_no_run_can_follow_is_only_a_reference():
    found = edges(picture_of(graph_of("root a", "a b", root={}, a=math("NEXT: end"), b=MAPPER, end={})))
    assert found.keys() == {("root", "a", "connection"), ("a", "b", "reference"), ("a", "end", "jump")}


def test_a_jump_to_the_failed_call_leads_to_each_call_that_the_node_handles():
    call = CALL | {"exception": "again"}
    graph = graph_of("root a", "a b", root={}, a=call, b=call, again=math("NEXT: {error.source}"))
    assert {edge.target for edge in picture_of(graph).edges if edge.kind == "jump"} == {"a", "b"}


def test_a_modules_jump_starts_at_the_node_that_executes_it():
    graph = graph_of("root a", root={}, a=math("EXECUTE: m"), m=math("NEXT: end"), end={})
    assert [edge[:2] for edge in picture_of(graph).edges if edge.kind == "jump"] == [("a", "end")]


def test_a_broken_draft_still_has_a_picture():
    graph = graph_of(a=math("IF: (", "NEXT: nowhere", "EXECUTE: a"), b={"skill": "graph.what", "exception": "gone"})
    picture = picture_of(graph)
    assert {box.key: box.kind for box in picture.boxes}["b"] == "unknown"
    assert picture.edges == []


def test_siblings_come_in_the_order_in_which_people_count():
    graph = graph_of("root s10", "root s9", root={}, s10=MAPPER, s9=MAPPER)
    assert [box.key for box in picture_of(graph).boxes] == ["root", "s9", "s10"]


def test_chained_ifs_label_each_way_with_its_condition():
    tests = (("< 5", "light", "next"), ("< 20", "medium", "end"))
    lines = "".join(f"statement[]='''\nIF: {{input.body.kg}} {a}\nTHEN: {b}\nELSE: {c}\n'''\n" for a, b, c in tests)
    nodes = "".join(f"create node {name}\n" for name in ("light", "medium", "end"))
    picture = picture_of(built(f"{nodes}create node root\nskill=graph.math\n{lines}"))
    assert {edge.target: edge.label for edge in picture.edges} == {
        "light": "kg < 5",
        "medium": "kg < 20",
        "end": "ELSE",
    }


def test_a_cut_splits_no_operator_or_number_and_leaves_a_name_its_end():
    assert {fitted("if n >= 1250 &&", 10, room) for room in range(30, 70)} == {"if n…", "if n >=…", "if n >= 1250…"}
    names = [fitted_name(f"look-up-the-customer-in-the-{side}", 10, 100) for side in ("north", "south")]
    assert [(name[:4], name[-5:]) for name in names] == [("look", "north"), ("look", "south")]
