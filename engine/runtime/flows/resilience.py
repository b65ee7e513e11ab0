"""`resilience.handler`, which decides between trying again, giving up and taking another way."""

from __future__ import annotations

import math
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from engine.base.text_forms import text_form
from engine.base.values import Value, kind_of
from engine.runtime.flows.definition import RESILIENCE_TASK
from engine.runtime.flows.state import as_int
from engine.runtime.ports import Answer

if TYPE_CHECKING:
    from engine.runtime.run import Run

_PROCEED, _GIVE_UP, _ALTERNATIVE = 1, 2, 3
_FLOORS = {
    "status": 200,
    "attempt": 0,
    "cumulative": 0,
    "max_attempts": 1,
    "delay": 10,
    "backoff_trigger": 1,
    "backoff_seconds": 1,
}


async def answer_resilience(run: Run, body: Value, pause: Callable[[int], Awaitable[None]]) -> Answer:
    if type(body) is dict:
        result, delay_ms = _decide(body, run)
        answer = Answer(200, result)
    else:
        answer, delay_ms = Answer(400, f"{RESILIENCE_TASK} takes a map, not {kind_of(body)}"), 0
    await pause(delay_ms)  # even for 0 ms: a loop that never waits would never meet its deadline
    return answer


def _decide(body: dict[str, Value], run: Run) -> tuple[dict[str, Value], int]:
    """The result, and the ms to wait before giving it."""
    given = {key: max(floor, as_int(body.get(key))) for key, floor in _FLOORS.items()}
    status, cumulative = given["status"], given["cumulative"]
    if "backoff" in body:
        until, now = as_int(body["backoff"], 64), run.now_ns() // 1_000_000
        if until > now:
            return _backing_off(until, now), 0
        cumulative = 0
    if status == 200:
        return {"decision": _PROCEED, "cumulative": cumulative}, 0
    if "backoff_trigger" in body and "backoff_seconds" in body:
        cumulative += 1
        if cumulative > given["backoff_trigger"]:
            now = run.now_ns() // 1_000_000
            return _backing_off(now + given["backoff_seconds"] * 1000, now), 0
    attempt = given["attempt"] + 1
    counts = {"attempt": attempt, "cumulative": cumulative}
    if attempt > given["max_attempts"]:
        message = text_form(body.get("message", "Runtime exception"))
        return {**counts, "decision": _GIVE_UP, "status": status, "message": message}, 0
    decision = _ALTERNATIVE if _is_listed(status, text_form(body.get("alternative", ""))) else _PROCEED
    return {**counts, "decision": decision}, given["delay"] if attempt > 1 else 0


def _backing_off(until: int, now: int) -> dict[str, Value]:
    message = f"Calls are paused after repeated failures; try again in {math.ceil((until - now) / 1000)} s"
    return {"decision": _GIVE_UP, "status": 503, "message": message, "backoff": until}


def _is_listed(status: int, statuses: str) -> bool:
    """Whether the status is in a list such as `404, 410-420`."""
    ranges = (sorted(map(as_int, entry.split("-", 1))) for entry in statuses.split(","))
    return any(200 < ends[0] <= status <= ends[-1] for ends in ranges)
