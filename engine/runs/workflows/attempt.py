"""One walk's time with a claim.

A write is noted as unknown before it is sent, and its outcome is noted afterwards. So wherever the process dies, the
ledger errs only towards asking a person.
"""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from engine.base.errors import Problem
from engine.base.values import Value
from engine.language.timing import moment_text
from engine.runs.workflows import conflicts, writes
from engine.runs.workflows.claims import Claim, Pause
from engine.runs.workflows.ledger import ANY_REQUEST, OPEN, Entry, Ledger, Match, has_acted, writes_among
from engine.runs.workflows.service import Workflows
from engine.runs.workflows.writes import REFUSED, SUCCEEDED, UNKNOWN
from engine.runtime.ports import Answer, Call
from engine.runtime.scopes import Scope
from engine.workspace.stores.store import FINISHED, NEEDS_DECISION, WAITING, Status

_LARGEST_LAST_ANSWER_WHEN_FULL = 200


@dataclass(eq=False, slots=True)
class Frame:
    """The attempt's own walk, or one child that is running within it."""

    attempt: Attempt
    scope: Scope
    outer: Frame | None = None
    entry: Entry | None = None
    displaced: Entry | None = None  # matters only if the child comes to write
    has_finished_a_workflow: bool = False
    writes: int = 0  # within it, leaving out those that were refused

    @property
    def number(self) -> int:
        return self.entry.number if self.entry else 0

    def children(self) -> Iterator[tuple[Frame, Entry]]:
        """This child, then each that it runs within."""
        frame: Frame | None = self
        while frame is not None and frame.entry is not None:
            yield frame, frame.entry
            frame = frame.outer

    def count_writes(self, change: int) -> None:
        for frame, _ in self.children():
            frame.writes += change

    def has_handled(self, node: str) -> bool:
        """Whether this node's failure, or that of a child around it, went to a handler."""
        if node in self.scope.handled:
            return True
        return self.outer is not None and self.entry is not None and self.outer.has_handled(self.entry.node)


