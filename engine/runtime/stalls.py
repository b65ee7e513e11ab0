"""Saying why a walk ran out of branches before `end`."""

from __future__ import annotations

from engine.base.errors import Problem
from engine.language.plan.skills import role_of
from engine.runtime.program import Marks, Step

_STOPS_SHOWN = 10


def stop_reason(step: Step, cause: str, marks: Marks) -> str:
    """`cause` is "visited", or the answer that led nowhere."""
    if cause == "visited":
        return "it had already run, and was not RESET"
    if cause == "next":
        return "it has no outgoing connection"
    if step.is_join:
        lacking = [each.alias for each in step.preceding if not marks.is_done(each)]
        return f"the join still waits for {', '.join(lacking) or 'another arrival'}"
    return "it is an island" if _is_island(step) else "it answered .sink"


def stall_problem(stops: list[tuple[Step, str]], marks: Marks) -> Problem:
    still_stopped = [stop for stop in dict.fromkeys(stops) if not (_is_waiting(*stop) and marks.is_done(stop[0]))]
    # A join that waits explains more than a dead end does, and an island explains nothing.
    still_stopped.sort(key=lambda stop: (not _is_waiting(*stop), _is_island(stop[0])))
    shown = [{"node": step.alias, "reason": stop_reason(step, cause, marks)} for step, cause in still_stopped]
    del shown[_STOPS_SHOWN:]
    where = "; ".join(f"at {stop['node']}, {stop['reason']}" for stop in shown)
    step, cause = still_stopped[0] if still_stopped else (None, "")
    return Problem(
        "stalled",
        f"No branch can reach end: {where or 'the pause point leads nowhere'}",
        _fix(step, cause) if step else "Connect the pause point onward.",
        node=step.alias if step else None,
        status=408,
        stopped=shown,
    )


def _is_island(step: Step) -> bool:
    return role_of(step.node.skill).passage == "island"


def _is_waiting(step: Step, cause: str) -> bool:
    return step.is_join and cause == ".sink"


def _fix(step: Step, cause: str) -> str:
    if _is_waiting(step, cause):
        return "A join needs every node connected to it to succeed. Merge alternatives in a plain node before it."
    if cause == "visited":
        return f"To run {step.alias} again, name it in a RESET statement first."
    return f"Connect the last node of the path onward, for example: connect {step.alias} to end with then"
