import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.language.jsonpath import find_all, portability_problem


def holds(function, text, pattern, **limits):
    root = {"texts": [text], "pattern": pattern}
    return find_all(f"$.texts[?{function}(@, $.pattern)]", root, Limits(**limits)) == [text]


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        (r"\p{Lu}\P{L}", "Ж1", "ж1"),
        (r"[^\p{N}a-c-]+", "xyz", "x-z"),
        (r"[\].]\.\n", "].\n", "]x\n"),
        (".", "\u2028", "\r"),
        (r"\d{2,3}\s\w+?", "12 größe_1", "1234 a"),
        (r"(?:\D\/)*", "", "1/"),
    ],
)
def test_sets_of_characters(pattern, matching, other):
    assert holds("match", matching, pattern)
    assert not holds("match", other, pattern)


ATOMS = st.sampled_from(["a", "b", ".", "[ab]", "[^a]", "^", "$", ""])
REPEATS = st.sampled_from(["*", "+", "?", "{2}", "{0,2}", "{1,}"])
PATTERNS = st.recursive(
    ATOMS,
    lambda inner: st.builds(str.format, st.sampled_from(["{}{}", "({}|{})", "({0}){2}"]), inner, inner, REPEATS),
    max_leaves=8,
)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(PATTERNS, st.text("abc", max_size=5))
def test_patterns_agree_with_pythons(pattern, text):
    assert holds("match", text, pattern) is bool(re.fullmatch(pattern, text))
    assert holds("search", text, pattern) is bool(re.search(pattern, text))


@pytest.mark.parametrize("pattern", ["(a", "a)", "[a", "[]", "[b-a]", "*a", "a{2,1}", "(?i)a", "(?=a)a", "a{", "a**"])
def test_what_is_not_a_pattern_matches_nothing_and_is_pointed_out(pattern):
    assert not holds("search", "a", pattern)
    assert "matches nothing here" in portability_problem(f"$[?search(@, '{pattern}')]")


@pytest.mark.parametrize("pattern", ["(a+)+b", "(a|aa)*b", "(.*){20}b"])
def test_patterns_that_backtrack_elsewhere_take_few_steps(pattern):
    assert not holds("search", "a" * 10_000, pattern, query_steps=5_000)


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        ("((a{1000}){1000}){1000}", "a"),
        ("(){999999999999}", "a"),
        ("a" * 100_000, "a"),
        ("a", "b" * 1_000_000),
        ("a[ab]{30}c", "".join(random.Random(1).choices("ab", k=5_000))),
    ],
    ids=["nested repeats", "empty repeat", "long pattern", "long text", "many ways through"],
)
def test_building_and_matching_are_paid_for_in_steps(pattern, text):
    with pytest.raises(Problem) as caught:
        holds("search", text, pattern, query_steps=20_000)
    assert caught.value.details == {"limit": "query_steps"}


def test_a_pattern_that_is_nested_too_deeply_is_refused():
    with pytest.raises(Problem) as caught:
        holds("match", "a", "(" * 5_000 + "a" + ")" * 5_000)
    assert caught.value.details == {"limit": "nesting"}
