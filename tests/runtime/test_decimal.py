"""DECIMAL, compared with exact fractions."""

import math
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.base.errors import Problem
from engine.base.values import Float32
from tests.support.expressions import evaluate

HALF = Fraction(1, 2)
# Whether to step away from zero, given the part dropped, the part kept and the sign.
MODES = {
    "UP": lambda dropped, kept, negative: dropped > 0,
    "DOWN": lambda dropped, kept, negative: False,
    "CEILING": lambda dropped, kept, negative: dropped > 0 and not negative,
    "FLOOR": lambda dropped, kept, negative: dropped > 0 and negative,
    "HALF_UP": lambda dropped, kept, negative: dropped >= HALF,
    "HALF_DOWN": lambda dropped, kept, negative: dropped > HALF,
    "HALF_EVEN": lambda dropped, kept, negative: dropped > HALF or (dropped == HALF and kept % 2 == 1),
}


def rounded(value, places, mode):
    kept, dropped = divmod(abs(value) * Fraction(10) ** places, 1)
    kept += MODES[mode](dropped, kept, value < 0)
    return (-kept if value < 0 else kept) / Fraction(10) ** places, max(places, 0)


def quotient(value, preferred_scale):
    if pow(10, value.denominator.bit_length(), value.denominator) == 0:
        scale = max(preferred_scale, 0)
        while (value * 10**scale).denominator != 1:
            scale += 1
        return value, scale
    places = 34 - len(str(abs(value.numerator))) + len(str(value.denominator)) + 1
    while abs(rounded(value, places, "HALF_EVEN")[0]) * Fraction(10) ** places >= 10**34:
        places -= 1
    return rounded(value, places, "HALF_EVEN")


def exact(tree):
    """The value as a fraction, and its scale."""
    if isinstance(tree, str):
        return Fraction(tree), len(tree.partition(".")[2])
    name, (a, scale), *rest = tree[0], exact(tree[1]), *tree[2:]
    if name == "round":
        return rounded(a, *rest)
    if name == "pow":
        return (a ** rest[0], scale * rest[0]) if rest[0] >= 0 else quotient(a ** rest[0], scale * rest[0])
    if not rest:
        return {"-": (-a, scale), "abs": (abs(a), scale), "floor": (Fraction(math.floor(a)), 0)}.get(
            name, (Fraction(math.ceil(a)), 0)
        )
    b, other = exact(rest[0])
    return {
        "+": lambda: (a + b, max(scale, other)),
        "-": lambda: (a - b, max(scale, other)),
        "*": lambda: (a * b, scale + other),
        "/": lambda: quotient(a / b, scale - other),
        "%": lambda: (a - b * math.trunc(a / b), max(scale, other)),
        "min": lambda: (a, scale) if a <= b else (b, other),
        "max": lambda: (a, scale) if a >= b else (b, other),
    }[name]()


def spelt(value, scale):
    digits = str(abs(value * 10**scale)).zfill(scale + 1)
    return "-" * (value < 0) + (f"{digits[:-scale]}.{digits[-scale:]}" if scale else digits)


def written(tree):
    if isinstance(tree, str):
        return f"({tree})"
    name, *parts = tree
    if name in ("round", "pow"):
        return f"{name}({', '.join([written(parts[0]), *map(str, parts[1:])])})"
    if name.isalpha() or len(parts) == 1:
        return f"{name}({', '.join(map(written, parts))})"
    return f"(({written(parts[0])}) {name} ({written(parts[1])}))"


NUMBERS = st.builds(
    lambda digits, scale: spelt(Fraction(digits, 10**scale), scale),
    st.integers(-60, 60) | st.integers(-(10**40), 10**40),
    st.integers(0, 5),
)
TREES = st.recursive(
    NUMBERS,
    lambda inner: (
        st.tuples(st.sampled_from(["+", "-", "*", "/", "/", "%", "min", "max"]), inner, inner)
        | st.tuples(st.sampled_from(["-", "abs", "floor", "ceil"]), inner)
        | st.tuples(st.just("round"), inner, st.integers(-3, 8), st.sampled_from(list(MODES)))
        | st.tuples(st.just("pow"), NUMBERS, st.integers(-4, 4))
    ),
    max_leaves=6,
)


