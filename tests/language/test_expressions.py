from dataclasses import replace
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.language.expressions import parse_expression, parse_pasted
from engine.language.expressions.names import term_problem
from engine.language.expressions.one_operation import parse_one_operation
from engine.language.expressions.parser import DEEPEST
from engine.language.expressions.tokens import numeric_text
from engine.language.expressions.tree import Call, Chain, Choice, Unary, children, gives_boolean


def bracketed(text):
    expression = parse_expression(text)

    def show(term):
        inside = [show(child) for child in children(term)]
        match term:
            case Chain():
                return "[" + inside[0] + "".join(map(" {} {}".format, term.operators, inside[1:])) + "]"
            case Unary():
                return f"[{term.operators}{inside[0]}]"
            case Choice():
                return f"choice({', '.join(inside)})"
            case Call():
                return f"{term.callee.name}({', '.join(inside)})"
        return expression.source(term)

    return show(expression.root)


def refusal(text, *limits):
    with pytest.raises(Problem) as caught:
        parse_expression(text, *limits)
    return caught.value


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("1 + 2 * 3 - 4", "[1 + [2 * 3] - 4]"),
        ("1 * 2 + 3 < 4 == 5 && 6 || 7", "[[[[[[1 * 2] + 3] < 4] == 5] && 6] || 7]"),
        ("1 || 2 && 3 != 4 >= 5 - 6 % 7", "[1 || [2 && [3 != [4 >= [5 - [6 % 7]]]]]]"),
        ("2 ** 3 ** -4 * 5", "[[2 ** 3 ** [-4]] * 5]"),
        ("!-1 + 3--2", "[[!-1] + 3 - [-2]]"),
        ("(1 + 2) + 3", "[[1 + 2] + 3]"),
        ("1 ? 2 : 3 ? (4 ? 5 : 6) : 7", "choice(1, 2, 3, choice(4, 5, 6), 7)"),
        ("(Math) . max(1,\u00a02 ? 3 : 4)", "Math.max(1, choice(2, 3, 4))"),
        ("1e-{n} + E-{n} + {a}e+2", "[1e-{n} + E - {n} + {a}e+2]"),
        ("{$.a['b-c'][?(@.n > 1)]}*2", "[{$.a['b-c'][?(@.n > 1)]} * 2]"),
    ],
)
def test_operators_group_by_precedence(text, tree):
    assert bracketed(text) == tree


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("{a} = 1", "Write =="),
        ("{a} === 1", "== or !="),
        ("{a} <> 1", "Write !="),
        ("{a} => 1", ">="),
        ("{a} and {b}", "Write &&"),
        ("{a} OR {b}", "Write ||"),
        ("not {a}", "Write !"),
        ("{a} is null", "f:isNull"),
        ("${a} + 1", "with no $"),
        ("{f:now()} > 1", "MAPPING"),
        ("{l[{i}]}", "do not nest"),
        ("{a + 1", "Close the variable"),
        ("'open", "Close the string"),
        ("2 ^ 3", "**"),
        ("7 // 2", "floor"),
        ("1_000", "Write numbers"),
        ("4.", "Write numbers"),
        ("-3 ** 2", "(-a) ** b"),
        ("2 ** -3 ** 2", "(-a) ** b"),
        ("1 ? 2 ? 3 : 4 : 5", "parentheses"),
        ("(1", "Close every ("),
        ("1)", "Remove the )"),
        ("max(1, 2,)", "Put a number"),
        ("{a} 'b'", "The operators are"),
        ("3 4 +", "The operators are"),
        ("\0", "Put a number"),
    ],
)
def test_a_syntax_error_teaches_the_right_form(text, fix):
    problem = refusal(text)
    assert problem.code == "bad-expression"
    assert fix in problem.fix


def test_a_syntax_error_says_what_was_expected_and_found_and_where():
    message = "Expected a value but found '*' after '{a} +' (column 7 of the expression)"
    assert refusal("{a} + * 2").message == message


def test_a_variable_has_one_of_three_positions():
    bindings = parse_expression("{a} + {b}.5 + {c}{d} + 'x{e}' + '{k:1}'").bindings
    positions = {binding.variable.key: binding.position for binding in bindings}
    assert positions == {"a": "alone", "b": "joined", "c": "joined", "d": "joined", "e": "string"}


