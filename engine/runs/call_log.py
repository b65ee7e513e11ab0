"""What the log is told of a call. It holds no body, and is cheap to make, since every call makes one."""

from __future__ import annotations

from collections.abc import Callable
from time import perf_counter
from typing import NamedTuple

from engine.base.errors import Problem, clip
from engine.base.values import Value
from engine.runs.record import Launch, RunRecord


class CallEntry(NamedTuple):
    """Its texts are as they came: whoever writes the log masks and clips them."""

    graph: str
    cid: Value
    status: int
    took_ms: float
    way_in: str
    run_id: str = ""  # a call that was refused has none, and nor has an event
    caller: str = ""
    code: str = ""
    node: str = ""
    parent_run_id: str = ""
    trace_id: str = ""
    error: str = ""  # only of a child, since nobody else hears it. It may quote data


CallLog = Callable[[CallEntry], None]


def entry_of(record: RunRecord) -> CallEntry:
    outcome = record.outcome
    entry = _entry(record.launch, record.run_id, outcome.status, record.took_ms, outcome.problem)
    return entry if outcome.failure is None else entry._replace(code=outcome.cause)


def entry_without_record(launch: Launch, run_id: str, took_ms: float, problem: Problem) -> CallEntry:
    """Of a run that was stopped, or met a bug."""
    return _entry(launch, run_id, problem.status, took_ms, problem)


def entry_of_refusal(
    graph: str, cid: Value, way_in: str, caller: str | None, problem: Problem, began: float
) -> CallEntry:
    """Of a call for which nothing ran. `began` is on the performance counter."""
    took_ms = round((perf_counter() - began) * 1000, 3)
    return CallEntry(graph, cid, problem.status, took_ms, way_in, caller=caller or "", code=problem.code)


def _entry(launch: Launch, run_id: str, status: int, took_ms: float, problem: Problem | None) -> CallEntry:
    code, node = (problem.code, problem.node or "") if problem else ("error-status" if status >= 400 else "", "")
    graph, cid, parent = launch.program.graph_id, launch.state["model"].get("cid"), launch.parent_run_id
    error = problem.message if problem and parent else ""
    return CallEntry(
        graph, cid, status, took_ms, launch.way_in, run_id, launch.caller, code, node, parent, launch.trace_id, error
    )


def bug_in(what: str, error: Exception) -> Problem:
    """For a run that nobody waits for, so that the exception reaches no caller."""
    message = f"minigraph-mcp has a bug: {what} raised {type(error).__name__}: {clip(str(error), 300)}"
    return Problem("internal", message, "Please report it.", status=500)


def interruption(error: BaseException) -> Problem:
    """What to tell of a run that ended by this exception, and so has no outcome."""
    if isinstance(error, Exception):
        return Problem("internal", "The run met a bug", status=500)
    if error.args and isinstance(error.args[0], Problem):  # whoever cancelled it has said why
        return error.args[0]
    return Problem("stopped", "The run was stopped", status=503)
