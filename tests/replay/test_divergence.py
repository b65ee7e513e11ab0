"""Replaying against a graph that has been edited."""

import json

import pytest

import catalog
from tests.support.replays import http, links, mapper, node

ORDER = """
create node root
purpose=Price an order
create node prices with type Provider
url=http://127.0.0.1:${rest.server.port}/api/mdm/profile/{id}
method=GET
input[]=who -> path_parameter.id
create node buyer with type Dictionary
provider=prices
input[]=who
output[]=response.profile.name -> result.name
create node lookup
skill=graph.api.fetcher
dictionary[]=buyer
input[]=input.body.id -> who
create node judge
skill=graph.math
statement[]=MAPPING: int(1) -> model.a
statement[]=MAPPING: int(2) -> model.b
statement[]=DELAY: 5
statement[]='''
IF: {input.body.total} > 50
THEN: large
ELSE: end
'''
create node large
skill=graph.data.mapper
mapping[]=int(10) -> output.body.discount
mapping[]=f:uuid() -> output.body.voucher
create node end
skill=graph.data.mapper
mapping[]=lookup.result.name -> output.body.name
connect root to lookup with then
connect lookup to judge with then
connect large to end with then
"""
A_THEN_B = "statement[]=MAPPING: int(1) -> model.a\nstatement[]=MAPPING: int(2) -> model.b"


@pytest.fixture
def order(desk):
    assert desk.capture(ORDER, {"id": 100, "other": 200, "total": 80})["body"]["name"] == "Peter"
    return desk


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Price an order", "Work out a price"),
        ("int(10) -> output", "f:add(int(4), int(6))   ->   output"),
        ("> 50\nTHEN: large\nELSE: end", "<= 60\nTHEN: end\nELSE: large"),
        (A_THEN_B, "\n".join(reversed(A_THEN_B.split("\n")))),
        ("create node end", "create node note\ntext=Not on the walk\ncreate node end"),
    ],
)
def test_an_edit_that_changes_no_behaviour_is_no_divergence(order, old, new):
    order.edit(old, new)
    report = order.replay()
    assert (report["exit"], report["against"]) == (0, str(order.script.resolve()))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "int(10)",
            "int(15)",
            {"kind": "write", "node": "large", "line": "int(15) -> output.body.discount"}
            | {"path": "output.body.discount", "recorded": "wrote 10", "now": "wrote 15"},
        ),
        ("int(10)", "double(10)", {"kind": "write", "recorded": "wrote 10", "now": "wrote 10.0"}),
        ("> 50", "> 90", {"kind": "decision", "node": "judge", "recorded": "chose large", "now": "chose end"}),
        (
            "connect large to end with then",
            "create node audit\n" + links("large audit end"),
            {"kind": "path", "node": "audit", "recorded": "went to end", "now": "went to audit"},
        ),
        (
            "who -> path_parameter.id",
            "who -> path_parameter.id\ninput[]=text(2) -> header.x-version",
            {"kind": "request", "node": "lookup", "line": "text(2) -> header.x-version", "target": "prices"}
            | {"path": "headers.x-version", "recorded": "sent nothing", "now": 'sent "2"'},
        ),
        (
            "int(10)",
            "f:now(text(ms))",
            {"kind": "ask", "node": "large", "line": "f:now(text(ms)) -> output.body.discount"}
            | {"now": "asked for now_ns()"},
        ),
        (
            "mapping[]=f:uuid() -> output.body.voucher\n",
            "",
            {"kind": "write", "node": "large", "line": "f:uuid() -> output.body.voucher", "now": "went to end"},
        ),
        ("{input.body.total}", "{input.body.sum}", {"kind": "outcome", "node": "judge", "recorded": "chose large"}),
        ("DELAY: 5", "DELAY: 9", {"node": "judge", "recorded": "wrote 5", "now": "wrote 9"}),
    ],
)
def test_the_first_divergence_is_named(order, old, new, expected):
    order.edit(old, new)
    assert order.divergence().items() >= expected.items()
    assert order.replay("--recorded")["exit"] == 0


def test_of_two_edits_the_one_that_runs_first_is_named_in_plain_text(order):
    order.edit("int(10)", "int(15)")
    order.edit("int(2)", "int(3)")
    result = order.cli("replay", order.file)
    assert result.stdout.splitlines() == [
        "Diverged: a different write.",
        "  node:     judge",
        "  line:     MAPPING: int(3) -> model.b",
        "  path:     model.b",
        "  recorded: wrote 2",
        "  now:      wrote 3",
    ]


def test_a_graph_that_is_gone_is_replayed_from_the_copy_and_another_can_be_named(order):
    order.script.rename(order.root / "moved.txt")
    assert order.replay().items() >= {"exit": 0, "against": "capture"}.items()
    order.edit("int(10)", "int(15)", "moved.txt")
    assert order.divergence("--graph", order.root / "moved.txt")["node"] == "large"
    assert order.replay("--graph", "no-such-graph")["exit"] == 2


