"""Answering another engine's call to one of our functions: a deployed Python step, or a task that the owner offers.

A remote function sends its progress the same way, to the return route that it was given.
"""

from __future__ import annotations

import asyncio
from dataclasses import replace
from time import perf_counter
from typing import NamedTuple

from engine.base.errors import Problem, clip
from engine.language.python_code import name_taken
from engine.runs.approval import Consent, refuse_writes
from engine.runs.call_log import CallEntry
from engine.runs.callers_view import callers_refusal
from engine.runs.runner import Runner
from engine.runs.signatures import refuse_if_signed
from engine.runtime.deadlines import DEFAULT_TTL_MS, allowed_ms
from engine.runtime.functions import function_call, python_call
from engine.runtime.ports import Answer, Call
from engine.workspace.adapters.envelope import Event, decode_event, encode_reply
from engine.workspace.deployed_steps import DeployedStep, step_meant
from engine.workspace.workspace import Workspace

_NOT_OFFERED = (403, 404, 409)  # the reasons name private tasks, graphs and nodes
_NO_SUCH_FUNCTION = "No function of that name can be called here."
_FAILED = "The function failed. The server's log says why."


class EventReply(NamedTuple):
    http_status: int  # 200 once the function has been called, whatever its own status
    content: bytes
    withheld: str = ""  # the failure that the caller was not told, for the log


async def answer_event(runner: Runner, content: bytes, ttl: str | None, caller: str = "") -> EventReply:
    """`ttl` is the request's x-ttl header, and `caller` the name of its token."""
    workspace, exchange_cid, began = runner.workspace, None, perf_counter()
    event: Event | None = None
    step: DeployedStep | None = None

    def log(status: int, code: str) -> None:
        """The function's name stands for the node, since a task has none."""
        cid, name = (event.workflow_cid, event.to) if event else ("", "")
        graph_id, took_ms = step.graph_id if step else "", round((perf_counter() - began) * 1000, 3)
        runner.log(CallEntry(graph_id, cid, status, took_ms, "event", caller=caller, code=code, node=name))

    try:
        event = decode_event(content, workspace.limits)
        exchange_cid = event.exchange_cid
        asked_ms = None if ttl is None else _milliseconds(ttl)
        if workspace.ports.progress.deliver(event.to, event.body):
            return EventReply(200, encode_reply(Answer(200), exchange_cid))
        step = step_meant(workspace.graphs, event.to, event.headers.get("x-graph-id"), event.headers.get("x-node"))
        if step is not None and workspace.is_production:
            refuse_if_signed(step.program)
        call, refusal = _call_for(workspace, event, step)
    except Problem as problem:
        log(problem.status, problem.code)
        if workspace.is_production and problem.status in _NOT_OFFERED:
            return EventReply(404, encode_reply(Answer(404, _NO_SUCH_FUNCTION), exchange_cid), str(problem))
        told = callers_refusal(problem) if workspace.is_production else problem
        return EventReply(problem.status, encode_reply(Answer(problem.status, str(told)), exchange_cid))
    ttl_ms = min(allowed_ms(step.program, asked_ms) if step else asked_ms or DEFAULT_TTL_MS, workspace.limits.ttl_ms)
    runner.calls_running += 1
    try:
        async with asyncio.timeout(ttl_ms / 1000):
            answer = refusal or await _make(workspace, replace(call, deadline_ms=ttl_ms))
    except TimeoutError:
        answer = Answer(408, f"{call.target} did not answer within {ttl_ms} ms")
    finally:
        runner.calls_running -= 1
    log(answer.status, "call-failed" if answer.failed else "")
    if workspace.is_production and answer.failed and type(answer.body) is str:  # it may quote code, paths or secrets
        return EventReply(200, encode_reply(Answer(answer.status, _FAILED), exchange_cid), answer.body)
    return EventReply(200, encode_reply(answer, exchange_cid))


def _call_for(workspace: Workspace, event: Event, deployed: DeployedStep | None) -> tuple[Call, Answer | None]:
    """The call to make and, if it may not be made, the answer to give instead."""
    name, ports, node = event.to, workspace.ports, event.headers.get("x-node")
    is_task = ports.has_task(name)
    if deployed is not None and is_task:
        raise name_taken(name, status=409)
    if deployed is not None:
        return python_call(deployed.step, deployed.node, event.body, event.headers, ports), None
    if not is_task:
        fix = "Deploy the graph that holds the step, or add the task under [tasks] and [event] in minigraph.toml."
        raise Problem(
            "unknown-callee", f"There is no deployed Python step or task named '{clip(name)}'", fix, status=404
        )
    if name not in workspace.config.event_tasks:
        fix = "The owner can add it to tasks under [event] in minigraph.toml."
        raise Problem("private-task", f"The task {name} is private", fix, status=403)
    return function_call(name, node or name, event.body, event.headers, event.workflow_cid)


async def _make(workspace: Workspace, call: Call) -> Answer:
    if refusal := await workspace.ports.prepare(call):
        return refusal
    # Listing a task is the owner's approval of its writes, as deploying a graph is.
    if workspace.config.writes == "deny" and (veto := refuse_writes(workspace, Consent())(call)):
        return Answer(veto.status, veto.message)
    return await workspace.ports.call(call)


def _milliseconds(ttl: str) -> int:
    if not (ttl.isascii() and ttl.isdigit() and len(ttl) < 19 and int(ttl) > 0):
        raise Problem("bad-argument", f"The header x-ttl is '{clip(ttl)}'", "Give whole milliseconds, 1 or more.")
    return int(ttl)
