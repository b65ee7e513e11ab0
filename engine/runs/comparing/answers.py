"""The answers that change: saved tests and recorded runs, each played against both versions of a graph."""

from __future__ import annotations

import asyncio
import json
import os
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import partial
from itertools import count, islice, zip_longest
from typing import Any, NamedTuple

from engine.base.errors import Problem, clip
from engine.base.previews import preview
from engine.base.text_forms import json_text
from engine.base.values import map_at, publish
from engine.language.timing import duration_text
from engine.runs.comparing.reach import Reach
from engine.runs.comparing.worlds import UNRECORDED, NoKeeper, RecordedSandbox, SteadySandbox
from engine.runs.execution import Execution
from engine.runs.record import Launch, RunRecord
from engine.runs.replay.replayer import relaunch
from engine.runs.runner import Runner
from engine.runs.testing.cases import Case, Wait
from engine.runs.testing.playing import CID_HEADER, WatchedMocks, launch_of, run_sealed, unmasked_mocks
from engine.runs.testing.subject import Subject
from engine.runs.testing.verdicts import about_wakeup, answer_of
from engine.runs.wakeups import wakeup_launch
from engine.runtime.ports import Call
from engine.runtime.trace import TraceLog
from engine.runtime.world import LiveWorld

_MOST_FOUND = 1_000
_DIFFERENCES_SHOWN = 10
_DIFFERENCES_IN_WORDS = 3


class Play(NamedTuple):
    """What one version did with one test or run."""

    answers: list[dict[str, Any]]  # one for each step
    calls: list[dict[str, Any]]  # to the outside, in order
    reach: Reach


Player = Callable[[Subject], Awaitable[Play]]


@dataclass(slots=True)
class Answers:
    """Its JSON is masked."""

    runner: Runner
    same: int = 0
    changed: list[dict[str, Any]] = field(default_factory=list)
    not_played: list[dict[str, str]] = field(default_factory=list)
    old_reach: Reach = field(default_factory=Reach)
    new_reach: Reach = field(default_factory=Reach)

    def to_json(self) -> dict[str, Any]:
        played = self.same + len(self.changed)
        return {"played": played, "same": self.same, "changed": self.changed, "not_played": self.not_played}

    def skip(self, kind: str, name: str, reason: str) -> None:
        self.not_played.append({"kind": kind, "name": name, "reason": reason})

    async def play(self, before: Subject, after: Subject, cases: Sequence[Case], runs: Sequence[RunRecord]) -> None:
        """Runs that had the same input, and got the same from outside, are played once."""
        compare, known = partial(self._compare, before, after), set()
        for case in cases:
            if case.live:
                self.skip("test", case.name, "It is live, and so makes real calls")
                continue
            bodies = [{"wait": duration_text(each.ms)} if isinstance(each, Wait) else each.body for each in case.steps]
            player = partial(_play_case, self.runner, case, os.urandom(16).hex(), case.clock_ns or time.time_ns())
            await compare("test", case.name, bodies if bodies[1:] else bodies[0], player)
        for record in runs:
            if reason := _why_unplayable(record):
                self.skip("run", record.run_id, reason)
            elif (key := _circumstances(record)) not in known:
                known.add(key)
                body = map_at(record.launch.state, "input").get("body")
                await compare("run", record.run_id, body, partial(_play_run, record))

    async def _compare(self, before: Subject, after: Subject, kind: str, name: str, given: Any, player: Player) -> None:
        plays = []
        for subject in (before, after):
            try:
                plays.append(await player(subject))
            except Problem as problem:
                joint = " " if problem.code == UNRECORDED else " could not be played. "
                self.skip(kind, name, f"{subject.label[:1].upper()}{subject.label[1:]}{joint}{problem.message}")
                return
        old, new = plays
        self.old_reach.add(old.reach)
        self.new_reach.add(new.reach)
        found = _differences_of(old, new)
        if found:  # what the old version does not even repeat, such as a task's own random number, is no change
            unsteady = {path for path, _, _ in _differences_of(old, await player(before))}
            found = [each for each in found if each[0] not in unsteady]
        if found:
            self.changed.append({"kind": kind, "name": name, **self._told(given, found, old, new)})
        else:
            self.same += 1
        await asyncio.sleep(0)  # a short run never pauses by itself

    def _told(self, given: Any, found: list[tuple[str, Any, Any]], old: Play, new: Play) -> dict[str, Any]:
        def shown(value: Any) -> Any:
            return preview(self.runner.workspace.masker.mask(value))

        differences, calls = [], []
        for path, was, now in found[:_DIFFERENCES_SHOWN]:
            if not path.startswith("calls["):
                differences.append({"path": path, "was": shown(was), "now": shown(now)})
                continue
            index, _, part = path.removeprefix("calls[").partition("]")
            if part:
                name = new.calls[int(index)]["call"]
                calls.append(f"in the call {name}, {_sentence(part[1:], shown(was), shown(now))}")
            else:
                calls += [f"it no longer calls {was['call']}"] if was else []
                calls += [f"it now calls {now['call']}"] if now else []
        said = [
            *(_sentence(each["path"].removeprefix("body."), each["was"], each["now"]) for each in differences),
            *calls,
        ]
        more = len(found) - _DIFFERENCES_IN_WORDS
        text = "; ".join(said[:_DIFFERENCES_IN_WORDS]) + (f"; and {more} more" if more > 0 else "")
        text = f"For {clip(json_text(shown(given)), 200) if given else 'no input'}, {text}"
        return {"input": shown(given), "differences": differences, "calls": calls, "text": text}


