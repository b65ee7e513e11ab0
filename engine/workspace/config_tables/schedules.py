"""`[schedules.NAME]`. A schedule with any mistake does not fire, since it might fire at the wrong time."""

import re
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.suggest import did_you_mean
from engine.base.values import Value, admit
from engine.language.model import NAME
from engine.workspace import server_extra
from engine.workspace.config_tables.document import Document, Table, shown
from engine.workspace.schedules import Schedule

_KEYS = ("graph", "cron", "timezone", "body", "headers", "catch_up", "enabled")
_CRON_FIX = (
    'Give minute, hour, day, month and weekday, such as cron = "0 9 * * MON-FRI". A sixth field, first, is seconds.'
)
_RANDOM_FIELD = re.compile(r"(?<![a-z])[rh](?![a-z])", re.I)  # each server would draw a time of its own


def read_schedules(document: Document, limits: Limits) -> dict[str, Schedule]:
    schedules = {}
    for name, table in document.table("schedules").items():
        mistakes = len(document.problems)
        schedule = _read(document, name, table, limits)
        if schedule is not None and len(document.problems) == mistakes:
            schedules[name] = schedule
    return schedules


def _read(document: Document, name: str, table: Any, limits: Limits) -> Schedule | None:
    place = f"schedules.{name}"
    if not isinstance(table, dict) or not NAME.fullmatch(name):
        fix = "Write [schedules.NAME], with a NAME of letters, digits, - and _, above its graph and cron."
        document.refuse(place, f"{clip(place)} is not a schedule", fix)
        return None
    for key in table.keys() - _KEYS:
        document.unknown(place, key, _KEYS)
    graph_id, cron = table.get("graph"), table.get("cron")
    if not isinstance(graph_id, str) or not NAME.fullmatch(graph_id):
        document.refuse(f"{place}.graph", f"[{place}] needs the id of a deployed graph", 'Write graph = "ID".')
    if reason := _why_no_cron(cron):
        document.refuse(f"{place}.cron", f"the cron of [{place}] {reason}", _CRON_FIX)
    schedule = Schedule(
        name,
        str(graph_id),
        " ".join(str(cron).split()),
        _timezone(document, place, table.get("timezone", "UTC")),
        _body(document, place, table.get("body", {}), limits),
        _headers(document, place, table),
        document.flag(f"{place}.catch_up", table.get("catch_up", False), if_malformed=False),
    )
    return schedule if document.flag(f"{place}.enabled", table.get("enabled", True), if_malformed=False) else None


def _why_no_cron(cron: Any) -> str | None:
    if not isinstance(cron, str):
        return "is missing" if cron is None else f"is {shown(cron)}, which is not text"
    if (len(cron.split()) not in (5, 6) and not cron.startswith("@")) or _RANDOM_FIELD.search(cron):
        return f"is {shown(cron)}, which is no cron expression"
    if not server_extra.is_installed():  # then nothing fires it either, and a notice says so
        return None
    from croniter import CroniterBadDateError, croniter

    try:
        croniter(cron, datetime.now(UTC), second_at_beginning=True).get_next(datetime)
    except CroniterBadDateError:
        return f"is {shown(cron)}, a time that never comes"
    except ValueError:
        return f"is {shown(cron)}, which is no cron expression"
    return None


def _timezone(document: Document, place: str, written: Any) -> str:
    try:
        return ZoneInfo(written).key
    except (KeyError, ValueError, TypeError, OSError):
        places = [name for name in available_timezones() if "/" in name]  # a near abbreviation may be hours off
        fix = did_you_mean(str(written), places, 'Give an IANA name, such as "Europe/Paris".')
        document.refuse(f"{place}.timezone", f"{shown(written)} is not a time zone", fix)
        return "UTC"


def _body(document: Document, place: str, written: Any, limits: Limits) -> Value:
    try:
        if isinstance(written, dict | list):
            return admit(_with_dates_as_text(written), limits)
        reason = "it is neither a table nor a list"
    except Problem as problem:
        reason = problem.message
    document.refuse(f"{place}.body", f"the body of [{place}] cannot be sent: {reason}", "Write body = { key = 1 }.")
    return {}


def _with_dates_as_text(item: Any) -> Any:
    if isinstance(item, dict):
        return {key: _with_dates_as_text(inner) for key, inner in item.items()}
    if isinstance(item, list):
        return list(map(_with_dates_as_text, item))
    return item.isoformat() if hasattr(item, "isoformat") else item


def _headers(document: Document, place: str, table: Table) -> dict[str, str]:
    headers = table.get("headers", {})
    if isinstance(headers, dict) and all(isinstance(text, str) for text in headers.values()):
        return headers
    document.refuse(f"{place}.headers", f"the headers of [{place}] must be texts", 'Write headers = { name = "text" }.')
    return {}
