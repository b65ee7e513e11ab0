"""The 409s of workflows. Each says where the workflow stands, and what to do."""

from typing import Any

from engine.base.errors import Problem
from engine.base.masking import Masker
from engine.base.text_forms import quoted
from engine.base.values import publish
from engine.runs.workflows.ledger import Entry
from engine.runs.workflows.writes import UNKNOWN, unpacked
from engine.workspace.stores.store import NEEDS_DECISION, RUNNING, WAITING, Key, Saved

STOPPED, MOVED_ON = "workflow-stopped", "workflow-moved-on"
BUSY, TAKEN, UNDECIDED = "workflow-busy", "workflow-taken", "workflow-needs-decision"
HALF_DONE = "workflow-half-done"
UNCERTAIN, DIFFERENT = "uncertain", "different"


def busy(key: Key) -> Problem:
    fix = "Nothing was done. Try again, or allow longer with deadline= on root."
    return _conflict(BUSY, f"Another call still holds {key}", fix, key, RUNNING)


def own_claim(key: Key) -> Problem:
    message = f"This run already holds {key}, and would wait for itself"
    fix = "Call a graph that pauses once at a time, and never from within itself."
    return _conflict(BUSY, message, fix, key, RUNNING)


def ended(saved: Saved, masker: Masker, *, waited: bool) -> Problem:
    how = (
        "has expired" if saved.state == "expired" else "has finished" if saved.state == "finished" else "was cancelled"
    )
    message = f"The {saved.key} {how}" + (" while this call waited for its turn" if waited else "")
    problem = _conflict(
        "workflow-ended", message, "Nothing was done. For a new one, use a new cid.", saved.key, saved.state
    )
    if saved.status and (stored := saved.status.details.get("answer")):
        answer = unpacked(stored, masker)
        problem.details["last_answer"] = {"status": answer.status, "body": publish(answer.body)}
    return problem


def moved_on(saved: Saved) -> Problem:
    message = f"The {saved.key} no longer waits for this wake-up"
    return _conflict(MOVED_ON, message, "Nothing was done, and nothing needs to be.", saved.key, saved.state)


def half_done(key: Key, made: Entry) -> Problem:
    message = f"The {key} was not woken: a call failed at its pause after {made.call} (node {made.node})"
    fix = "Repeat that call, or cancel the workflow. The wake-up is tried again until then."
    return _conflict(HALF_DONE, message, fix, key, WAITING)


def wakes_no_more(key: Key, node: str) -> Problem:
    message = f"The graph has been changed, and no longer wakes the {key} at {node}"
    return _conflict(MOVED_ON, message, "Nothing was done. It waits for a call, or until it expires.", key, None)


def decision_on(entry: Entry, instead: str | None = None, at_node: str | None = None) -> dict[str, Any]:
    """What a person is asked: about an uncertain write or, given what would be sent `instead`, about a changed one."""
    is_uncertain = instead is None or entry.outcome == UNKNOWN
    if is_uncertain:
        question = f"It is not known whether {entry.call} (node {entry.node}) took effect, and "
        question += "it is unsafe to repeat" if instead is None else "a new attempt would have sent something else"
    else:
        made = f"{entry.call} (node {entry.node}, {entry.outcome})"
        question = f"An earlier attempt made {made}, and a new one would have sent a different request: {instead}"
    decision = {"write": entry.number, "why": UNCERTAIN if is_uncertain else DIFFERENT, "question": question}
    if not is_uncertain and at_node not in (None, entry.node):
        decision["new_at"] = at_node
    return decision | ({"body": entry.body} if entry.body else {})


def needs_decision(key: Key, decision: dict[str, Any]) -> Problem:
    choices = {
        UNCERTAIN: "Find out from that system. Then use steer_workflow: skip if it took effect, retry if it did not",
        DIFFERENT: "Use steer_workflow: skip to keep the earlier write, retry to send the new one as well",
    }
    message = f"The {key} waits for a decision. {decision['question']}"
    return _conflict(UNDECIDED, message, f"{choices[decision['why']]}, or cancel.", key, NEEDS_DECISION)


def claim_lost(key: Key) -> Problem:
    message = f"This run's claim on {key} lapsed, and another call has taken it"
    return _conflict(TAKEN, message, "See where it stands with list_workflows.", key, None)


def record_changed(key: Key) -> Problem:
    message = f"Another engine changed the record of {key} during this run, so the record was left as it is"
    return _conflict(TAKEN, message, "Mercury ignores claims: send a cid to one engine at a time.", key, None)


def attempt_over(key: Key) -> Problem:
    message = f"The run of {key} has already failed, so this was not done"
    return _conflict(STOPPED, message, "Repeat the call.", key, None)


def of_dry_run(problem: Problem, session: str) -> Problem:
    """Without the session, its advice would lead to the real workflow with the same cid."""
    if "workflow" in problem.details:
        problem.details["workflow"]["session"] = session
        problem.fix += f" This is a dry run's workflow: steer_workflow needs session={quoted(session)}, "
        problem.fix += 'and its action "clear" starts over.'
    return problem


def key_in(workflow: dict[str, str]) -> Key:
    """Of the `workflow` that a conflict's details name."""
    return Key(workflow["graph_id"], workflow["cid"], workflow.get("index", ""))


def _conflict(code: str, message: str, fix: str, key: Key, state: str | None) -> Problem:
    about = {"graph_id": key.graph, "cid": key.cid, "index": key.item, "state": state}
    return Problem(code, message, fix, status=409, workflow={name: part for name, part in about.items() if part})
