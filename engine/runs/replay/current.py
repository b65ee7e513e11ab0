"""The graphs and flows of a workspace as they are now, set up for replaying a capture."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from engine.base.errors import Problem
from engine.base.values import Value
from engine.language.plan.node_plan import Context
from engine.runs.replay.capture import Recording
from engine.runtime.flows.definition import FLOW_PREFIX, Flow
from engine.runtime.program import Program
from engine.workspace.adapters.live import DEMO_PORT_KEY
from engine.workspace.flows import Flows
from engine.workspace.graphs import Graphs

if TYPE_CHECKING:
    from engine.workspace.workspace import Workspace

T = TypeVar("T")

WORKSPACE, CAPTURE = "workspace", "capture"
_ABSENT = ("unknown-graph", "unknown-callee")


class CurrentLibrary:
    """Whatever the workspace lacks comes from the capture."""

    def __init__(self, workspace: Workspace, recording: Recording, demo_port: int | None) -> None:
        self.origins: dict[str, str] = {}  # by graph id or flow://ID
        self._config = workspace.config
        self._secrets = recording.secrets
        self._demo_port = demo_port
        self._copies = recording.record.library
        self.context = Context(recording.limits, self.setting, workspace.config.dialect)
        self.graphs = Graphs(workspace.root, self.context)
        self._flows = Flows(workspace.root, recording.limits, self.setting, workspace.config.dialect)

    def setting(self, key: str) -> Value:
        """Today's configuration, except that the demo API is not started and stays where it was."""
        value = self._secrets[key] if key in self._secrets else self._config.setting(key)
        return (self._demo_port or 0) if value is None and key == DEMO_PORT_KEY else value

    def program(self, graph_id: str) -> Program:
        return self._found(graph_id, lambda: self.graphs.program(graph_id), self._copies.programs.get(graph_id))

    def flow(self, flow_id: str) -> Flow:
        return self._found(FLOW_PREFIX + flow_id, lambda: self._flows.flow(flow_id), self._copies.flows.get(flow_id))

    def _found(self, name: str, load: Callable[[], T], copy: T | Problem | None) -> T:
        self.origins[name] = WORKSPACE
        try:
            return load()
        except Problem as problem:
            if problem.code not in _ABSENT or copy is None:
                raise
        self.origins[name] = CAPTURE
        if isinstance(copy, Problem):
            raise copy.again()
        return copy
