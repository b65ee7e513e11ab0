"""The closed set of kinds of call. Each says here what it does to the world, how it is mocked and how it is replayed.

Approval, the test sandbox, workflows and the effects of a graph all ask this table. A kind that is missing from it
counts as the worst there is, and is never made.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.text_forms import json_text
from engine.base.values import Value
from engine.language.graph.effect_classes import EFFECTS
from engine.runtime.ports import Answer, Call, HttpRequest
from engine.runtime.responses import decode_response
from engine.runtime.scopes import KEEPER, PERSIST_TASK, RETRIEVE_TASK
from engine.runtime.urls import host_of, is_loopback

ASYNC_START = "async"  # the kind of the call by which a node starts its children

_READING_METHODS = ("GET", "HEAD", "OPTIONS")
_REPEATABLE_METHODS = ("PUT", "DELETE")


class Callee(NamedTuple):
    """What is known of a call, be it written in a graph or about to be made. None is what only a run will show."""

    target: str
    declared_effect: str | None = None  # by the Provider, or by the owner of the task
    method: str | None = None
    host: str | None = None


class CallEffect(NamedTuple):
    effect: str  # one of EFFECTS
    single_shot: bool = False  # making the call twice does not come to the same as making it once
    needs_approval: bool = False
    needs_mock: bool = False  # a test case may make it only if it is `live`


class CallKind(NamedTuple):
    effect: Callable[[Callee], CallEffect]
    mocked: Callable[[Call, Answer, Limits], Answer]  # turns what a mock gives into what the node receives
    journaled: bool  # the outside answers it, so a replay takes the recorded answer; else a replay runs it again
    property_key: str  # of the line that makes it, for messages


_BUILT_IN_TASKS = {
    **dict.fromkeys(("no.op", "simple.exception.handler", "resilience.handler"), CallEffect("none")),
    PERSIST_TASK: CallEffect("write"),
    RETRIEVE_TASK: CallEffect("write", single_shot=True),  # called by graph.task, it removes the record
}


def _effect_by_method(declared: str | None, method: str | None) -> str:
    return declared if declared in EFFECTS else "read" if method in _READING_METHODS else "write"


def _http_effect(callee: Callee) -> CallEffect:
    """Loopback needs a mock too: a local port may be a tunnel to production, and will be closed in CI."""
    reads = callee.method in _READING_METHODS
    effect = _effect_by_method(callee.declared_effect, callee.method)
    if effect in ("none", "read"):
        return CallEffect(effect, needs_mock=True)
    needs_approval = (effect == "write" or not reads) and not is_loopback(callee.host)
    return CallEffect(effect, callee.method not in _REPEATABLE_METHODS, needs_approval, needs_mock=True)


def _remote_effect(callee: Callee) -> CallEffect:
    """Nobody has declared what a function on a server of the node's own choosing does. All that is known is a POST."""
    return _http_effect(Callee(callee.target, None, "POST", callee.host))


def _task_effect(callee: Callee) -> CallEffect:
    if (declared := callee.declared_effect) in EFFECTS:
        acts = declared in ("write", "human")
        return CallEffect(declared, single_shot=acts, needs_approval=declared == "write", needs_mock=acts)
    return _BUILT_IN_TASKS.get(callee.target, CallEffect("read"))


def _no_effect_of_its_own(callee: Callee) -> CallEffect:
    """Each call inside a graph or a flow is judged in its turn."""
    return CallEffect("none")


def _no_effect(callee: Callee) -> CallEffect:
    """A Python step cannot reach outside its sandbox."""
    return CallEffect("none")


def _starting_effect(callee: Callee) -> CallEffect:
    """A workflow must not start its children twice. What they do is approved and mocked call by call."""
    return CallEffect("write", single_shot=True)


def _worst_effect(callee: Callee) -> CallEffect:
    return CallEffect("write", single_shot=True, needs_approval=True, needs_mock=True)


def _as_given(call: Call, given: Answer, limits: Limits) -> Answer:
    return given


def _as_http_response(call: Call, given: Answer, limits: Limits) -> Answer:
    assert call.http is not None
    headers = {name.lower(): text for name, text in given.headers.items()}
    repeated = {name.lower(): texts for name, texts in given.repeated.items()}
    return replace(given, body=_as_received(given.body, headers, call.http, limits), headers=headers, repeated=repeated)


def _as_received(body: Value, headers: dict[str, str], request: HttpRequest, limits: Limits) -> Value:
    """Text and bytes are read by their content type, as the transport would read them. Other JSON stands as it is."""
    content_type = headers.get("content-type", "").lower()
    if not request.raw and (not content_type or (type(body) is not str and "json" in content_type)):
        return body
    if type(body) is list and all(type(item) is int and 0 <= item < 256 for item in body):
        body = bytes(body)
    if not request.raw and type(body) not in (str, bytes):
        return body
    text = "" if body is None else body if type(body) in (str, bytes) else json_text(body)
    content = text if type(text) is bytes else text.encode("utf-8", "replace")
    if type(text) is str:  # the mock's author wrote characters, whatever charset it names
        headers = {"content-type": content_type.partition(";")[0]}
    return content if request.raw else decode_response(200, headers, content, limits).body


CALL_KINDS = {
    "http": CallKind(_http_effect, _as_http_response, journaled=True, property_key="task"),
    "task": CallKind(_task_effect, _as_given, journaled=True, property_key="task"),
    "remote": CallKind(_remote_effect, _as_given, journaled=True, property_key="task"),
    "python": CallKind(_no_effect, _as_given, journaled=True, property_key="task"),
    "graph": CallKind(_no_effect_of_its_own, _as_given, journaled=False, property_key="extension"),
    ASYNC_START: CallKind(_starting_effect, _as_given, journaled=True, property_key="extension"),
    "flow": CallKind(_no_effect_of_its_own, _as_given, journaled=False, property_key="extension"),
    KEEPER: CallKind(_no_effect, _as_given, journaled=True, property_key="task"),  # no node makes these
}
_UNKNOWN = CallKind(_worst_effect, _as_given, journaled=False, property_key="task")


def call_kind(name: str) -> CallKind:
    return CALL_KINDS.get(name, _UNKNOWN)


def effect_of_call(call: Call, task_effect: Callable[[str], str | None]) -> CallEffect:
    """Of a call that is about to be made. `task_effect` gives what the workspace declares for a task."""
    if call.server is not None:
        callee = Callee(call.target, host=host_of(call.server.url))
    elif call.http is None:
        callee = Callee(call.target, call.effect or task_effect(call.target))
    else:
        callee = Callee(call.target, call.effect, call.http.method, host_of(call.http.url))
    return call_kind(call.kind).effect(callee)


def changes_something(call: Call) -> bool:
    """Of an HTTP call. Unlike `effect_of_call` it reads no URL, so every call can afford it."""
    assert call.http is not None
    return _effect_by_method(call.effect, call.http.method) not in ("none", "read")


def refusal_to_send(call: Call) -> Answer | None:
    """Only a kind that a replay can answer may leave the run."""
    return None if call_kind(call.kind).journaled else unsendable(call)


def unsendable(call: Call) -> Answer:
    message = f"A call of the kind '{clip(call.kind)}' cannot be sent, so {clip(call.target)} was not called"
    problem = Problem("internal", message, "This is a bug in minigraph-mcp. Please report it.", status=500)
    return Answer(problem.status, problem.message, veto=problem)
