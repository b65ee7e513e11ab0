"""A run as the database keeps it: the document of a capture, less the parts that do not fit."""

from __future__ import annotations

import json
import sys
from typing import TYPE_CHECKING

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.masking import Masker
from engine.base.values import Value, weigh
from engine.runs.record import RunRecord
from engine.runs.replay.capture import VERSION
from engine.runs.replay.plain_values import MALFORMED, Fields
from engine.runs.replay.records import dump_record, from_json, load_record, to_json

if TYPE_CHECKING:
    from engine.workspace.workspace import Workspace


def dump_stored(record: RunRecord, workspace: Workspace, also_hidden: Masker | None = None) -> tuple[bytes, bool]:
    """The bytes to store, and whether they hold the whole run. What `also_hidden` masks is never put back."""
    document = dump_record(record, workspace)
    budget = workspace.limits.stored_run_bytes
    whole = _without_repeats(document)
    document = whole if whole["journal"] and _Room(budget).takes(whole) else _reduced(document, _Room(budget))
    data = {
        "version": VERSION,
        "run": to_json(also_hidden.mask(document) if also_hidden else document, workspace.masker),
    }
    return json.dumps(data, separators=(",", ":"), check_circular=False).encode("ascii"), document is whole


def load_stored(run_id: str, content: bytes, workspace: Workspace) -> RunRecord:
    try:
        data = json.loads(content)
        if data["version"] <= VERSION:
            return load_record(_with_repeats(from_json(data["run"], workspace.masker)))
        reason = "a newer minigraph-mcp stored it"
    except MALFORMED:
        reason = "it is damaged"
    raise Problem("unknown-run", f"The run '{clip(run_id)}' cannot be read: {reason}", "Run the graph again.")


class _Room:
    def __init__(self, size: int) -> None:
        self._left = size

    def takes(self, value: Value) -> bool:
        try:
            self._left -= weigh(value, Limits(state_bytes=self._left, nesting=sys.maxsize))
        except Problem:
            return False
        return True


def _without_repeats(document: Fields) -> Fields:
    """The state without its copies of the input and the nodes' properties.

    The record holds those elsewhere, and they are most of many states.
    """
    first, last = document["launch"]["state"], document["state"]
    unchanged = dict.fromkeys(key for key, value in last.items() if key in first and first[key] is value)
    return document | {"state": last | unchanged, "unchanged": list(unchanged)}


def _with_repeats(document: Fields) -> Fields:
    unchanged = {key: document["launch"]["state"][key] for key in document.get("unchanged", ())}
    return document | {"state": document["state"] | unchanged}


def _reduced(document: Fields, room: _Room) -> Fields:
    """Keeps what fits, the most useful first."""
    kept: Fields = dict.fromkeys(document) | {"summary": document["summary"], "limits": document["limits"]}

    def keep(*names: str) -> None:
        together = {name: document[name] for name in names}
        if None not in together.values() and room.takes(together):
            kept.update(together)

    state = document["state"]
    fitting = {key for key in ("output", "model") if room.takes(state.get(key))}
    for name in ("path", "trace", "written_by"):
        keep(name)
    fitting |= {key for key in state if key not in ("output", "model") and room.takes(state[key])}
    kept["state"] = {key: value for key, value in state.items() if key in fitting}
    keep("outcome")
    if len(fitting) == len(state):
        keep("launch", "library", "journal")  # a replay needs all three
    missing = [name for name, part in kept.items() if part is None]
    return kept | {"missing": missing + [f"state.{key}" for key in state if key not in fitting]}
