"""Running a recorded run again, and judging the result.

The copy of the graph in the recording goes first, and must end exactly as recorded. That replay gives every step at
full size, which no trace does, so an edited graph is compared with it.
"""

from __future__ import annotations

import asyncio
from dataclasses import replace
from typing import NamedTuple

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.masking import Masker
from engine.base.values import Value
from engine.runs.execution import Execution
from engine.runs.record import Launch, PinnedLibrary, RunRecord
from engine.runs.replay.capture import Capture, Recording
from engine.runs.replay.divergence import Comparer, Divergence, Found, with_edited_line
from engine.runs.replay.steps import INNER_KINDS, Step, Steps, WitnessedMocks, outcome_step, steps_of_trace
from engine.runs.replay.world import Earlier, ReplayWorld, RunStep, Stopped
from engine.runs.watching import watch_as_recorded
from engine.runtime.library import Library
from engine.runtime.program import Program
from engine.runtime.trace import TraceLog

# Replayed deadlines come from the journal, so nothing else would end an edit that computes for hours.
_LEAST_PATIENCE_S = 30
_PATIENCE_FACTOR = 20


class Replay(NamedTuple):
    record: RunRecord | None  # None if it could not be taken to its end
    divergence: Divergence | None
    steps: list[Step]
    world: ReplayWorld
    departure: Found | None


async def replay_capture(capture: Capture, secrets: dict[str, str]) -> tuple[Recording, Replay]:
    """Replay the capture's own copy of the graph. A secret that has changed since is no better than a stand-in."""
    recording = capture.recording(secrets)
    replay = await replay_recorded(recording)
    if replay.divergence is not None and not secrets.keys().isdisjoint(capture.secret_names):
        without = capture.recording({name: text for name, text in secrets.items() if name not in capture.secret_names})
        if (second := await replay_recorded(without)).divergence is None:
            return without, second
    return recording, replay


async def replay_recorded(recording: Recording) -> Replay:
    recorded, comparer = recording.record, Comparer(recording.masker)
    replay = await _play(recording, recorded.launch, recorded.library)
    now = replay.record
    if now is None or replay.departure is not None:
        return replay._replace(divergence=replay.departure and replay.departure.divergence)
    divergence = (
        comparer.step(outcome_step(recorded.outcome.problem), outcome_step(now.outcome.problem))
        or comparer.states(recorded.state, now.state)
        or comparer.states(recorded.outcome.output, now.outcome.output, "output")
        or comparer.states(recorded.path, now.path, "path")
    )
    if divergence and (
        found := comparer.steps(steps_of_trace(recorded.events or ()), steps_of_trace(now.events or ()))
    ):
        divergence = found.divergence
    return replay._replace(divergence=divergence)


async def replay_edited(
    recording: Recording, baseline: Replay, program: Program, library: Library, run_step: RunStep
) -> Replay:
    """`baseline` is what `replay_recorded` gave, with no divergence. `run_step` runs an edited Python step."""
    recorded, pinned = recording.record, PinnedLibrary(library)
    earlier = Earlier(baseline.world.timers, baseline.world.code, run_step)
    replay = await _play(recording, relaunch(recorded.launch, program), pinned, earlier)
    divergence = _first_divergence(baseline, replay, Comparer(recording.masker))
    if divergence is not None:
        name = divergence.graph
        before = recorded.library.programs.get(name) if name else recorded.launch.program
        after = pinned.programs.get(name) if name else program
        if isinstance(before, Program) and isinstance(after, Program):
            divergence = with_edited_line(divergence, before.graph, after.graph)
    return replay._replace(divergence=divergence)


async def retrace(record: RunRecord, limits: Limits) -> RunRecord | None:
    """A run that had no trace, with the trace of its replay. None if it cannot be replayed."""
    try:
        replay = await replay_recorded(Recording(record, limits, {}, Masker({})))
    except Problem:
        return None
    if replay.record is None or replay.divergence is not None:
        return None
    return replace(record, log=replay.record.log, events=replay.record.events)


def interruption() -> Problem:
    return Problem(
        "not-replayable",
        "A deadline ended this run in the middle of computing, at a point that depends on the machine's speed, "
        "so it cannot be replayed",
        "Its trace and state are in the capture. To replay it, capture it again with a longer x-ttl header.",
    )


async def _play(recording: Recording, launch: Launch, library: Library, earlier: Earlier | None = None) -> Replay:
    journal, limits, steps = recording.record.journal, recording.limits, Steps()
    if journal is None or not journal.complete:
        raise limits.exceeded("stored_run_bytes", "The run's requests and answers were too large to record")
    if journal.interrupted:
        raise interruption()
    world = ReplayWorld(journal, steps, Comparer(recording.masker), earlier)
    log = TraceLog(limits.trace_events, steps.hear)
    log.witness = steps.add
    execution = Execution(launch, world, library, limits, log, WitnessedMocks(launch.mocks, steps))
    watch_as_recorded(execution)
    patience_s = _LEAST_PATIENCE_S + _PATIENCE_FACTOR * recording.record.took_ms / 1000
    try:
        async with asyncio.timeout(patience_s):
            record = await execution.finish()
    except Stopped:
        return Replay(None, None, steps.all, world, world.departure())
    except TimeoutError:
        took, now = f"ended after {recording.record.took_ms:.0f} ms", f"still computing after {patience_s:.0f} s"
        late = Divergence("wait", took, now, *steps.latest.site, steps.latest.graph)
        return Replay(None, None, steps.all, world, world.departure() or Found(late, len(steps.all)))
    execution.run.scheduler.abandon()  # the journal ends with the outcome
    steps.end(record.outcome.problem)
    return Replay(record, None, steps.all, world, world.departure())


def _first_divergence(baseline: Replay, replay: Replay, comparer: Comparer) -> Divergence | None:
    first, departure = comparer.steps(baseline.steps, replay.steps), replay.departure
    if departure is not None:
        return (first if first and first.after < departure.after else departure).divergence
    assert baseline.record is not None and replay.record is not None
    # Writes and decisions that differ on the way are harmless if every node, call and result is the same.
    outward = comparer.steps(_outward(baseline.steps), _outward(replay.steps))
    divergence = (
        (outward.divergence if outward else None)
        or comparer.states(baseline.record.outcome.output, replay.record.outcome.output, "output")
        or comparer.states(
            _state_without_properties(baseline.record), _state_without_properties(replay.record), ordered=False
        )
    )
    return first.divergence if divergence and first else divergence


def _outward(steps: list[Step]) -> list[Step]:
    return [step for step in steps if step.kind not in INNER_KINDS]


def relaunch(launch: Launch, program: Program) -> Launch:
    """The same request, made to another version of the graph."""
    given = {key: value for key, value in launch.state.items() if key not in launch.program.initial_state}
    return replace(launch, program=program, state=program.initial_state | given)


def _state_without_properties(record: RunRecord) -> dict[str, Value]:
    """The final state without the nodes' own properties, which any edit changes."""
    initial, learnt = record.launch.state, {}
    for key, value in record.state.items():
        if key in record.launch.program.initial_state and type(value) is dict:
            value = {name: item for name, item in value.items() if item is not initial[key].get(name)} or None
        if value is not None:
            learnt[key] = value
    return learnt
