"""Background runs, wake-ups and schedules."""

from engine.runs.durable.following import LONGEST_WAIT_S, Standing, cancel, follow, steer, unknown_run
from engine.runs.durable.outlook import schedule_problems, schedule_row
from engine.runs.durable.timers import fire_timers
from engine.runs.run_ids import ASKED, is_background, kind_of

__all__ = [
    "ASKED",
    "LONGEST_WAIT_S",
    "Standing",
    "cancel",
    "fire_timers",
    "follow",
    "is_background",
    "kind_of",
    "schedule_problems",
    "schedule_row",
    "steer",
    "unknown_run",
]
