"""A flow as it was loaded."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Protocol

from engine.base.errors import Problem, Site
from engine.language.dialects import Dialect
from engine.language.paths import Path

if TYPE_CHECKING:
    from engine.runtime.flows.actions import Action
    from engine.runtime.flows.loops import Loop

FLOW_PREFIX = "flow://"
RESILIENCE_TASK = "resilience.handler"
EXECUTIONS = ("sequential", "end", "response", "sink", "decision", "parallel", "fork", "pipeline")


@dataclass(frozen=True, slots=True)
class Task:
    name: str
    site: Site
    process: str
    execution: str
    inputs: tuple[Action, ...]
    outputs: tuple[Action, ...]
    next: tuple[str, ...]  # after `@retry`, the first is the task for when nothing failed, or is empty
    retries: bool  # the first `next` is `@retry`
    join: str
    source: Path | None
    pipeline: tuple[str, ...]
    loop: Loop | None
    exception: str | None
    delay: int | Path | None  # in ms, or the model key that holds it
    ttl_ms: int | None
    disabled: Problem | None


class WrittenRule(NamedTuple):
    task: str
    key: str  # input or output
    text: str  # with settings filled in
    written: str
    line_number: int


@dataclass(frozen=True, slots=True, eq=False, weakref_slot=True)
class Flow:
    id: str
    description: str
    file_name: str
    text: str = field(repr=False)  # the YAML as read
    dialect: Dialect
    ttl_ms: int
    first_task: str
    exception: str | None
    state_machine: str | None
    tasks: Mapping[str, Task] = field(repr=False)
    written_rules: tuple[WrittenRule, ...] = field(repr=False)
    problems: tuple[Problem, ...]  # what will abort the flow if it gets there
    processes: frozenset[str]  # every function and flow://ID that it can call
    http_calls: tuple[tuple[str | None, str | None], ...]  # method and `host` of each request; None if computed
    reads_files: frozenset[str]
    writes_files: frozenset[str]
    setting_keys: frozenset[str]


class FlowLibrary(Protocol):
    def flow(self, flow_id: str) -> Flow:
        """Raises Problem for a flow that is unknown or did not load."""


def task_label(flow_id: str, name: str) -> str:
    """What warnings and aborts call a task, to tell it from a node."""
    return f"{FLOW_PREFIX}{flow_id} task {name}"
