"""The command line speaks to a person, or under --json to a program, and never to an agent with MCP tools."""

import ast
import json
import re
from pathlib import Path

import pytest

import engine
from mcp_server.cli.advice import for_terminal
from mcp_server.tools import TOOLS
from tests.support.scripts import mapper, task
from tests.support.server import minigraph

NAMES_A_TOOL = re.compile(
    rf"\b({'|'.join(name for name in TOOLS if '_' in name)})\b|\bthe ({'|'.join(TOOLS)}) tool"
    r"|(force|as_tool)=(true|false)"
)


def sentences(file):
    tree = ast.parse(file.read_text(encoding="utf-8"))
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in docstrings)
    for text in (each for each in constants if type(each) is str and " " in each):
        yield f"Take it out of the script and use {text}" if file.name == "script.py" else text


def test_all_the_engines_advice_that_names_a_tool_has_a_wording_for_the_terminal():
    """If this fails, add the phrase to mcp_server/cli/advice.py."""
    texts = [text for file in Path(engine.__file__).parent.rglob("*.py") for text in sentences(file)]
    assert any(map(NAMES_A_TOOL.search, texts))
    assert [text for text in texts if NAMES_A_TOOL.search(for_terminal(text))] == []


def test_advice_is_reworded_and_a_graphs_answer_is_not(tmp_path):
    (tmp_path / "calls.txt").write_text(task("zzzzzz"), encoding="utf-8")
    (tmp_path / "echo.txt").write_text(mapper("input.body -> output.body"), encoding="utf-8")
    for form in ((), ("--json",)):
        for words in (("run", "zzzzzz"), ("check", "calls.txt")):
            done = minigraph(*words, *form, "--workspace", ".", cwd=tmp_path)
            assert done.returncode and not NAMES_A_TOOL.search(done.stdout + done.stderr)
        body = json.dumps({"fix": "list_graphs shows the ids."})
        assert "list_graphs" in minigraph("run", "echo.txt", "-b", body, *form, "--workspace", ".", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    "words", ["run --json", "run a --json --nope", "nope --json", "--json run a", "workflows --json --status 1"]
)
def test_a_usage_error_is_json_too(tmp_path, words):
    done = minigraph("--workspace", tmp_path, *words.split())
    report = json.loads(done.stdout)
    assert (done.returncode, report["ok"], report["code"], done.stderr) == (2, False, "bad-argument", "")