async def _play_case(runner: Runner, case: Case, cid: str, began_ns: int, subject: Subject) -> Play:
    """Every play has the same cid and the same instances. Each version has its own deadline."""
    sandbox, reach, numbers = SteadySandbox(subject.workspace, began_ns), Reach(), count()
    mocks, answers = WatchedMocks(unmasked_mocks(case, subject.workspace.masker), subject), list[dict[str, Any]]()

    async def answer(launch: Launch) -> dict[str, Any]:
        launch.state["model"]["instance"] = f"{cid[:24]}{next(numbers):08x}"
        seen = reach if launch.program is subject.compiled else Reach()  # a wake-up may be a sub-graph's
        record = await run_sealed(launch, sandbox, subject, mocks, seen.watch)
        if sandbox.vetoes:
            raise sandbox.vetoes[0]
        seen.note(record)
        return answer_of(record)

    for step in case.steps:
        if isinstance(step, Wait):
            wakeups = [
                about_wakeup(each) | await answer(wakeup_launch(runner, subject.program(each.graph), each))
                async for each in sandbox.clock.wait(step.ms)
            ]
            answers.append({"wakeups": wakeups})
        else:
            answers.append(await answer(launch_of(runner, subject, step, cid, ())))
    return Play(answers, _sent_outside(mocks.calls), reach)


async def _play_run(recorded: RunRecord, subject: Subject) -> Play:
    assert recorded.journal is not None
    limits, reach = subject.workspace.limits, Reach()
    sandbox = RecordedSandbox(subject.workspace, recorded.journal, recorded.started_ms * 1_000_000)
    world = LiveWorld(sandbox, limits, guard=sandbox.guard, virtual_clock=True, make_keeper=NoKeeper)
    launch = replace(relaunch(recorded.launch, subject.compiled), progress_token="", marks=None)
    mocks = WatchedMocks(launch.mocks, subject)
    execution = Execution(launch, world, subject, limits, TraceLog(0), mocks)
    execution.start_children_with(sandbox.start_children)
    reach.watch(execution)
    record = await execution.finish()
    execution.abandon()
    if sandbox.vetoes:
        raise sandbox.vetoes[0]
    reach.note(record)
    return Play([answer_of(record)], _sent_outside(mocks.calls), reach)


def _sent_outside(calls: list[Call]) -> list[dict[str, Any]]:
    sent = []
    for call in calls:
        if call.kind in ("http", "task", "remote", "async"):
            name = f"{call.http.method} {call.http.url.partition('?')[0]}" if call.http else call.target
            body = {"body": call.body["children"]} if call.kind == "async" else call.request()
            sent.append({"call": name, **publish(body)})
    return sent


def _why_unplayable(record: RunRecord) -> str | None:
    if record.journal is None or not record.journal.complete or "launch" in record.missing:
        return "It was too large to be kept whole ([limits] stored_run_bytes)"
    if record.journal.interrupted:
        return "It was stopped before its end"
    return "It was refused before its first node" if record.launch.refusal else None


def _circumstances(record: RunRecord) -> str:
    assert record.journal is not None
    request, model = (map_at(record.launch.state, name) for name in ("input", "model"))
    headers = {name: text for name, text in map_at(request, "header").items() if name != CID_HEADER}
    seeds = {name: value for name, value in model.items() if name not in ("cid", "instance", "trace")}
    answers = [answer.body for _, _, answer in record.journal.finished if answer]
    mocks = [mock.to_json() for mock in record.launch.mocks]
    return json.dumps(publish([request.get("body"), request.get("query"), headers, seeds, answers, mocks]))


def _differences_of(old: Play, new: Play) -> list[tuple[str, Any, Any]]:
    found: list[tuple[str, Any, Any]] = []
    for number, (was, now) in enumerate(zip(old.answers, new.answers, strict=True), 1):
        step = f"step {number}: " if len(old.answers) > 1 else ""
        found += [(step + path, a, b) for path, a, b in islice(_differences(was, now, ""), _MOST_FOUND)]
    for index, sent, sends in _paired_calls(old.calls, new.calls):
        if sent and sends and sent["call"] == sends["call"]:
            found += islice(_differences(sent, sends, f"calls[{index}]"), _DIFFERENCES_SHOWN)
        else:
            found.append((f"calls[{index}]", sent, sends))
    return found


def _paired_calls(old: list[dict[str, Any]], new: list[dict[str, Any]]) -> Iterator[tuple[int, Any, Any]]:
    """Aligned by name, so that one new call does not make all the later ones differ. The index is into `new`."""
    matcher = SequenceMatcher(None, [each["call"] for each in old], [each["call"] for each in new])
    for _, start, end, new_start, new_end in matcher.get_opcodes():
        for index, (sent, sends) in enumerate(zip_longest(old[start:end], new[new_start:new_end]), new_start):
            yield index, sent, sends


def _differences(was: Any, now: Any, path: str) -> Iterator[tuple[str, Any, Any]]:
    """As a JSON client would see them: 8 is 8.0, and the order of keys means nothing."""
    if isinstance(was, dict) and isinstance(now, dict):
        for key in was | now:
            yield from _differences(was.get(key), now.get(key), f"{path}.{key}" if path else key)
    elif isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
        for index, pair in enumerate(zip(was, now, strict=True)):
            yield from _differences(pair[0], pair[1], f"{path}[{index}]")
    elif was != now or isinstance(was, bool) != isinstance(now, bool):
        yield path, was, now


def _sentence(name: str, was: Any, now: Any) -> str:
    return f"{name} was {_spelt(was)} and is now {_spelt(now)}"


def _spelt(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    return "absent" if value is None else clip(json_text(value), 200)
