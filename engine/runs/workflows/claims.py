"""Taking a turn at one workflow, and the states in which it can be left.

A claim changes nothing that matters: the record stays where it is, and the status under the lease says "waiting".
So whenever a process dies, the workflow is at its pause as soon as the lease has run out.

A wake-up is kept twice. `details["wake_ms"]` is the one that the workflow will accept, and only a claim changes it.
`Status.wake_ms` says that it has yet to be fired, and whoever fires it may unset that with no claim.
"""

from __future__ import annotations

import asyncio
import random
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from engine.base.errors import Problem
from engine.base.values import Value
from engine.runs.workflows import conflicts
from engine.runs.workflows.ledger import Entry, notes_of
from engine.runs.workflows.moving import require_not_left
from engine.runs.workflows.service import Workflows
from engine.workspace.stores.store import (
    LEASE_MS,
    NEEDS_DECISION,
    RUNNING,
    UNDER_WAY,
    WAITING,
    Key,
    Notes,
    Saved,
    Status,
    Store,
)

_RENEW_EVERY_S = LEASE_MS / 4000
_FIRST_POLL_S, _LONGEST_POLL_S = 0.005, 0.1
STORE_RETRY_S = 0.25
_LONGEST_OUTAGE_S = 3_600
_CLOCK_SLACK_MS = 1_000
_DAY_MS = 86_400_000
_GRACE_MS = 60_000  # to repeat a call that failed just as its record was about to expire

# Judges a workflow whose turn has come, and raises Problem to refuse it. It is told if it changed during the wait.
Admit = Callable[[Store, Saved, bool], None]


class Pause(NamedTuple):
    """What is to be saved."""

    record: dict[str, Value]
    ttl_s: int
    wake_after_ms: int | None = None


async def take_turn(workflows: Workflows, session: str | None, key: Key, wait_ms: float, admit: Admit) -> Claim:
    store, queue = workflows.store(session), workflows.queue(session, key)
    began, waited = time.monotonic(), queue.locked()
    deadline, pause_s = began + wait_ms / 1000, _FIRST_POLL_S
    try:
        async with asyncio.timeout(max(wait_ms, 1) / 1000):
            await queue.acquire()
    except TimeoutError:
        raise conflicts.busy(key) from None
    try:
        while True:
            saved = await store.read(key)
            if saved.state != RUNNING:
                if session is None:
                    await require_not_left(workflows, saved)
                since_ms = saved.now_ms - (time.monotonic() - began) * 1000 - _CLOCK_SLACK_MS
                admit(store, saved, waited and saved.status is not None and saved.status.since_ms >= since_ms)
                if taken := await _claim(workflows, store, saved):
                    return Claim(workflows, store, queue, saved, *taken)
            waited = True
            if (left_s := deadline - time.monotonic()) <= 0:
                raise conflicts.busy(key)
            await asyncio.sleep(min(pause_s * random.uniform(0.5, 1), left_s))
            pause_s = min(pause_s * 2, _LONGEST_POLL_S)
    except BaseException:
        queue.release()
        raise


async def _claim(workflows: Workflows, store: Store, saved: Saved) -> tuple[Saved, Notes] | None:
    if saved.status is not None and saved.state in UNDER_WAY:
        status = saved.status
        details = {"since_ms": status.since_ms, "expires_ms": status.expires_ms} | status.details
        claimed = Status(status.state, saved.now_ms, status.node, details=details, wake_ms=status.wake_ms)
    else:
        claimed = Status(WAITING, saved.now_ms, details={"previous": saved.state} if saved.state else {})
    taking = workflows.start(store.claim(saved, claimed))

    async def give_back() -> None:
        if taken := await taking:
            await store.close(taken[0], saved.status, saved.record, taken[1])

    try:
        return await asyncio.shield(taking)
    except asyncio.CancelledError:
        workflows.start(give_back())
        raise