class Attempt:
    def __init__(self, workflows: Workflows, claim: Claim, once: bool, is_woken: bool) -> None:
        self.key = claim.key
        self.has_moved_on = False  # it paused or finished
        self.has_failed = False
        self.standing: dict[str, Value] = _waiting(claim.status)
        self._workflows = workflows
        self._claim = claim
        self._once = once
        self._is_woken = is_woken
        self._pause = claim.status.node
        self._ledger = Ledger(claim.notes)
        self._noted = set(self._ledger.entries.values())
        self._unnoted: dict[Entry, None] = {}  # changes that go with the next note
        self._has_unnoted_write = False  # then that note must be durable
        self._draws: Counter[str] = Counter()
        self._newly_drawn: dict[str, Any] = {}
        self._refusals: dict[tuple[Frame, str], list[Entry]] = {}  # that no write has followed yet
        self._refused_under: dict[str, list[Entry]] = {}  # all of them, by the node of the attempt's own walk
        self._failed: dict[tuple[Frame, str, str], list[Entry]] = {}  # by node and fingerprint: a retry takes one up
        self._decision: dict[str, Any] | None = None
        self._could_not_pause = False
        self._turn = asyncio.Lock()  # one step with the store at a time, in order
        self._in_flight = 0
        self._landed = asyncio.Event()

    @property
    def writes_on_record(self) -> list[Entry]:
        return writes_among(self._ledger.entries.values())

    def half_done_by_a_call(self) -> Entry | None:
        """A write of a call that failed at this pause, and which its caller may yet repeat."""
        made = (entry for entry in self.writes_on_record if has_acted(entry) and not entry.by_wakeup)
        return next((entry for entry in made if entry.pause == self._pause), None)

    def drawn(self, name: str, fresh: Value) -> Value:
        self._draws[name] += 1
        name = f"{name} {self._draws[name]}"
        return self._ledger.drawn[name] if name in self._ledger.drawn else self._newly_drawn.setdefault(name, fresh)

    async def write(
        self, frame: Frame, call: Call, is_repeatable: bool, send: Callable[[Call], Awaitable[Answer]]
    ) -> Answer:
        masker = self._workflows.workspace.masker
        described = writes.description(call, masker)
        fingerprint = writes.fingerprint(call.target, call.request(), masker)
        failed = self._failed.setdefault((frame, call.node, fingerprint), [])
        if call.is_retry and failed:
            entry, displaced = self._take_up(frame, _surest(failed))
        else:
            entry, displaced = self._match(frame, call.node, fingerprint)
        frame.count_writes(1)
        if displaced is not None:
            await self._ask(conflicts.decision_on(displaced, described, call.node))
        if entry is not None and self._has_answer(entry, call):
            if entry.outcome != SUCCEEDED:
                failed.append(entry)
            return self._reuse(frame, entry)
        if entry is not None and entry.needs_decision:
            await self._ask(conflicts.decision_on(entry))
        await self.require_no_displacing(frame, described)
        entry = entry or self._ledger.add(frame.number, call.node, self._pause, is_child=False)
        # If the first sending is in doubt, a refusal of the second does not show that nothing happened.
        unsent = UNKNOWN if entry.outcome == UNKNOWN else REFUSED
        entry.node, entry.call, entry.fingerprint = call.node, described, fingerprint
        entry.is_repeatable, entry.answer, entry.followed_at = is_repeatable, None, None
        entry.body, entry.status, entry.by_wakeup = writes.start_of_body(call, masker), 0, self._is_woken
        self._in_flight += 1
        self._landed.clear()
        try:
            try:
                await self._announce(entry)
            except BaseException:
                entry.outcome = unsent
                raise
            answer = await send(call)
            outcome = writes.outcome_of(answer)
            entry.outcome = unsent if outcome == REFUSED else outcome
            entry.status = answer.status if answer.delivery == "answered" else 0
            entry.answer = writes.packed(answer, masker) if self._keeps_answer(entry) else None
        finally:
            self._in_flight -= 1
            if not self._in_flight:
                self._landed.set()
        if entry.outcome != SUCCEEDED:
            failed.append(entry)
        if entry.outcome == REFUSED:
            frame.count_writes(-1)
            self._refusals.setdefault((frame, call.node), []).append(entry)
            self._file_refusal(frame, entry)
        await self._note_if_possible(entry)
        return answer

    async def enter_child(self, frame: Frame, scope: Scope, node: str, target: str, request: Value) -> Frame | Answer:
        """The child's frame if it is to run, or else its recorded answer."""
        fingerprint = writes.fingerprint(target, request, self._workflows.workspace.masker)
        entry, displaced = self._match(frame, node, fingerprint)
        if entry is not None and entry.needs_decision:
            await self._ask(conflicts.decision_on(entry))
        if entry is not None and entry.fingerprint in (fingerprint, ANY_REQUEST) and self._ledger.has_answer(entry):
            self._ledger.use_all_within(entry)
            frame.count_writes(entry.wrote or entry.moved)
            return self._reuse(frame, entry)
        entry = entry or self._ledger.add(frame.number, node, self._pause, is_child=True)
        entry.node, entry.call, entry.fingerprint = node, f"the call of {target}", fingerprint
        entry.outcome, entry.answer, entry.moved, entry.by_wakeup = OPEN, None, False, self._is_woken
        self._unnoted[entry] = None
        return Frame(self, scope, frame, entry, displaced)

    async def leave_child(self, frame: Frame, answer: Answer) -> None:
        entry = frame.entry
        assert entry is not None
        entry.wrote = frame.writes > 0
        if not answer.failed or frame.has_finished_a_workflow:
            entry.outcome, entry.order = SUCCEEDED, self._ledger.next_order()
            entry.answer = writes.packed(answer, self._workflows.workspace.masker)
        elif answer.status < 500 and answer.status != 408:  # it paused again and refused the request
            entry.outcome = OPEN
        self._unnoted[entry] = None
        if entry.wrote or entry.moved:
            await self._note_if_possible(entry)

    async def require_no_displacing(self, frame: Frame, described: str) -> None:
        if displaced := next((each.displaced for each, _ in frame.children() if each.displaced), None):
            await self._ask(conflicts.decision_on(displaced, described))

    async def moving_child(self, frame: Frame, move: Callable[[], Awaitable[object]]) -> None:
        """Let a workflow within this frame pause or finish, after which running that child again would take it further.

        The two workflows cannot be saved in one step, so the child's call is in doubt until its answer is noted.
        """
        self._require_unfailed()
        before = {entry: (entry.outcome, entry.moved) for _, entry in frame.children()}
        for entry in before:
            entry.outcome, entry.moved, entry.is_repeatable = UNKNOWN, True, False
            self._unnoted[entry] = None
        try:
            if frame.entry is not None:
                await self._announce(frame.entry)
            await move()
        except Problem as problem:
            if problem.code != "store-failed":  # only a store across a network may have acted and not said so
                for entry, was in before.items():
                    entry.outcome, entry.moved = was
            raise

    async def pause(self, pause: Pause) -> None:
        async def step() -> None:
            self._require_unfailed()
            self._could_not_pause = True
            left = self._ledger.left_behind()  # a later attempt from here may yet repeat these
            status = await self._claim.pause(pause, left, is_woken=self._is_woken, once=self._once)
            self._moved_on(_waiting(status), left)

        await self._in_turn(step)

    def is_finished_by(self, answer: Answer) -> bool:
        """A first run that turns the request down without having written anything has started nothing."""
        is_over = self.has_moved_on or self.has_failed or self._could_not_pause
        return not is_over and (self._has_begun() or not answer.failed)

    def on_repeating(self) -> dict[str, Value]:
        """What a repeat of a failed attempt would meet. A write that is still in flight counts as uncertain."""
        if self.has_moved_on or not self.standing:
            return {}
        uncertain = sum(entry.needs_decision for entry in self._noted)
        return {"uncertain_writes": uncertain} if uncertain else {"can_repeat": True}

    def forget_refused_start(self) -> None:
        if not self._has_begun() and not self._in_flight:
            self._noted.clear()

    async def finish(self, answer: Answer) -> None:
        async def step() -> None:
            if self.has_moved_on:
                return
            self._require_unfailed()
            workspace, left = self._workflows.workspace, self._ledger.left_behind()
            stored = writes.packed(answer, workspace.masker)
            is_full = self._claim.store.is_short_of_space  # then finishing must free what it can
            fits = len(str(stored)) <= (
                _LARGEST_LAST_ANSWER_WHEN_FULL if is_full else workspace.limits.stored_run_bytes
            )
            await self._claim.end(FINISHED, left, once=self._once, answer=stored if fits else None)
            self._moved_on({"state": FINISHED}, left)

        await self._in_turn(step)

    def retry_refusals_under(self, node: str) -> None:
        """The graph gave up after this node's failure, so its refusals are to be tried again whatever followed."""
        for entry in self._refused_under.get(node, ()):
            entry.followed_at = None

    def fail(self) -> asyncio.Task[None] | None:
        """Leave the workflow at its pause, once the writes in flight have landed. Gives that step, if it is due now."""
        if self.has_moved_on or self.has_failed:
            return None
        self.has_failed = True
        releasing = self._workflows.start(self._release())
        return None if self._in_flight else releasing

    async def _release(self) -> None:
        if self._in_flight:
            await self._landed.wait()
        async with self._turn:
            if self.has_moved_on:
                return
            entries = sorted(self._noted, key=lambda entry: entry.number)
            if self._decision is not None:
                self.standing |= {"state": NEEDS_DECISION, "wakes": None}
            elif not entries and self._claim.before.record is None:
                self.standing = {}
            with suppress(Problem):  # the claim lapses instead, and the notes are already there
                await self._claim.release(entries, self._decision)

    def _keeps_answer(self, entry: Entry) -> bool:
        return entry.outcome != UNKNOWN

    def _has_answer(self, entry: Entry, call: Call) -> bool:
        return self._ledger.has_answer(entry)

    def _has_begun(self) -> bool:
        return self._claim.before.record is not None or any(map(has_acted, self._noted))

    def _match(self, frame: Frame, node: str, fingerprint: str) -> Match:
        self._require_unfailed()
        return self._ledger.match(frame.number, node, fingerprint, self._pause, not frame.scope.is_forked())

    def _take_up(self, frame: Frame, entry: Entry) -> Match:
        """All the tries of one write share its entry, so a later attempt finds how the write ended."""
        self._require_unfailed()
        if entry.outcome == UNKNOWN:
            entry.answer = None
        if entry in (refusals := self._refusals.get((frame, entry.node), [])):
            refusals.remove(entry)
        return Match(entry)

    def _reuse(self, frame: Frame, entry: Entry) -> Answer:
        assert entry.answer is not None
        if entry.outcome == REFUSED:
            self._file_refusal(frame, entry)
        return writes.unpacked(entry.answer, self._workflows.workspace.masker)

    def _file_refusal(self, frame: Frame, entry: Entry) -> None:
        outermost = [entry, *(child for _, child in frame.children())][-1]
        self._refused_under.setdefault(outermost.node, []).append(entry)

    async def _ask(self, decision: dict[str, Any]) -> None:
        self._decision = decision
        if releasing := self.fail():
            await asyncio.shield(releasing)
        raise conflicts.needs_decision(self.key, decision)

    async def _announce(self, entry: Entry) -> None:
        """Make it durable that this may be about to happen, with all that a repeat needs to get here the same way."""
        entry.outcome, entry.order = UNKNOWN, self._ledger.next_order()
        entry.drawn, self._newly_drawn = entry.drawn | self._newly_drawn, {}
        for frame, node in [place for place in self._refusals if place[0].has_handled(place[1])]:
            for refusal in self._refusals.pop((frame, node)):
                refusal.followed_at = entry.order
                self._unnoted[refusal] = None
        self._unnoted[entry] = None
        self._has_unnoted_write = True
        await self._in_turn(self._flush)
        self._require_unfailed()

    async def _note_if_possible(self, entry: Entry) -> None:
        """The answer is in hand, so the run goes on. What could not be noted goes with the next note."""
        self._unnoted[entry] = None
        with suppress(Problem):
            await self._in_turn(self._flush)

    async def _flush(self) -> None:
        """Writes that begin together share one note."""
        if self.has_moved_on or self.has_failed or not self._unnoted:  # a release notes everything
            return
        entries, self._unnoted = self._unnoted, {}
        durable, self._has_unnoted_write = self._has_unnoted_write, False
        self._noted.update(entries)
        try:
            await self._claim.note(entries, durable)
        except Problem:
            self._unnoted = entries | self._unnoted
            self._has_unnoted_write |= durable
            raise

    async def _in_turn(self, step: Callable[[], Awaitable[None]]) -> None:
        async def take() -> None:
            async with self._turn:
                await step()

        await self._workflows.complete(take())

    def _moved_on(self, standing: dict[str, Value], left: list[Entry]) -> None:
        self.has_moved_on, self.has_failed = True, False
        self.standing = standing | {"left_behind": [entry.shown() for entry in writes_among(left)[:20]]}

    def _require_unfailed(self) -> None:
        if self._decision is not None:
            raise conflicts.needs_decision(self.key, self._decision)
        if self.has_failed:
            raise conflicts.attempt_over(self.key)


def _waiting(status: Status) -> dict[str, Value]:
    wakes = {"wakes": moment_text(status.wake_ms)} if status.wake_ms else {}
    return {"state": WAITING, "node": status.node, **wakes}


def _surest(failed: list[Entry]) -> Entry:
    """Of identical writes that failed, takes out one that is safe to send again, if there is one."""
    entry = min(failed, key=lambda each: each.needs_decision)
    failed.remove(entry)
    return entry
