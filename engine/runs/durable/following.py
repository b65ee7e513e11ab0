"""Where a background run stands, and a person's word on it."""

from __future__ import annotations

import asyncio
import time
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from engine.base.errors import Problem
from engine.base.exact_json import load_exact
from engine.base.values import publish
from engine.language.timing import moment_text
from engine.runs import run_ids
from engine.runs.durable.ending import LOOK_AGAIN_MS
from engine.runs.durable.record import cancel_if_idle, result_in, take_if_idle, writes_in
from engine.runs.durable.service import DurableRuns, queue_of
from engine.runs.workflows import conflicts, steering, writes
from engine.runs.workflows.ledger import Ledger
from engine.runtime.ports import Answer
from engine.workspace.stores.store import (
    CANCELLED,
    ENDED,
    FINISHED,
    NEEDS_DECISION,
    RUNNING,
    WAITING,
    Key,
    Saved,
    Store,
)

QUEUED, CANCELLING = "queued", "cancelling"
LONGEST_WAIT_S = 300

_FIRST_POLL_S, _LONGEST_POLL_S = 0.02, 0.5
_CANCEL_WAIT_S = 5
_NOT_IN_THIS_QUEUE = (
    "The queue here does not hold its request. It goes on only if a server with its queue starts: that of another "
    "machine, or from before a restore or a change of store. Otherwise cancel it."
)


@dataclass(slots=True)
class Standing:
    run_id: str
    state: str
    since_ms: int | None = None
    answer: Answer | None = None
    for_caller: Answer | None = None  # in its place, where the caller is no author
    told: dict[str, Any] = field(default_factory=dict)  # the rest of what `call_graph` would have said
    details: dict[str, Any] = field(default_factory=dict)  # for authors and operators

    @property
    def is_settled(self) -> bool:
        """Whether waiting is of no use."""
        return self.state in (FINISHED, CANCELLED, NEEDS_DECISION)

    def outline(self) -> dict[str, Any]:
        outline = {"run_id": self.run_id, "graph_id": run_ids.graph_of(self.run_id), "state": self.state}
        return outline | ({"since": moment_text(self.since_ms)} if self.since_ms else {})

    def particulars(self) -> dict[str, Any]:
        return {name: part for name, part in self.details.items() if part}

    def report(self) -> dict[str, Any]:
        """Not yet masked. A run that has finished has the fields of `call_graph`."""
        answer = self.answer
        ended = {"status": answer.status, "body": publish(answer.body), "headers": answer.headers} if answer else {}
        return {"ok": not (answer and answer.failed), **self.outline(), **ended, **self.told, **self.particulars()}


async def follow(runs: DurableRuns, run_id: str, wait_s: float = 0) -> Standing:
    """Waits up to so long for the run to settle."""
    until, pause_s = time.monotonic() + min(wait_s, LONGEST_WAIT_S), _FIRST_POLL_S
    while True:
        saved, standing = await _look(runs, run_id)
        if standing.is_settled or (left_s := until - time.monotonic()) <= 0:
            break
        await asyncio.sleep(min(pause_s, left_s))
        pause_s = min(pause_s * 1.5, _LONGEST_POLL_S)
    if saved.status is not None:
        await _add_notes(runs, saved, standing)
    return standing


async def cancel(runs: DurableRuns, run_id: str) -> Standing:
    """Its calls in flight are answered first, so it may still be `cancelling`. One that has ended stays as it is."""
    _, standing = await _look(runs, run_id)
    if standing.state not in ENDED:
        queue = await runs.queue()
        await queue.cancel(run_id)
        runs.stop_if_taken({run_id})
        # A run that is set aside is not the queue's to cancel. Nor may it be brought back.
        if (
            await cancel_if_idle(runs.runner.workflows, run_id)
            and (await queue.standings([run_id])).get(run_id) == "set-aside"
        ):
            await queue.forget([run_id])
    return await follow(runs, run_id, _CANCEL_WAIT_S)


