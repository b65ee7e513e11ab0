"""Calling a named function, for graph.task, the suspension skills and flows."""

from typing import Protocol

from engine.base.errors import Problem, clip
from engine.base.suggest import did_you_mean
from engine.base.values import Value, without_nulls
from engine.language.plan.node_plan import Server
from engine.language.python_code import PythonStep
from engine.runtime.http import HTTP_TASK, request_of_task
from engine.runtime.ports import Answer, Call, PythonJob
from engine.runtime.run import Run


class Surroundings(Protocol):
    """Where a Python step's clock and randomness come from: a run, or outside any run the ports."""

    def now_ns(self) -> int: ...
    def zone(self) -> str: ...
    def uuid(self) -> str: ...


def python_call(step: PythonStep, node: str, body: Value, headers: dict[str, str], around: Surroundings) -> Call:
    job = PythonJob(step.code, step.signature, around.now_ns(), around.zone(), seed=around.uuid())
    return Call("python", step.name, node, without_nulls(body), headers, python=job)


def require_function(run: Run, name: str) -> None:
    """A mocked function need not exist."""
    if not run.mocks.covers(name) and not run.world.ask("has_task", name):
        fix = did_you_mean(name, run.world.ask("task_names"), "Register it under [tasks] in minigraph.toml.")
        raise Problem("unknown-callee", f"There is no task named '{clip(name)}'", fix, line=f"task={name}")


def function_call(
    name: str,
    node: str,
    body: Value,
    headers: dict[str, str],
    cid: str | None,
    server: Server | None = None,
    http_timeout_s: int | None = None,
) -> tuple[Call, Answer | None]:
    """The call to make and, if the HTTP client refuses to make it, the answer to take instead."""
    body = without_nulls(body)
    if server is not None:
        return Call("remote", name, node, body, headers, server=server, cid=cid), None
    if name != HTTP_TASK:
        return Call("task", name, node, body, headers, cid=cid), None
    try:
        request = request_of_task(body, cid, http_timeout_s)
    except Problem as problem:
        return Call("task", name, node, body, headers), Answer(problem.status, str(problem))
    return Call("http", name, node, body.get("body"), http=request), None
