"""What a run can call without leaving the engine."""

from typing import Protocol

from engine.runtime.flows.definition import FlowLibrary
from engine.runtime.program import Program


class Library(FlowLibrary, Protocol):
    """The deployed graphs and flows."""

    def program(self, graph_id: str) -> Program:
        """Raises Problem for a graph that is unknown or was rejected."""
