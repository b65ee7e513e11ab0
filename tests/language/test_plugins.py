import copy
import math
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.values import LARGEST_WHOLE, SMALLEST_WHOLE, Float32, equal
from engine.language.dialects import MERCURY_4_11, MERCURY_4_12
from engine.language.plugins import plugins_of, unknown_plugin
from engine.language.state import State

PLUGINS = plugins_of(MERCURY_4_11)
NOON_S = int(datetime(2031, 3, 9, 12, 5, 7, tzinfo=UTC).timestamp())  # a Sunday


class FixedHost:
    def __init__(self, zone="Asia/Kolkata", fraction_ns=120_000_000):
        self.settings = {}
        self.zone = lambda: zone
        self.now_ns = lambda: NOON_S * 10**9 + fraction_ns
        self.uuid = lambda: "the host's id"
        self.set_setting = self.settings.__setitem__


def call(name, *arguments, host=None, **limits):
    plugin = PLUGINS[name]
    assert plugin.count_problem(len(arguments)) is None
    return plugin.apply(State({}, Limits(**limits), host or FixedHost()), *arguments)


def failure(name, *arguments, **limits):
    with pytest.raises(Problem) as caught:
        call(name, *arguments, **limits)
    return caught.value


RESULTS = [
    ("text", [[1, "x", None, {"z": 2.0}]], "[1, x, null, {z=2.0}]"),
    ("text", [None, b"\xc3\xa9"], ["null", "é"]),
    ("int", [2**40, "4294967296", " 9.99 ", 1.5e20, [1], True], [2**40, -1, 9, 1, -1, -1]),
    ("long", ["4294967296"], 2**32),
    ("double", [Float32.nearest(0.1), 3, "1e3", None], [0.10000000149011612, 3.0, 1000.0, -1.0]),
    ("float", [2**24 + 1, 1e300], [Float32(2**24), Float32(math.inf)]),
    ("boolean", ["tRuE", " true", False], [True, False, False]),
    ("binary", ["é", b"\xff", 1], [b"\xc3\xa9", b"\xff", b"1"]),
    ("b64", [b"a", "YQ==", "", 5], ["YQ==", b"a", b"", 5]),
    ("length", [None], 0),
    ("length", ["a😀"], 2),
    ("length", [{"a": 1}], 8),
    ("concat", ["a", None, 1.0, [1, 2]], "anull1.0[1, 2]"),
    ("substring", ["hello", "1", 3.9], "el"),
    ("substring", ["hello", 3], "lo"),
    ("substring", ["hello", 5], "hello"),
    ("substring", ["hello", None, 2], "hello"),
    ("startsWith", ["Éa", "é"], True),
    ("startsWith", ["a"], False),
    ("endsWith", ["straße", "SSE"], False),
    ("includes", [[1, True, 1.0], 1.0], True),
    ("includes", [[1, True], 1.0], False),
    ("includes", [{"Key": 1}, "kEY"], True),
    ("not", ["yes"], True),
    ("and", [True, False, None], False),
    ("or", ["no", "TRUE", 5], True),
    ("isNull", [""], False),
    ("notNull", [0], True),
    ("eq", [{"a": 1, "b": 2}, {"b": 2, "a": 1}], True),
    ("eq", [1, 1, True], False),
    ("ne", [math.nan, math.nan], True),
    ("ternary", ["x", 1, 2], 2),
    ("defaultValue", [False, 1], False),
    ("defaultValue", [None, None, 3], None),
    ("gt", [2**53 + 1, 2**53], True),
    ("gt", [2**53 + 1, float(2**53)], False),
    ("lt", [" 9 ", "10"], True),
    ("add", [LARGEST_WHOLE, 1], SMALLEST_WHOLE),
    ("add", [LARGEST_WHOLE, 1, 0.0], 2.0**63),
    ("add", [Float32(0.5), Float32(0.5)], 1.0),
    ("subtract", ["10", 3, "2"], 5),
    ("multiply", [2**62, 2, 2], 0),
    ("multiply", [1e308, 10], math.inf),
    ("div", [-7, 2], -3),
    ("div", [7, 2, "1.0"], 3.5),
    ("mod", [-7, 3], -1),
    ("mod", [7.5, -2], 1.5),
    ("increment", [LARGEST_WHOLE], SMALLEST_WHOLE),
    ("decrement", [SMALLEST_WHOLE], LARGEST_WHOLE),
    ("decrement", ["0.5"], -0.5),
    ("round", [2.675, 2], 2.68),
    ("round", [-2.5], -3.0),
    ("round", [1e-300], 0.0),
    ("round", [0.1, LARGEST_WHOLE], 0.1),
    ("round", ["7", 2], 7),
    ("isEmpty", [b""], True),
    ("getFirst", [[1, 2]], 1),
    ("getLast", [[1, 2]], 2),
    ("uniqueSet", [[1, 1.0, Float32(1), True, "1", 1, 0.0, -0.0]], [1, 1.0, Float32(1), True, "1", 0.0]),
    ("uniqueSet", [[{"a": 1, "b": [2]}, {"b": [2], "a": 1}, "nan", "nan"]], [{"a": 1, "b": [2]}, "nan"]),
    ("uniqueSet", ["text"], None),
    ("removeKey", [{"a": 1, "b": 2}, "a"], {"b": 2}),
    ("removeKey", [[{"7": 1, "b": 2, "c": 3}, {"c": 1}, 5], 7, "c"], [{"b": 2}, {}, 5]),
    ("removeKey", [{"a": 1}], None),
    ("listOfMap", [{"w": {"n": 0, "a": [1, 2], "b": [3]}}], [{"a": 1, "b": 3}, {"a": 2}]),
    ("listOfMap", [{"w": {}, "a": [1]}], []),
    ("listOfMap", [{"a": [1]}, None, {"a": [2], "b": [3]}], [{"a": 2, "b": 3}]),
    ("listOfMap", [{"a": [1]}, {"b": [2], "c": 3}], []),
    ("listOfMap", [{"a": [1]}, None], []),
    ("updateListOfMap", [[{"a": 1}], {"b": [2]}], [{"a": 1, "b": 2}]),
    ("updateListOfMap", [[{"a": 1}], {"b": [2, 3]}], []),
    ("updateListOfMap", [[{"a": 1}]], []),
    ("validate", [5, "n;; Long; REQUIRED; 5; 5"], 5),
    ("validate", [5, "n; Integer; 5.5; x"], 5),
    ("validate", [None, "n; Nonsense"], None),
    ("validate", [None, "n; String; required; evaluate"], False),
    ("validate", ["10", "s; String; 1; 5; evaluate"], True),
    ("validate", [True, "n; Integer; evaluate"], False),
    ("uuid", [1], "the host's id"),
    ("setConfig", [" ", 1], False),
    ("now", [], "2031-03-09T12:05:07.120Z"),
    ("now", ["LOCAL"], "2031-03-09 17:35:07.120"),
    ("now", ["ms"], NOON_S * 1000 + 120),
    ("dateTime", [], "2031-03-09T17:35:07.120+05:30[Asia/Kolkata]"),
    ("dateTime", ["y yy M MM MMM MMMM d dd E EEEE"], "2031 31 3 03 Mar March 9 09 Sun Sunday"),
    ("dateTime", ["H h hh:mm:s.SSS a X ZZZ XXX z"], "17 5 05:35:7.120 PM +0530 +0530 +05:30 IST"),
    ("dateTime", ["h 'o''clock' '' 年 XXX 'open", "Etc/GMT+12"], "12 o'clock ' 年 -12:00 open"),
    ("parseDate", ["2031-03-09", "yyyy-MM-dd"], "2031-03-08T18:30:00.000Z"),
    ("parseDate", ["sun,  9 MAR 31 23", "EEEE, d MMMM yyyy HH; local"], "0031-03-09 00:00:00.000"),
    ("parseDate", [700102, "yyMMdd; ms"], 66_600_000),
    ("parseDateTime", ["9/3/69 12:10 am -0330", "d/M/yy h:mm a Z; local"], "2069-03-09 00:10:00.000"),
    ("parseDateTime", ["20310309173507120 JST", "yyyyMMddHHmmssSSS z"], "2031-03-09T12:05:07.120Z"),
]


