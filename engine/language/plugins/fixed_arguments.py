"""Judging one argument whose value is known before a run, as the plugin itself will."""

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.values import Value
from engine.language.plugins import arguments, dates, lookups, structures
from engine.language.plugins.declaration import Plugin

_READERS = {
    "decimal": arguments.as_decimal,
    "count": arguments.as_count,
    "places": arguments.as_places,
    "rounding mode": arguments.as_rounding_mode,
    "modifier": arguments.as_modifier,
    "date": dates.as_day,
    "range": lookups.as_range,
    "map or list": structures.as_structure,
}
JUDGED_KINDS = frozenset({*_READERS, "json", "table", "range table"})


def argument_problem(plugin: Plugin, position: int, value: Value, limits: Limits) -> Problem | None:
    """Why the plugin refuses this value at this position, counted from 0."""
    kind = plugin.argument(position).kind
    try:
        if kind in _READERS:
            _READERS[kind](plugin.name, position + 1, value)
        elif kind == "json":
            structures.spelt_in_json(value, limits)
        elif kind == "table":
            list(lookups.member_lists(plugin.name, value, limits))
        elif kind == "range table":
            lookups.ranges_of(plugin.name, value, limits)
    except Problem as problem:
        return problem
    return None
