"""The plugins that 4.12 brought or changed. The conformance cases have their everyday uses."""

import math
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.values import Float32
from engine.language.dialects import MERCURY_4_11, MERCURY_4_12
from engine.language.plugins import plugins_of
from engine.language.state import State


def call(name, *arguments, **limits):
    return plugins_of(MERCURY_4_12)[name].apply(State({}, Limits(**limits), None), *arguments)


def test_each_dialect_has_its_own_plugins():
    old, new = plugins_of(MERCURY_4_11), plugins_of(MERCURY_4_12)
    assert (len(old), len(new)) == (47, 67)
    assert (old["eq"].most, new["eq"].most) == (None, 4)


@pytest.mark.parametrize(
    ("name", "arguments", "result"),
    [
        ("eq", [{"a": "X"}, {"a": "x"}, "ignoreCase", "ignoreType"], True),
        ("ne", [None, "null", "ignoreType"], False),
        ("json", [b' {"b": null, "a": 18446744073709551616} '], {"a": 2.0**64, "b": None}),
        ("json", [" \n"], {}),
        ("snakeCase", [{"postURLPath": 1, "v2Name": 2, "_-.": 3, "ÉtéÀParis": 4}],
         {"post_url_path": 1, "v2_name": 2, "_-.": 3, "été_à_paris": 4}),
        ("camelCase", [{"a_b": 1, "z": 2, "A.B": 3, "__ID__": 4}], {"aB": 3, "z": 2, "id": 4}),
        ("lookup", [{"keys": [1], "1": [None]}, None], "1"),
        ("lookup", [{"keys": []}, "a", [1]], [1]),
        ("rangeLookup", [{"keys": ["a"], "a": "0.1..0.2"}, Float32.nearest(0.1)], "a"),
        ("rangeLookup", ['{"keys": ["a"], "a": "07..09"}', "08"], "a"),
        ("minRange", [" 'a..b' .. \"c\" "], "a..b"),
        ("minRange", ["O'Brien..Z"], "O'Brien"),
        ("maxRange", [None, 5], None),
        ("decimalDiv", ["9.00", 3], "3.00"),
        ("decimalCompare", ["-0.0", 0], 0),
        ("decimalRound", [2.675, "2.0", "half_up"], "2.68"),
        ("addDays", ["0000-02-28", 1], "0000-02-29"),
        ("addDays", ["0001-01-01", -366], "0000-01-01"),
        ("addMonths", ["2031-03-31", -13], "2030-02-28"),
        ("addYears", ["2000-02-29", "100"], "2100-02-28"),
        ("daysBetween", ["0000-01-01", "9999-12-31"], 3_652_424),
    ],
)  # fmt: skip
def test_results(name, arguments, result):
    assert repr(call(name, *arguments)) == repr(result)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("eq", [1, 1, ["ignoreCase"]], "not a modifier"),
        ("json", ["[NaN]"], "not a JSON object or array"),
        ("json", ["[1e999]"], "too large"),
        ("camelCase", ["a_b"], "not a map or a list"),
        ("lookup", [{"keys": ["nera"], "near": []}, 1], "no such rule"),
        ("lookup", ["[]", 1], "not a map"),
        ("rangeLookup", [{"keys": ["a"], "a": "2..1"}, None], "not below"),
        ("minRange", ["1...5"], "beside its .."),
        ("minRange", ["1>..5"], "beside its .."),
        ("minRange", ["'a'b..'c'"], "after a closing quote"),
        ("minRange", ["'a'..'c"], "not closed"),
        ("minRange", ["''..'c'"], "empty"),
        ("minRange", ["a..A"], "not below"),
        ("decimalAdd", [1, math.inf], "not a decimal"),
        ("decimalMultiply", ["9" * 1000] * 11, "10,000 digits"),
        ("decimalRound", [1, 2, "NEAREST"], "not a rounding mode"),
        ("addDays", ["2031-02-29", 1], "not a real day"),
        ("addDays", ["2031-1-5", 1], "not a real day"),
        ("addDays", ["0000-01-01", -1], "leaves the years"),
        ("addYears", ["2031-01-01", 1e300], "leaves the years"),
    ],
    ids=lambda part: str(part)[:30],
)
def test_failures_name_the_cause(name, arguments, message):
    with pytest.raises(Problem) as caught:
        call(name, *arguments)
    assert message in caught.value.message


@pytest.mark.parametrize(("text", "limit"), [("[" * 500 + "]" * 500, "nesting"), (str([0] * 4000), "state_bytes")])
def test_json_is_held_to_the_limits(text, limit):
    with pytest.raises(Problem) as caught:
        call("json", text, state_bytes=100_000)
    assert caught.value.details == {"limit": limit}


@settings(max_examples=100, deadline=None)
@given(st.dates(), st.dates())
def test_days_are_counted_as_the_calendar_does(start: date, end: date):
    days = (end - start) // timedelta(days=1)
    assert call("addDays", start.isoformat(), days) == end.isoformat()
    assert call("daysBetween", start.isoformat(), end.isoformat()) == abs(days)
