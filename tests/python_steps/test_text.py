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
