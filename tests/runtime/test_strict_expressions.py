"""Expressions in the 4.12 dialect, beside what the same text gives in 4.11."""

import math

import pytest

from engine.base.errors import Problem
from engine.language.dialects import MERCURY_4_11
from tests.support.expressions import evaluate

FAILS = "fails"


def outcome(statement, values, **options):
    try:
        return evaluate(statement, values, **options)[0]
    except Problem:
        return FAILS


@pytest.mark.parametrize(
    ("statement", "values", "old", "new"),
    [
        ("compute: {a} > 3 ? 10 : 20", {"a": 4}, True, 10.0),
        ("compute: {a} > 3 ? 10 : 20", {"a": "4"}, FAILS, 10.0),
        ("compute: {a} == 'x' ? 1 : 2", {"a": "x"}, True, FAILS),
        ("compute: 1 < 2 ? true : false", {}, True, FAILS),
        ("compute: '?' == \"?\"", {}, True, True),
        ("if: {a} == 'x' ? 1 : 0", {"a": "x"}, True, True),
        ("compute: {a} * 40", {"a": True}, 40.0, FAILS),
        ("compute: true + 1 + 'a' == '2a'", {}, True, FAILS),
        ("compute: 'a' + true == 'atrue'", {}, True, True),
        ("compute: !-!0", {}, False, FAILS),
        ("compute: -!0 < 0", {}, True, FAILS),
        ("compute: !-1", {}, False, False),
        ("compute: !!!0", {}, True, True),
        ("compute: {a} < {b}", {"a": False, "b": True}, True, FAILS),
        ("compute: 1 < 2 == true", {}, True, True),
        ("compute: 3 > 2 > 0", {}, True, FAILS),
        ("compute: 1e999", {}, math.inf, math.inf),
        ("compute: 1 / 1e999", {}, 0.0, 0.0),
        ("compute: -1e999", {}, -math.inf, FAILS),
        ("compute: {a}", {"a": "-1e999"}, -math.inf, FAILS),
        ("compute: 1 / (1e200 * 1e200)", {}, 0.0, FAILS),
        ("compute: 1 % (1e200 * 1e200)", {}, 1.0, FAILS),
        ("compute: 1 + 1 + 1 + 1 + 1e200 * 1e200", {}, math.inf, FAILS),
        ("compute: 1 * 1 * 1 * 1 * 1 / 0", {}, math.inf, FAILS),
        ("compute: 0.5 ** 1e200 ** 2", {}, 0.0, FAILS),
        ("compute: 1e308 + 1e308 + '' == 'Infinity'", {}, True, FAILS),
        ("compute: min(exp(1000), 2)", {}, 2.0, FAILS),
        ("compute: round(-2.5)", {}, -2.0, -3.0),
        ("compute: round(-0.2)", {}, 0.0, 0.0),
        ("compute: round(4503599627370497)", {}, 4503599627370498.0, 4503599627370497.0),
        ("compute: '8' < '30'", {}, False, True),
        ("compute: '-0' == '0.00'", {}, False, True),
        ("compute: '0.1' == 0.1", {}, FAILS, True),
        ("compute: {a} >= 4", {"a": "4.0"}, FAILS, True),
        ("compute: '5' < 1e999", {}, FAILS, FAILS),
        ("compute: {a} == {b}", {"a": "1" * 1001, "b": "1" * 1001 + ".0"}, False, False),
        ("compute: true || {a}", {}, True, FAILS),
        ("compute: 1 ? 2 : '{a}'", {}, 2.0, FAILS),
        ("compute: 1 ? 2 : {a}", {"a": "word"}, 2.0, FAILS),
        ("compute: 1 ? 2 : {a}", {"a": " null "}, 2.0, 2.0),
        ("compute: 1 ? 2 : {a}.5", {"a": "word"}, 2.0, 2.0),
        ("compute: 1 ? 2 : {a}.5", {"a": "two words"}, 2.0, FAILS),
        ("compute: {a}", {"a": "- 4"}, -4.0, FAILS),
        ("compute: {a}{b}", {"a": " 1 ", "b": "2"}, FAILS, 12.0),
        ("compute: \"{a}\" == 'x'", {"a": "x"}, False, True),
        ("if: {a}", {"a": "false"}, False, False),
    ],
)
def test_the_dialects_side_by_side(statement, values, old, new):
    assert repr((outcome(statement, values, dialect=MERCURY_4_11), outcome(statement, values))) == repr((old, new))


@pytest.mark.parametrize(
    ("statement", "values", "warnings"),
    [
        ("condition: {a} < {b}", {"a": "9", "b": "10"}, []),
        ("condition: '{a}' == \"{a}\"", {"a": "x"}, []),
        ("condition: {a}", {"a": 2}, []),
        ("compute: {a} > 1 ? 10 : 20", {"a": 2}, []),
        ("condition: {a}", {"a": "false"}, ["text-comparison"]),
        ("condition: {a} < {b}", {"a": "9", "b": "010"}, ["text-comparison"]),
        ("condition: {a} + {a} > 5", {"a": "1"}, ["text-comparison"]),
        ("decimal: {a} ** 2", {"a": "-3"}, ["not-portable"]),
    ],
)
def test_only_the_traps_that_remain_are_warned_of(statement, values, warnings):
    assert evaluate(statement, values)[1] == warnings


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("compute: 6 / ({a} - 2)", "The divisor {model.a} - 2 is zero"),
        ("compute: 1 + sqrt(-{a})", "gives NaN"),
        ("compute: ({a} > 1 ? true : 0) * 2", "is the boolean true, where a number is needed"),
        ("decimal: 6 % ({a} - 2)", "The divisor {model.a} - 2 is zero"),
        ("decimal: {a} ** 0.5", "the exponent must be whole"),
        ("decimal: round({a}, 2)", "round takes 3 arguments"),
        ("decimal: round({a}, 2, NEAREST)", "NEAREST is not a rounding mode"),
    ],
)
def test_a_failure_names_its_cause(statement, message):
    with pytest.raises(Problem) as caught:
        evaluate(statement, {"a": 2})
    assert message in caught.value.message
