"""Graphs for tests that need no server."""

import pytest

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.language.graph.editor import Editor
from engine.language.graph.file_format import graph_from_json
from engine.language.model import Graph
from engine.language.script import parse_script

LIMITS = Limits()


def built(script, graph=None):
    editor = Editor(graph or Graph(), LIMITS)
    editor.apply_script(parse_script(script, LIMITS))
    return editor.graph()


def graph_of(*links, **nodes):
    """A graph as a file would give it. Nodes are given by their properties, links as "source target"."""
    ends = [link.split() for link in links]
    return graph_from_json(
        {
            "nodes": [{"alias": name, "types": ["Step"], "properties": given} for name, given in nodes.items()],
            "connections": [{"source": a, "target": b, "relations": [{"type": "then"}]} for a, b in ends],
        },
        LIMITS,
    )


def refusal(call, *arguments, **options):
    with pytest.raises(Problem) as caught:
        call(*arguments, **options)
    assert caught.value.fix
    return caught.value
