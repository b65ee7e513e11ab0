import asyncio
import math
import operator
import random
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.base.limits import Limits
from engine.base.values import Float32
from engine.language.expressions import parse_expression
from engine.language.expressions.parser import DEEPEST
from engine.language.expressions.tokens import arithmetic_text
from engine.language.expressions.tree import Alone, Chain, Choice, String, Unary
from engine.language.model import MATH, Connection, Graph, Node
from engine.runtime.branches import Branches
from engine.runtime.compile.arithmetic import OPERATIONS, concatenation_text, truth
from engine.runtime.program import Program
from engine.runtime.run import Run
from engine.runtime.skills.registry import compile_skill
from engine.runtime.trace import TraceLog
from engine.runtime.walk import Walk
from engine.runtime.world import LiveWorld

INF, NAN = math.inf, math.nan
LIMITS = Limits()


def start(statements, model, nodes=(), limits=LIMITS, log=None, **properties):
    """A walk of `root`, a math node, which leads to `end`, as `high` and `low` do."""
    root = Node("root", (), {"skill": MATH, "statement": statements, **properties})
    everyone = [root, *nodes, *(Node(alias, (), {}) for alias in ("end", "high", "low"))]
    links = {(alias, "end"): Connection(alias, "end", ()) for alias in ("root", "high", "low")}
    program = Program("test", Graph({node.key: node for node in everyone}, links), limits)
    world = LiveWorld(SimpleNamespace(random=random.Random(1).random), limits, virtual_clock=True)
    walk = Walk(
        Run(world, limits, log=log),
        None,
        compile_skill,
        program,
        {**program.initial_state, "model": model, "output": {}},
    )
    Branches(walk).start()
    return walk


def run(*statements, model=None, **options):
    walk = start(list(statements), model or {}, **options)
    asyncio.run(walk.scheduler.drive(walk.outcome))
    state = walk.state.root
    return SimpleNamespace(
        state=state,
        result=state.get("root", {}).get("result", {}),
        path=walk.path,
        problem=walk.outcome.value.problem,
        warnings=[warning.code for warning in walk.run.warnings.values()],
        elapsed_ms=walk.run.world.elapsed_ms(),
    )


def compute(expression, **model):
    return run(f"COMPUTE: r -> {expression.replace('{', '{model.')}", model=model)


def branch(condition, then="high", otherwise="low"):
    return f"IF: {condition}\nTHEN: {then}\nELSE: {otherwise}"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("20 - 5 - 3 + 1 - 1", 12.0),
        ("2 ** 3 ** 2", 512.0),
        ("true + true", 2.0),
        ("3 / -0", -INF),
        ("0 / 0", NAN),
        ("-7 % 3", -1.0),
        ("-6 % 3", -0.0),
        ("1 % 0", NAN),
        ("(1/0) % 2", NAN),
        ("(-8) ** (1/3)", NAN),
        ("(-0) ** -1", -INF),
        ("(-0) ** -2", INF),
        ("(-10) ** 401", -INF),
        ("1 ** (0/0)", 1.0),
        ("ceil(-0.5)", -0.0),
        ("floor(1/0)", INF),
        ("round(-2.5)", -2.0),
        ("round(-0.2)", 0.0),
        ("round(0.49999999999999994)", 1.0),
        ("round(0/0)", 0.0),
        ("round(1/0)", 2.0**63),
        ("min(0/0, 4, 2)", 2.0),
        ("max(0/0)", -INF),
        ("log(0)", -INF),
        ("sqrt(-1)", NAN),
        ("exp(1000)", INF),
        ("(Math.abs)(-PI)", math.pi),
        ("random()", random.Random(1).random()),
        ("0/0 ? 1 : 0 ? 2 : 3", 3.0),
        ("false && nothing", False),
        ("(5 > 3) * 100", True),
        ("5 > 4 > 3", False),
        ("1 + 2 + 'x' + 1.5e-7 + true + -0 + 2 ** 70 == '3x0.00000015true01180591620717411300000'", True),
    ],
)
def test_constants_are_calculated_as_doubles(expression, expected):
    assert repr(compute(expression).result["r"]) == repr(expected)


