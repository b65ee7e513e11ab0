"""Graph files: the deployed ones, the shipped examples and the exports."""

import re
import sys
from functools import cached_property
from pathlib import Path

import catalog
from engine.base.errors import Problem, clip
from engine.base.suggest import did_you_mean
from engine.language.graph.file_format import read_graph, write_graph
from engine.language.graph.gate import gate_problems, run_problems
from engine.language.graph.resolve import resolve_graph, rewrite_suffixes
from engine.language.model import NAME, Graph
from engine.language.plan.node_plan import Context
from engine.language.python_code import PythonStep
from engine.language.webhooks import signature_rule
from engine.runtime.program import Program, require_ends
from engine.workspace.adapters.atomic import write_atomically
from engine.workspace.folders import PASSING, Folder

_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com[0-9]|lpt[0-9]", re.I)
_LONGEST_ID = 200  # a file name has 255 bytes


class GraphFile:
    def __init__(self, graph_id: str, graph: Graph, context: Context) -> None:
        self.graph_id = graph_id
        self.graph = graph  # as written
        self._context = context

    @cached_property
    def _gated(self) -> Program | list[Problem]:
        try:
            program = _as_deployed(self.graph_id, self.graph, self._context)
        except Problem as problem:
            if problem.status == PASSING:
                raise
            return [problem]
        return gate_problems(program.plan) or program

    @property
    def problems(self) -> list[Problem]:
        """Why the gate rejects it, if it does."""
        return [] if isinstance(self._gated, Program) else self._gated

    @cached_property
    def python_steps(self) -> dict[str, PythonStep]:
        """By node. A graph that the gate rejects has none."""
        plans = self._gated.plan.nodes.values() if isinstance(self._gated, Program) else ()
        return {plan.alias: plan.python for plan in plans if plan.python is not None}

    def program(self) -> Program:
        if isinstance(self._gated, Program):
            return self._gated
        raise _rejected(self.graph_id, self._gated)


class Graphs:
    def __init__(self, root: Path, context: Context, *, with_examples: bool = True) -> None:
        limits = context.limits

        def parse(raw: bytes, name: str) -> GraphFile:
            return GraphFile(Path(name).stem, read_graph(raw, name, limits, context.dialect), context)

        self.deployments = Folder(root, "graphs", limits, parse)
        self.examples = Folder(catalog.EXAMPLES, "graphs", limits, parse)
        self.exports = Folder(root, "exports", limits, parse)
        self._with_examples = with_examples

    def deployed_ids(self) -> list[str]:
        return sorted({*ids_in(self.deployments), *(ids_in(self.examples) if self._with_examples else ())})

    def find_deployed(self, graph_id: str) -> GraphFile | None:
        """Whether or not it passes the gate. Raises the Problem of a file that does not read."""
        own = load_from(self.deployments, graph_id)
        return own or (load_from(self.examples, graph_id) if self._with_examples else None)

    def deployed(self, graph_id: str) -> GraphFile:
        return self.find_deployed(graph_id) or self._refuse(graph_id, "deployed", self.deployed_ids())

    def named(self, graph_id: str) -> GraphFile:
        """The deployed graph of that id, else the export."""
        return self.find_deployed(graph_id) or self.importable(graph_id)

    def importable(self, graph_id: str) -> GraphFile:
        found = load_from(self.exports, graph_id) or self.find_deployed(graph_id)
        return found or self._refuse(graph_id, "exported or deployed", ids_in(self.exports) + self.deployed_ids())

    def program(self, graph_id: str) -> Program:
        """To a caller, a graph that does not read or pass the gate is as absent as an unknown one: 404."""
        try:
            return self.deployed(graph_id).program()
        except Problem as problem:
            raise problem if problem.status in (404, PASSING) else _rejected(graph_id, [problem]) from None

    def _refuse(self, graph_id: str, what: str, known: list[str]) -> GraphFile:
        fix = did_you_mean(graph_id, known, "list_graphs shows the ids.")
        if graph_id in ids_in(self.exports):
            fix = "It is only exported: import_graph it, then deploy_graph."
        raise Problem("unknown-graph", f"No graph named '{clip(graph_id)}' is {what}", fix, status=404)


def undeployed_program(graph_id: str, graph: Graph, context: Context) -> Program:
    """A draft or a loose file runs under a dry run's rules: it needs no purpose."""
    program = _as_deployed(graph_id, graph, context)
    require_ends(program.graph)
    if problems := run_problems(program.plan):
        raise problems[0]
    return program


def _as_deployed(graph_id: str, graph: Graph, context: Context) -> Program:
    assert context.setting is not None
    resolved = rewrite_suffixes(resolve_graph(graph, context.setting, context.limits, context.dialect))
    program = Program(graph_id, resolved, context.limits, context.dialect)
    program.signature = signature_rule(graph)  # as written: 4.12 drops a property whose ${…} has no value
    return program


def is_graph_id(graph_id: str) -> bool:
    return len(graph_id) <= _LONGEST_ID and NAME.fullmatch(graph_id) is not None


def file_name_of(graph_id: str, suffix: str = ".json") -> str:
    if not is_graph_id(graph_id):
        fix = f"Use up to {_LONGEST_ID} letters, digits, - and _, with no folder and no .json."
        raise Problem("bad-name", f"'{clip(graph_id)}' is not a graph id", fix)
    if sys.platform == "win32" and _WINDOWS_DEVICE.fullmatch(graph_id):
        raise Problem("bad-name", f"Windows reserves the file name {graph_id}", "Choose another id.")
    return graph_id + suffix


def ids_in(folder: Folder[GraphFile]) -> list[str]:
    return [stem for name in folder.file_names(".json") if is_graph_id(stem := name.removesuffix(".json"))]


def load_from(folder: Folder[GraphFile], graph_id: str) -> GraphFile | None:
    return folder.load(f"{graph_id}.json") if is_graph_id(graph_id) else None


def save_to(folder: Folder[GraphFile], graph_id: str, graph: Graph) -> Path:
    path = folder.path(file_name_of(graph_id))
    write_atomically(path, write_graph(graph))
    return path


def _rejected(graph_id: str, problems: list[Problem]) -> Problem:
    reasons = " ".join(map(str, problems))
    return Problem("rejected-graph", f"The graph {graph_id} cannot be called. {reasons}", status=404)
