"""The trace. Changing what SCHEMA pins means raising TRACE_VERSION. docs/replay.md has the same table."""

import re
from collections import defaultdict
from pathlib import Path

from engine.runtime.trace import EVENT_TYPES
from tests.support.replays import links, mapper, node
from tests.support.scripts import fetcher

COMMON = {"seq", "type", "ms", "graph"}
SCHEMA = {
    "run.start": {"version", "graph_id", "kind", "input"},
    "run.end": {"ok", "output", "code", "node", "error"},
    "approval": {"decision", "by", "writes"},
    "input.valid": {"node"},
    "node.start": {"node"},
    "node.end": {"node", "skill", "exit", "took_ms"},
    "node.reset": {"node", "by"},
    "branch.stop": {"node", "reason"},
    "join.wait": {"node", "waiting_for"},
    "decision": {"node", "line", "condition", "target"},
    "write": {"node", "line", "path", "value"},
    "delay": {"node", "delay_ms"},
    "call.start": {"node", "call", "kind", "target", "request"},
    "call.end": {"node", "call", "kind", "target", "mocked", "answer", "printed", "delivery", "request"},
    "call.page": {"node", "target", "page", "items", "url"},
    "call.retry": {"node", "target", "retry", "status", "delay_ms"},
    "call.wait": {"node", "target", "delay_ms"},
    "child.start": {"node", "target", "run_id", "mocked", "request"},
    "exception": {"node", "status", "handler"},
    "loop.summary": {"node", "event", "line", "count", "omitted"},
    "trace.gap": {"omitted"},
}
DOUBLE = "COMPUTE: twice -> {model.item} * 2"
LOOP = node("root", "math", "for_each[]=input.body.items -> model.item", f"statement[]={DOUBLE}")
LOOP += node("end", None) + links("root end")


def test_version_2_has_exactly_these_events_and_fields(tools, desk):
    reports = [tools.run(LOOP, {"items": [1] * 9}, trace=True)]
    for name in ("example-retry", "example-fork-join", "example-flow", "example-fetch"):
        tools.ok("import_graph", graph_id=name, session=name)
        body = {"outage": 1, "from": 100, "to": 200, "message": "hi"} | ({"person_id": 100} if "retry" in name else {})
        reports.append(tools.tool("run", body=body, trace=True, session=name))
    printing = node("root", "task", "task=a.step", "python=def run(): print(1)") + node("end", None) + links("root end")
    reports.append(tools.run(printing, trace=True))
    paged = fetcher("http://127.0.0.1:1").replace("method=GET", "method=GET\npages=link\nretries=1\nrate=1/s")
    mocks = [{"target": "service", "status": 503, "times": 1}, {"target": "service", "body": []}]
    reports.append(tools.run(paged, trace=True, mocks=mocks))
    looping = node("root", "task", "task=no.op", "for_each[]=input.body.n -> model.n", "input[]=model.n -> n", "ttl=1s")
    mocks = [{"target": "no.op", "body": {}, "times": 5}, {"target": "no.op", "delay_ms": 5000}]
    reports.append(tools.run(looping + node("end", None) + links("root end"), {"n": [1] * 6}, trace=True, mocks=mocks))
    starting = node("root", "extension", "mercury=4.12", "extension=starter", "async=true", "input[]=text(Bo) -> name")
    reports.append(tools.run(starting + node("end", None) + links("root end"), trace=True))
    desk.write("tasks.py", "def send(body):\n    return {}\n")
    desk.write(
        "minigraph.toml", '[tasks]\nsend = {call = "tasks.py:send", effect = "write"}\n[limits]\ntrace_events = 6'
    )
    script = node("root", "task", "task=send", "input[]=int(1) -> n") + node("end", None) + links("root end")
    reports.append(tools.run(script, trace=True, confirm_writes=True))
    typed = node("root", None, "mercury=4.12", "schema.body.type=object") + node("end", None) + links("root end")
    reports.append(tools.run(typed, trace=True))
    seen = defaultdict(set)
    for report in reports:
        assert report["trace_version"] == report["trace"][0]["version"] == 2
        assert "truncated" not in report
        for order in ("seq", "ms"):
            assert sorted(report["trace"], key=lambda event, order=order: event[order]) == report["trace"]
        for event in report["trace"]:
            seen[event["type"]] |= event.keys()
    assert {kind: fields - COMMON for kind, fields in seen.items()} == SCHEMA
    assert seen["node.start"] >= COMMON
    assert set(EVENT_TYPES) == set(SCHEMA)


def test_the_manual_lists_every_event_with_its_fields():
    page = (Path(__file__).parents[2] / "docs" / "replay.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `([a-z.]+)` \| `([a-z_ ]+)` \|", page, re.MULTILINE)
    assert {kind: set(fields.split()) for kind, fields in rows} == SCHEMA


def test_a_long_loop_is_summarised(tools):
    trace = tools.run(LOOP, {"items": list(range(5000))}, trace=True)["trace"]
    assert [event["value"] for event in trace if event.get("path") == "root.result.twice"] == [0, 2, 4, 6, 8]
    [summary] = [event for event in trace if event["type"] == "loop.summary" and event["line"] == DOUBLE]
    assert (summary["count"], summary["omitted"]) == (5000, 4995)
    assert len(trace) < 30


def test_written_by_names_the_last_write_to_a_key_its_parent_or_a_part_of_it(tools):
    first = mapper("root", "input.body -> model.order", "int(1) -> model.n", "int(1) -> model.name")
    script = first + mapper("end", "int(2) -> model.n") + links("root end")
    run_id = tools.run(script, {"item": "lamp"})["run_id"]

    def line(key):
        return tools.ok("inspect", run_id=run_id, key=key).get("written_by", {}).get("line")

    assert line("model.n") == line("model") == "int(2) -> model.n"
    assert line("model.name") == "int(1) -> model.name"
    assert line("model.order.item") == "input.body -> model.order"
    assert line("input.body.item") is None
