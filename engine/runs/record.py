"""What a run starts from, and what it leaves behind."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from engine.base.errors import Problem
from engine.base.losses import Losses
from engine.base.previews import preview
from engine.base.values import Value, publish
from engine.runtime.deadlines import read_ttl
from engine.runtime.library import Library
from engine.runtime.mocks import Mock
from engine.runtime.outcome import Outcome
from engine.runtime.program import Marks, Program
from engine.runtime.run import RunWarning
from engine.runtime.scopes import Wakeup
from engine.runtime.trace import Event, TraceLog
from engine.runtime.world import Journal

if TYPE_CHECKING:
    from engine.runtime.flows import Flow

T = TypeVar("T")

_CHILDREN_SHOWN = 20
_PATH_ENDS = 25  # how many nodes a reply shows at each end of a long path


@dataclass(slots=True)
class Launch:
    kind: Literal["dry", "deployed", "execute", "async"]  # "async" is a child that async=true started
    program: Program
    state: dict[str, Value]
    mocks: Sequence[Mock] = ()
    settings: dict[str, str] = field(default_factory=dict)  # what f:setConfig had stored beforehand
    marks: Marks | None = None  # those of earlier runs, for `execute`
    node: str | None = None  # the one to execute
    approval: dict[str, Any] | None = None  # the decision on its writes, for the trace
    refusal: Problem | None = None  # fails the run before its first node
    warnings: Sequence[RunWarning] = ()
    losses: Losses | None = None  # of the request's body
    progress_token: str = ""  # starts the return routes of a run that is watched
    session: str | None = None  # whose workflows a dry run meets
    # For the log and for spans:
    way_in: str = ""  # "http", "stream", "mcp", "tool", "page", "background", "wake-up", "schedule" or "child"
    caller: str = ""  # the name of the caller's token
    parent_run_id: str = ""  # of a child that async=true started
    trace_headers: dict[str, str] | None = None  # the trace to continue, in place of that in the request's headers
    trace_id: str = ""  # set when the run starts, if its spans are sent
    wakeup: Wakeup | None = None  # the one that this call is
    in_background: bool = False  # all its calls then pass a keeper, which notes them

    @property
    def deadline_ms(self) -> int:
        """The longest that the run can take."""
        return min(read_ttl(self.program, self.state["model"].get("ttl")), self.program.limits.ttl_ms)


class StartedChild(NamedTuple):
    node: str
    target: str
    run_id: str


class PinnedLibrary:
    """The graphs and flows that one run has used, each as it was when first asked for."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self.programs: dict[str, Program | Problem] = {}
        self.flows: dict[str, Flow | Problem] = {}

    def program(self, graph_id: str) -> Program:
        return _pinned(self.programs, graph_id, self._library.program)

    def flow(self, flow_id: str) -> Flow:
        return _pinned(self.flows, flow_id, self._library.flow)


@dataclass(slots=True)
class RunRecord:
    run_id: str
    started_ms: int
    took_ms: float
    launch: Launch
    library: PinnedLibrary
    journal: Journal | None  # None for a replay
    outcome: Outcome
    state: dict[str, Value]  # at the moment the run ended
    path: list[str]
    warnings: list[RunWarning]
    log: TraceLog | None = None
    events: list[Event] | None = None
    written_bytes: int = 0  # roughly what the run added to its first state
    missing: tuple[str, ...] = ()  # the parts that were too large to store: "trace", "journal", "state.input"…
    workflow: dict[str, Value] | None = None  # where the one that it claimed now stands
    children: Sequence[StartedChild] = ()  # not stored: the trace has them too

    def report(self) -> dict[str, Any]:
        """A dry run as replies show it."""
        problem = self.outcome.problem
        fields: dict[str, Any] = {"ok": problem is None, **self._standing(), **self._started()}
        if problem is not None:
            fields |= problem.to_json() | {"status": problem.status}
        outgrown = problem is not None and problem.details.get("limit") == "state_bytes"
        fields |= {"output": (preview if outgrown else publish)(self.outcome.output), "path": self.short_path()}
        return fields | {"warnings": [warning.to_json() for warning in self.warnings], "run_id": self.run_id}

    def response_report(self) -> dict[str, Any]:
        """A deployed call as replies show it."""
        response, problem = self.outcome.response(), self.outcome.problem
        fields = {"ok": not response.failed, "status": response.status, "body": publish(response.body)}
        fields |= {"headers": response.headers, "run_id": self.run_id, **self._standing(), **self._started()}
        if problem is not None:
            fields |= problem.to_json()
        elif response.failed:
            fields |= {"code": "error-status", "error": f"The graph itself answered with status {response.status}"}
        if self.warnings:
            fields["warnings"] = [warning.to_json() for warning in self.warnings]
        return fields

    def short_path(self) -> list[str]:
        """The path taken, with a join shown once although each branch that finished passed through it."""
        steps, path = self.launch.program.steps, list[str]()
        for alias, visits in groupby(self.path):
            step = steps.get(alias.lower())  # a large run may have been kept without its graph
            path += [alias] if step and step.is_join else visits
        hidden = len(path) - 2 * _PATH_ENDS
        return [*path[:_PATH_ENDS], f"… {hidden} more", *path[-_PATH_ENDS:]] if hidden > 1 else path

    def _started(self) -> dict[str, Any]:
        if not self.children:
            return {}
        shown = [child._asdict() for child in self.children[:_CHILDREN_SHOWN]]
        return {"children": shown, "children_started": len(self.children)}

    def _standing(self) -> dict[str, Any]:
        return {} if self.workflow is None else {"workflow": self.workflow}


def _pinned(known: dict[str, T | Problem], name: str, load: Callable[[str], T]) -> T:
    if name not in known:
        try:
            known[name] = load(name)
        except Problem as problem:
            known[name] = problem
    found = known[name]
    if isinstance(found, Problem):
        raise found.again()
    return found
