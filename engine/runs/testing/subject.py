"""The graph under test."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from engine.language.model import Graph
from engine.runtime.program import Program
from engine.workspace.graphs import load_from, undeployed_program
from engine.workspace.workspace import Workspace

if TYPE_CHECKING:
    from engine.runtime.flows import Flow


@dataclass(frozen=True, slots=True)
class Subject:
    """Also the library of its runs, so that a graph that calls itself reaches the version under test."""

    workspace: Workspace
    graph: Graph  # as written
    compiled: Program
    label: str  # says which graph this is, after "tested"
    shipped: bool = False
    stand_ins: Mapping[str, Program] = field(default_factory=dict)  # called in place of the deployed graphs

    @property
    def graph_id(self) -> str:
        return self.compiled.graph_id

    def program(self, graph_id: str) -> Program:
        if graph_id == self.graph_id:
            return self.compiled
        return self.stand_ins.get(graph_id) or self.workspace.program(graph_id)

    def flow(self, flow_id: str) -> Flow:
        return self.workspace.flow(flow_id)


def undeployed_subject(workspace: Workspace, graph_id: str, graph: Graph, label: str) -> Subject:
    program = undeployed_program(graph_id, graph, workspace.context)
    return Subject(workspace, graph, program, label)


def example_subject(workspace: Workspace, graph_id: str) -> Subject | None:
    found = load_from(workspace.graphs.examples, graph_id)
    if found is None:
        return None
    return Subject(workspace, found.graph, found.program(), f"the shipped example {graph_id}", shipped=True)


def stored_subject(workspace: Workspace, graph_id: str) -> Subject | None:
    """The deployed graph of that id, else the export."""
    if found := load_from(workspace.graphs.deployments, graph_id):
        return Subject(workspace, found.graph, found.program(), f"the deployed graph {graph_id}")
    if example := example_subject(workspace, graph_id):
        return example
    found = load_from(workspace.graphs.exports, graph_id)
    return undeployed_subject(workspace, graph_id, found.graph, f"the export {graph_id}") if found else None
