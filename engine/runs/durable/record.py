"""A background run in the workflow store: an attempt that also notes its reads, and at last its answer.

With the reads on record, a run that begins again takes the same way as before, and so comes to the same writes.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from engine.runs.workflows import writes
from engine.runs.workflows.attempt import Attempt
from engine.runs.workflows.claims import Claim
from engine.runs.workflows.ledger import KEPT, Entry, Ledger, has_acted, writes_among
from engine.runs.workflows.service import Workflows
from engine.runtime.ports import Answer
from engine.workspace.stores.store import FINISHED, Notes

RESULT = "result"
_READ = "read "
_WRITES_SHOWN = 20


class RunAttempt(Attempt):
    def __init__(self, workflows: Workflows, claim: Claim) -> None:
        super().__init__(workflows, claim, once=False, is_woken=False)
        self.details = claim.status.details
        self._kept = {entry.fingerprint: entry for entry in self._noted if entry.outcome == KEPT}
        self._reads: Counter[str] = Counter()
        self._room = workflows.workspace.limits.kept_read_bytes - sum(map(len, claim.notes.values()))

    @property
    def decision(self) -> dict[str, Any] | None:
        return self._decision

    def recall(self, name: str) -> dict[str, Any] | None:
        return self._kept[name].answer if name in self._kept else None

    async def keep(self, name: str, content: dict[str, Any]) -> None:
        """Raises Problem unless it is on the disk."""
        self._unnoted[self._entry_for(name, content)] = None
        self._has_unnoted_write = True
        await self._in_turn(self._flush)

    async def read(self, name: str, send: Callable[[], Awaitable[Answer]]) -> Answer:
        """The same question may be asked many times, as when polling, so each time has an answer of its own."""
        masker = self._workflows.workspace.masker
        self._reads[name] += 1
        name = f"{_READ}{name} {self._reads[name]}"
        if earlier := self.recall(name):
            return writes.unpacked(earlier, masker)
        answer = await send()
        if answer.veto is None and self._room > 0:
            packed = writes.packed(answer, masker)
            self._room -= len(str(packed))
            if self._room > 0:
                await self._note_if_possible(self._entry_for(name, packed))
        return answer

    async def end(self, result: dict[str, Any], state: str = FINISHED) -> None:
        """Nothing will be repeated, so of each write only its description stays."""

        async def step() -> None:
            made = [replace(entry, answer=None, drawn={}) for entry in writes_among(self._noted)]
            kept = self._entry_for(RESULT, result)
            outcome = {name: result[name] for name in ("status", "code") if name in result}  # for listings
            await self._claim.end(state, [*made, kept], **outcome)
            self.has_moved_on = True

        await self._in_turn(step)

    async def set_aside(self, for_ms: int | None, *, forget_reads: bool = False, **details: Any) -> None:
        """Give up the claim. A server brings the run back after `for_ms`, or with None once it has been steered."""

        async def step() -> None:
            for name, entry in self._kept.items():
                if forget_reads and name.startswith(_READ):
                    entry.answer = None
            await self._claim.set_aside(
                sorted(self._noted, key=lambda entry: entry.number), self._decision, for_ms, details
            )
            self.has_moved_on = True

        await self._in_turn(step)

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

    def _entry_for(self, name: str, content: dict[str, Any]) -> Entry:
        if name not in self._kept:
            self._kept[name] = self._ledger.add(0, "", None, is_child=False)
        entry = self._kept[name]
        entry.outcome, entry.fingerprint, entry.answer = KEPT, name, content
        entry.drawn, self._newly_drawn = entry.drawn | self._newly_drawn, {}
        return entry


def result_in(notes: Notes) -> dict[str, Any] | None:
    entries = Ledger(notes).entries.values()
    return next((entry.answer for entry in entries if entry.outcome == KEPT and entry.fingerprint == RESULT), None)


def writes_in(notes: Notes) -> dict[str, Any]:
    """How many took effect or may have, and those in doubt."""
    made = [entry for entry in writes_among(Ledger(notes).entries.values()) if has_acted(entry)]
    in_doubt = [entry.shown() for entry in made if entry.outcome == writes.UNKNOWN]
    return {"writes_made": len(made) - len(in_doubt), "writes_in_doubt": in_doubt[:_WRITES_SHOWN]}
