"""One `[schedules.NAME]` table, and the times at which it fires."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from engine.base.values import Value

_LONGEST_CLOCK_CHANGE = timedelta(hours=3)


@dataclass(frozen=True, slots=True)
class Schedule:
    name: str
    graph_id: str
    cron: str
    timezone: str = "UTC"
    body: Value = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)
    catch_up: bool = False

    def next_after(self, moment: datetime) -> datetime:
        """In UTC.

        When the clocks change, a time of day still comes once: the first time if it is repeated, and late if it is
        skipped. A schedule for every hour just goes on.
        """
        from croniter import croniter

        zone = ZoneInfo(self.timezone)
        if self._is_for_every_hour():
            ticks = croniter(self.cron, moment.astimezone(zone), second_at_beginning=True)
            return ticks.get_next(datetime).astimezone(UTC)
        # A time that the clocks have just skipped may still be to come, so the search starts by the earlier offset.
        earlier = (moment - _LONGEST_CLOCK_CHANGE).astimezone(zone).utcoffset() or timedelta()
        offset = min(earlier, moment.astimezone(zone).utcoffset() or timedelta())
        ticks = croniter(self.cron, (moment.astimezone(UTC) + offset).replace(tzinfo=None), second_at_beginning=True)
        while (tick := ticks.get_next(datetime).replace(tzinfo=zone).astimezone(UTC)) <= moment:
            pass
        return tick

    def last_between(self, after: datetime, until: datetime) -> datetime | None:
        """The search starts near `until` and widens, since a frequent schedule may have been idle for months."""
        span = timedelta(seconds=2)
        while True:
            start, last = max(after, until - span), None
            while (tick := self.next_after(last or start)) <= until:
                last = tick
            if last is not None or start == after:
                return last
            span *= 4

    def _is_for_every_hour(self) -> bool:
        fields = self.cron.split()
        return self.cron == "@hourly" or (len(fields) >= 5 and fields[-4] == "*")