@pytest.mark.parametrize(
    ("expression", "a", "expected", "warnings"),
    [
        ("{a}", 7, 7.0, []),
        ("{a}", Float32.nearest(0.1), 0.1, []),
        ("{a} + 1", " 2e2 ", 201.0, []),
        ("{a} + 1", b"true", 2.0, []),
        ("{a}.5 + 1e-{a}", 1, 1.6, []),
        ("{a}.0 > 9", "10", True, []),
        ("true || {a}", None, True, []),
        ("{a} == 'it\\'s \\\\'", "it's \\", True, []),
        ("{a} < 'plum'", "pear", True, []),
        ("{a} + '-' + 1 == '9-1'", "9", True, []),
        ("{a} && true", "yes", True, []),
        ("'{a}' == '7.0'", 7.0, True, []),
        ("'{a}.csv' == 'x.csv'", "x", True, []),
        ('"{a}" == "null"', None, True, []),
        ('"{a}" == "null"', "null", False, []),
        ("({a}) ** 2", -3, 9.0, []),
        ("1 ? 5 : {a}", "unknown", 5.0, []),
        ("1 < {a} == true", 2, True, []),
        ("{a} > '10'", "9", True, ["text-comparison"]),
        ("{a} + 1 == '91'", "9", True, ["text-comparison"]),
        ("!{a}", "false", False, ["text-comparison"]),
        ('"{a}" == "plum"', "plum", False, ["quoted-variable"]),
        ("{a} > 3 ? 10 : 20", 1, True, ["compute-is-boolean"]),
        ("1 / {a}", 0, INF, ["not-finite"]),
        ("1 < {a} < 2", 9, True, ["chained-comparison"]),
        ("{a} ** 2", -3, 9.0, ["not-portable"]),
        ("'{a}' == 'plum'", "plum", True, ["not-portable"]),
        ('"{a}" == "null"', ["x"], False, ["not-portable"]),
        ("1 ? 5 : {a}", "not known", 5.0, ["not-portable"]),
    ],
)
def test_a_variable_is_bound_and_only_surprises_are_warned_of(expression, a, expected, warnings):
    ran = compute(expression, a=a)
    assert (repr(ran.result["r"]), ran.warnings) == (repr(expected), warnings)


@pytest.mark.parametrize(
    ("expression", "a", "message", "fix"),
    [
        ("{a} > 5", "9", "{model.a} is the text '9', where a number", "COMPUTE: value -> {model.a}"),
        ("{a} == 7", "7", "{model.a} is the text '7' and 7 is the number 7", "COMPUTE: value"),
        ("{a} == 1", True, "is the boolean true", "true or false"),
        ("{a} * 10", "1 + 2", "'1 + 2', which is not a number", "Give it a number"),
        ("{a} - 5", "", "is the text ''", "Give it a number"),
        ("{a}{a}", -2, "join into '-2-2'", "operators"),
        ("{a}0 > 9", "1", "join into ''1'0'", "operators"),
        ("{a} + 1", INF, "is inf", "IF"),
        ("{aa} + 1", 1, "{model.aa} has no value: model has a", "Did you mean {model.a}?"),
        ("true || {a}", [1], "is a list", "{model.a[0]}"),
        ("0 ? {a} : 1", {"k": 1}, "is a map", "{model.a.k}"),
        ("'n' + {a}", 1, "is the text 'n1'", "MAPPING"),
        ("2 == 2 == {a}", 2, "first comparison", "&&"),
    ],
)
def test_a_failure_shows_the_line_the_value_and_a_fix(expression, a, message, fix):
    problem = compute(expression, a=a).problem
    assert (problem.node, problem.line[:13], problem.status) == ("root", "COMPUTE: r ->", 400)
    assert message in problem.message
    assert fix in problem.fix


@pytest.mark.parametrize(
    ("link", "expected"), [(" + ", 1001.0), (" * ", 1.0), (" ** ", 1.0), (" && ", True), (" <= ", True), ("-1?0:", 1.0)]
)
def test_long_chains_run(link, expected):
    assert compute(link.join(["{a}"] * 1001), a=1).result == {"r": expected}


@pytest.mark.parametrize("shell", ["abs(@)", "(@)*1*1*1", "1?(@):0", "(@)&&1", "(@)>0", "(@)**1", "!!(@)"])
def test_the_deepest_expression_that_parses_also_runs(shell):
    expression = "{model.a}"
    for _ in range(DEEPEST):
        expression = shell.replace("@", expression)
    assert run(f"COMPUTE: r -> {expression}", model={"a": 1}, limits=Limits(nesting=1000)).result == {"r": 1}


def test_concatenation_is_limited():
    ran = run(branch("{model.a} + {model.a} != ''"), model={"a": "x" * 600}, limits=Limits(state_bytes=1000))
    assert ran.problem.details["limit"] == "state_bytes"


