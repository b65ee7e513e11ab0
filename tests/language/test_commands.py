from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.base.errors import Problem
from engine.language import commands as c
from engine.language.commands import parse_command
from engine.language.graph.editor import Editor
from engine.language.graph.file_format import write_graph
from engine.language.model import Graph
from engine.language.script import parse_script
from tests.support.graphs import LIMITS, refusal


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("create node a", c.CreateNode("a", ("untyped",), {})),
        ("\ufeff CREATE\tNode  A with type T with properties\r\n k = v \r\n", c.CreateNode("A", ("T",), {"k": "v"})),
        ("update node a\nwith types: T\nwith type Ignored", c.UpdateNode("a", ("T",), {})),
        ("connect to to with with and", c.Connect("to", "with", "and")),
        ("clear connection and and to", c.Disconnect("and", "to")),
        ("delete node cache", c.DeleteNode("cache")),
        ("clear cache", c.DeleteCache()),
        ("edit node a", c.EditNode("a")),
        ("start graph\n\n int(1) -> model.a \n \noops", c.Instantiate(("int(1) -> model.a", "oops"))),
        ("upload mock data", c.UploadMock()),
        ("RUN", c.Run()),
        ("execute node", c.Execute("node")),
        ("execute node Calc", c.Execute("Calc")),
        ("inspect $.A[0]", c.Inspect("$.A[0]")),
        ("seen", c.Seen()),
        ("describe node a", c.DescribeNode("a")),
        ("describe connection a and b", c.DescribeConnection("a", "b")),
        ("describe graph", c.DescribeGraph(None)),
        ("describe graph Tax", c.DescribeGraph("Tax")),
        ("describe skill Graph.Data.mapper", c.Help("graph-data-mapper")),
        ("list FLOWS", c.ListThings("flows")),
        ("export graph as G", c.Export("G")),
        ("import graph from G", c.ImportGraph("G")),
        ("import node n from G", c.ImportNode("n", "G")),
        ("help", c.Help("")),
        ("help Tutorial  3", c.Help("tutorial 3")),
        ("session", c.SessionCommand("show")),
        ("session subscribe Other", c.SessionCommand("subscribe", "Other")),
    ],
)
def test_each_form_parses(text, command):
    assert parse_command(text) == command


@pytest.mark.parametrize(
    ("text", "code", "in_fix"),
    [
        ("", "bad-command", "connect, create"),
        ("conect a to b with r", "bad-command", "connect SOURCE to TARGET with RELATION"),
        ("connect a to b", "bad-command", "connect SOURCE to TARGET with RELATION"),
        ("disconnect a b", "bad-command", "delete connection A and B"),
        ("run graph", "bad-command", "'run'"),
        ("start", "bad-command", "instantiate graph"),
        ("list edges", "bad-command", "list connections"),
        ("run\nseen", "bad-command", "one command at a time"),
        ("update node a with type T", "bad-command", "edit node a"),
        ("create node order total", "bad-command", "create node NAME"),
        ("create node a\nwith type Two Words", "bad-command", "one word"),
        ("create node a\ncreate node b", "bad-command", "build"),
        ("create node a.b", "bad-name", "a-b"),
        ("export graph as ../a", "bad-name", "as in a."),
        ("create node Model", "reserved-name", "Model-step"),
        ("create node a\ncolour: red", "bad-property", "KEY=VALUE"),
        ("create node a\nk[x]=1", "bad-property", "[0]"),
        ("create node a\n# note", "bad-property", "Remove"),
        ("create node a\nk='''\nx\n''' b=2", "bad-property", "End the line"),
        ("create node a\nk[999999999]=1", "limit-exceeded", "list_padding"),
        ("create node a\nk" + ".k" * 5000 + "=1", "limit-exceeded", "nesting"),
        ("create node a\nmapping[1]=a -> b", "bad-mapping", "skip no index"),
        ("create node a\ninput[]=id", "bad-mapping", "Dictionary"),
        ("create node a\nmapping[]=f:uuid -> model.a", "unknown-plugin", "f:uuid("),
    ],
    ids=lambda value: value[:30],
)
def test_a_refusal_gives_the_code_and_the_way_out(text, code, in_fix):
    problem = refusal(parse_command, text)
    assert problem.code == code
    assert in_fix in problem.fix


@pytest.mark.parametrize(
    ("block", "code", "line"),
    [
        ("statement[]=IF: true\n  then: b\nELSE: c", "unquoted-multiline", "then: b"),
        ("statement[]='''\nIF: true", "unquoted-multiline", "statement[]='''"),
        ("a='''\nx\nb='''\nIF: true\n'''", "unquoted-multiline", "a='''"),
        ("mapping[]=a -> b\nmapping[]=a => b", "bad-mapping", "a => b"),
        ("output[]=f:size(a) -> b", "unknown-plugin", "f:size(a) -> b"),
    ],
)
def test_a_refused_block_names_its_node_and_line(block, code, line):
    problem = refusal(parse_command, f"create node box\n{block}")
    assert (problem.code, problem.node, problem.line) == (code, "box", line)


@pytest.mark.parametrize(
    ("block", "properties"),
    [
        ("n=12\nflag\neq==x==\nn = null", {"n": "null", "flag": "", "eq": "=x=="}),
        ("with properties: a=1\nwith type T\nwith=2", {"a": "1", "with": "2"}),
        ("b[1]=y\nb[]=z\ns.first name=2", {"b": [None, "y", "z"], "s": {"first name": "2"}}),
        ("r[].id=1\nr[].n=a\ne=x\ne[]=1", {"r": [{"id": "1"}, {"n": "a"}], "e": ["1"]}),
        ("a='''  one  \n\n  two  \n  three  '''", {"a": "one\n\n  two  \nthree"}),
        ("a=''' x '''\nb=in ''' the middle\nc=''''''", {"a": "x", "b": "in ''' the middle", "c": ""}),
        ("a='''\nwith type T\nb='''\nc=1", {"a": "with type T\nb=", "c": "1"}),
        ("a=one\u2028two\x0cthree", {"a": "one\u2028two\x0cthree"}),
        ("mapping[]=no arrow\nmapping=plain", {"mapping": "plain"}),
    ],
)
def test_property_lines_build_the_map(block, properties):
    assert parse_command(f"create node a\n{block}").properties == properties


PIECES = [*c.COMMAND_WORDS, "create node a\n", "update node a\n", "node", "with", "type", "properties", "to", "a", "b"]
PIECES += ["'''", "mapping[]=", "->", "f:", "model.a:", "[0]", "\r\n", "\ud800", "```", *" \n\t=.[]()#:"]


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.sampled_from(["", "create node a\n"]), st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=15))
def test_any_text_is_refused_or_gives_a_graph_that_can_be_saved(start, pieces):
    text = start + "".join(pieces)
    editor = Editor(Graph(), LIMITS)
    with suppress(Problem):
        assert isinstance(parse_command(text), c.Command)
    with suppress(Problem):
        editor.apply_script(parse_script(text, LIMITS))
    assert write_graph(editor.graph()).startswith(b"{")
