"""The run's side of its exchanges with the keeper of workflows. `scopes` has their vocabulary."""

from collections.abc import Callable, Coroutine
from typing import Any

from engine.base.errors import Problem
from engine.base.values import Value
from engine.runtime import scopes
from engine.runtime.outcome import Outcome
from engine.runtime.ports import Answer, Call
from engine.runtime.scheduler import Promise, Scheduler
from engine.runtime.scopes import Place, Scope


async def recorded_child(scheduler: Scheduler, call: Call, inside: Callable[[], Coroutine[Any, Any, Answer]]) -> Answer:
    """Run a graph or a flow for a workflow, unless an earlier attempt has its answer."""
    assert scheduler.place is not None
    scope = Scope(scheduler.place.scope)
    asked = {"target": call.target, "request": call.request()}
    earlier = await _tell(scheduler, scope, scopes.CHILD_STARTS, call.node, asked)
    if earlier.status != scopes.GO_ON:
        return earlier
    answer = await inside()
    await _tell(scheduler, scope, scopes.CHILD_ANSWERED, call.node, answer.to_json())
    return answer


async def end_claim(scheduler: Scheduler, scope: Scope, outcome: Outcome | None) -> Answer:
    """Tell how the walk ended; with no outcome, it did not. The answer's body says where the workflow now stands."""
    told: dict[str, Value] = {"how": scopes.FAILED}
    if outcome is not None and outcome.problem is None and outcome.exit_path is None:
        response = outcome.response()
        if says_try_again(response.status):
            told = {"how": scopes.ASKED_FOR_RETRY}
        else:
            told = {"how": scopes.REACHED_END, "answer": response.to_json()}
    return await _tell(scheduler, scope, scopes.WALK_ENDED, "end", told)


def says_try_again(status: int) -> bool:
    return status >= 500 or status in (408, 429)


def refusal(problem: Problem) -> Answer:
    """An answer that fails the walk which asked, whatever handlers it has, and no other walk."""
    body = {"code": problem.code, "message": problem.message, "fix": problem.fix, "details": problem.details}
    return Answer(problem.status, body, {scopes.TURN_HEADER: scopes.REFUSED})


def problem_in(answer: Answer) -> Problem | None:
    """The inverse of `refusal`. A mock or a user's store can give anything, so the shape is checked."""
    match answer.headers.get(scopes.TURN_HEADER), answer.body:
        case scopes.REFUSED, {"code": str(code), "message": str(message), "fix": str(fix), "details": dict(details)}:
            problem = Problem(code, message, fix, status=answer.status)
            problem.details = dict(details)
            return problem
    return None


async def _tell(scheduler: Scheduler, scope: Scope, what: str, node: str, body: Value) -> Answer:
    """With no deadline: the store has its own, and giving up sooner would leave it unknown what was saved."""
    answered: Promise[Answer] = scheduler.promise()
    scheduler.place = Place(scope, "")
    scheduler.send(Call(scopes.KEEPER, what, node, body), answered.settle)
    return await answered
