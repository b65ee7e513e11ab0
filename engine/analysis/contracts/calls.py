"""Judging one call, be it written in a graph or about to be made: what it does, and whether it needs approval."""

import ipaddress
from collections.abc import Callable
from typing import NamedTuple

from engine.base.errors import Problem
from engine.language.graph.effect_classes import EFFECTS
from engine.runtime.http import HTTP_TASK
from engine.runtime.ports import Call
from engine.runtime.urls import split_url

_READING_METHODS = ("GET", "HEAD", "OPTIONS")
_REPEATABLE_METHODS = ("PUT", "DELETE")


class Verdict(NamedTuple):
    effect: str
    single_shot: bool = False  # making the call twice does not come to the same as making it once
    needs_approval: bool = False


_BUILT_IN_TASKS = {
    **dict.fromkeys(("no.op", "simple.exception.handler", "resilience.handler"), Verdict("none")),
    "v1.redis.persist.model": Verdict("write"),
    "v1.redis.retrieve.model": Verdict("write", single_shot=True),  # loading a record removes it
}


class Write(NamedTuple):
    """A call that needs approval. A method or a host that only the run will show is None."""

    node: str
    target: str
    method: str | None = None
    host: str | None = None
    is_http: bool = True
    inside: str = ""  # the sub-graph or flow that makes the call for `node`

    def __str__(self) -> str:
        place = f"node {self.node}, in {self.inside}" if self.inside else f"node {self.node}"
        if not self.is_http:
            return f"task {self.target} ({place})"
        caller = "task" if self.target == HTTP_TASK else "Provider"
        host = self.host or "an unknown host"
        return f"{self.method or 'Any method to'} {host} ({caller} {self.target}, {place})"


def judge_http(method: str | None, host: str | None, declared: str | None) -> Verdict:
    reads = method in _READING_METHODS
    effect = declared if declared in EFFECTS else "read" if reads else "write"
    if effect in ("none", "read"):
        return Verdict(effect)
    writes = effect == "write" or not reads
    return Verdict(effect, method not in _REPEATABLE_METHODS, writes and not is_loopback(host))


def judge_task(name: str, declared: str | None) -> Verdict:
    if declared in EFFECTS:
        return Verdict(declared, declared in ("write", "human"), declared == "write")
    return _BUILT_IN_TASKS.get(name, Verdict("read"))


def is_write(call: Call, task_effect: Callable[[str], str | None]) -> Write | None:
    """A graph or a flow is no write itself: each call inside it comes here in its turn."""
    if call.http is not None:
        host = host_of(call.http.url)
        if judge_http(call.http.method, host, call.effect).needs_approval:
            return Write(call.node, call.target, call.http.method, host)
    elif call.kind == "task" and judge_task(call.target, task_effect(call.target)).needs_approval:
        return Write(call.node, call.target, is_http=False)
    return None


def is_remote(call: Call) -> bool:
    return call.http is not None and not is_loopback(host_of(call.http.url))


def host_of(url: str) -> str | None:
    """The host as the HTTP client reads it; None for whatever the client would refuse."""
    try:
        return split_url(url)[0].host
    except Problem:
        return None


def is_loopback(host: str | None) -> bool:
    """By spelling alone: a name that resolves to loopback today may not tomorrow."""
    try:
        return host in ("localhost", "::1") or ipaddress.IPv4Address(host or "").is_loopback
    except ValueError:
        return False
