"""Which of a workspace's deployed graphs are tools, and under what names."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from engine.analysis.tool_marks import MARK, assign_names, free_name, mark_of, with_mark
from engine.base.errors import Problem
from engine.language.model import Graph
from engine.language.webhooks import NO_TOOL, signature_rule
from engine.runs.record import Launch
from engine.workspace.folders import PASSING, Folder, Stamp
from engine.workspace.graphs import GraphFile, ids_in, load_from
from engine.workspace.workspace import Workspace


class ToolNames:
    """Which graph each tool's name stood for when the folder was last read."""

    def __init__(self, workspace: Workspace, reserved: Iterable[str]) -> None:
        self._workspace = workspace
        self._reserved = reserved
        self._marks: dict[str, tuple[Stamp | None, str | None]] = {}  # by graph id, with its file's stamp
        self._graph_ids: dict[str, str] = {}  # by tool name

    def __contains__(self, name: str) -> bool:
        return name in self._graph_ids

    def read(self) -> dict[str, str]:
        """The graph ids by tool name. Only files that have changed are opened."""
        deployments, marks = self._workspace.graphs.deployments, {}
        for graph_id in ids_in(deployments):
            stamp, known = deployments.stamp(f"{graph_id}.json"), self._marks.get(graph_id)
            with _unless_unusable():
                marks[graph_id] = known if known and known[0] == stamp else (stamp, _mark_in(deployments, graph_id))
        names = assign_names({graph_id: mark for graph_id, (_, mark) in marks.items() if mark}, self._reserved)
        self._marks, self._graph_ids = marks, {names[graph_id]: graph_id for graph_id in marks if graph_id in names}
        return self._graph_ids

    def file(self, name: str) -> GraphFile | None:
        with _unless_unusable():
            return load_from(self._workspace.graphs.deployments, self._graph_ids[name]) if name in self else None
        return None

    def has_changed(self, name: str) -> bool:
        """Whether this tool's graph has gone, or no longer asks for the same name."""
        file = self.file(name)
        return file is None or mark_of(file.graph) != self._marks[file.graph_id][1]


def marked_for_deployment(
    workspace: Workspace, graph_id: str, graph: Graph, as_tool: bool | None, reserved: Iterable[str]
) -> Graph:
    """The graph as it is to be saved. Unless told otherwise, one that is a tool stays so, under the same name."""
    names = {each: name for name, each in ToolNames(workspace, reserved).read().items()}
    present_name = names.pop(graph_id, None)
    asked = mark_of(graph)
    wanted = (None if asked == "true" else asked) or present_name or ("true" if as_tool or asked else None)
    if as_tool is False or wanted is None:
        return with_mark(graph, None) if asked else graph
    from engine.analysis.tool_schemas import declared_schema

    if signature_rule(graph) is not None:
        raise Problem("bad-signature-rule", NO_TOOL, "Deploy it with as_tool=false.")
    declared_schema(graph, workspace.limits)
    return with_mark(graph, free_name(graph_id, wanted, {*reserved, *names.values()}))


def typed_by_samples(workspace: Workspace, graph_id: str, marked: Graph, draft: Graph, runs: Sequence[Launch]) -> Graph:
    """With the types that successful dry runs gave its fields. Without such runs, it keeps those that it had."""
    from engine.analysis.contracts import contract_of
    from engine.analysis.sampled_types import sampled_types, types_in, with_sampled_types

    contract = contract_of(workspace.plan(draft))
    read = {field.path for field in contract.inputs}
    # A session may have held other graphs before this one. A run of one that read other fields says nothing about it.
    own = (run for run in runs if {field.path for field in contract_of(run.program.plan).inputs} <= read)
    bodies = [body for run in own if (body := run.state["input"].get("body"))]
    types = types_in(bodies, contract.input_schema(), every_field="input.body" in read) or sampled_types(draft)
    with _unless_unusable():
        if not types and (deployed := load_from(workspace.graphs.deployments, graph_id)):
            types = sampled_types(deployed.graph)
    return with_sampled_types(marked, types) if types else marked


def _mark_in(deployments: Folder[GraphFile], graph_id: str) -> str | None:
    """Only a file that mentions the mark is parsed, so that hundreds of graphs do not slow the start."""
    file = load_from(deployments, graph_id) if deployments.mentions(f"{graph_id}.json", MARK) else None
    return mark_of(file.graph) if file else None


@contextmanager
def _unless_unusable() -> Iterator[None]:
    """A bad file disables only itself. A passing fault is raised, or a tool would seem to be gone."""
    try:
        yield
    except Problem as problem:
        if problem.status == PASSING:
            raise
