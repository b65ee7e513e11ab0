"""A number that loses digits keeps Mercury's value, and the run says so. One that loses none is left in peace."""

import pytest

from engine.base.limits import Limits
from engine.runtime.responses import decode_response
from tests.support.dialects import deploy
from tests.support.scripts import mapper
from tests.surprises.cases import DIALECTS, URL, Built, commands_of, computing, end_with

ID = 8123456789012345677
HUGE = 12345678901234567890
each_dialect = pytest.mark.parametrize("dialect", DIALECTS)


def plugin(call):
    return f"{call} -> output.body"


def cents(call):
    return f"COMPUTE: x -> {{input.body.a}} * {{input.body.b}} ; MAPPING: {call} -> output.body"


@each_dialect
@pytest.mark.parametrize(
    ("lines", "a", "b", "result"),
    [
        (computing("{input.body.a} == {input.body.b}"), ID, ID + 1, True),
        (computing("{input.body.a[0]} > {input.body.b}"), [ID + 1], ID, False),
        (computing(f"{{input.body.a}} == {2**53 + 1}"), 2**53, 0, True),
        (computing("{input.body.a} + 0"), str(ID), 0, float(ID)),
        (computing("{input.body.a} + 1"), 2**53, 0, 2.0**53),
        (computing("{input.body.a} * {input.body.b}"), 94906267, 94906267, 94906267.0 * 94906267),
        (computing("{input.body.a} * {input.body.b} % 2"), 94906267, 94906267, 0),
        (computing("({input.body.a} + 1) % 2"), 2**53, 0, 0),
        (computing("floor({input.body.a} * 100)"), 19.99, 0, 1998),
        (computing("ceil({input.body.a} * 100)"), 1.1, 0, 111),
        (computing("round({input.body.a} * 100)"), 1.005, 0, 100),
        (computing("floor(({input.body.a} - 100) * 10)"), 100.1, 0, 0),
        (computing("{input.body.a} + {input.body.b} == 0.3"), 0.1, 0.2, False),
        (cents("f:int(end.result.x)"), 19.99, 100, 1998),
        (cents("f:long(end.result.x)"), -19.99, 100, -1998),
        (cents("f:round(end.result.x, int(2))"), 1.15, 1.5, 1.72),
        (plugin("f:multiply(input.body.a, input.body.b)"), 5 * 10**9, 5 * 10**9, 25 * 10**18 - 2**64),
        (plugin("f:add(input.body.a, input.body.b, int(0))"), 2**63 - 1, 1, -(2**63)),
        (plugin("f:increment(input.body.a)"), 2**63 - 1, 0, -(2**63)),
        (plugin("f:decrement(input.body.a)"), -(2**63), 0, 2**63 - 1),
        (plugin("f:add(input.body.a, input.body.b)"), ID, 1.0, float(ID)),
        (plugin("f:gt(input.body.a, input.body.b)"), str(HUGE + 1), str(HUGE), False),
        (plugin("f:double(input.body.a)"), ID, 0, float(ID)),
        (plugin("f:int(input.body.a)"), 1e-7, 0, -1),
        (plugin("f:int(input.body.a)"), "5000000000", 0, -1),
        (plugin("f:long(input.body.a)"), 1.5e20, 0, 1),
        (plugin("f:long(input.body.a)"), str(HUGE), 0, -1),
        (plugin("input.body.a"), HUGE, 0, float(HUGE)),
        (plugin("input.body.a"), [{"id": -HUGE}], 0, [{"id": -float(HUGE)}]),
    ],
)
def test_lost_digits_are_named(tools, dialect, lines, a, b, result):
    built = end_with(tools, dialect, lines, {"a": a, "b": b})
    assert (built.body, built.findings, built.warnings) == (result, [], ["digits-lost"])


@each_dialect
@pytest.mark.parametrize(
    ("lines", "a", "b"),
    [
        (computing("{input.body.a} == {input.body.b}"), 2**53, 2**60),
        (computing("{input.body.a} * {input.body.b}"), 2**40, 2**30),
        (computing("{input.body.a} * {input.body.b}"), 6.02e23, 3),
        (computing("{input.body.a} * 100"), 19.99, 0),
        (computing("round({input.body.a} * 100)"), 19.99, 0),
        (computing("floor({input.body.a})"), 1.999999, 0),
        (computing("{input.body.a} == {input.body.b}"), 0.00001, 0.00002),
        (cents("f:int(end.result.x)"), 10, 1 / 3),
        (cents("f:round(end.result.x, int(2))"), 2.675, 1),
        (plugin("f:eq(input.body.a, input.body.b)"), ID, ID + 1),
        (plugin("f:gt(input.body.a, input.body.b)"), ID, ID + 1),
        (plugin("f:add(input.body.a, input.body.b, int(-1))"), 2**63 - 1, 1),
        (plugin("f:long(input.body.a)"), str(ID), 0),
        (plugin("f:int(input.body.a)"), "-9.99", 0),
        (plugin("f:int(input.body.a)"), "-1", 0),
        (plugin("input.body.a"), 1e20, HUGE),
        (plugin("input.body.a"), 2**70, 0),
    ],
)
def test_no_digits_lost_no_warning(tools, dialect, lines, a, b):
    built = end_with(tools, dialect, lines, {"a": a, "b": b})
    assert (built.run["ok"], built.warnings) == (True, [])


@pytest.mark.parametrize(
    ("expression", "a", "b", "result"),
    [
        ("floor({input.body.a} * {input.body.b})", 19.99, 100, "1999"),
        ("round({input.body.a} * {input.body.b}, 2, HALF_UP)", 1.15, 1.5, "1.73"),
        ("{input.body.a} - {input.body.b}", ID + 1, ID, "1"),
        ("{input.body.a} * {input.body.b}", 5 * 10**9, 5 * 10**9, str(25 * 10**18)),
        ("{input.body.a} + {input.body.b}", str(HUGE), 1, str(HUGE + 1)),
    ],
)
def test_the_decimal_that_the_fix_names_is_exact(tools, expression, a, b, result):
    built = end_with(tools, "4.12", computing(expression).replace("COMPUTE", "DECIMAL"), {"a": a, "b": b})
    assert (built.body, built.warnings) == (result, [])


def test_an_id_past_64_bits_is_named_wherever_it_comes_from(tools):
    nodes = {"shop": URL, "d": "provider=shop ; output[]=response.id -> model.id", "end": "dictionary[]=d"}
    answered = Built(tools, commands_of("4.12", **nodes), mocks=[{"target": "shop", "body": {"id": HUGE}}])
    assert f"body.id does not fit in 64 bits: it came as {HUGE}" in answered.run["warnings"][0]["message"]
    sent = decode_response(200, {"content-type": "application/json"}, f"[{HUGE}]".encode(), Limits())
    assert sent.losses.wholes == [HUGE]
    assert end_with(tools, "4.12", plugin("f:json(input.body.a)"), {"a": f"[{HUGE}]"}).warnings == ["digits-lost"]
    step = f"task=my.step ; python='''\ndef run(body):\n    return {HUGE}\n'''"
    assert end_with(tools, "4.12", step).warnings == ["digits-lost"]
    deploy(tools.workspace, "echo", mapper("input.body -> output.body"))
    assert tools.ok("call_graph", graph_id="echo", body={"id": HUGE})["warnings"][0]["code"] == "digits-lost"


def test_a_node_can_silence_the_warning(tools):
    assert end_with(tools, "4.11", computing("{input.body.a} > 0") + " ; ignore=digits-lost", {"a": ID}).warnings == []
