import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.values import Float32, equal
from engine.language.jsonpath import find_all, parse_query, portability_problem, query_problem

STATE = {
    "books": [
        {"id": "a", "cost": 4, "tags": ["old"], "note": None},
        {"id": "b", "cost": 9.5, "used": False},
        {"id": "c", "cost": 20, "tags": ["old", "rare"]},
    ],
    "n": [1, 2, 3, 4],
    "mixed": [1, "1", True, 1.0, Float32(1.0), None, [1], {"k": 1}],
    "names": {"größe": 1, "where": 2, "null": 3, "*": 4, "": 5, "a\nb": 6, "it's": 7, "2031-01": 8, 'q"\\': 9},
    "tree": {"z": {"k": 4}, "k": 1, "b": {"c": {"k": 3}, "k": 2}},
    "cap": 10,
    "word": "abc",
}


def find(query, root=STATE, **limits):
    return find_all(query, root, Limits(**limits))


def refusal(query, root=STATE, **limits):
    with pytest.raises(Problem) as caught:
        find(query, root, **limits)
    return caught.value


@pytest.mark.parametrize(
    ("query", "matches"),
    [
        ("$.books[1].id", ["b"]),
        ("$['books'][-1][\"id\"]", ["c"]),
        ("$.books[0].note", [None]),
        ("$.books[*].tags[*]", ["old", "old", "rare"]),
        ("$.n[3,0,0,9]", [4, 1, 1]),
        ("$.n[-5]", []),
        ("$.n[1:3]", [2, 3]),
        ("$.n[::-2]", [4, 2]),
        ("$.n[::0]", []),
        ("$.n[3,:2]", [4, 1, 2]),
        ("$.n[*,0]", [1, 2, 3, 4, 1]),
        ("$.n[?@ > 3,?@ < 2,'a']", [4, 1]),
        ("$.word[0]", []),
        ("$.word[0:2]", []),
        ("$.word.*", []),
        ("$.tree[0:1]", []),
        ("$.n['0']", []),
        ("$.tree.*.k", [2, 4]),
        ("$.tree..k", [1, 2, 3, 4]),
        ("$.tree..*.k", [2, 4, 3]),
        ("$.books..[0]", [STATE["books"][0], "old", "old"]),
        ("$.names.größe", [1]),
        ("$.names.where", [2]),
        ("$.names.null", [3]),
        ("$.names['*','']", [4, 5]),
        (r"$.names['a\nb','a\u000ab']", [6, 6]),
        (r"$.names['it\'s']", [7]),
        ("$.names.2031-01", [8]),
        (r"""$.names['q"\\']""", [9]),
    ],
)
def test_selectors_follow_the_rfc(query, matches):
    assert equal(find(query), matches)


@pytest.mark.parametrize(
    ("test", "ids"),
    [
        ("@.cost > 4", "bc"),
        ("@.cost <= 9.5", "ab"),
        ("@.cost == 2e1", "c"),
        ("5 > @.cost", "a"),
        ("'b' == @.id", "b"),
        ("@.id >= 'b'", "bc"),
        ("@.id > 1", ""),
        ("@.cost < $.cap", "ab"),
        ("@.used", "b"),
        ("!@.tags", "b"),
        ("!(@.cost > 4 && @.tags)", "ab"),
        ("length(@.tags) == 2", "c"),
        ("length(@.id) == 1 && length(@) == 4", "a"),
        ("length(@.cost) == @.absent", "abc"),
        ("count(@.tags.*) < 2", "ab"),
        ("value(@.tags.*) == 'old'", "a"),
        ("match(@.id, '[ab]')", "ab"),
        ("match($.word, @.id)", ""),
        ("search($.word, @.id)", "abc"),
        ("!search(@.cost, '4')", "abc"),
        ("@.note == null", "a"),
        ("@.used != false", "ac"),
        ("@.used <= false", "b"),
        ("@.absent == $.absent", "abc"),
        ("@.tags == $.books[0].tags", "a"),
        ("@.tags[?(@ == 'rare')]", "c"),
        ("@.id == 'a' || @.cost > 5 && @.tags", "ac"),
        ("(@.id == 'a' || @.cost > 5) && !@.tags", "b"),
    ],
)
def test_filters_follow_the_rfc(test, ids):
    assert find(f"$.books[?({test})].id") == find(f"$.books[?{test}].id") == list(ids)


def test_numbers_compare_across_widths_but_never_with_text_or_booleans():
    assert equal(find("$.mixed[?(@ == 1)]"), [1, 1.0, Float32(1.0)])
    assert equal(find("$.mixed[?(@ == true)]"), [True])
    assert equal(find("$.l[?(@ == $.one)]", {"one": [1], "l": [[True], [1.0]]}), [[1.0]])


def test_whole_numbers_keep_all_64_bits():
    assert find("$[?@ == 9007199254740993]", [2**53, 2**53 + 1]) == [2**53 + 1]


def test_names_with_hyphens_or_in_any_script_go_with_functions():
    query = "$.price-list[?length(@.名前) > 1].名前"
    assert find(query, {"price-list": [{"名前": "a"}, {"名前": "ab"}]}) == ["ab"]
    assert portability_problem(query) is None


@pytest.mark.parametrize(
    ("query", "is_definite", "steps"),
    [
        ("$", True, ()),
        ("$.a[-1][b]", True, ("a", -1, "b")),
        ("$.a[0][*].b", False, ("a", 0)),
        ("$.a['b','c']", False, ("a",)),
        ("$.a..b", False, ("a",)),
    ],
)
def test_a_parsed_query_knows_its_definite_beginning(query, is_definite, steps):
    parsed = parse_query(query)
    assert (parsed.is_definite, parsed.leading_steps) == (is_definite, steps)


