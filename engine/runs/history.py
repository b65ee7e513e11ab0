"""Recent runs, for `inspect run_id=…`."""

from collections import OrderedDict

from engine.errors import Problem, clip
from engine.runs.record import RunRecord
from engine.workspace.workspace import Workspace


class History:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._recent: OrderedDict[str, RunRecord] = OrderedDict()

    def add(self, record: RunRecord, session: str | None) -> None:
        """`session` is None for a deployed call."""
        self._recent[record.run_id] = record
        while len(self._recent) > self._workspace.limits.stored_runs:
            self._recent.popitem(last=False)

    def get(self, run_id: str) -> RunRecord:
        if record := self._recent.get(run_id):
            return record
        raise Problem("unknown-run", f"No run '{clip(run_id)}' is kept", "Run the graph again for a new run_id.")
