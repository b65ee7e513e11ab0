import textwrap

import pytest

from engine.base.limits import Limits
from engine.language.commands import Connect, CreateNode, Disconnect
from engine.language.script import parse_script
from tests.support.graphs import LIMITS, built, refusal

SCRIPT = """\
# A decision
create node root with type Root

create node check
with type Decision
# why
statement[]='''
IF: true
  # kept
create node inside
'''
help = a property
list[]=run
connect root to check with then
clear connection root and check
"""
COMMANDS = [
    CreateNode("root", ("Root",), {}),
    CreateNode(
        "check",
        ("Decision",),
        {"statement": ["IF: true\n  # kept\ncreate node inside"], "help": "a property", "list": ["run"]},
    ),
    Connect("root", "check", "then"),
    Disconnect("root", "check"),
]


@pytest.mark.parametrize(
    "text",
    [
        SCRIPT,
        SCRIPT.replace("\n\n", "\n"),
        "\ufeff" + SCRIPT.replace("\n", "\r\n"),
        textwrap.indent(SCRIPT, "    "),
        textwrap.indent(SCRIPT, "\t"),
        f"```minigraph\n{SCRIPT}```\n",
    ],
    ids=["plain", "no blank lines", "windows", "spaces", "tabs", "fenced"],
)
def test_layout_does_not_change_a_script(text):
    assert [command for _, command in parse_script(text, LIMITS)] == COMMANDS


def test_each_command_has_the_number_of_its_first_line():
    assert [number for number, _ in parse_script(SCRIPT, LIMITS)] == [2, 4, 14, 15]


@pytest.mark.parametrize(
    ("text", "code", "number"),
    [
        ("create node a\nk=1\n\ncolour: red", "bad-property", 4),
        ("create node a\nmapping[]=a -> b\nmapping[]=a\nk=1\ncreate node b", "bad-mapping", 3),
        ("create node a\nk='''\nx\n''' more", "bad-property", 4),
        ("create node a\nk='''\nx\ncreate node b", "unquoted-multiline", 2),
        ("create node a\nk='''\nx\ncreate node b\nk='''\nIF: true\n'''", "unquoted-multiline", 2),
        ("create node a\nk=1\nconnect a to b", "bad-command", 3),
        ("create node a\ncreate node input", "reserved-name", 2),
        ("create node a\nupdate node a\n# nothing\ncreate node b", "bad-command", 2),
        ("create node a\ncreate node b\nconnect a to b with r\nk=1", "bad-command", 4),
        ("create node a\n\ncreate node A\nk=1", "node-exists", 3),
        ("create node a\nconnect a to b with r", "unknown-node", 2),
    ],
)
def test_a_refusal_names_the_line_at_fault(text, code, number):
    problem = refusal(built, text)
    assert (problem.code, problem.details["script_line"]) == (code, number)
    assert problem.message.startswith(f"Line {number}: ")


@pytest.mark.parametrize(
    ("line", "tool"),
    [
        ("run", "run tool"),
        ("instantiate graph", "instantiate_graph"),
        ("export graph as g", "export_graph"),
        ("delete cache", "command tool"),
    ],
)
def test_other_commands_are_refused_with_the_tool_to_use(line, tool):
    assert tool in refusal(parse_script, f"create node a\nk=1\n{line}", LIMITS).fix


def test_the_size_limit_counts_bytes():
    assert refusal(parse_script, "# " + "é" * 6, Limits(script_bytes=10)).details["limit"] == "script_bytes"


def test_padded_lists_cannot_add_up_to_a_huge_graph():
    script = "".join(f"create node n{number}\nk[999]=x\n" for number in range(10))
    assert refusal(parse_script, script, Limits(state_bytes=100_000)).details["limit"] == "state_bytes"


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("Here is the script:\ncreate node a", "make it a # comment"),
        ("// the start\ncreate node a", "make it a # comment"),
        ('{"nodes": []}', "as graph, not as script"),
        (r"create node a\nk=1", "real line breaks"),
        ("create node a\nk=1\ncraete node b", "Did you mean 'create node NAME'"),
        ("create node a\ncreate node b\nconect a to b with then", "Did you mean 'connect SOURCE"),
    ],
)
def test_a_stray_line_gets_advice_that_a_script_can_follow(text, advice):
    assert advice in refusal(parse_script, text, LIMITS).fix