@pytest.mark.parametrize(("name", "arguments", "result"), RESULTS)
def test_a_plugin_gives_its_result_and_leaves_its_arguments_alone(name, arguments, result):
    before = repr(arguments)
    assert equal(call(name, *arguments), result)
    assert repr(arguments) == before


def test_all_47_plugins_have_an_example():
    assert {name for name, *_ in RESULTS} == set(PLUGINS)
    assert len(PLUGINS) == 47


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("add", [1, None], "Argument 2 of f:add is null, not a number"),
        ("add", [1, 2, "1_0"], 'Argument 3 of f:add is "1_0", which is text, not a number'),
        ("gt", [True, False], "Argument 1 of f:gt is true, which is a boolean, not a number"),
        ("div", [1.0, "-0.0"], "Argument 2 of f:div is -0.0, which cannot be divided by"),
        ("div", [SMALLEST_WHOLE, -1], "does not fit in 64 bits"),
        ("mod", [SMALLEST_WHOLE, -1], "does not fit in 64 bits"),
        ("round", [1, 2.0], "Argument 2 of f:round is 2.0, not a whole number from 0 up"),
        ("and", [True, 1], "Argument 2 of f:and is 1, which is a whole number, not a boolean"),
        *[("b64", [b"", text], "Argument 2 of f:b64") for text in ("YQ", "YR==", " YQ==", "YQ===", "-_==", "é")],
        ("substring", ["ab", -1, 3], "Argument 3 of f:substring is 3, past the end of text of 2 characters"),
        ("substring", ["ab", 2, 1], "Argument 2 of f:substring is 2, after the end, 1"),
        ("isEmpty", [0], "not a list, a map, text or bytes"),
        ("getLast", [[]], "which has no items"),
        ("validate", [None, "age; Integer; required"], "is null, but age is required"),
        ("validate", [7.0, "age; Integer"], "must be of type Integer, not a decimal number"),
        ("validate", [7, "age; Integer; 18"], "is 7, but age must be at least 18"),
        ("validate", ["abc", "s; String; 1; 5"], 'must be at most "5" in alphabetical order'),
        ("validate", ["a", "s; string; evaluate"], "whose type 'string' is unknown"),
        ("validate", [None, "s, String"], "lacks a name or a type"),
        ("now", [" ms"], "not a kind of time"),
        *[("dateTime", [field], f"{field} is not a pattern field") for field in ("YYYY", "D", "T", "SS")],
        *[("dateTime", ["y", zone], "not the IANA name") for zone in ("asia/tokyo", "+02:00", "../UTC", "Asia")],
        ("parseDate", ["2031-02-29", "y-M-d"], "cannot be read as"),
        ("parseDate", ["Mon 2031-03-09", "E y-M-d"], "the weekday contradicts the rest"),
        ("parseDate", ["2031-03-09 ", "y-M-d"], "expected the end at character 11"),
        ("parseDate", ["9 March 2031", "d MMM y"], "expected the year at character 6"),
        ("parseDate", ["2031-03", "y-M"], "the pattern has no day"),
        ("parseDate", ["1-1-1", "y-M-d"], "cannot be read as"),
        ("parseDate", ["1-1-1", " ; "], "has no pattern"),
        ("parseDateTime", ["2031-3-9 5:45", "y-M-d h:m"], "the pattern has no AM or PM"),
        ("parseDateTime", ["2031-3-9 24:00", "y-M-d H:m"], "there is no hour 24"),
        ("parseDateTime", ["2031-3-9 1:00Z", "y-M-d H:mXXX"], "expected the offset"),
    ],
)
def test_a_failure_names_the_argument_and_has_a_fix(name, arguments, message):
    problem = failure(name, *arguments)
    assert message in problem.message
    assert (problem.code, bool(problem.fix)) == ("plugin-failed", True)