def test_matches_are_copies_with_sorted_keys():
    root = {"m": {"z": [{"y": 1, "x": 2}], "a": 0}}
    (match,) = find("$.m", root)
    root["m"]["z"][0]["x"] = "changed"
    assert repr(match) == "{'a': 0, 'z': [{'x': 2, 'y': 1}]}"


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("$.n.length()", "a function such as length() cannot follow a dot"),
        ("$.n[?size(@) > 1]", "function 'size' is not defined"),
        ("$.n[?length(@)]", "a value by itself is not a test"),
        ("$.n[?!length(@)]", "a value by itself is not a test"),
        ("$.n[?length(@.*) > 1]", "must be a single value"),
        ("$.n[?count(1) > 1]", "must be a path"),
        ("$.n[?@ == 1 == 2]", "only a path to a single value can be compared"),
        ("$.n[?length(@) = 1]", "= is not a standard comparison"),
        ("$.n[?length(@) > 1e999]", "too large"),
        ("$.a-b.名前[?(@ > )]", "')' is unexpected at character 16"),
        ("$.cap + 1", "arithmetic"),
        ("$.cap * 2", "arithmetic"),
        ("$.books[/cost]", "sorting"),
        ("$.n.`len`", "a dot must be followed by a name"),
        ("$.n[`parent`]", "backquotes"),
        ("$.n[?(@ =~ 'a+')]", "regular expression"),
        ("$.n | $.cap", "| is not supported"),
        ("$.n[?(@.a & @.b)]", "& is not supported"),
        ("$.books where id", "where is unexpected"),
        ("$.n[?(@.unit-cost > 1)]", "the name unit-cost cannot follow a dot here"),
        ("$.n.0", "the name 0 cannot follow a dot here"),
        ("$.n[01]", "'01' is unexpected at character 5"),
        ("$.n[?(@.a[*] == 1)]", "only a path to a single value can be compared"),
        ("$.n[?(true)]", "a value by itself is not a test"),
        ("$.n[?(@ > )]", "')' is unexpected at character 11"),
        ("$.n[?(@ == ''Bo'')]", "Bo is unexpected"),
        ("$['a", "a quote is not closed"),
        (r"$['\q']", "unknown escape"),
        ("$.n[0", "it ends too soon"),
        ("$n", "n is unexpected"),
    ],
)
def test_a_query_that_cannot_be_read_says_why(query, reason):
    problem = refusal(query)
    assert (problem.code, reason in problem.message) == ("bad-mapping", True), problem.message
    assert query_problem(query).message == problem.message
    assert portability_problem(query) is None


@pytest.mark.parametrize(
    ("query", "advice"),
    [
        ("$.books[?(@.id = 'b')].cost", "write ==."),
        ("$.books[?(@.id == b)].cost", "write 'b'."),
        ("$.books[?(id == 'b')].cost", "write @['id']."),
        (r"$.books[?(1e1 > @.cost && '\u0062' = @.id && !@.größe.where)].cost", "write ==."),
        ("$.books[1][cost]", "write 'cost'."),
    ],
)
def test_lenient_forms_run_but_are_not_portable(query, advice):
    assert find(query) == [9.5]
    assert query_problem(query) is None
    assert portability_problem(query).endswith(advice)


def test_quoted_text_is_not_mistaken_for_a_lenient_form():
    assert portability_problem("$.a-b[?(@.id == 'x = y' && @.on != true)]") is None


def test_steps_are_spent_only_on_what_is_visited():
    root = {"large": list(range(10_000)), "small": [1, 2]}
    assert find("$.small[?(@ > 1)]", root, query_steps=10) == [2]
    assert find("$.large[5:7]", root, query_steps=10) == [5, 6]
    assert refusal("$.large[*]", root, query_steps=10).details == {"limit": "query_steps"}


@pytest.mark.parametrize(
    "query", ["$..*..*..*", "$.l[?$.l[?$.l[?@ < 0]]]", "$.l[?($.l == $.l)]", "$.deep" + "[0,0,0,0]" * 20]
)
def test_a_query_that_multiplies_its_work_runs_out_of_steps(query):
    deep = []
    for _ in range(60):
        deep = [deep]
    root = {"deep": deep, "l": list(range(200))}
    assert refusal(query, root, query_steps=20_000).details == {"limit": "query_steps"}


def test_repeated_matches_count_toward_the_size_of_the_state():
    root = {"l": ["x" * 600]}
    assert find("$.l[0]", root, state_bytes=1_000) == root["l"]
    assert refusal("$.l[0,0]", root, state_bytes=1_000).details == {"limit": "state_bytes"}


def test_long_and_deep_queries_are_refused():
    assert find("$" + ".a" * 9_000) == []
    assert refusal("$" + ".a" * 11_000).details == {"limit": "expression_bytes"}
    assert find("$" + "[?@" * 100 + "]" * 100) == []
    assert find("$.n[?" + "||".join(f"@=={n}" for n in range(4, 1_500)) + "]") == [4]
    for depth in (101, 4_000):
        assert refusal("$" + "[?@" * depth + "]" * depth).details == {"limit": "nesting"}


PIECES = [*"$@[]()?!*,:.'\\ ", "..", ".n", "..k", "[?", "[0]", "1", "-1", "'a'", "a", "null", "==", "<", "&&", "||"]
PIECES += ["=", "length(", "count(", "match("]


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_the_checker_and_the_search_agree_on_what_is_a_query(tail):
    problem = query_problem("$" + tail)
    if problem is None:
        assert type(find("$" + tail)) is list
    else:
        assert refusal("$" + tail).message == problem.message


def test_the_parsers_are_not_loaded_at_start_up():
    code = "import sys, engine.language.jsonpath; sys.exit(any(m.startswith('jsonpath_') for m in sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
