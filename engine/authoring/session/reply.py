"""What one command said and did. Every way in shows a view of this."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

from engine.base.errors import Problem
from engine.runs.record import RunRecord
from engine.runtime.run import RunWarning
from engine.workspace.storage.drafts import Edit

if TYPE_CHECKING:
    from engine.analysis.checks import Finding

_numbers = count(1)


class SessionEvent(NamedTuple):
    """`message`: a console line. `result`: a structured message. `draft`: the new revision. `trace`: a trace event."""

    kind: str
    data: Any
    tone: str = ""  # of a message: "command" for an echo, "step" for a run's progress, or "error"
    command: int = 0  # the number of the reply that it is part of, since commands can overlap


@dataclass(slots=True)
class Reply:
    session: str
    command: str
    emit: Callable[[SessionEvent], None]
    output: list[str] = field(default_factory=list)
    result: list[Any] = field(default_factory=list)
    problem: Problem | None = None
    findings: list[Finding] = field(default_factory=list)
    warnings: list[RunWarning] = field(default_factory=list)
    edit: Edit | None = None
    runs: list[RunRecord] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)  # what a tool shows that the console says in words
    number: int = field(default_factory=_numbers.__next__)

    def say(self, message: str, tone: str = "") -> None:
        self.output.append(message)
        self.emit(SessionEvent("message", message, tone, self.number))

    def show(self, value: Any) -> None:
        """Give a structured message, which must be plain JSON."""
        self.result.append(value)
        self.emit(SessionEvent("result", value, command=self.number))

    def fail(self, problem: Problem, preface: str = "") -> None:
        self.problem = self.problem or problem
        self.say(f"{preface}{problem}", "error")

    def envelope(self) -> dict[str, Any]:
        """Mercury's reply to a console command."""
        fields: dict[str, Any] = {"ok": self.problem is None, "id": self.session, "command": self.command}
        fields["output"] = self.output
        if self.result:
            fields["result"] = self.result
        if self.problem is not None:
            fields["error"] = str(self.problem)
        return fields