@settings(max_examples=400, deadline=None, derandomize=True)
@given(TREES, st.sampled_from([0, 2, 6, 1000]))
def test_a_decimal_has_the_value_and_scale_that_fractions_give(tree, places):
    statement = f"decimal: {written(tree)}"
    try:
        value, scale = exact(tree)
    except ZeroDivisionError:
        with pytest.raises(Problem, match="zero"):
            evaluate(statement)
        return
    if scale > places:
        value, scale = rounded(value, places, "HALF_UP")
    assert evaluate(statement, places=places)[0] == (spelt(value, scale) if value else "0")


@pytest.mark.parametrize(
    ("expression", "value", "result"),
    [
        ("9.00 / 3", None, "3.00"),
        ("0 ** 0", None, "1"),
        ("0.00 ** 2 + 1", None, "1.0000"),
        ("2 ** 3 ** 2", None, "512"),
        ("Math.round(1250, -2, 'half_even')", None, "1200"),
        ("round(2.5, '0', '{a}')", "floor", "2"),
        ("{a}", Float32.nearest(0.1), "0.1"),
        ("{a}", 2**63 - 1, "9223372036854775807"),
        ("{a}", " +.50e1 ", "5.0"),
        ("{a}.25", 3.0, "3.25"),
        ("'{a}'", 3.0, "3.0"),
        ("{a} ? 1 : 2", "false", "2"),
        ("'4.50' == 4.5 && 'a' < 'b' ? 1 : 2", None, "1"),
        ("1e1000 ** 9 * 1e999", None, "1" + "0" * 9999),
    ],
    ids=lambda part: str(part)[:30],
)
def test_results(expression, value, result):
    assert evaluate(f"decimal: {expression}", {"a": value})[0] == result


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("1e1000 ** 10", None),
        ("(9 ** 999) ** 999", None),
        ("((1e-1000 ** 999) ** 999) ** 999 + 1", None),
        ("(0e-1000 ** 999) ** 999 + 1", None),
        ("1e1000 ** 9 / 1e-1000 ** 99", None),
        ("1e1000 ** 9 % 3e-1000 ** 99", None),
        ("round(1e1000 ** 9, 1000, UP)", None),
        ("round(1, 1001, UP)", None),
        ("round(1, 0.5, UP)", None),
        ("round(1, 0, 1 ? UP : UP)", None),
        ("round(1, 0, '{a}')", "nearest"),
        ("1 ? 1 : 1e1001", None),
        ("1 ? 1 : 1e99999999999999999999999", None),
        ("1 ? 1 : " + "1" * 1001, None),
        ("1 ? 1 : {a}", "1e-1001"),
        ("1 ? 1 : {a}", math.nan),
        ("1e{a}", 10**18),
        ("{a}", [1]),
        ("-{a}", True),
    ],
    ids=lambda part: str(part)[:30],
)
def test_what_is_too_large_or_no_decimal_fails(expression, value):
    with pytest.raises(Problem):
        evaluate(f"decimal: {expression}", {"a": value})


LONG = "(7**999)**11"  # over 9,000 digits


@pytest.mark.parametrize("step", [f"{LONG} / {LONG}", f"{LONG} % 7", "pow(1977326743, -999)", "1977326743 ** -999"])
def test_a_statement_cannot_repeat_long_steps_until_it_holds_up_the_server(step):
    assert evaluate(f"decimal: 0 * ({step})")[0] == "0"
    with pytest.raises(Problem, match="split it into several") as refused:
        evaluate("decimal: " + " + ".join([step] * 500))
    assert refused.value.code == "limit-exceeded"


def test_thousands_of_everyday_steps_pass():
    assert evaluate("decimal: " + "+".join(["1/3*3"] * 3000))[0] == "3000.000000"


def test_each_evaluation_has_the_whole_allowance(tools):
    statement = "DECIMAL: x -> " + " + ".join(["1977326743 ** 999 * 0"] * 4 + ["1 * 1"] * 4)
    lines = f"skill=graph.math\nfor_each[]=input.body -> model.n\nstatement[]={statement}"
    script = f"create node root\nmercury=4.12\ncreate node end\n{lines}\nconnect root to end with done"
    assert tools.run(script, [1, 2, 3])["ok"]
