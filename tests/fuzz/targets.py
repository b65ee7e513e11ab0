"""What must hold for any text, one function a parser. Hypothesis and atheris both drive these."""

import json
from contextlib import suppress
from pathlib import Path

from engine.analysis.checks import Environment, check_graph
from engine.analysis.contracts import contract_of
from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.values import Float32, publish, scrub
from engine.language.commands import parse_command
from engine.language.graph.editor import Editor
from engine.language.graph.file_format import graph_to_json, read_graph, write_graph
from engine.language.graph.script_format import to_script
from engine.language.model import Graph
from engine.language.paths import parse_path, path_of
from engine.language.plan.graph_plan import GraphPlan
from engine.language.script import parse_script
from engine.language.state import State, Tree
from engine.runtime.compile.mappings import compile_mapping
from engine.runtime.compile.statements import compile_statement
from engine.runtime.diagnosis import explain_absence
from tests.support.graphs import built, graph_of

LIMITS = Limits(state_bytes=200_000, list_padding=1_000, query_steps=10_000)
ENVIRONMENT = Environment(lambda: ("no.op",), tuple, tuple, {"k": "v"}.get, LIMITS, lambda graph, node: False)
DATA = {
    **{"n": 3, "big": 2**63 - 1, "d": 1.5, "f": Float32(0.5), "nan": float("nan"), "yes": True, "s": "a'b\\{", "e": ""},
    **{"raw": b"\xff\0", "list": [1, "x", None, {"a": [2]}], "map": {"a": {"b": 1}, "c": [1, 2]}},
}


class Host:
    """A run with nothing outside it."""

    now_ns = staticmethod(lambda: 1_700_000_000 * 10**9)
    zone = staticmethod(lambda: "UTC")
    uuid = staticmethod(lambda: "0" * 32)
    random = staticmethod(lambda: 0.5)
    read_file = staticmethod({"a.json": b'{"a": [1]}'}.get)
    setting = staticmethod({"k": "v"}.get)
    set_setting = warn = lone_match = staticmethod(lambda *_: None)

    def missing(self, site, source, state):
        explain_absence(state.root, source)


def command(text):
    """It is refused, or builds a graph that survives both a file and a script."""
    with suppress(Problem):
        parse_command(text, LIMITS)
    editor = Editor(Graph(), LIMITS)
    try:
        editor.apply_script(parse_script(text, LIMITS))
    except Problem as problem:
        assert problem.fix
        return
    graph = editor.graph()
    assert graph_to_json(read_graph(write_graph(graph), "file", LIMITS)) == graph_to_json(graph)
    script, losses = to_script(graph)
    assert losses or graph_to_json(built(script)) == graph_to_json(graph)
    _review(graph)


def path(text):
    """It is malformed, or has a canonical text and reads back what is written to it."""
    parsed = parse_path(text)
    if parsed is None:
        return
    assert parse_path(parsed.text) == parsed == path_of(*parsed.steps)
    tree = Tree(DATA, LIMITS)
    with suppress(Problem):
        written = tree.put(parsed, "mark")
        assert tree.read(parse_path(written)) == "mark"


def mapping(text):
    """It is checked and then applied, or refused."""
    text = scrub(text)
    graph = _around({"skill": "graph.data.mapper", "mapping": [text]})
    _apply(lambda state: compile_mapping(GraphPlan(graph).nodes["work"].steps[0], graph.nodes)(state))


def expression(text):
    """The same for a formula and a condition, and for the text as a whole statement."""
    for statement in (f"COMPUTE: r -> {text}", f"IF: {text}\nTHEN: end\nELSE: next", text):
        graph = _around({"skill": "graph.math", "statement": [statement]})
        graph_plan = GraphPlan(graph)
        plan = graph_plan.nodes["work"]
        for entry in plan.expanded:
            _apply(lambda state: compile_statement(entry, plan, graph_plan)(state))  # noqa: B023


TARGETS = {target.__name__: target for target in (command, path, mapping, expression)}


def seeds(name):
    lines = (Path(__file__).parent / "seeds" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return list(map(json.loads, lines))


def _around(properties):
    graph = graph_of(
        "root work", "work end", root={"purpose": "Test", "rule": "{model.n} * 2"}, work=properties, end={}
    )
    _review(graph)
    return graph


def _review(graph):
    json.dumps([finding.to_json() for finding in check_graph(graph, ENVIRONMENT)])
    json.dumps(contract_of(GraphPlan(graph, ENVIRONMENT.context)).to_json())


def _apply(action):
    before = repr(DATA)
    state = State({"input": {"body": DATA}, "model": DATA, "output": {}}, LIMITS, Host())
    with suppress(Problem):
        action(state)
    json.dumps(publish(state.snapshot()), allow_nan=False)
    assert repr(DATA) == before
