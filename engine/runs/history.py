"""Recent runs, for `inspect run_id=…` and `test_graph from_run`.

Dry runs go to the database, and so do deployed calls that fail or belong to a workflow. Other deployed calls must stay
fast, so they are only held in memory. No deployed call has a trace: replaying one makes it when somebody asks.
"""

from collections import deque
from collections.abc import Container
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from typing import Any

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.masking import Masker
from engine.base.values import ITEM_BYTES, weigh
from engine.runs.deployed_runs import callers_credentials, digest_of, filing_of, is_worth_storing, runs_of
from engine.runs.record import Launch, RunRecord
from engine.workspace.storage.runs import Filing, StoredRuns
from engine.workspace.workspace import Workspace

# Weighing gives up at this size, so it costs little however large a call is. Larger runs are bounded by their number.
_SMALL = Limits(state_bytes=256_000)
_LARGE_RUNS_HELD = 4
_SAMPLE_RUNS = 10
_UNWRITTEN_BYTES = 16_000_000  # of the runs that may queue behind a lock


class History:
    def __init__(self, workspace: Workspace, unfinished: Container[str] = ()) -> None:
        """`unfinished` has the ids of the children that are waiting or running."""
        self._unfinished = unfinished
        self._workspace = workspace
        self._stored = StoredRuns(workspace.database)
        self._small: deque[RunRecord] = deque()
        self._large: deque[RunRecord] = deque(maxlen=_LARGE_RUNS_HELD)
        self._unwritten: dict[
            Future[None], tuple[Filing, int]
        ] = {}  # with their sizes; the writer's thread removes them

    def add(self, record: RunRecord, session: str | None) -> None:
        """`session` is None for a deployed call. Never raises, and never waits."""
        if session is not None:
            if self._store(record, Filing(session)):
                return
        elif is_worth_storing(record):
            self._store(record, filing_of(record, self._workspace.masker), callers_credentials(record))
        self.hold(record)

    def hold(self, record: RunRecord) -> None:
        """Keep it in memory only."""
        held = self._small if _is_small(record) else self._large
        held.append(record)
        while len(held) > self._workspace.limits.stored_runs:
            held.popleft()

    def get(self, run_id: str) -> RunRecord:
        """A deployed call comes without `log` and `events`. One that was too large says so in `missing`."""
        if record := self._held(run_id):
            return record
        if run_id in self._unfinished:
            message = f"Run {run_id} is a child that has not ended yet"
            raise Problem("still-running", message, "Ask again in a moment.", status=409)
        if stored := self._stored.get(run_id):
            from engine.runs.replay.stored import load_stored

            return load_stored(run_id, stored, self._workspace)
        from engine.runs.run_ids import is_background

        if is_background(run_id):
            message = f"Run {run_id} has not ended, ran on another machine, or is no longer kept whole"
            raise Problem("unknown-run", message, "follow_run says where it stands, and gives its answer.")
        count = self._workspace.limits.stored_runs
        fix = (
            f"Run the graph again for a new run_id. The last {count} runs are stored for each session, each workflow "
            f"and each status that a deployed graph failed with. A server holds its last {count} other deployed calls "
            f"({_LARGE_RUNS_HELD} if they are large) until it stops."
        )
        raise Problem("unknown-run", f"No run '{clip(run_id)}' is kept", fix)

    async def traced(self, run_id: str) -> RunRecord:
        """The run, with its trace if it has one or a replay can make it."""
        if self._held(run_id) is None:
            await self._workspace.database.ready()
        record = self.get(run_id)
        if record.events is not None or record.missing:
            return record
        from engine.runs.replay.replayer import retrace

        return await retrace(record, self._workspace.limits) or replace(record, missing=("trace", "written_by"))

    async def of_workflow(self, graph_id: str, cid: str) -> list[dict[str, Any]]:
        """The stored runs of a graph for one cid, the newest first: their ids, times and how they ended."""
        digest = digest_of(cid)
        unwritten = [filing.summary or "" for filing, _ in self._unwritten.copy().values() if filing.cid == digest]
        summaries = dict.fromkeys([*reversed(unwritten), *await self._stored.summaries(digest)])
        return runs_of(graph_id, list(summaries))

    async def recent(self, session: str, graph_id: str, count: int) -> list[str]:
        """The ids of a session's last runs and of the last calls of a deployed graph, the newest first."""
        held = [
            (record.started_ms, record.run_id)
            for record in (*reversed(self._small), *reversed(self._large))
            if record.launch.session == session
            or (record.launch.session is None and record.launch.program.graph_id == graph_id)
        ]
        found = sorted([*await self._stored.ids(session, graph_id, count), *held], key=lambda pair: -pair[0])
        return list(dict.fromkeys(run_id for _, run_id in found))[:count]

    async def good_dry_runs(self, session: str) -> list[Launch]:
        """How those of a session's last few runs that succeeded were started."""
        from engine.runs.replay.stored import load_stored

        records = [record for record in (*self._small, *self._large) if record.launch.session == session]
        del records[:-_SAMPLE_RUNS]
        for run_id, stored in await self._stored.latest(session, _SAMPLE_RUNS):
            with suppress(Problem):
                records.append(load_stored(run_id, stored, self._workspace))
        whole = (record for record in records if {"launch", "outcome"}.isdisjoint(record.missing))
        return [record.launch for record in whole if not record.outcome.response().failed]

    def _held(self, run_id: str) -> RunRecord | None:
        """The latest, since the attempts at a background run share its id."""
        found = (record for record in (*self._large, *self._small) if record.run_id == run_id)
        return max(found, key=lambda record: record.started_ms, default=None)

    def _store(self, record: RunRecord, filing: Filing, also_hidden: Masker | None = None) -> bool:
        """Returns whether the database now has all of it."""
        from engine.runs.replay.stored import dump_stored

        if sum(size for _, size in self._unwritten.copy().values()) > _UNWRITTEN_BYTES:
            return False
        # A full disk, a locked database or data too deep to write is no failure of the run, which memory then holds.
        with suppress(Problem, RecursionError):
            content, whole = dump_stored(record, self._workspace, also_hidden)
            job = self._stored.put(record.run_id, filing, record.started_ms, content, self._workspace.limits)
            if job.done():
                return whole and job.exception() is None
            self._unwritten[job] = filing, len(content)
            job.add_done_callback(self._unwritten.pop)
        return False


def not_kept(record: RunRecord, what: str, limits: Limits) -> Problem:
    """Why a part of a run cannot be shown."""
    message = f"Run {record.run_id} was kept without {clip(', '.join(record.missing), 300)}, so it has no {clip(what)}"
    if record.outcome.problem is not None and record.outcome.problem.code == "stopped":
        fix = f"{record.outcome.problem.message}, which cannot be replayed. Give a key to see its state."
    elif record.journal is not None and record.journal.interrupted and record.launch.kind in ("deployed", "async"):
        fix = "A deadline ended its computation midway, which cannot be replayed. Trace a dry run of the same body."
    else:
        fix = (
            f"A run is kept whole up to {limits.stored_run_bytes:,} bytes. Run it again and inspect it without a "
            "run_id, or raise stored_run_bytes under [limits] in minigraph.toml."
        )
    return Problem("not-kept", message, fix, not_kept=list(record.missing[:20]))


def _is_small(record: RunRecord) -> bool:
    try:
        weight = weigh(record.launch.state.get("input"), _SMALL)
    except Problem:
        return False
    weight += record.written_bytes + ITEM_BYTES * len(record.path) + (record.journal.weight if record.journal else 0)
    return weight <= _SMALL.state_bytes