def test_special_doubles_do_not_raise():
    assert math.isnan(call("mod", math.inf, 2))
    assert call("round", -math.inf) == -math.inf
    assert repr(call("round", -0.2)) == "0.0"
    assert len(call("uniqueSet", [math.nan, math.nan, [math.nan], [math.nan]])) == 4


@pytest.mark.parametrize(("fraction_ns", "shown"), [(0, ""), (120_001_000, ".120001"), (5, ".000000005")])
def test_the_default_timestamp_shows_only_the_fraction_it_needs(fraction_ns, shown):
    host = FixedHost("Etc/UTC", fraction_ns)
    assert call("dateTime", host=host) == f"2031-03-09T12:05:07{shown}+00:00[Etc/UTC]"


def test_a_setting_is_stored_as_text():
    host = FixedHost()
    assert call("setConfig", "a.b", {"k": 1}, host=host) is True
    assert call("setConfig", "c", None, host=host) is False
    assert host.settings == {"a.b": '{"k":1}'}


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        *[(name, ["x" * 400] * 3) for name in ("concat", "text", "binary", "b64")],
        ("b64", [b"x" * 800]),
        ("listOfMap", [{"k" * 100: [0] * 10}]),
        ("updateListOfMap", [[{}] * 10, {"k" * 100: [0] * 10}]),
    ],
)
def test_a_result_too_large_to_store_is_refused(name, arguments):
    assert call(name, *arguments, state_bytes=2_000)
    assert failure(name, *arguments, state_bytes=800).details == {"limit": "state_bytes"}


