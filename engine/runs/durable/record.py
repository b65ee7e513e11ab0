"""A background run in the workflow store: an attempt that also notes its reads, and at last its answer.

With the reads on record, a run that begins again takes the same way as before, and so comes to the same writes.
"""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import closing
from dataclasses import replace
from typing import Any

from engine.base.errors import Problem
from engine.runs import run_ids
from engine.runs.workflows import conflicts, writes
from engine.runs.workflows.attempt import Attempt
from engine.runs.workflows.claims import STORE_RETRY_S, Claim, take_turn
from engine.runs.workflows.ledger import KEPT, Entry, Ledger, writes_among
from engine.runs.workflows.service import Workflows
from engine.runtime.ports import Answer, Call
from engine.workspace.stores.store import CANCELLED, FINISHED, NEEDS_DECISION, WAITING, Saved, Store

RESULT = "result"
_READ = "read "  # starts the name of a note on what the run was told
_MOMENT_MS = 100
_WRITES_SHOWN = 20


class RunAttempt(Attempt):
    def __init__(self, workflows: Workflows, claim: Claim) -> None:
        super().__init__(workflows, claim, once=False, is_woken=False)
        self.details = claim.status.details
        self.cid: str | None = self.details.get("cid")  # of the request
        self.within: list[Attempt] = []  # at the workflows that the run has called
        self.waits_for_store = True
        self._kept = {entry.fingerprint: entry for entry in self._noted if entry.outcome == KEPT}
        self._reads: Counter[str] = Counter()
        self._room = workflows.workspace.limits.kept_read_bytes - sum(map(len, claim.notes.values()))

    @property
    def decision(self) -> dict[str, Any] | None:
        return self._decision

    def recall(self, name: str) -> dict[str, Any] | None:
        return self._kept[name].answer if name in self._kept else None

    async def keep(self, name: str, content: dict[str, Any]) -> None:
        """Raises Problem unless it is on the disk. After `settle`, it is saved when the run is set aside."""
        self.keep_with_next_note(name, content)
        self._has_unnoted_write = True
        await self._in_turn(self._flush)

    def keep_with_next_note(self, name: str, content: dict[str, Any] | None) -> None:
        """With None, there is nothing to recall under that name any more."""
        self._unnoted[self._entry_for(name, content)] = None

    def name_next_read(self, question: str) -> str:
        """The same question may be asked many times, as when polling, so each time has a note of its own."""
        self._reads[question] += 1
        return f"{_READ}{question} {self._reads[question]}"

    async def read(self, question: str, send: Callable[[], Awaitable[Answer]]) -> Answer:
        masker, name = self._workflows.workspace.masker, self.name_next_read(question)
        if earlier := self.recall(name):
            return writes.unpacked(earlier, masker)
        answer = await send()
        if answer.veto is None and answer.delivery == "answered" and self._room > 0:
            packed = writes.packed(answer, masker)
            self._room -= len(str(packed))
            if self._room > 0:
                await self._note_if_possible(self._entry_for(name, packed))
        return answer

    async def end(self, result: dict[str, Any], state: str = FINISHED) -> None:
        """Nothing will be repeated, so of each write only its description stays."""
        first = self._ledger.add(0, "", None, is_child=False).number
        in_workflows = (entry for attempt in self.within for entry in attempt.writes_on_record)
        made = [
            *writes_among(self._noted),
            *(replace(entry, number=first + at) for at, entry in enumerate(in_workflows, 1)),
        ]
        entries = [replace(entry, answer=None, drawn={}, parent=0) for entry in made]
        entries.append(Entry(first, 0, "", None, False, RESULT, outcome=KEPT, answer=result))
        for_listings = {name: result[name] for name in ("status", "code") if name in result}
        await self._close(lambda: self._claim.end(state, entries, cid=self.cid, **for_listings))

    async def set_aside(self, for_ms: int | None, **details: Any) -> None:
        """Give up the claim. A server brings the run back after `for_ms`, or with None once it has been steered."""
        entries = sorted({*self._noted, *self._unnoted}, key=lambda entry: entry.number)
        await self._close(lambda: self._claim.set_aside(entries, self._decision, for_ms, details | {"cid": self.cid}))

    def forget_failures(self) -> None:
        """For a try that is meant to go differently: it reads afresh, and makes the writes that failed again."""
        for entry in self._noted:
            is_read = entry.outcome == KEPT and entry.fingerprint.startswith(_READ)
            if is_read or (entry.outcome in (writes.REFUSED, writes.UNKNOWN) and entry.followed_at is None):
                entry.answer = None

    async def _close(self, close: Callable[[], Awaitable[None]]) -> None:
        """While the store is down, only this process knows what was answered, so it waits for the store."""
        while True:
            try:
                return await self._in_turn(close)
            except Problem as problem:
                if problem.code == conflicts.TAKEN or not self.waits_for_store:
                    raise
            await asyncio.sleep(STORE_RETRY_S)

    def _keeps_answer(self, entry: Entry) -> bool:
        return entry.status != 0 or super()._keeps_answer(entry)

    def _has_answer(self, entry: Entry, call: Call) -> bool:
        """A workflow's caller repeats a call to have a failure tried again. Nobody asked for this attempt."""
        was_answered = entry.status != 0 and entry.answer is not None
        return (was_answered and not call.is_retry) or super()._has_answer(entry, call)

    async def _release(self) -> None:
        """The claim stays until the performer has said what becomes of the run."""
        if self._in_flight:
            await self._landed.wait()

    async def settle(self) -> None:
        """Send no more writes, and wait for those in flight."""
        self.has_failed = True
        await self._release()

    def close(self) -> None:
        """Let the claim lapse, if it is still held."""
        self._claim.abandon()

    def _entry_for(self, name: str, content: dict[str, Any] | None) -> Entry:
        if name not in self._kept:
            self._kept[name] = self._ledger.add(0, "", None, is_child=False)
        entry = self._kept[name]
        entry.outcome, entry.fingerprint, entry.answer = KEPT, name, content
        entry.drawn, self._newly_drawn = entry.drawn | self._newly_drawn, {}
        return entry


