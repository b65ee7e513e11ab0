"""Which tasks start after one has succeeded or failed. Nothing here waits or calls."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from engine.base.errors import Problem, clip
from engine.base.text_forms import quoted
from engine.base.values import Value, kind_of
from engine.language.paths import Path
from engine.runtime.flows.definition import Flow, Task
from engine.runtime.flows.state import FlowState, as_int, stored_at
from engine.runtime.ports import Answer, error_answer

_ENVELOPE = {"type", "status", "message"}


@dataclass(slots=True)
class Group:
    """A fork or a pipeline in progress. While it lasts, it overrules the `execution` of its members."""

    then: str
    era: int  # a group from an earlier era of its flow has been cancelled
    unfinished: int = 0  # a fork's branches
    steps: Iterator[str] | None = None  # a pipeline's


class Start(NamedTuple):
    """A task to run, and why."""

    name: str
    group: Group | None = None
    error: dict[str, Value] | None = None  # for a handler: its `error` namespace
    element: dict[str, Value] | None = None  # for a fork over a list: the ITEM and INDEX sources


class Router:
    def __init__(self, flow: Flow, state: FlowState) -> None:
        self._flow = flow
        self._state = state
        self._era = 0
        self._in_last_resort = False  # flow.exception has started, and no task has succeeded since

    def within_group(self, start: Start) -> list[Start] | None:
        """What follows a success inside a fork or pipeline; None if the task is to follow its own `execution`."""
        self._in_last_resort = False
        group = start.group
        if group is None or group.era != self._era:
            return None
        if group.steps is not None:
            step = next(group.steps, None)
            return [Start(group.then) if step is None else Start(step, group)]
        group.unfinished -= 1
        return [] if group.unfinished else [Start(group.then)]

    def by_execution(self, task: Task, start: Start) -> list[Start]:
        if task.execution == "decision":
            return [Start(self._decide(task, start))]
        if task.execution == "fork":
            return self._fork(task)
        if task.loop is not None:
            pipeline = Group(task.next[0], self._era, steps=task.loop.run(task.pipeline, self._state, task.site))
            return self.within_group(Start(task.name, pipeline)) or []
        return [Start(name) for name in (task.next if task.execution == "parallel" else task.next[:1])]

    def handler(self, task: Task, start: Start, failure: Answer) -> Start | None:
        """The task that handles this failure, if any does."""
        name = task.exception or self._flow.exception
        if name is None or self._in_last_resort:
            return None
        if task.exception is None:
            self._era += 1
            self._in_last_resort = True
        elif start.group is not None:
            start.group.era = -1
        is_bare = _is_envelope(failure) and failure.body.keys() - {"stack"} == _ENVELOPE
        message = failure.body["message"] if is_bare else failure.body
        return Start(name, error={"task": task.name, "code": failure.status, "message": message})

    def _decide(self, task: Task, start: Start) -> str:
        value = self._state.root.get("decision")
        if value is None:
            raise _undecided("The decision has no value", "Map a boolean or a number to decision in the output rules.")
        number = 2 if value is False else max(1, as_int(value))
        if number > len(task.next):
            fix = f"Decide on 1 to {len(task.next)}, or add a task to next."
            raise _undecided(f"The decision is {quoted(value)}, but next lists {len(task.next)} tasks", fix)
        if number == 1 and task.retries:
            if start.error is not None:
                return str(start.error["task"])
            if not task.next[0]:
                raise _undecided("@retry has no failed task to restart", "Write '@retry | TASK' to start one anyway.")
        return task.next[number - 1]

    def _fork(self, task: Task) -> list[Start]:
        group = Group(task.join, self._era)
        if task.source is None:
            branches = [Start(name, group) for name in task.next]
        else:
            item, index = f"{task.source.text}.ITEM", f"{task.source.text}.INDEX"
            elements = enumerate(self._elements(task, task.source))
            branches = [Start(task.next[0], group, None, {item: value, index: at}) for at, value in elements]
        group.unfinished = len(branches)
        return branches

    def _elements(self, task: Task, source: Path) -> list[Value]:
        state, name = self._state, clip(source.text)
        elements = state.read(stored_at(source))
        if type(elements) is not list:
            message = f"The fork's source {name} is {kind_of(elements)}, not a list"
            raise Problem("bad-flow", message, f"Map a list to {name} before the fork.")
        if len(elements) > state.limits.loop_items:
            raise state.limits.exceeded("loop_items", f"The fork's source {name} has {len(elements):,} items")
        if not elements:
            message = f"{name} is empty, so {task.next[0]} ran once with no item"
            state.host.warn("empty-fork", task.site, message, "Put a decision before the fork to skip an empty list.")
        return elements or [None]


def unhandled(failure: Answer) -> Answer:
    """The flow's answer when no task handles this failure."""
    return Answer(failure.status, failure.body) if _is_envelope(failure) else error_answer(failure.status, failure.body)


def _is_envelope(failure: Answer) -> bool:
    body = failure.body
    if type(body) is not dict or not body.keys() >= _ENVELOPE:
        return False
    return body["type"] == "error" and type(body["status"]) is int and body["status"] == failure.status


def _undecided(message: str, fix: str) -> Problem:
    return Problem("bad-flow", message, fix, status=500)