def test_a_difference_deep_in_a_summarised_loop_is_found(desk):
    lines = "for_each[]=input.body.items -> model.item", "statement[]=COMPUTE: low -> min({model.item}, 5000)"
    desk.capture(node("root", "math", *lines) + node("end", None) + links("root end"), {"items": list(range(900))})
    desk.edit("5000", "700")
    assert desk.divergence().items() >= {"recorded": "wrote 701.0", "now": "wrote 700.0"}.items()


def test_a_difference_at_the_end_of_long_text_is_shown(desk):
    script = node("root", None) + mapper("end", "f:concat(input.body.t, text(a)) -> output.body") + links("root end")
    desk.capture(script, {"t": "x" * 5000})
    desk.edit("text(a)", "text(b)")
    assert desk.divergence()["now"] == 'wrote "b" from position 5000'


def test_the_order_of_the_outputs_keys_counts(desk):
    first, second = "int(1) -> output.body.a", "int(2) -> output.body.b"
    desk.capture(node("root", None) + mapper("end", first, second) + links("root end"))
    desk.write("graph.txt", node("root", None) + mapper("end", second, first) + links("root end"))
    assert desk.divergence()["line"] == second


def test_a_new_call_is_reported_and_never_sent(desk, stub):
    desk.capture(node("root", None) + node("end", None) + links("root end"))
    desk.write("graph.txt", node("root", None) + http("end", stub.url, "text(/echo)") + links("root end"))
    assert desk.divergence()["node"] == "end"
    assert stub.requests == []


def test_a_request_to_a_mock_is_compared_too(desk):
    script = node("root", "task", "task=v1.absent", "input[]=int(1) -> n") + node("end", None) + links("root end")
    desk.capture(script, {}, "--mocks", '[{"target": "v1.absent", "body": {}, "delay_ms": 5}]')
    assert desk.replay()["exit"] == 0
    desk.edit("int(1)", "int(2)")
    assert desk.divergence().items() >= {"kind": "request", "path": "body.n", "line": "int(2) -> n"}.items()


def test_a_deadline_counts_only_if_the_recorded_call_would_have_missed_it(desk):
    script = node("root", "task", "task=v1.slow", "input[]=int(1) -> n", "ttl=5s") + node("end", None)
    desk.capture(script + links("root end"), {}, "--mocks", '[{"target": "v1.slow", "delay_ms": 1050}]')
    desk.edit("ttl=5s", "ttl=9s")
    assert desk.replay()["exit"] == 0
    desk.edit("ttl=9s", "ttl=1s")
    assert desk.divergence().items() >= {"kind": "wait", "line": "ttl=1s", "now": "allows 1000 ms"}.items()


def test_sub_graphs_come_from_the_workspace_or_else_from_the_capture(desk):
    child = (catalog.EXAMPLES / "graphs" / "example-fetch.json").read_text(encoding="utf-8")
    desk.write("graphs/child.json", child)
    call = node("root", "extension", "extension=child", "input[]=int(100) -> person_id")
    desk.capture(call + node("end", None) + links("root end"))
    assert desk.replay().items() >= {"exit": 0, "used": {"child": "workspace"}}.items()
    desk.edit("output.body.address", "output.body.street", "graphs/child.json")
    assert desk.divergence().items() >= {"graph": "child", "node": "lookup"}.items()
    (desk.root / "graphs" / "child.json").unlink()
    assert desk.replay().items() >= {"exit": 0, "used": {"child": "capture"}}.items()


def test_a_flow_is_replayed_without_its_files_and_compared_like_a_graph(desk):
    task = {"process": "no.op", "description": "Note", "execution": "end", "input": ["file(text:data/in.txt) -> t"]}
    task["output"] = ["result -> output.body", "text(done) -> file(data/out.txt)"]
    flow = {"flow": {"id": "note", "description": "Note", "ttl": "5s"}, "first.task": "no.op", "tasks": [task]}
    desk.write("flows/note.yml", json.dumps(flow))
    desk.write("data/in.txt", "hello")
    call = node("root", "extension", "extension=flow://note", "input[]=int(1) -> n", "output[]=result -> output.body")
    assert desk.capture(call + node("end", None) + links("root end"))["body"] == {"t": "hello"}
    (desk.root / "data" / "in.txt").unlink()
    (desk.root / "data" / "out.txt").unlink()
    assert desk.replay()["body"] == {"t": "hello"}
    desk.edit("text(done)", "text(undone)", "flows/note.yml")
    assert desk.divergence().items() >= {"kind": "ask", "graph": "flow://note"}.items()
    assert list((desk.root / "data").iterdir()) == []
    (desk.root / "flows" / "note.yml").unlink()
    assert desk.replay().items() >= {"exit": 0, "used": {"flow://note": "capture"}}.items()
