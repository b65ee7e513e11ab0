"""Firing wake-ups and schedules. Every server does so, and gives each the same id, which the queue takes once."""

from __future__ import annotations

import asyncio
from datetime import UTC, datetime, timedelta

from engine.base.errors import Problem
from engine.language.timing import moment_text
from engine.runs import run_ids
from engine.runs.durable.ending import is_misconfigured
from engine.runs.durable.following import look_again
from engine.runs.durable.requests import NOTHING
from engine.runs.durable.service import TIMERS_QUEUE, DurableRuns
from engine.runs.wakeups import wakeup_launch, wakeup_of
from engine.workspace import server_extra
from engine.workspace.schedules import Schedule
from engine.workspace.stores.store import EXPIRED, RUN_MARK, Saved

_LOOK_EVERY_S = 0.5
_AT_ONCE = 100
_MOST_AT_ONCE = 10_000
_LATE = timedelta(seconds=60)  # a time that is so recent is fired, and not missed, as when a server restarts


def fire_timers(runs: DurableRuns) -> None:
    """Until `runs` is closed."""
    runs.fires_timers = server_extra.is_installed()
    timers = _Timers(runs)
    if runs.fires_timers:
        runs.announce()
        runs.every(_LOOK_EVERY_S, timers.open_queue)
        runs.every(_LOOK_EVERY_S, timers.fire_wakeups)
        runs.every(_LOOK_EVERY_S, timers.fire_schedules)
    else:
        runs.every(10 * _LOOK_EVERY_S, timers.say_what_is_missing)


class _Timers:
    def __init__(self, runs: DurableRuns) -> None:
        self._runs = runs
        self._workspace = runs.workspace
        self._stuck = 0  # wake-ups that could not be fired last time, and are still at the front
        self._fired_until: dict[str, tuple[Schedule, datetime]] = {}

    async def open_queue(self) -> None:
        """Another process may have left runs in it."""
        if self._runs.fires_timers and self._runs.may_hold_runs:
            await self._runs.queue()

    async def say_what_is_missing(self) -> None:
        if self._workspace.config.schedules or await self._runs.runner.workflows.store(None).due_wakeups(1):
            raise server_extra.missing("Wake-ups and schedules are not being fired. They")

    async def fire_wakeups(self) -> None:
        while self._can_fire():
            size = min(self._stuck + _AT_ONCE, _MOST_AT_ONCE)
            due = await self._runs.runner.workflows.store(None).due_wakeups(size)
            fired = await asyncio.gather(*map(self._fire_wakeup, due))
            self._stuck = fired.count(False)
            if len(due) < size or not any(fired):
                return

    async def fire_schedules(self) -> None:
        schedules = self._workspace.config.schedules
        self._fired_until = {name: each for name, each in self._fired_until.items() if name in schedules}
        for schedule in schedules.values():
            try:
                if self._can_fire():
                    await self._fire_schedule(schedule)
            except Problem as problem:
                self._runs.warn(f"A schedule could not be fired. {problem}", schedule=schedule.name, code=problem.code)

    def _can_fire(self) -> bool:
        return self._runs.fires_timers and not is_misconfigured(self._workspace)

    async def _fire_wakeup(self, saved: Saved) -> bool:
        runs, store = self._runs, self._runs.runner.workflows.store(None)
        try:
            if saved.key.graph.startswith(RUN_MARK):
                await look_again(runs, saved)
                return True
            if saved.state == EXPIRED:
                runs.warn("A workflow expired before it could be woken", graph=saved.key.graph, cid=saved.key.cid)
            else:
                wakeup = wakeup_of(saved)
                launch = wakeup_launch(runs.runner, self._workspace.program(wakeup.graph), wakeup)
                await runs.start(launch, run_ids.wakeup_id(wakeup))
            await store.clear_wakeup(saved)
        except Problem as problem:  # it stays due: its graph may come back, or be deployed on another server
            runs.warn(f"A wake-up could not be fired. {problem}", graph=saved.key.graph, code=problem.code)
            return False
        return True

    async def _fire_schedule(self, schedule: Schedule) -> None:
        """Of the times that have passed since it last looked, only the latest is fired."""
        known, until = self._fired_until.get(schedule.name, (None, None))
        now = datetime.now(UTC)
        if known != schedule:
            self._workspace.program(schedule.graph_id)  # so that a missing graph is logged now, and not when it is due
        if until is None:
            until = await self._last_fired(schedule) or await self._mark_as_seen(schedule, now)
        elif known is not None and (known.cron, known.timezone) != (schedule.cron, schedule.timezone):
            until = now
        self._fired_until[schedule.name] = schedule, until
        if (moment := schedule.last_between(until, now)) is None:
            return
        is_fired, first = schedule.catch_up or now - moment <= _LATE, schedule.next_after(until)
        if is_fired:
            headers = {"x-correlation-id": f"{schedule.name}-{moment:%Y%m%dT%H%M%SZ}", **schedule.headers}
            headers |= {"x-schedule": schedule.name, "x-scheduled-time": _text(moment)}
            runner = self._runs.runner
            launch = runner.deployed_launch(self._workspace.program(schedule.graph_id), schedule.body, dict(headers))
            await self._runs.start(launch, run_ids.scheduled_id(schedule.graph_id, schedule.name, moment))
        if first < moment or not is_fired:
            last = schedule.last_between(until, moment - timedelta(seconds=1)) if is_fired else moment
            missed = {"first": _text(first), "last": _text(last or first)}
            self._runs.warn("Times of a schedule were missed", schedule=schedule.name, **missed)
        self._fired_until[schedule.name] = schedule, moment

    async def _mark_as_seen(self, schedule: Schedule, now: datetime) -> datetime:
        """So that even its first time is known to have been missed."""
        run_id = run_ids.scheduled_id(schedule.graph_id, schedule.name, now)
        await (await self._runs.queue()).add(TIMERS_QUEUE, run_id, NOTHING)
        return now

    async def _last_fired(self, schedule: Schedule) -> datetime | None:
        latest = await (await self._runs.queue()).latest(run_ids.schedule_prefix(schedule.graph_id, schedule.name))
        return run_ids.scheduled_moment(latest) if latest else None


def _text(moment: datetime) -> str:
    return moment_text(int(moment.timestamp() * 1000))
