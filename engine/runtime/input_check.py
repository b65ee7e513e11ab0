"""Checking a run's input against the schema on root, before root's own skill."""

from engine.base.errors import Problem, Site
from engine.base.text_forms import text_form
from engine.base.values import Value
from engine.language.paths import path_of
from engine.language.plan.schema_node import VALIDATOR
from engine.language.schema.validation import refusal_text
from engine.language.state import State
from engine.runtime.functions import function_call, require_function
from engine.runtime.outcome import CallFailure
from engine.runtime.ports import Answer, Call
from engine.runtime.program import Program
from engine.runtime.run import Run
from engine.runtime.trace import Trace

_BODY, _HEADER = path_of("input", "body"), path_of("input", "header")


async def refusal_of_input(
    run: Run, program: Program, body: Value, headers: Value, cid: str | None, deadline_ms: int, trace: Trace | None
) -> CallFailure | None:
    """Why the graph would refuse this input, if it would."""
    root = program.plan.of(program.steps["root"].node)
    if root.schema is None:
        return None
    task = text_form(run.setting(VALIDATOR) or VALIDATOR).strip()
    if task == VALIDATOR:
        text = refusal_text(root.schema, body, headers)
        return None if text is None else CallFailure(task, Call("task", task, root.alias), Answer(400, text))
    require_function(run, task)
    request = {"body": body, "header": headers, "schema": root.properties["schema"]}
    call, unsent = function_call(task, root.alias, request, {}, cid)
    answer = unsent or await run.call(call, deadline_ms, trace)
    return CallFailure(task, call, answer) if answer.failed else None


async def check_input(
    run: Run, program: Program, state: State, cid: str | None, deadline_ms: int, trace: Trace | None
) -> CallFailure | None:
    """The same for the walk that is starting. The result is left under root, as a call's is."""
    alias = program.steps["root"].alias
    site = Site(alias)
    for key in ("status", "error"):
        state.remove(path_of(alias, key), site)
    failure = await refusal_of_input(run, program, state.read(_BODY), state.read(_HEADER), cid, deadline_ms, trace)
    state.write(path_of(alias, "target"), failure.target if failure else VALIDATOR, site)
    if failure is not None:
        state.write(path_of(alias, "status"), failure.answer.status, site)
        state.write(path_of(alias, "error"), failure.answer.body, site)
    elif trace is not None:
        trace.event("input.valid", node=alias)
    return failure


def input_problem(failure: CallFailure) -> Problem:
    """For a refusal that no handler takes."""
    fix = "Correct the input. To answer such requests yourself, add exception=HANDLER to root."
    answer = failure.answer
    return Problem("bad-input", text_form(answer.body), fix, node=failure.call.node, status=answer.status)
