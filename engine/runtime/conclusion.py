"""The end of a walk that claimed a workflow: it has succeeded only once the store knows."""

from engine.base.errors import Site
from engine.runtime.outcome import Outcome
from engine.runtime.scopes import STORE_TASKS
from engine.runtime.walk import Walk
from engine.runtime.workflow_calls import end_claim, problem_in

_SHOWN = ("state", "node", "wakes", "to_wake", "uncertain_writes")
_IN_DOUBT = (
    "A write may have taken effect, so do not start again with a new cid. Find out from that system. "
    "Then use steer_workflow: skip if it took effect, retry if it did not, or cancel."
)
_REPEAT = " The workflow is kept: repeat the call with the same cid, and no write that succeeded is sent again."


async def conclude(walk: Walk) -> Outcome:
    """Wait for the walk, and give up its claim if it has one."""
    outcome = await walk.outcome
    if walk.workflow is None:
        return outcome
    assert walk.scope is not None
    answer = await end_claim(walk.scheduler, walk.scope, outcome)
    if problem := problem_in(answer):
        walk.outcome.value = Outcome(outcome.output, problem)
        return walk.outcome.value
    standing = answer.body or {}
    walk.workflow |= {name: standing[name] for name in _SHOWN if standing.get(name)}
    if outcome.problem is not None and outcome.failure is not None and outcome.failure.call.target not in STORE_TASKS:
        if standing.get("uncertain_writes"):
            outcome.problem.fix = _IN_DOUBT  # in place of the advice to add a handler, which would hide the doubt
        elif standing.get("can_repeat"):
            outcome.problem.fix += _REPEAT
    if left := standing.get("left_behind"):
        calls = ", ".join(f"{each['call']} (node {each['node']}, {each['outcome']})" for each in left)
        message = f"An earlier attempt made writes that this run did not come to: {calls}"
        walk.state.host.warn("write-left-behind", Site("end"), message, "Check whether they need undoing.")
    return outcome