class Claim:
    """It renews itself until it is closed. Its methods must not be cancelled: see `Workflows.complete`."""

    def __init__(
        self, workflows: Workflows, store: Store, queue: asyncio.Lock, before: Saved, held: Saved, notes: Notes
    ) -> None:
        assert held.status is not None
        self.key, self.store, self.before, self.notes = held.key, store, before, notes
        self.status = held.status
        self._workflows = workflows
        self._queue = queue
        self._held = held
        self._taken_at = time.monotonic()
        self._is_closed = False
        self._renew_later()

    async def note(self, entries: Iterable[Entry], durable: bool = False) -> None:
        if not await self.store.renew(self._held, notes_of(entries), durable):
            raise conflicts.claim_lost(self.key)

    async def pause(self, pause: Pause, entries: list[Entry], *, is_woken: bool = False, **details: Any) -> Status:
        """If the store fails, the claim is still held."""
        now_ms, node = self._now_ms(), pause.record.get("node")
        node = node if type(node) is str else None
        since_ms = max(now_ms, self.status.details.get("since_ms", 0) + 1)  # so that no two pauses share one
        details |= {"ttl_s": pause.ttl_s, "since_ms": since_ms, "expires_ms": now_ms + pause.ttl_s * 1000}
        wake_ms = None
        if pause.wake_after_ms is not None:
            wake_ms = details["wake_ms"] = now_ms + pause.wake_after_ms
            earlier_ms = self.status.details.get("wake_ms")
            # A call that got no further than the same pause must not put the wake-up off.
            if node == self.status.node and not is_woken and earlier_ms is not None and earlier_ms < wake_ms:
                wake_ms, details["wake_ms"] = self.status.wake_ms, earlier_ms
        status = self._waiting(node, details, entries, wake_ms)
        await self._close(status, self.store.encode(pause.record), entries)
        return status

    async def end(self, state: str, entries: list[Entry], **details: Any) -> None:
        """If the store fails, the claim is still held."""
        now_ms = self._now_ms()
        details = {"once": self.status.details.get("once")} | details
        status = Status(state, now_ms, self.status.node, None, self._forget_ms(now_ms, details), details)
        await self._close(status, None, entries)

    async def release(self, entries: list[Entry], decision: dict[str, Any] | None, *, afresh: bool = False) -> None:
        """Leave it at its pause. With `afresh`, its time to live starts again, and an overdue wake-up is due anew."""
        now_ms, record = self._now_ms(), self._held.record
        details: dict[str, Any] = {"since_ms": self.status.since_ms, **self.status.details, "decision": decision}
        ttl_ms = details.get("ttl_s", _GRACE_MS // 1000) * 1000
        if record is None:  # a first run, which has no ttl yet
            details["expires_ms"] = self._forget_ms(now_ms, {})
        elif details["expires_ms"] is not None:
            left_ms = max(ttl_ms, _GRACE_MS) if afresh else min(ttl_ms, _GRACE_MS)
            details["expires_ms"] = max(details["expires_ms"], now_ms + left_ms)
        wake_ms = self.status.wake_ms
        if afresh and "wake_ms" in details:  # the call that failed may have been the wake-up, which nobody can repeat
            wake_ms = details["wake_ms"] = max(details["wake_ms"], now_ms)
        status: Status | None = self._waiting(self.status.node, details, entries, wake_ms)
        if decision is not None:
            status = Status(NEEDS_DECISION, now_ms, self.status.node, details=details)
        elif record is None and not entries:  # it is as if the run had never been
            status = None if self.before.state in UNDER_WAY else self.before.status
        try:
            await self._close(status, record, entries)
        except Problem:
            if not self._is_closed and entries:
                self._workflows.start(self._close_once_the_store_is_back(status, record, notes_of(entries)))
            raise
        finally:
            self._stop()  # if the store failed, the lease runs out

    async def set_aside(
        self, entries: list[Entry], decision: dict[str, Any] | None, for_ms: int | None, details: dict[str, Any]
    ) -> None:
        """For a background run, which never expires. It is woken after `for_ms`, or else once it has been steered."""
        now_ms = self._now_ms()
        details = details | {"since_ms": now_ms, "expires_ms": None, "decision": decision, "wake_ms": now_ms}
        wake_ms = None if for_ms is None else now_ms + for_ms
        status = Status(NEEDS_DECISION if decision else WAITING, now_ms, details=details, wake_ms=wake_ms)
        await self._close(status, None, entries)

    def abandon(self) -> None:
        """Renew it no more."""
        self._stop()

    async def release_unchanged(self) -> None:
        try:
            await self.store.close(self._held, self.before.status, self._held.record, self.notes)
        finally:
            self._stop()

    def _waiting(self, node: str | None, details: dict[str, Any], entries: list[Entry], wake_ms: int | None) -> Status:
        """With a write in doubt it never expires, since it would then start afresh and send that write again."""
        expires_ms = None if any(entry.needs_decision for entry in entries) else details["expires_ms"]
        forget_ms = expires_ms and self._forget_ms(expires_ms, details)
        return Status(WAITING, details["since_ms"], node, expires_ms, forget_ms, details, wake_ms)

    def _forget_ms(self, ended_ms: int, details: dict[str, Any]) -> int:
        limits = self._workflows.workspace.limits
        days = limits.once_workflow_days if details.get("once") else limits.ended_workflow_days
        return ended_ms + min(days, 1_000_000) * _DAY_MS

    async def _close(self, status: Status | None, record: bytes | None, entries: list[Entry]) -> None:
        closed = await self.store.close(self._held, status, record, notes_of(entries))
        self._stop()
        if closed != "closed":
            raise conflicts.claim_lost(self.key) if closed == "claim-lost" else conflicts.record_changed(self.key)

    async def _close_once_the_store_is_back(self, status: Status | None, record: bytes | None, notes: Notes) -> None:
        """Only this process knows the answers that it could not note. If another call comes first, nothing changes."""
        until = time.monotonic() + _LONGEST_OUTAGE_S
        while time.monotonic() < until:
            await asyncio.sleep(STORE_RETRY_S)
            with suppress(Problem):
                await self.store.close(self._held, status, record, notes)
                return

    def _stop(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            self._renewal.cancel()
            self._queue.release()

    def _renew_later(self) -> None:
        loop = asyncio.get_running_loop()
        self._renewal = loop.call_later(_RENEW_EVERY_S, lambda: self._workflows.start(self._renew()))

    async def _renew(self) -> None:
        with suppress(Problem):  # the store may be back in time; if not, the next note says so
            await self.store.renew(self._held, {})
        if not self._is_closed:
            self._renew_later()

    def _now_ms(self) -> int:
        """By the store's clock, which all servers share."""
        held_ms = int((time.monotonic() - self._taken_at) * 1000) if self._workflows.clock_runs else 0
        return self._held.now_ms + held_ms
