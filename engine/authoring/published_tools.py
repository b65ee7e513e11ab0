"""Which of a workspace's deployed graphs are tools, and under what names."""

from collections.abc import Iterable
from contextlib import suppress

from engine.analysis.tool_marks import MARK, assign_names, free_name, mark_of, with_mark
from engine.base.errors import Problem
from engine.language.model import Graph
from engine.workspace.graphs import GraphFile, ids_in, load_from
from engine.workspace.workspace import Workspace


def published_graphs(workspace: Workspace, reserved: Iterable[str]) -> dict[str, GraphFile]:
    """By tool name. A graph that cannot be called is no tool."""
    files = _marked_files(workspace)
    names = assign_names({graph_id: mark_of(file.graph) or "" for graph_id, file in files.items()}, reserved)
    return {names[graph_id]: file for graph_id, file in files.items() if not file.problems}


def marked_for_deployment(
    workspace: Workspace, graph_id: str, graph: Graph, as_tool: bool | None, reserved: Iterable[str]
) -> Graph:
    """The graph as it is to be saved. Unless told otherwise, one that is a tool stays so, under the same name."""
    marks = {each: mark_of(file.graph) or "" for each, file in _marked_files(workspace).items()}
    names = assign_names(marks, reserved)
    present_name = names.pop(graph_id, None)
    asked = mark_of(graph)
    wanted = (None if asked == "true" else asked) or present_name or ("true" if as_tool or asked else None)
    if as_tool is False or wanted is None:
        return with_mark(graph, None) if asked else graph
    from engine.analysis.tool_schemas import declared_schema

    declared_schema(graph, workspace.limits)
    return with_mark(graph, free_name(graph_id, wanted, {*reserved, *names.values()}))


def _marked_files(workspace: Workspace) -> dict[str, GraphFile]:
    """Only a file that mentions the mark is parsed, so that hundreds of graphs do not slow the start."""
    deployments, found = workspace.graphs.deployments, {}
    for graph_id in ids_in(deployments):
        with suppress(Problem):
            if not deployments.mentions(f"{graph_id}.json", MARK):
                continue
            if (file := load_from(deployments, graph_id)) and mark_of(file.graph):
                found[graph_id] = file
    return found
