"""The call that `wake_after` asks for. A server makes it when it falls due, and a test when its clock gets there."""

from engine.language.timing import WAKE_BODY, wake_after_of
from engine.runs.record import Launch
from engine.runs.runner import Runner
from engine.runs.workflows import conflicts
from engine.runtime.deployed import INDEX_HEADER
from engine.runtime.pause_points import can_resume
from engine.runtime.program import Program
from engine.runtime.scopes import Wakeup
from engine.workspace.stores.store import Key, Saved


def wakeup_of(saved: Saved) -> Wakeup:
    """Of a workflow that `Store.due_wakeups` gave."""
    assert saved.status is not None and saved.status.wake_ms is not None
    return Wakeup(*saved.key, saved.status.node or "", saved.status.wake_ms)


def wakeup_launch(runner: Runner, program: Program, wakeup: Wakeup) -> Launch:
    """Its run fails with 409 `workflow-moved-on` unless the workflow still waits for this very wake-up.

    That is judged under the workflow's claim, so of two runs of one wake-up only one takes a step.
    """
    headers = {"x-correlation-id": wakeup.cid} | ({INDEX_HEADER: wakeup.item} if wakeup.item else {})
    launch = runner.deployed_launch(program, WAKE_BODY, headers)
    launch.wakeup = wakeup
    # A graph that has been changed since would take the call for a person's answer, or for a new request.
    if not (can_resume(program.plan) and wake_after_of(program.graph, wakeup.node)):
        launch.refusal = conflicts.wakes_no_more(Key(wakeup.graph, wakeup.cid, wakeup.item), wakeup.node)
    return launch
