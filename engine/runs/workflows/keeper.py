"""One run's attempts, behind the seam of its world. `engine.runtime.scopes` has the run's side."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from engine.base.errors import Problem
from engine.base.values import Value
from engine.runs.workflows import conflicts, store_tasks, writes
from engine.runs.workflows.attempt import Attempt, Frame
from engine.runs.workflows.claims import Pause, take_turn
from engine.runs.workflows.dry_runs import require_no_real_one
from engine.runs.workflows.service import Workflows
from engine.runtime import scopes
from engine.runtime.ports import Answer, Call
from engine.runtime.scopes import Place, Scope, Terms, Wakeup
from engine.runtime.workflow_calls import refusal
from engine.workspace.stores.store import CANCELLED, ENDED, FINISHED, Key, Saved, Store, store_failure

_GO_ON = Answer(scopes.GO_ON)
_TO_WAKE = 'A dry run is never woken. To try the wake-up, run again with this cid and the body {"wake": true}.'


class RunKeeper:
    def __init__(self, workflows: Workflows, session: str | None) -> None:
        """`session` is that of a dry run."""
        self._workflows = workflows
        self._session = session
        self._frames: dict[Scope, Frame] = {}
        self._attempts: dict[str, Attempt | None] = {}  # the latest for each record; None while it waits for its turn
        self._not_loaded: set[str] = set()  # records that graph.resume failed to load
        self._only_dry: set[Key] = set()  # a dry run's workflows that were found to have no real one beside them

    async def call(self, call: Call, place: Place | None, send: Callable[[Call], Awaitable[Answer]]) -> Answer:
        workspace = self._workflows.workspace
        frame = self._frame_around(place.scope if place else None)
        try:
            if place is not None and call.kind == scopes.KEEPER:
                return await self._hear(call, place.scope)
            is_store_task = call.kind == "task" and call.target in scopes.STORE_TASKS
            if is_store_task and not workspace.config.defines_task(call.target):
                if place is not None and place.terms is not None:
                    if frame is not None:
                        await frame.attempt.require_no_displacing(frame, f"a call of {call.body['graph']}")
                    return await self._for_skill(call, place, place.terms)
                send = self._for_task
            if frame is None or (danger := writes.danger_of(call, workspace)) == "harmless":
                return await send(call)
            if self._session is not None and (key := frame.attempt.key) not in self._only_dry:
                await require_no_real_one(self._workflows, key, writes.description(call, workspace.masker))
                self._only_dry.add(key)
            return await frame.attempt.write(frame, call, danger == "repeatable", send)
        except Problem as problem:
            if problem.code == conflicts.STOPPED:  # the run has failed for a reason of its own, which stands
                return Answer(problem.status, str(problem), delivery="unsent")
            if frame is not None:
                frame.attempt.fail()
            return Answer(problem.status, problem.message, veto=self._placed(problem))

    def drawn(self, port: str, place: Place, fresh: Value) -> Value:
        frame = self._frame_around(place.scope)
        return fresh if frame is None else frame.attempt.drawn(f"{frame.number} {place.node} {port}", fresh)

    def let_go(self) -> None:
        for attempt in filter(None, self._attempts.values()):
            attempt.fail()

    def _placed(self, problem: Problem) -> Problem:
        return problem if self._session is None else conflicts.of_dry_run(problem, self._session)

    def _frame_around(self, scope: Scope | None) -> Frame | None:
        """What a walk does after it has paused belongs to the workflow that called it, if any."""
        while scope is not None:
            if (frame := self._frames.get(scope)) and not frame.attempt.has_moved_on:
                return frame
            scope = scope.outer
        return None

    async def _hear(self, call: Call, scope: Scope) -> Answer:
        own = self._frames.get(scope)
        if call.target == scopes.WALK_ENDED:
            return await self._conclude(own, call.body) if own else _GO_ON
        if call.target == scopes.CHILD_ANSWERED:
            if own is not None:
                await own.attempt.leave_child(own, Answer(**call.body))
        elif frame := self._frame_around(scope.outer):
            entered = await frame.attempt.enter_child(
                frame, scope, call.node, call.body["target"], call.body["request"]
            )
            if isinstance(entered, Answer):
                return entered
            self._frames[scope] = entered
        return _GO_ON

    async def _conclude(self, frame: Frame, told: dict[str, Value]) -> Answer:
        attempt, problem = frame.attempt, None
        if told["how"] == scopes.REACHED_END and attempt.is_finished_by(answer := Answer(**told["answer"])):
            try:
                await self._move(frame.scope.outer, True, lambda: attempt.finish(answer))
            except Problem as raised:
                problem = raised
        elif told["how"] == scopes.REACHED_END:
            attempt.forget_refused_start()
        elif told["how"] == scopes.ASKED_FOR_RETRY and frame.scope.handled:
            attempt.retry_refusals_under(next(reversed(frame.scope.handled)))
        if releasing := attempt.fail():
            await asyncio.shield(releasing)
        if problem:
            return refusal(problem)
        to_wake = {"to_wake": _TO_WAKE} if self._session is not None and attempt.standing.get("wakes") else {}
        return Answer(scopes.GO_ON, attempt.standing | attempt.on_repeating() | to_wake)

    async def _move(self, outer: Scope | None, is_finishing: bool, move: Callable[[], Awaitable[object]]) -> None:
        caller = self._frame_around(outer)
        if caller is None:
            await move()
        else:
            await caller.attempt.moving_child(caller, move)
            caller.has_finished_a_workflow = is_finishing

    async def _for_skill(self, call: Call, place: Place, terms: Terms) -> Answer:
        try:
            key, record, ttl_s = store_tasks.request_in(call)
            if terms.wakeup is not None and terms.wakeup.item and not key.item:
                # A 4.11 graph takes its position only from a parent, and its wake-up has none.
                key, record = key._replace(item=terms.wakeup.item), record | {"index": terms.wakeup.item}
            if call.target == scopes.RETRIEVE_TASK:
                return await self._resume(key, place, terms)
            await self._suspend(key, Pause(record, ttl_s, terms.wake_after_ms), place.scope, terms)
        except Problem as problem:
            return refusal(self._placed(problem)) if problem.status == 409 else store_tasks.failure(problem)
        return store_tasks.STORED

    async def _suspend(self, key: Key, pause: Pause, scope: Scope, terms: Terms) -> None:
        frame = self._frames.get(scope)
        if frame is not None and frame.entry is None and frame.attempt.key == key and not frame.attempt.has_moved_on:
            await self._move(scope.outer, False, lambda: frame.attempt.pause(pause))
            return
        self._require_free(key)
        put = partial(store_tasks.put, self._workflows, self._session, key, pause, terms.wait_ms, terms)
        await self._move(scope, False, partial(put, keep_any=key.text in self._not_loaded))

    async def _for_task(self, call: Call) -> Answer:
        return await store_tasks.perform(self._workflows, self._session, call, self._require_free)

    async def _resume(self, key: Key, place: Place, terms: Terms) -> Answer:
        self._require_free(key)
        record: dict[str, Value] = {}

        def admit(store: Store, saved: Saved, changed_while_waiting: bool) -> None:
            nonlocal record
            if terms.wakeup is not None and not _awaits(saved, terms.wakeup):
                raise conflicts.moved_on(saved)
            self._require_expected(saved, place.scope)
            store_tasks.require_no_decision(saved)
            has_just_ended = changed_while_waiting and saved.state in (FINISHED, CANCELLED)
            if has_just_ended or (terms.once and saved.state in ENDED):
                raise conflicts.ended(saved, self._workflows.workspace.masker, waited=has_just_ended)
            record = {} if saved.record is None else store.decode(key, saved.record)
            if record and (misfit := _collision(key, record) or terms.misfit(record.get("node"))):
                fix = "The record is kept. Deploy a graph that it fits, or cancel it with steer_workflow."
                raise store_failure(misfit, fix)

        self._attempts[key.text] = None
        self._not_loaded.add(key.text)
        try:
            claim = await take_turn(self._workflows, self._session, key, terms.wait_ms, admit)
        finally:
            del self._attempts[key.text]
        self._not_loaded.discard(key.text)
        is_tried = self._session is not None and terms.says_wake and claim.status.wake_ms is not None
        is_woken = terms.wakeup is not None or is_tried
        attempt = self._attempts[key.text] = Attempt(self._workflows, claim, terms.once, is_woken)
        try:
            # A wake-up would take another path than that call, whose caller has been told to repeat it.
            if terms.wakeup is not None and (made := attempt.half_done_by_a_call()):
                raise conflicts.half_done(key, made)
            await self._note_turn(attempt, claim.before, place.scope)
        except Problem:
            if releasing := attempt.fail():
                await asyncio.shield(releasing)
            raise
        self._frames[place.scope] = Frame(attempt, place.scope)
        instance = attempt.drawn("instance", terms.instance)
        headers = {
            scopes.TURN_HEADER: scopes.CLAIMED,
            scopes.PREVIOUS_HEADER: claim.status.details.get("previous"),
            scopes.INSTANCE_HEADER: None if instance == terms.instance else instance,
            scopes.WOKEN_HEADER: "true" if is_woken else None,
        }
        return Answer(200, record, {name: text for name, text in headers.items() if type(text) is str})

    def _require_expected(self, saved: Saved, scope: Scope) -> None:
        """A background run raises Problem here if the workflow is no longer as its earlier attempt found it."""

    async def _note_turn(self, attempt: Attempt, saved: Saved, scope: Scope) -> None:
        """A background run notes here how it found the workflow whose turn it has taken."""

    def _require_free(self, key: Key) -> None:
        if key.text in self._attempts:
            attempt = self._attempts[key.text]
            if attempt is None or not (attempt.has_moved_on or attempt.has_failed):
                raise conflicts.own_claim(key)


def _awaits(saved: Saved, wakeup: Wakeup) -> bool:
    """An expired workflow has no record."""
    status = saved.status
    return saved.record is not None and status is not None and status.details.get("wake_ms") == wakeup.due_ms


def _collision(key: Key, record: dict[str, Value]) -> str | None:
    """Mercury's key has no escaping, so the cid a:1 and item 1 of the cid a would share one."""
    cid = record.get("cid")
    if type(cid) is str and cid != key.cid and Key(key.graph, cid, str(record.get("index", ""))).text == key.text:
        return f"The key of {key} holds the record of another cid"
    return None
