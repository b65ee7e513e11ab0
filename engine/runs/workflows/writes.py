"""Which calls a workflow must not make twice, and what an answer says about one."""

import hashlib
import json
from typing import Any, Literal

from engine.base.errors import clip
from engine.base.exact_json import dump_exact, load_exact
from engine.base.masking import Masker
from engine.base.previews import preview
from engine.base.text_forms import quoted
from engine.base.values import Value
from engine.runtime.call_kinds import ASYNC_START, effect_of_call
from engine.runtime.ports import Answer, Call
from engine.workspace.adapters.builtin_tasks import BUILT_IN_TASKS
from engine.workspace.workspace import Workspace

Danger = Literal["harmless", "repeatable", "single-shot"]
SUCCEEDED, REFUSED, UNKNOWN = "succeeded", "refused", "unknown"

# These say how a request travels, not what it asks for, and may well differ when it is repeated.
_INCIDENTAL_HEADERS = frozenset({"x-ttl", "authorization", "cookie", "traceparent", "tracestate", "x-return-path"})


def danger_of(call: Call, workspace: Workspace) -> Danger:
    """From the table of kinds of call. Unlike approval, this counts loopback, and a task that declares nothing."""

    def task_effect(name: str) -> str | None:
        is_ours = name in BUILT_IN_TASKS and not workspace.config.defines_task(name)
        return workspace.task_effect(name) or (None if is_ours else "write")

    effect = effect_of_call(call, task_effect)
    if effect.effect in ("none", "read"):
        return "harmless"
    headers = call.http.headers if call.http else call.headers
    if call.kind == "task" and workspace.ports.outside.is_tool(call.target):
        headers = {}  # a tool is sent none, so a key among them protects nothing
    has_key = any(name.lower() == "idempotency-key" and text.strip() for name, text in headers.items())
    return "single-shot" if effect.single_shot and not has_key else "repeatable"


def outcome_of(answer: Answer) -> str:
    if not answer.failed:
        return SUCCEEDED
    return REFUSED if answer.was_refused else UNKNOWN


def fingerprint(target: str, request: dict[str, Value], masker: Masker) -> str:
    """Secrets are masked first, so that one which has been rotated does not make it another request."""
    headers = {name.lower(): text for name, text in request.get("headers", {}).items()}
    asked = request | {"headers": {name: text for name, text in headers.items() if name not in _INCIDENTAL_HEADERS}}
    named = asked if "url" in asked else [target, asked]  # a Provider's name is no part of what it sends
    return hashlib.sha256(json.dumps(dump_exact(masker.mask(named)), sort_keys=True).encode()).hexdigest()[:32]


def description(call: Call, masker: Masker) -> str:
    if call.kind == ASYNC_START:
        return clip(f"the start of {call.target}", 200)
    return clip(masker.text(f"{call.http.method} {call.http.url}" if call.http else f"task {call.target}"), 200)


def start_of_body(call: Call, masker: Masker) -> str:
    body = call.request()["body"]
    return quoted(masker.mask(preview(body)), 200) if body else ""


def packed(answer: Answer, masker: Masker) -> dict[str, Any]:
    """As JSON. Secrets are masked, unless the answer could then not be given back exactly."""
    exact = answer.to_json() | ({"repeated": answer.repeated} if answer.repeated else {})
    dumped = dump_exact(exact)
    if masker and (masked := masker.mask(exact)) != exact and dump_exact(masker.unmask(masked)) == dumped:
        return {"masked": dump_exact(masked)}
    return {"exact": dumped}


def unpacked(stored: dict[str, Any], masker: Masker) -> Answer:
    fields = load_exact(stored["exact"]) if "exact" in stored else masker.unmask(load_exact(stored["masked"]))
    repeated = fields.get("repeated", {})
    return Answer(fields["status"], fields["body"], fields["headers"], repeated=repeated, is_recalled=True)
