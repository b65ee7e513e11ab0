"""Calls that need a person's approval."""

from collections.abc import Callable
from typing import NamedTuple

from engine.runtime.call_kinds import effect_of_call
from engine.runtime.http import HTTP_TASK
from engine.runtime.ports import Call
from engine.runtime.urls import host_of


class Write(NamedTuple):
    """A call that needs approval. A method or a host that only the run will show is None."""

    node: str
    target: str
    method: str | None = None
    host: str | None = None
    is_http: bool = True
    inside: str = ""  # the sub-graph or flow that makes the call for `node`
    is_function: bool = False  # the HTTP request carries a call to a remote function

    def __str__(self) -> str:
        place = f"node {self.node}, in {self.inside}" if self.inside else f"node {self.node}"
        if not self.is_http:
            return f"task {self.target} ({place})"
        caller = "task" if self.is_function or self.target == HTTP_TASK else "Provider"
        host = self.host or "an unknown host"
        return f"{self.method or 'Any method to'} {host} ({caller} {self.target}, {place})"


def is_write(call: Call, task_effect: Callable[[str], str | None]) -> Write | None:
    if not effect_of_call(call, task_effect).needs_approval:
        return None
    if call.server is not None:
        return Write(call.node, call.target, "POST", host_of(call.server.url), is_function=True)
    if call.http is None:
        return Write(call.node, call.target, is_http=False)
    return Write(call.node, call.target, call.http.method, host_of(call.http.url))