def test_a_wrong_count_is_answered_with_the_signature():
    problem = PLUGINS["ternary"].count_problem(4)
    assert (problem.code, problem.message) == ("plugin-arguments", "f:ternary takes 3 arguments, not 4")
    assert problem.fix == "f:ternary(test, a, b)"
    assert PLUGINS["text"].count_problem(0).message == "f:text takes at least 1 argument, not 0"


@pytest.mark.parametrize(
    ("name", "fix"),
    [("divide", "f:div("), ("isnull", "f:isNull("), ("add ", "f:add("), ("conact", "f:concat("), ("zzz", "Use one of")],
)
def test_an_unknown_plugin_gets_the_likely_one(name, fix):
    problem = unknown_plugin(name, True, MERCURY_4_11)
    assert (problem.code, fix in problem.fix) == ("unknown-plugin", True)


def test_a_known_plugin_without_brackets_is_told_so():
    assert str(unknown_plugin("uuid", False, MERCURY_4_11)) == "f:uuid needs both brackets. Fix: Write f:uuid()."


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(SMALLEST_WHOLE, LARGEST_WHOLE)
    | st.floats()
    | st.floats(width=32).map(Float32)
    | st.text("ab1.;' yMd", max_size=5)
    | st.binary(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=5,
)


def containers(value):
    if type(value) in (list, dict):
        yield id(value)
        for item in value.values() if type(value) is dict else value:
            yield from containers(item)


@settings(max_examples=150, deadline=None)
@given(st.lists(VALUES, max_size=3))
def test_no_plugin_crashes_changes_an_argument_or_keeps_one_undeclared(arguments):
    before = copy.deepcopy(arguments)
    for plugin in (*plugins_of(MERCURY_4_12).values(), PLUGINS["eq"], PLUGINS["ne"]):
        if plugin.count_problem(len(arguments)) is None:
            try:
                result = plugin.apply(State({}, Limits(), FixedHost()), *arguments)
            except Problem as problem:
                assert problem.code == "plugin-failed"
            else:
                assert plugin.keeps or set(containers(result)).isdisjoint(containers(arguments))
    assert repr(arguments) == repr(before)