@pytest.mark.parametrize(
    ("text", "logical", "stores_truth"),
    [("1 + 2", False, False), ("1 < 2", True, True), ("'hi!'", True, True), ("{$.l[?(@ > 1)]} + 1", True, False)],
)
def test_braces_count_for_the_mode_but_not_for_the_stored_type(text, logical, stores_truth):
    expression = parse_expression(text)
    assert (expression.logical, expression.stores_truth) == (logical, stores_truth)


@pytest.mark.parametrize("operator", ["<", "<=", ">", ">=", "==", "!=", "&&", "||", "+", "-", "*", "/", "%"])
def test_the_short_way_gives_what_the_full_parser_gives(operator):
    for left, right in product(["{model.n}", "{a-1.é}", "7", "007.50", "'gold 1.x-'", "true", "false"], repeat=2):
        text = f"{left} {operator} {right}"
        in_full = parse_expression(f"{text} ")  # the space keeps it off the short way
        assert parse_one_operation(f"{text} ") is None
        assert parse_one_operation(text) == replace(in_full, text=text)


def test_an_unknown_escape_loses_its_backslash():
    assert parse_expression(r"'\n\'\u0041\\'").root.parts == ("\n'u0041\\",)


@pytest.mark.parametrize(("text", "expected"), [("1 < 2", True), ("1 ? !2 : true", True), ("1 < 2 ? 3 : 4", False)])
def test_the_form_tells_whether_a_term_is_boolean(text, expected):
    assert gives_boolean(parse_expression(text).root) is expected


@pytest.mark.parametrize(
    ("text", "code", "fix"),
    [
        ("input.body.kg / 2", "missing-braces", "{input.body.kg}"),
        ("pi", "missing-braces", "PI"),
        ("{a} == null", "bad-expression", "f:isNull"),
        ("int(1)", "bad-expression", "bare"),
        ("Math.sqr(4)", "bad-expression", "sqrt"),
        ("round(1, 2)", "bad-expression", "* 100"),
        ("abs", "bad-expression", "abs(…)"),
        ("2(3)", "bad-expression", "write *"),
    ],
)
def test_a_wrong_name_parses_and_has_one_problem(text, code, fix):
    expression = parse_expression(text)
    (problem,) = filter(None, (term_problem(term, expression) for term in expression.walk()))
    assert problem.code == code
    assert fix in problem.fix


def test_numeric_text_is_spelt_as_in_an_expression():
    assert [numeric_text(text) for text in (" 4 ", "- 4", "004", ".5", "2e2")] == [4, -4, 4, 0.5, 200]
    assert {numeric_text(text) for text in ("", "5.", "1_000", "1,200", "inf", "--4", "１２")} == {None}


def test_a_pasted_formula_is_neither_bracketed_nor_scanned():
    expression = parse_pasted("{r.f} * {n}", {"r.f": "2 + 30000"})
    assert expression.root.operators == ("+",)
    assert [expression.source(binding.term) for binding in expression.bindings] == ["{n}"]
    with pytest.raises(Problem, match=r"found '\{'"):
        parse_pasted("{r.f}", {"r.f": "{n} + 1"})


@pytest.mark.parametrize(
    "text", ["1+" * 5000 + "1", "1**" * 5000 + "1", "-" * 5000 + "1", "0?1:" * 4000 + "1"], ids=len
)
def test_repetition_is_flat(text):
    assert parse_expression(text).depth == 1


@pytest.mark.parametrize("text", ["(" * 5000 + "1", "abs(" * 101 + "1" + ")" * 101, "1" + "()" * 5000], ids=len)
def test_deep_nesting_is_refused_by_the_limit(text):
    assert refusal(text).details == {"limit": "nesting"}


def test_a_raised_limit_never_exhausts_the_stack():
    roomy = Limits(nesting=100_000)
    assert parse_expression("abs(" * DEEPEST + "1" + ")" * DEEPEST, roomy).depth == DEEPEST
    assert "Split it" in refusal("(" * 5000 + "1", roomy).fix


def test_length_is_limited_after_pasting_too():
    assert refusal("1 + 2 + 3", Limits(expression_bytes=5)).details == {"limit": "expression_bytes"}
    with pytest.raises(Problem, match="expression_bytes"):
        parse_pasted("{r.f}" * 1000, {"r.f": "1+" * 1000})


@settings(max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"1e.+-*!?:(),'\"\\{} \0a", "{a}", "&&", "**", "<"])).map("".join))
def test_any_text_is_parsed_or_refused_with_a_fix(text):
    try:
        expression = parse_expression(text)
    except Problem as problem:
        assert problem.fix
    else:
        assert all(expression.source(term).strip() for term in expression.walk())
