"""Explaining a command that fails only because an earlier one was refused.

An example is a `connect` to a node whose `create node` has just failed.
"""

from collections.abc import Callable

from engine.authoring.session.requests import Request
from engine.base.errors import Problem
from engine.language.commands import Connect, CreateNode
from engine.language.model import Graph

_KEPT = 50


class RefusedNodes:
    def __init__(self) -> None:
        self._causes: dict[str, str] = {}  # the code of each refusal, by lower-case name

    def note_success(self, request: Request) -> None:
        if isinstance(request, CreateNode):
            self._causes.pop(request.name.lower(), None)

    def explain(self, problem: Problem, request: Request | None, draft: Callable[[], Graph]) -> Problem:
        """The problem to report. `request` is None for a command that could not be read."""
        if isinstance(request, CreateNode | None) and problem.node and draft().find(problem.node) is None:
            self._causes[problem.node.lower()] = problem.code
            self._causes = dict(list(self._causes.items())[-_KEPT:])
        if isinstance(request, Connect) and problem.code == "unknown-node":
            absent = [name for name in (request.source, request.target) if draft().find(name) is None]
            if absent and all(name.lower() in self._causes for name in absent):
                cause = self._causes[absent[0].lower()]
                message = f"There is no node named '{absent[0]}', because creating it was refused ({cause})"
                fix = "Correct that command and send it again, then repeat this one."
                return Problem(problem.code, message, fix, echo_of=cause)
        return problem
