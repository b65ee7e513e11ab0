import re

from engine.language.graph import views
from engine.language.graph.file_format import graph_from_json, graph_to_json
from engine.language.graph.resolve import resolve_graph
from engine.language.model import Graph
from tests.support.graphs import LIMITS, built, graph_of, refusal


def test_an_empty_graph_says_so():
    assert views.list_nodes(Graph()) == "There are no nodes in this graph"
    assert views.list_connections(Graph()) == "There are no connections in this graph"


def test_nodes_are_listed_between_root_and_end():
    listed = views.list_nodes(graph_of(a={}, Zoo={}, ROOT={}))
    assert listed == 'root ["Step"]\nZoo ["Step"]\na ["Step"]\nend (does not exist)\n'


def test_connections_are_listed_from_root_to_end():
    graph = graph_of("a end", "z a", "root z", "root end", root={}, a={}, z={}, end={})
    assert views.list_connections(built("connect z to a with also", graph)) == (
        "root -[then]-> end\nroot -[then]-> z\nz -[also, then]-> a\na -[then]-> end\n"
    )


def test_edit_prints_a_command_that_changes_nothing():
    numbers = [str(number) for number in range(11, -1, -1)]
    graph = graph_of(a={"n": numbers, "b": {"x": "1\n 2"}, "b-c": "", "grid": [None, ["y"]]})
    text = views.edit_text(graph.node("a"))
    lines = "".join(f"n[]={number}\n" for number in numbers)
    assert text == f"update node a\nwith type Step\nwith properties\nb-c=\nb.x='''\n1\n 2\n'''\ngrid[1][0]=y\n{lines}"
    assert built(text, graph) is graph


def test_a_node_is_described_with_its_sorted_neighbours():
    described = views.describe_node(graph_of("a z", "a B", a={"m": {"gone": None}}, z={}, B={}), "A")
    assert re.fullmatch("[0-9a-f]{32}", described["node"].pop("id"))
    assert described == {"node": {"alias": "a", "types": ["Step"], "properties": {"m": {}}}, "to": ["B", "z"]}


def test_a_connection_is_described_in_both_directions():
    graph = graph_of("a b", "b a", a={}, b={}, c={})
    assert views.describe_connection(graph, "B", "a") == 'B -["then"]-> a\na -["then"]-> B\n'
    assert views.describe_connection(graph, "a", "c") == "a is not connected to c\n"
    assert refusal(views.describe_connection, graph, "a", "A").code == "self-connection"


def test_the_contract_scans_all_text_and_counts_the_files_lists():
    notes = ["See input.body.a.", "l[input.body.b[0]]", "$.input.x my_input.y input.", "a\ninput.z", "input.q[input.r]"]
    data = graph_to_json(graph_of("root end", root={"purpose": " ${p:Adds} ", "notes": notes}, end={}))
    data["connections"] *= 2
    assert views.contract_view("sum", resolve_graph(graph_from_json(data, LIMITS), {}.get)) == (
        "Deployed graph model 'sum'\nPurpose: Adds\nNodes: 2, connections: 2\n"
        "Input surface:\n  input.body.a\n  input.body.b[0]\n  input.q[input.r]\n  input.r\n"
        "Output surface:\n  (none referenced)\n(derived from the model's data mappings)"
    )
