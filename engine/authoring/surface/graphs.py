"""A graph as data, and its forms as a file, a script and a description."""

from engine.language.graph.editor import Editor
from engine.language.graph.file_format import graph_from_json, graph_to_json, node_to_json, read_graph, write_graph
from engine.language.graph.script_format import Losses, property_lines, to_commands, to_script
from engine.language.graph.views import describe_node, edit_text
from engine.language.mappings import first_key
from engine.language.model import JOIN, NAME, Graph, Node
from engine.language.node_block import QUOTES
from engine.language.paths import find, path_of
from engine.language.python_code import CODE_PROPERTY, step_code
from engine.language.script import parse_script, read_script, starts_command
from engine.language.script_mistakes import each_mistake

__all__ = [
    "CODE_PROPERTY",
    "JOIN",
    "NAME",
    "QUOTES",
    "Editor",
    "Graph",
    "Losses",
    "Node",
    "describe_node",
    "each_mistake",
    "edit_text",
    "find",
    "first_key",
    "graph_from_json",
    "graph_to_json",
    "node_to_json",
    "parse_script",
    "path_of",
    "property_lines",
    "read_graph",
    "read_script",
    "starts_command",
    "step_code",
    "to_commands",
    "to_script",
    "write_graph",
]
