"""Plugins that count in calendar days, written YYYY-MM-DD."""

import re
from datetime import date
from typing import NamedTuple

from engine.base.errors import Problem
from engine.base.text_forms import quoted
from engine.base.values import Value
from engine.language.plugins.arguments import as_count, bad_argument
from engine.language.plugins.declaration import implements
from engine.language.state import State

_DATE = re.compile(r"([0-9]{4})-([0-9]{2})-([0-9]{2})")
# The calendar repeats every 400 years. Python has no year 0, so a day is looked up in the years from 400 to 799.
_CYCLE_YEARS = 400
_CYCLE_DAYS = 146_097
_CYCLE_START = date(_CYCLE_YEARS, 1, 1).toordinal()


class Day(NamedTuple):
    year: int
    month: int
    day: int

    @property
    def number(self) -> int:
        """Days since 0000-01-01."""
        cycles, year = divmod(self.year, _CYCLE_YEARS)
        return cycles * _CYCLE_DAYS + date(_CYCLE_YEARS + year, self.month, self.day).toordinal() - _CYCLE_START

    @property
    def is_real(self) -> bool:
        try:
            date(_CYCLE_YEARS + self.year % _CYCLE_YEARS, self.month, self.day)
        except ValueError:
            return False
        return True


def as_day(plugin: str, position: int, value: Value) -> Day:
    if type(value) is str and (match := _DATE.fullmatch(value)) and (day := Day(*map(int, match.groups()))).is_real:
        return day
    fix = "Pass text such as 2031-04-05. To cut the time off a timestamp, use f:substring(PATH, int(0), int(10))."
    raise bad_argument(plugin, position, value, "not a real day written YYYY-MM-DD", fix)


@implements("addDays")
def add_days(state: State, start: Value, count: Value) -> str:
    cycles, days = divmod(as_day("addDays", 1, start).number + as_count("addDays", 2, count), _CYCLE_DAYS)
    found = date.fromordinal(_CYCLE_START + days)
    return _written("addDays", Day(found.year + (cycles - 1) * _CYCLE_YEARS, found.month, found.day), start, count)


@implements("addMonths")
def add_months(state: State, start: Value, count: Value) -> str:
    return _months_later("addMonths", start, count, 1)


@implements("addYears")
def add_years(state: State, start: Value, count: Value) -> str:
    return _months_later("addYears", start, count, 12)


@implements("daysBetween")
def days_between(state: State, first: Value, second: Value) -> int:
    return abs(as_day("daysBetween", 1, first).number - as_day("daysBetween", 2, second).number)


@implements("monthsBetween")
def months_between(state: State, first: Value, second: Value) -> int:
    return _full_months("monthsBetween", first, second)


@implements("yearsBetween")
def years_between(state: State, first: Value, second: Value) -> int:
    return _full_months("yearsBetween", first, second) // 12


def _months_later(plugin: str, start: Value, count: Value, months_each: int) -> str:
    day = as_day(plugin, 1, start)
    year, month = divmod(day.year * 12 + day.month - 1 + as_count(plugin, 2, count) * months_each, 12)
    found = Day(year, month + 1, day.day)
    while not found.is_real:
        found = found._replace(day=found.day - 1)
    return _written(plugin, found, start, count)


def _full_months(plugin: str, first: Value, second: Value) -> int:
    earlier, later = sorted((as_day(plugin, 1, first), as_day(plugin, 2, second)))
    return (later.year - earlier.year) * 12 + later.month - earlier.month - (later.day < earlier.day)


def _written(plugin: str, day: Day, start: Value, count: Value) -> str:
    if not 0 <= day.year <= 9999:
        message = f"f:{plugin} of {quoted(start)} and {quoted(count)} leaves the years 0000 to 9999"
        raise Problem("plugin-failed", message, "Check the count first.")
    return f"{day.year:04}-{day.month:02}-{day.day:02}"
