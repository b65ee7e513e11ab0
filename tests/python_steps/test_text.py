"""The code is text, and reaches the sandbox as it was written, whichever way it came."""

import textwrap

import pytest

from engine.language.commands import parse_command
from engine.language.graph.file_format import read_graph, write_graph
from engine.language.graph.script_format import to_script
from engine.language.graph.views import edit_text
from mcp_server.cli.console_lines import is_finished, split_commands
from tests.python_steps.samples import AWKWARD, step
from tests.support.graphs import LIMITS, built, refusal
from tests.support.scripts import through


def code_in(graph):
    return graph.node("work").properties["python"]


@pytest.mark.parametrize(
    "script",
    [
        step(AWKWARD),
        step(AWKWARD).replace("\n", "\r\n"),
        textwrap.indent(step(AWKWARD), "    "),
        step(textwrap.indent(AWKWARD, "  ")),
    ],
    ids=["plain", "windows", "script indented", "code indented"],
)
def test_a_script_keeps_it(script):
    assert code_in(built(script)) == AWKWARD


def test_a_file_a_written_script_and_edit_node_keep_it():
    graph = built(step(AWKWARD))
    assert code_in(read_graph(write_graph(graph), "g.json", LIMITS)) == AWKWARD
    script, losses = to_script(graph)
    assert (code_in(built(script)), losses) == (AWKWARD, [])
    assert parse_command(edit_text(graph.node("work"))).properties["python"] == AWKWARD


def test_the_terminal_console_keeps_it():
    [command] = [each for each in split_commands(step(AWKWARD).splitlines(True)) if "python" in each]
    assert parse_command(command).properties["python"] == AWKWARD
    assert not is_finished(command.partition("# create")[0])


def test_python_as_data_is_trimmed_like_any_quoted_value():
    assert code_in(built(through("python='''\n  def run():\n    pass\n'''"))) == "def run():\n    pass"


def test_triple_single_quotes_inside_the_code_are_refused_with_the_way_out():
    assert 'quote text with """' in refusal(built, step("def run():\n    '''Doc.'''")).fix


@pytest.mark.parametrize(
    "lines", [["~", "Doc", "~"], ["~", "The top five, by balance.", "~"], ["text = ~", "<b>a</b>", "~.strip()"]]
)
def test_triple_single_quotes_over_several_lines_are_blamed_where_they_open(lines):
    script = step("\n    ".join(["def run():", *lines, "return 1"]).replace("~", "'" * 3))
    problem = refusal(built, script)
    assert "ends the Python code" in problem.message and 'quote text with """' in problem.fix
    assert problem.details["script_line"] == script.split("\n").index("def run():") + 2
    assert "also" not in problem.details


@pytest.mark.parametrize(
    "text", ["~a\n  b~", "r~\\d~", "f~é{1 + 1}~", '~say "hi"~', '"~"', '~"""~', "b~x~", "1  # ~", '"é" + ~a~ + "~"']
)
def test_code_with_triple_single_quotes_comes_back_from_a_script_and_does_the_same(tools, text):
    code = f"def run():\n    ~Doc.~\n    value = {text}\n    return str(value)".replace("~", "'" * 3)
    tools.ok("build", script=step("def run():\n    pass"))
    tools.ok("update_node", name="work", set={"python": code})
    before, written = tools.ok("run", body={})["output"], tools.ok("describe_graph", format="script")
    assert [sentence.partition(",")[0] for sentence in written["loses"]] == ["Python code does the same"]
    assert before["body"] and tools.run(written["script"])["output"] == before
