"""Watching a deployed run: its events as the caller gets them, up to the one that ends them."""

import os
from datetime import UTC, datetime

from engine.base.values import publish
from engine.runs.execution import Execution
from engine.runtime.ports import Answer
from engine.runtime.progress import Channel, Listener, ProgressEvent, Reporter


def watch_progress(execution: Execution, listener: Listener) -> None:
    """Call this before the run starts. A dry run sends nothing, and nor does a dialect that has no `progress`."""
    launch = execution.launch
    if launch.kind == "deployed" and launch.program.plan.dialect.progress_events:
        launch.progress_token = f"graph.progress.{os.urandom(16).hex()}"  # whoever knows it can send to the caller
        _report_to(execution, lambda event: listener(_timed(event)))


def watch_as_recorded(execution: Execution) -> None:
    """Nobody listens to a replay, but its callees must be given the routes that they had."""
    if execution.launch.progress_token:
        _report_to(execution, None)


def last_event(execution: Execution, answer: Answer) -> ProgressEvent:
    """Of a run that has sent progress."""
    assert execution.walk.reporter is not None
    if answer.failed:
        message = answer.body.get("message", answer.body) if type(answer.body) is dict else answer.body
        event = {"type": "error", "status": answer.status, "message": message}
    else:
        event = {"type": "result", "status": answer.status, "body": answer.body}
    return _timed(execution.walk.reporter.numbered(event))


def _report_to(execution: Execution, listener: Listener | None) -> None:
    launch, walk = execution.launch, execution.walk
    walk.reporter = Reporter(Channel(launch.progress_token, listener), launch.program.graph_id, walk.cid)


def _timed(event: ProgressEvent) -> ProgressEvent:
    timed: ProgressEvent = publish(event)
    timed.setdefault("time", datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"))
    return timed
