import pytest

from engine.base.limits import Limits
from engine.language.commands import Connect, CreateNode, PatchNode, parse_command
from engine.language.graph.editor import Editor
from engine.language.graph.file_format import graph_to_json
from engine.language.model import Graph, Node
from tests.support.graphs import LIMITS, built, graph_of, refusal

LISTED = {"mapping": ["a -> w", "b -> x", "c -> y"], "size": {"h": 1, "w": 2}}


def test_messages_echo_names_as_typed():
    editor = Editor(Graph(), LIMITS)
    for text, message in [
        ("create node Box", "node Box created"),
        ("create node lid", "node lid created"),
        ("update node BOX\nk=1", "node BOX updated"),
        ("connect box to LID with has", "node box connected to LID"),
        ("connect lid to box with on", "node lid connected to box"),
        ("delete connection LID and box", "LID -> box removed\nbox -> LID removed\n"),
        ("delete connection lid and box", "lid has no connections with box\n"),
        ("delete node LID", "node LID deleted"),
    ]:
        assert editor.apply(parse_command(text)) == message
    assert graph_to_json(editor.graph())["nodes"] == [{"alias": "Box", "types": ["untyped"], "properties": {"k": "1"}}]


def test_an_old_suffix_is_rewritten_with_a_notice():
    editor = Editor(Graph(), LIMITS)
    message = editor.apply(parse_command("create node a\nmapping[]=model.a:int -> model.b\nmapping[]=x->y"))
    assert message.startswith("node a created\n\n")
    assert message.endswith("model.a:int -> model.b  =>  f:int(model.a) -> model.b")
    assert editor.graph().node("a").properties == {"mapping": ["f:int(model.a) -> model.b", "x->y"]}


def test_what_did_not_change_is_shared():
    before = built("create node a\nk=1\ncreate node b\nconnect a to b with r")
    assert built("update node a\nk=1\nconnect a to b with r", before) is before
    after = built("update node b\nk=2", before)
    assert after.nodes["a"] is before.nodes["a"]
    assert after.connections["a", "b"] is before.connections["a", "b"]
    assert before.nodes["b"].properties == {}


def test_deleting_a_node_drops_connections_made_at_any_time():
    graph = graph_of("a b", "b c", "c d", a={}, b={}, c={}, d={}, e={})
    script = "delete node a\nconnect e to b with r\nconnect d to e with r\ndelete connection b and c\ndelete node b"
    assert set(built(script, graph).connections) == {("c", "d"), ("d", "e")}


def test_a_relation_is_replaced_in_any_case():
    graph = built("connect a to b with THEN\nconnect a to b with also", graph_of("a b", a={}, b={}))
    assert [relation.type for relation in graph.connections["a", "b"].relations] == ["THEN", "also"]


@pytest.mark.parametrize(
    ("patch", "changed"),
    [
        ({"set": {"size.h": 1.0, "on": True}}, {"size": {"h": 1.0, "w": 2}, "on": True}),
        ({"set": {"mapping[]": "d -> z"}}, {"mapping": [*LISTED["mapping"], "d -> z"]}),
        ({"set": {"mapping[]": ["d -> z", "e -> z"]}, "unset": ("mapping",)}, {"mapping": ["d -> z", "e -> z"]}),
        ({"unset": ("mapping[0]", "mapping[2]", "size.h")}, {"mapping": ["b -> x"], "size": {"w": 2}}),
        ({"unset": ("mapping[0]",), "set": {"mapping[2]": "d -> z"}}, {"mapping": ["b -> x", "d -> z"]}),
    ],
)
def test_a_patch_changes_only_what_it_names(patch, changed):
    before = graph_of(a=LISTED)
    editor = Editor(before, LIMITS)
    editor.apply(PatchNode("a", **patch))
    assert repr(editor.graph().node("a").properties) == repr(dict(sorted((LISTED | changed).items())))
    assert before.node("a").properties == LISTED


@pytest.mark.parametrize(
    ("command", "code", "in_fix"),
    [
        (CreateNode("A", (), {}), "node-exists", "update node"),
        (CreateNode("next", (), {}), "reserved-name", "next-step"),
        (CreateNode("c", ("a b",), {}), "bad-name", "a-b"),
        (CreateNode("c", (), {"first name": 1}), "bad-property", "starts with a name"),
        (CreateNode("c", (), {"k": None}), "bad-property", "leave it out"),
        (CreateNode("c", (), {"k": [float("nan")]}), "bad-property", "text"),
        (CreateNode("c", (), {"k": 10**400}), "bad-property", "text"),
        (CreateNode("c", (), {"k": [[[[1]]]]}), "limit-exceeded", "nesting"),
        (CreateNode("c", (), {"mapping": [{"a": "b"}]}), "bad-mapping", "SOURCE -> TARGET"),
        (PatchNode("a", unset=("sise",)), "bad-property", "size"),
        (PatchNode("a", unset=("mapping[3]",)), "bad-property", "3 items"),
        (PatchNode("a", set={"k": None}), "bad-property", "unset"),
        (PatchNode("a", set={"k": 1}, rename="B"), "node-exists", "another name"),
        (PatchNode("a", set={"k": 1}, rename="x y"), "bad-name", "x-y"),
        (PatchNode("a", set={"mapping[]": "oops"}, rename="c"), "bad-mapping", "SOURCE -> TARGET"),
        (Connect("a", "A", "r"), "self-connection", "two different"),
        (Connect("a", "bb", "r"), "unknown-node", "Did you mean b?"),
        (Connect("a", "b", "two words"), "bad-name", "two-words"),
    ],
)
def test_a_refused_edit_changes_nothing(command, code, in_fix):
    graph = graph_of(a=LISTED, b={})
    editor = Editor(graph, Limits(nesting=4))
    problem = refusal(editor.apply, command)
    assert (problem.code, editor.graph()) == (code, graph)
    assert in_fix in problem.fix


def test_a_tools_keys_may_be_paths():
    editor = Editor(Graph(), LIMITS)
    editor.apply(CreateNode("a", (), {"size.w": 2, "mapping[]": ["a -> b", "c -> d"]}))
    assert editor.graph().node("a").properties == {"mapping": ["a -> b", "c -> d"], "size": {"w": 2}}


def test_the_number_of_nodes_is_limited():
    editor = Editor(graph_of(a={}), Limits(nodes=1))
    assert refusal(editor.apply, CreateNode("b", (), {})).details["limit"] == "nodes"


def test_an_imported_node_is_unchecked_and_keeps_spelling_and_connections():
    editor = Editor(graph_of("Box lid", Box={}, lid={}), LIMITS)
    editor.put_node(Node("BOX", ("A", "B"), {"mapping": ["no arrow"]}))
    node = editor.graph().node("box")
    assert (node.alias, node.types, node.properties) == ("Box", ("A", "B"), {"mapping": ["no arrow"]})
    assert list(editor.graph().connections) == [("box", "lid")]
