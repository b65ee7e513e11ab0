"""The catalog and the engine name the same things."""

import json
from pathlib import Path

import catalog
from engine.language.commands import COMMAND_WORDS, WORD_ALIASES
from engine.language.dialects import MERCURY_4_12
from engine.language.model import JS
from engine.language.plan.skills import SKILLS
from engine.language.plugins import plugins_of
from mcp_server.tools import TOOLS


def entries(kind):
    return catalog.data(kind)[kind]


def test_every_command_has_one_entry():
    assert sorted(command["name"] for command in entries("commands")) == sorted(COMMAND_WORDS)
    assert {alias: command["name"] for command in entries("commands") for alias in command["aliases"]} == WORD_ALIASES


def test_commands_point_to_tools_that_exist():
    assert {tool for command in entries("commands") for tool in command["tools"]} <= set(TOOLS)


def test_every_skill_has_one_entry():
    assert sorted(skill["name"] for skill in entries("skills") if skill["kind"] == "skill") == sorted(SKILLS)
    assert [skill["name"] for skill in entries("skills") if skill["kind"] == "refused"] == [JS]


def test_every_plugin_has_one_entry():
    assert sorted(plugin["name"] for plugin in entries("plugins")) == sorted(plugins_of(MERCURY_4_12))


def test_every_command_and_plugin_has_an_example():
    assert [entry["name"] for entry in entries("commands") + entries("plugins") if not entry["examples"]] == []


def test_every_example_has_a_graph_and_a_walkthrough():
    ids = sorted(example["id"] for example in entries("examples"))
    assert sorted(path.stem for path in (catalog.EXAMPLES / "graphs").iterdir()) == ids
    assert sorted(path.stem for path in (catalog.EXAMPLES / "walkthroughs").iterdir()) == ids


def test_every_example_graph_is_named_after_its_file():
    for path in (catalog.EXAMPLES / "graphs").iterdir():
        nodes = {node["alias"]: node for node in json.loads(path.read_text(encoding="utf-8"))["nodes"]}
        assert nodes["root"]["properties"]["name"] == path.stem


def test_llms_txt_is_what_the_catalog_generates():
    written = Path(__file__).parents[2] / "llms.txt"
    assert written.read_text(encoding="utf-8") == catalog.llms_txt(), "Run: python -m catalog"
