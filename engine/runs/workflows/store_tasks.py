"""The two built-in store tasks, for callers that hold no claim: graph.task, flows, and a pause with no resume."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from engine.base.errors import Problem
from engine.base.text_forms import quoted
from engine.base.values import Value, without_nulls
from engine.runs.workflows import conflicts
from engine.runs.workflows.claims import Claim, Pause, take_turn
from engine.runs.workflows.ledger import Ledger
from engine.runs.workflows.service import Workflows
from engine.runtime.deadlines import DEFAULT_TTL_MS
from engine.runtime.ports import Answer, Call
from engine.runtime.scopes import PERSIST_TASK, RETRIEVE_TASK, Terms
from engine.workspace.adapters.python_values import to_python
from engine.workspace.stores.store import CANCELLED, NEEDS_DECISION, RUNNING, Key, Saved, Store, store_failure

STORED = Answer(200, {"stored": True})

_LONGEST_TTL_S = 2**40  # beyond any clock, and within what SQLite and Redis can add to one
_MARGIN_MS = 1_000  # a wait for a turn ends this long before the call's deadline, so that it can say why


class Request(NamedTuple):
    key: Key
    record: dict[str, Value]
    ttl_s: int


def request_in(call: Call) -> Request:
    expected = "put" if call.target == PERSIST_TASK else "get"
    if (given := call.headers.get("type")) != expected:
        message = f"{call.target} needs the header type={expected}, not {quoted(given)}"
        raise Problem("bad-record", message, f"Use {PERSIST_TASK} to suspend and {RETRIEVE_TASK} to resume.")
    record = to_python(without_nulls(call.body)) if type(call.body) is dict else {}
    for name in ("cid", "graph", *(["index"] if "index" in record else [])):
        if type(record.get(name)) is not str or not record[name].strip():
            raise Problem("bad-record", f"The record's {name} is {quoted(record.get(name))}", "Give non-blank text.")
    ttl = record.get("ttl") if expected == "put" else 1
    if type(ttl) is not int or ttl < 1:
        raise Problem("bad-record", f"The record's ttl is {quoted(ttl)}", "Give whole seconds, 1 or more.")
    return Request(Key(record["graph"], record["cid"], record.get("index", "")), record, min(ttl, _LONGEST_TTL_S))


async def perform(
    workflows: Workflows, session: str | None, call: Call, require_free: Callable[[Key], None] = lambda key: None
) -> Answer:
    try:
        key, record, ttl_s = request_in(call)
        require_free(key)
        wait_ms = max(call.deadline_ms, DEFAULT_TTL_MS) - _MARGIN_MS  # a shorter deadline cuts the call itself short
        if call.target == RETRIEVE_TASK:
            return Answer(200, await _take(workflows, session, key, wait_ms))
        await put(workflows, session, key, Pause(record, ttl_s), wait_ms)
    except Problem as problem:
        return failure(problem)
    return STORED


def failure(problem: Problem) -> Answer:
    return Answer(problem.status if problem.status == 409 or problem.code == "bad-record" else 500, str(problem))


def require_no_decision(saved: Saved) -> None:
    if saved.state == NEEDS_DECISION and saved.status is not None:
        raise conflicts.needs_decision(saved.key, saved.status.details["decision"])


async def put(
    workflows: Workflows,
    session: str | None,
    key: Key,
    pause: Pause,
    wait_ms: float,
    terms: Terms | None = None,
    *,
    keep_any: bool = False,
) -> None:
    """Replace any record. graph.suspend gives `terms`, and never replaces one that its graph could not have loaded."""

    def admit(store: Store, saved: Saved, _: bool) -> None:
        require_no_decision(saved)
        if terms is None or saved.record is None or saved.status is None:
            return
        is_stranded = not (terms.can_resume or saved.status.details.get("is_replaceable"))
        if keep_any or is_stranded or terms.misfit(saved.status.node):
            fix = "Deploy a graph that can resume it, or cancel it with steer_workflow."
            raise store_failure(f"The {key} is already waiting, and this run did not load its record", fix)

    claim = await take_turn(workflows, session, key, wait_ms, admit)
    entries = list(Ledger(claim.notes).entries.values())
    once, is_replaceable = claim.status.details.get("once"), terms is None or not terms.can_resume
    await workflows.complete(closing(claim, claim.pause(pause, entries, once=once, is_replaceable=is_replaceable)))


async def _take(workflows: Workflows, session: str | None, key: Key, wait_ms: float) -> dict[str, Value]:
    """The record, removed in the same step."""
    saved = await workflows.store(session).read(key)
    if saved.record is None and saved.state != RUNNING:
        return {}
    record: dict[str, Value] = {}

    def admit(store: Store, saved: Saved, _: bool) -> None:
        nonlocal record
        require_no_decision(saved)
        record = {} if saved.record is None else store.decode(key, saved.record)

    claim = await take_turn(workflows, session, key, wait_ms, admit)
    entries = list(Ledger(claim.notes).entries.values())
    is_there = claim.before.record is not None
    await workflows.complete(closing(claim, claim.end(CANCELLED, entries) if is_there else claim.release_unchanged()))
    return record


async def closing(claim: Claim, change: Awaitable[object]) -> None:
    """Make the one change that the claim was taken for, and give the claim up even if that fails."""
    try:
        await change
    except Problem:
        await claim.release_unchanged()
        raise