async def steer(runs: DurableRuns, run_id: str, action: str, **decision: Any) -> dict[str, Any]:
    """Takes the arguments of `steer_workflow`. A run goes on by itself afterwards, since its request is kept."""
    others = {name: decision.pop(name, None) for name in ("graph_id", "cid", "index", "session")}
    if action == "clear" or any(part for name, part in others.items() if name != "graph_id"):
        fix = "Give run_id alone, with retry, skip or cancel."
        raise Problem("bad-argument", "A background run has no cid, index or session, and cannot be cleared", fix)
    if action == "cancel":
        standing = await cancel(runs, run_id)
        if standing.state == FINISHED:
            raise Problem("run-ended", f"Run {run_id} has finished already", "follow_run gives its answer.", status=409)
        return standing.outline() | standing.particulars()
    saved, standing = await _look(runs, run_id)
    if standing.state != NEEDS_DECISION:
        message = f"Run {run_id} is {standing.state}, and waits for no decision"
        raise Problem("bad-argument", message, "follow_run shows where it stands.", status=409)
    key = _awaited(saved) or saved.key
    done = await steering.steer_workflow(runs.runner.workflows, key.graph, key.cid, action, index=key.item, **decision)
    standing = await follow(runs, run_id)
    onward = (
        "Decide on the next write." if standing.state == NEEDS_DECISION else "It goes on: follow_run gives its answer."
    )
    return standing.outline() | standing.particulars() | {"decided": done.get("decided"), "next": onward}


async def look_again(runs: DurableRuns, saved: Saved) -> None:
    """At a run that was set aside, and whose time has come."""
    run_id, store, queue = saved.key.cid, runs.runner.workflows.store(None), await runs.queue()
    in_queue = (await queue.standings([run_id])).get(run_id)
    if in_queue == "set-aside" and await _open_question(store, saved) is None:
        await queue.bring_back(queue_of(run_id), run_id)
        await store.clear_wakeup(saved)
    elif attempt := await take_if_idle(runs.runner.workflows, run_id, WAITING):
        # Only the oldest that are due are fetched, so one that stayed due would keep others from being seen.
        with closing(attempt):
            await attempt.set_aside(LOOK_AGAIN_MS, **attempt.details)


async def _look(runs: DurableRuns, run_id: str) -> tuple[Saved, Standing]:
    """The queue is asked only about a run that has not ended. What a crash left half done is finished on the way."""
    if not run_ids.is_background(run_id):
        raise run_ids.unknown_run(run_id)
    store = runs.runner.workflows.store(None)
    saved = await store.read(run_ids.key_of(run_id))
    in_queue = None
    if saved.state not in ENDED and (saved.state is not None or runs.may_hold_runs):
        in_queue = (await (await runs.queue()).standings([run_id])).get(run_id)
        if in_queue == "cancelled":
            await cancel_if_idle(runs.runner.workflows, run_id)
        saved = await store.read(saved.key)
    standing = Standing(run_id, QUEUED, saved.status.since_ms if saved.status else None)
    if saved.state in ENDED:
        standing.state = CANCELLED if saved.state == CANCELLED else FINISHED
    elif saved.state is None and in_queue in (None, "over"):
        raise run_ids.unknown_run(run_id)
    elif in_queue == "cancelled":
        standing.state = CANCELLING
    elif saved.state == RUNNING:
        standing.state = RUNNING
    elif question := await _open_question(store, saved):
        standing.state, standing.details = NEEDS_DECISION, question
    elif in_queue in (None, "over"):
        standing.details["note"] = _NOT_IN_THIS_QUEUE
    elif saved.status is not None and in_queue == "set-aside":
        details, due_ms = saved.status.details, saved.status.wake_ms
        if due_ms and due_ms > saved.now_ms and not _awaited(saved):
            standing.state = WAITING
            standing.details = {
                "tries": details.get("tries"),
                "last_status": details.get("status"),
                "next_try": moment_text(due_ms),
            }
        else:
            await (await runs.queue()).bring_back(queue_of(run_id), run_id)
    return saved, standing


async def _add_notes(runs: DurableRuns, saved: Saved, standing: Standing) -> None:
    ledger, masker = Ledger(await runs.runner.workflows.store(None).notes(saved.key)), runs.workspace.masker
    standing.details |= writes_in(ledger)
    if standing.state in (RUNNING, CANCELLING):  # a write in flight would look like one in doubt
        del standing.details["writes_in_doubt"]
    standing.details["cid"] = saved.status and saved.status.details.get("cid")
    if standing.state == FINISHED and (result := result_in(ledger)):
        standing.answer = writes.unpacked(result["answer"], masker)
        standing.for_caller = writes.unpacked(result.get("for_caller", result["answer"]), masker)
        standing.told = load_exact(result["told"])


async def _open_question(store: Store, saved: Saved) -> dict[str, Any] | None:
    """The decision that the run waits for: its own, or that of a workflow that it called."""
    awaited = _awaited(saved)
    asking = saved if awaited is None else await store.read(awaited)
    if asking.state != NEEDS_DECISION or asking.status is None:
        return None
    assert saved.status is not None
    return {"decision": asking.status.details["decision"], "workflow": saved.status.details.get("waits_for")}


def _awaited(saved: Saved) -> Key | None:
    workflow = saved.status and saved.status.details.get("waits_for")
    return conflicts.key_in(workflow) if workflow else None