def test_a_formula_is_pasted_until_reset_removes_it():
    rules = [Node("rules", (), {"f": "2 + 3"})]
    ran = run("COMPUTE: a -> {rules.f} * 10", "RESET: rules", "COMPUTE: b -> {rules.f}", nodes=rules)
    assert (ran.result, ran.problem.code, ran.warnings) == ({"a": 32.0}, "no-value", ["reset-drops-properties"])


def test_a_property_that_a_mapping_can_write_is_never_code():
    ran = run("MAPPING: text(1 + 1) -> rules.f", "COMPUTE: a -> {rules.f}", nodes=[Node("rules", (), {"f": "1 + 1"})])
    assert ran.problem.code == "wrong-type"


@pytest.mark.parametrize(
    ("statements", "path", "warnings"),
    [
        ([branch("1"), "COMPUTE: r -> +*"], "root high end", []),
        ([branch("0", otherwise="NEXT")], "root end", []),
        (["NEXT: low", branch("1", "HIGH")], "root high end", []),
        (["NEXT: ghost", "NEXT: {model.to}", "NEXT:", "DELAY: 0"], "root low end", []),
        (["NEXT: low", "NEXT: next", "DELAY: 0"], "root end", []),
        ([branch("1", otherwise="ghost")], "root high end", []),
        ([branch("1", otherwise="{model.absent}")], "root high end", []),
        ([branch("1", "high low")], "root high end", ["ignored-target-text"]),
        (["NEXT: low, high", "DELAY: 0"], "root low end", ["ignored-target-text"]),
        (["IF: 1\n THEN: high\n ELSE: low"], "root high end", ["not-portable"]),
        (["COMPUTE: model.v -> 1"], "root end", ["result-name"]),
        (["DELAY: 5s"], "root end", ["bad-constant"]),
    ],
)
def test_the_decision_steers_the_walk(statements, path, warnings):
    ran = run(*statements, model={"to": "low"})
    assert (ran.problem, " ".join(ran.path), ran.warnings) == (None, path, warnings)


@pytest.mark.parametrize(
    ("statement", "code", "result"),
    [
        (branch("1", ".sink"), "unknown-node", {"a": 1}),
        (branch("1", otherwise="{model.blank}"), "incomplete-if", {"a": 1}),
        ("IF: 1", "incomplete-if", {"a": 1}),
        ("COMPUTE: a..b -> 1", "bad-target", {"a": 1}),
        ("MAPPING: int(1) -> model.ttl", "bad-target", {"a": 1}),
        ("PRINT: a", "bad-statement", {}),
        ("EXECUTE: ghost", "unknown-node", {}),
    ],
)
def test_a_failure_keeps_the_writes_made_before_it(statement, code, result):
    ran = run("COMPUTE: a -> 1", statement, "COMPUTE: b -> 2", model={"blank": " "})
    assert (ran.problem.code, ran.problem.line, ran.result) == (code, statement, result)


def test_the_last_valid_delay_pauses_after_a_jump():
    ran = run("DELAY: 25000", "DELAY: {model.ms}", "DELAY: -1", branch("1"), model={"ms": 9000.7})
    assert ran.state["root"] == {"delay": 9000, "decision": "high"}
    assert 9000 <= ran.elapsed_ms < 25000  # on the virtual clock


def test_a_node_that_resets_itself_runs_again_and_loses_its_results():
    count = ["COMPUTE: all[] -> {model.n} + 1", "MAPPING: root.result.all[0] -> model.n"]
    ran = run(*count, branch("{model.n} < 3", "next", "end"), "RESET: root", "NEXT: root", model={"n": 0}, note="x")
    assert (ran.path, ran.result, ran.warnings) == (["root"] * 3 + ["end"], {"all": [3.0]}, [])


def test_borrowed_statements_write_to_the_caller_whose_own_are_lowered():
    module = Node("area", (), {"skill": MATH, "statement": ["COMPUTE: Size -> 6"]})
    ran = run("EXECUTE: area", "COMPUTE: Net -> 1", nodes=[module])
    assert (ran.result, ran.warnings) == ({"Size": 6.0, "net": 1.0}, ["execute-case"])


@pytest.mark.parametrize(
    ("items", "inside", "log"),
    [
        ([1, 2], "DELAY: 0", [0, 1, 2, 9]),
        ([], "DELAY: 0", [0, 9]),
        ([1, 2], "NEXT: high", [0, 1]),
        ([1, 2, 3], branch("{model.v} > 1", otherwise="next"), [0, 1]),
    ],
)
def test_a_loop_ends_with_the_first_decision(items, inside, log):
    body = ["BEGIN", inside, "COMPUTE: log[] -> {model.v}", "END"]
    entries = ["model.items -> model.v"]
    ran = run("COMPUTE: log[] -> 0", *body, "COMPUTE: log[] -> 9", model={"items": items}, for_each=entries)
    assert ran.result == {"log": log}


