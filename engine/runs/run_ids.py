"""The ids of background runs, such as `refund~r3f9c…`: the graph, a letter for the kind, and 24 hex digits.

A caller's run has random digits, so that only who was told its id can follow it. Those of a wake-up or a schedule
follow from what is fired and when, so that all servers agree on them.
"""

import hashlib
import json
import os
import re
from datetime import UTC, datetime

from engine.base.errors import Problem, clip
from engine.runtime.scopes import Wakeup
from engine.workspace.stores.store import RUN_MARK, Key

ASKED, WAKE_UP, SCHEDULED = "background", "wake-up", "schedule"

_KINDS = {"r": ASKED, "w": WAKE_UP, "s": SCHEDULED}
_RUN_ID = re.compile(r"([A-Za-z0-9_-]{1,200})~([rws])[0-9a-f]{24}")
_TIME_DIGITS = 10


def is_background(run_id: str) -> bool:
    return _RUN_ID.fullmatch(run_id) is not None


def kind_of(run_id: str) -> str:
    return _KINDS[run_id.rpartition("~")[2][0]]


def graph_of(run_id: str) -> str:
    return run_id.rpartition("~")[0]


def key_of(run_id: str) -> Key:
    """Where the store keeps its calls and its answer."""
    return Key(RUN_MARK + graph_of(run_id), run_id)


def asked_id(graph_id: str) -> str:
    return f"{graph_id}~r{os.urandom(12).hex()}"


def wakeup_id(wakeup: Wakeup) -> str:
    return f"{wakeup.graph}~w{_digest(wakeup.cid, wakeup.item, wakeup.due_ms)[:24]}"


def schedule_prefix(graph_id: str, name: str) -> str:
    return f"{graph_id}~s{_digest(name)[: 24 - _TIME_DIGITS]}"


def scheduled_id(graph_id: str, name: str, moment: datetime) -> str:
    return f"{schedule_prefix(graph_id, name)}{int(moment.timestamp()):0{_TIME_DIGITS}x}"


def prefix_of(scheduled_id: str) -> str:
    return scheduled_id[:-_TIME_DIGITS]


def scheduled_moment(run_id: str) -> datetime:
    return datetime.fromtimestamp(int(run_id[-_TIME_DIGITS:], 16), UTC)


def unknown_run(run_id: str) -> Problem:
    fix = "Give the run_id that came with status 202. An answer is kept for [limits] ended_workflow_days."
    return Problem("unknown-run", f"No background run '{clip(run_id)}' is known", fix, status=404)


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
