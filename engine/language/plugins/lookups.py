"""Plugins that find a rule in a decision table: a map whose `keys` lists the names of its rules in order."""

from collections.abc import Iterator
from decimal import Decimal

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.suggest import did_you_mean
from engine.base.text_forms import plain_form, quoted
from engine.base.values import LARGEST_WHOLE, SMALLEST_WHOLE, Float32, Value
from engine.language.plugins.arguments import as_decimal, bad_argument, wrong_kind
from engine.language.plugins.declaration import implements
from engine.language.plugins.ranges import Bound, Kind, Range, parse_range
from engine.language.plugins.structures import read_structure
from engine.language.state import State

_TABLE_FIX = 'Name a node without a skill that has keys=["a", "b"] and a property for each of those rules.'
_RANGE_FIX = "Write low..high, as in 0..18, 65.. or 'A'..'N'. It holds low, and stops short of high."


@implements("lookup")
def lookup(state: State, table: Value, value: Value, default: Value = None) -> Value:
    wanted = plain_form(value).lower()
    for name, members in member_lists("lookup", table, state.limits):
        if any(plain_form(member).lower() == wanted for member in members):
            return name
    return default


@implements("rangeLookup")
def range_lookup(state: State, table: Value, value: Value, default: Value = None) -> Value:
    bands = ranges_of("rangeLookup", table, state.limits)
    if value is None:
        return default
    if type(value) not in (int, float, Float32, str):
        raise wrong_kind("rangeLookup", 2, value, "a number or text", "Pass one value.")
    if not bands:
        return default
    compared = _comparable(value, bands[0][1].kind)
    return next((name for name, band in bands if band.holds(compared)), default)


@implements("minRange")
def low_bound(state: State, text: Value, default: Value = None) -> Value:
    return None if text is None else _bound_value(as_range("minRange", 1, text).low, default)


@implements("maxRange")
def high_bound(state: State, text: Value, default: Value = None) -> Value:
    return None if text is None else _bound_value(as_range("maxRange", 1, text).high, default)


def as_range(plugin: str, position: int, value: Value) -> Range:
    if type(value) is not str:
        raise wrong_kind(plugin, position, value, "a range", _RANGE_FIX)
    try:
        return parse_range(value)
    except ValueError as error:
        raise bad_argument(plugin, position, value, f"not a range: {error}", _RANGE_FIX) from None


def member_lists(plugin: str, table: Value, limits: Limits) -> Iterator[tuple[str, list[Value]]]:
    """Each rule with its members. A faulty rule fails only when it is reached."""
    for name, rule in _rules(plugin, table, limits):
        members = _structure(rule, limits)
        if type(members) is not list:
            fix = f'Write {clip(name)}=["a", "b"], or one line {clip(name)}[]=a for each member.'
            raise _bad_table(plugin, f"the rule {clip(name)} is {quoted(rule)}, not a list", fix)
        yield name, members


def ranges_of(plugin: str, table: Value, limits: Limits) -> list[tuple[str, Range]]:
    bands: list[tuple[str, Range]] = []
    for name, rule in _rules(plugin, table, limits):
        try:
            if type(rule) is not str:
                raise ValueError("it is not text")
            bands.append((name, parse_range(rule)))
        except ValueError as error:
            complaint = f"the rule {clip(name)} is {quoted(rule)}, not a range: {error}"
            raise _bad_table(plugin, complaint, _RANGE_FIX) from None
        (first_name, first), kind = bands[0], bands[-1][1].kind
        if kind != first.kind:
            complaint = f"a bound of {clip(first_name)} is {first.kind} and one of {clip(name)} is {kind}"
            raise _bad_table(plugin, complaint, "Write all bounds alike. A number has no leading zero, + or exponent.")
    return bands


def _rules(plugin: str, table: Value, limits: Limits) -> Iterator[tuple[str, Value]]:
    entries = _structure(table, limits)
    if type(entries) is not dict:
        raise wrong_kind(plugin, 1, table, "a map or the JSON text of one", _TABLE_FIX)
    names = _structure(entries.get("keys"), limits)
    if type(names) is not list:
        raise _bad_table(plugin, f"keys is {quoted(entries.get('keys'))}, not a list of rule names", _TABLE_FIX)
    for name in dict.fromkeys(map(plain_form, names)):  # a repeated name would only repeat the work
        if entries.get(name) is None:
            fix = did_you_mean(name, [key for key in entries if key != "keys"], "Add the rule, or take it out of keys.")
            raise _bad_table(plugin, f"keys lists {clip(name)}, and there is no such rule", fix)
        yield name, entries[name]


def _structure(value: Value, limits: Limits) -> Value:
    """A map or list for JSON text of one, and any other value as it is."""
    try:
        return read_structure(value, limits) if type(value) is str else value
    except ValueError:
        return value


def _comparable(value: Value, kind: Kind) -> Decimal | str:
    if kind == "a number":
        return as_decimal("rangeLookup", 2, value)
    return plain_form(value) if kind == "quoted text" else plain_form(value).lower()


def _bound_value(bound: Bound | None, default: Value) -> Value:
    if bound is None:
        return default
    is_whole = bound.kind == "a number" and "." not in bound.text
    return int(bound.text) if is_whole and SMALLEST_WHOLE <= int(bound.text) <= LARGEST_WHOLE else bound.text


def _bad_table(plugin: str, complaint: str, fix: str) -> Problem:
    return Problem("plugin-failed", f"In the table of f:{plugin}, {complaint}", fix)