def test_an_empty_body_leaves_for_each_unresolved():
    assert run("BEGIN", "END", "COMPUTE: r -> 1", for_each=["model.absent -> model.v"]).result == {"r": 1}


def test_a_loop_lets_the_event_loop_serve_others(monkeypatch):
    monkeypatch.setattr("engine.runtime.scheduler.SLICE_S", -1)
    walk = start(["COMPUTE: r -> {model.v}"], {"items": [1, 2, 3]}, for_each=["model.items -> model.v"])

    async def watch():
        driving, seen = asyncio.create_task(walk.scheduler.drive(walk.outcome)), set()
        while not driving.done():
            seen.add(walk.state.root["model"].get("v"))
            await asyncio.sleep(0)
        return seen

    assert asyncio.run(watch()) >= {1, 2, 3}


def test_each_evaluated_if_is_traced():
    log, first, second = TraceLog(100), branch("0", otherwise="next"), branch("1")
    run(first, second, branch("2"), log=log)
    assert log.coverage.branches == {("root", first, False), ("root", second, True)}


class Fails(Exception):
    pass


def number(value):
    if type(value) is str:
        raise Fails
    return float(value)


def apply_plainly(symbol, a, b):
    orderings = {"<": operator.lt, ">=": operator.ge}
    if symbol in ("==", "!="):
        if type(a) is not type(b):
            raise Fails
        return (a == b) == (symbol == "==")
    if symbol in orderings:
        return orderings[symbol](a, b) if type(a) is type(b) else orderings[symbol](number(a), number(b))
    if symbol == "+" and str in (type(a), type(b)):
        return concatenation_text(a) + concatenation_text(b)
    return OPERATIONS[symbol](number(a), number(b))


def evaluate_plainly(term, bound):
    """The rules with no specialisation at all, to hold the compiler against."""
    match term:
        case Alone():
            if (value := bound[term.variable.key]) is None:
                raise Fails
            return value
        case String():
            return "".join(term.parts)
        case Unary():
            value = evaluate_plainly(term.operand, bound)
            for symbol in reversed(term.operators):
                value = not truth(value) if symbol == "!" else -number(value) if symbol == "-" else number(value)
            return value
        case Choice():
            taken = (value for test, value in term.branches if truth(evaluate_plainly(test, bound)))
            return evaluate_plainly(next(taken, term.otherwise), bound)
        case Chain():
            values = (evaluate_plainly(operand, bound) for operand in term.operands)
            if term.operators[0] in ("&&", "||"):
                return (all if term.operators[0] == "&&" else any)(map(truth, values))
            total = next(values)
            for symbol, value in zip(term.operators, values, strict=True):
                total = apply_plainly(symbol, total, value)
            return total
    return term.value


def _compounds(inner):
    symbols = st.sampled_from(["+", "+", "-", "*", "/", "%", "<", ">=", "==", "!=", "&&", "||"])
    links = st.lists(st.builds(" {} {}".format, symbols, inner), min_size=1, max_size=5).map("".join)
    unary = st.builds("{}({})".format, st.text("+-!", max_size=3), inner)
    return st.builds(operator.add, inner, links) | unary | st.builds("({} ? {} : {})".format, inner, inner, inner)


_LEAVES = st.sampled_from(["0", "2", "true", "false", "''", "'2'", "{model.a}", "{model.a}", "{model.b}"])
_VALUES = st.sampled_from([0, -3, 0.5, -0.0, True, False, "9", "false", "x", None])


@settings(max_examples=300, deadline=None, database=None)
@given(st.recursive(_LEAVES, _compounds, max_leaves=10), _VALUES, _VALUES)
def test_specialised_closures_agree_with_the_plain_rules(text, a, b):
    expression = parse_expression(text)
    bind = {int: float, str: str if expression.logical else arithmetic_text}
    bound = {key: bind.get(type(value), lambda same: same)(value) for key, value in (("model.a", a), ("model.b", b))}
    try:
        expected = (truth if expression.stores_truth else number)(evaluate_plainly(expression.root, bound))
    except Fails:
        expected = None
    assert repr(run(f"COMPUTE: r -> {text}", model={"a": a, "b": b}).result.get("r")) == repr(expected)
