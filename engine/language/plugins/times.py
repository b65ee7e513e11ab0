"""Plugins that tell and read the time. The clock and the system's zone are the host's, so runs can be replayed."""

from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache

from engine.base.suggest import did_you_mean
from engine.base.text_forms import quoted, text_form
from engine.base.values import Value
from engine.language.plugins.arguments import bad_argument, rule_parts
from engine.language.plugins.declaration import implements
from engine.language.plugins.offsets import OFFSET_FIX, is_offset_of
from engine.language.plugins.time_patterns import Pattern, ZuluOffset, format_time, parse_pattern, read_time, zone_in
from engine.language.state import State

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_KINDS = ("iso", "local", "ms")
_ZULU_FIX = (
    "Put 'Z', with its quotes, in place of the offset: yyyy-MM-dd'T'HH:mm:ss'Z'. The time is read in the system's zone "
    "all the same, so that must be UTC (TZ=UTC)."
)
_PATTERN_FIX = "Use yyyy MM dd HH mm ss SSS EEE hh a XXX z, and put other letters in quotes, as in 'T'."


@implements("now")
def now(state: State, kind: Value = "iso") -> Value:
    return _as_kind(state, _instant(state.host.now_ns()), _kind("now", 1, kind))


@implements("dateTime")
def format_now(state: State, *arguments: Value) -> str:
    if not arguments:
        return _full_timestamp(state)
    pattern = _pattern("dateTime", 1, arguments[0])
    zone = _named_zone(arguments[1]) if len(arguments) > 1 else _system_zone(state)
    return format_time(pattern, _instant(state.host.now_ns()).astimezone(zone))


@implements("parseDate")
def parse_date(state: State, value: Value, rule: Value) -> Value:
    return _parse(state, "parseDate", value, rule, with_clock=False)


@implements("parseDateTime")
def parse_date_time(state: State, value: Value, rule: Value) -> Value:
    return _parse(state, "parseDateTime", value, rule, with_clock=True)


def _parse(state: State, plugin: str, value: Value, rule: Value, with_clock: bool) -> Value:
    parts = rule_parts(rule)
    if not parts:
        raise bad_argument(plugin, 2, rule, "which has no pattern", "Write it as in text(yyyy-MM-dd; iso).")
    pattern = _pattern(plugin, 2, parts[0] if rule is not None else None)
    kind = _kind(plugin, 2, parts[1]) if len(parts) > 1 else "iso"
    try:
        local = read_time(pattern, text_form(value), with_clock).replace(tzinfo=_system_zone(state))
        result = _as_kind(state, local.astimezone(UTC), kind)
        if (zone := zone_in(pattern, text_form(value))) and not is_offset_of(zone, local):
            message = f"f:{plugin} ignored the {quoted(zone)} in {quoted(value)}, and read it as {local.tzinfo} time"
            state.notice("offset-ignored", message, OFFSET_FIX)
        return result
    except (ValueError, OverflowError) as error:
        complaint = f"which cannot be read as {quoted(parts[0])}: {error}"
        fix = _ZULU_FIX if isinstance(error, ZuluOffset) else "Make the pattern describe the whole text."
        raise bad_argument(plugin, 1, value, complaint, fix) from None


def _pattern(plugin: str, position: int, value: Value) -> Pattern:
    try:
        return parse_pattern(text_form(value))
    except ValueError as error:
        raise bad_argument(plugin, position, value, f"in which {error}", _PATTERN_FIX) from None


def _kind(plugin: str, position: int, value: Value) -> str:
    kind = text_form(value).lower()
    if kind not in _KINDS:
        raise bad_argument(plugin, position, value, "not a kind of time", "Use iso, local or ms.")
    return kind


def _instant(nanoseconds: int) -> datetime:
    return _EPOCH + timedelta(microseconds=nanoseconds // 1000)


def _as_kind(state: State, instant: datetime, kind: str) -> Value:
    if kind == "ms":
        return (instant - _EPOCH) // timedelta(milliseconds=1)
    if kind == "iso":
        return instant.replace(tzinfo=None).isoformat("T", "milliseconds") + "Z"
    return instant.astimezone(_system_zone(state)).replace(tzinfo=None).isoformat(" ", "milliseconds")


def _full_timestamp(state: State) -> str:
    nanoseconds, zone = state.host.now_ns(), _system_zone(state)
    fraction = f"{nanoseconds % 10**9:09}"
    while fraction.endswith("000"):
        fraction = fraction[:-3]
    pattern = parse_pattern("yyyy-MM-dd'T'HH:mm:ss")
    moment = _instant(nanoseconds).astimezone(zone)
    offset = format_time(parse_pattern("XXX"), moment)
    return f"{format_time(pattern, moment)}{'.' if fraction else ''}{fraction}{offset}[{zone}]"


def _system_zone(state: State) -> tzinfo:
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(state.host.zone())
    except (LookupError, ValueError, OSError):  # a misconfigured machine is not the graph's fault
        return UTC


def _named_zone(value: Value) -> tzinfo:
    from zoneinfo import ZoneInfo

    name = text_form(value)
    if name not in _zone_names():
        fix = did_you_mean(name, _zone_names(), "Use a name such as UTC or Asia/Tokyo.")
        raise bad_argument("dateTime", 2, value, "not the IANA name of a time zone", fix)
    return ZoneInfo(name)


@cache
def _zone_names() -> set[str]:
    """ZoneInfo opens a file by name, so by itself it would ignore case on some systems."""
    from zoneinfo import available_timezones

    return available_timezones() - {"localtime"}