async def take_if_idle(workflows: Workflows, run_id: str, *states: str | None) -> RunAttempt | None:
    """A run's claim, if the run is in one of these states."""

    def admit(store: Store, saved: Saved, _: bool) -> None:
        if saved.state not in states:
            raise conflicts.busy(saved.key)

    key = run_ids.key_of(run_id)
    if (await workflows.store(None).read(key)).state not in states:
        return None
    try:
        attempt = RunAttempt(workflows, await take_turn(workflows, None, key, _MOMENT_MS, admit))
    except Problem as problem:
        if problem.code == conflicts.BUSY:
            return None
        raise
    attempt.waits_for_store = False
    return attempt


async def cancel_if_idle(workflows: Workflows, run_id: str) -> bool:
    """One that a process is running is that process's to end."""
    if attempt := await take_if_idle(workflows, run_id, None, WAITING, NEEDS_DECISION):
        with closing(attempt):
            await attempt.end({}, CANCELLED)
    return attempt is not None


def result_in(ledger: Ledger) -> dict[str, Any] | None:
    entries = ledger.entries.values()
    return next((entry.answer for entry in entries if entry.outcome == KEPT and entry.fingerprint == RESULT), None)


def writes_in(ledger: Ledger) -> dict[str, Any]:
    """How many took effect, how many were refused, and those in doubt."""
    sent = writes_among(ledger.entries.values())
    outcomes = Counter(entry.outcome for entry in sent)
    in_doubt = [entry.shown() for entry in sent if entry.outcome == writes.UNKNOWN]
    counts = {"writes_made": outcomes[writes.SUCCEEDED], "writes_refused": outcomes[writes.REFUSED]}
    return counts | {"writes_in_doubt": in_doubt[:_WRITES_SHOWN]}
