"""Background runs, wake-ups and schedules."""

from engine.runs.durable.following import LONGEST_WAIT_S, Standing, cancel, follow, steer
from engine.runs.durable.outlook import no_server_for, schedule_problems, schedule_row
from engine.runs.durable.timers import fire_timers
from engine.runs.run_ids import ASKED, is_background, kind_of, unknown_run

__all__ = [
    "ASKED",
    "LONGEST_WAIT_S",
    "Standing",
    "cancel",
    "fire_timers",
    "follow",
    "is_background",
    "kind_of",
    "no_server_for",
    "schedule_problems",
    "schedule_row",
    "steer",
    "unknown_run",
]
