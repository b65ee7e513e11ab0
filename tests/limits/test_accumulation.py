"""What could pile up over many calls, or over one long run."""

import json
import time

from engine.language import memo
from mcp_server.web.sharing import SocketSession
from tests.limits.flooding import flooding_server
from tests.limits.overloads import answer_to, caller, deploy, fan_out, grown, math, write_flow
from tests.support.scripts import GREETER, fetcher, mapper, write_workspace

LARGE = mapper(*grown(140_000))  # leaves 131,072 characters, having written twice as many


def limit(server, **numbers):
    write_workspace(server.workspace, "[limits]\n" + "".join(f"{name} = {n}\n" for name, n in numbers.items()))


def test_idle_instances_make_room_for_newer_ones_and_keep_their_drafts(tools):
    limit(tools, idle_bytes=1_000_000)
    for number in range(8):
        tools.ok("build", session=f"s{number}", script=LARGE, bodies=[{}])
    assert "[limits] idle_bytes" in tools.tool("inspect", session="s0", key="model.s")["error"]
    assert tools.ok("inspect", session="s7", key="model.s")["found"]
    assert tools.ok("run", session="s0")["ok"]


def test_one_session_too_many_is_refused_and_closed_ones_come_back(tools):
    limit(tools, sessions=20, open_sessions=3)
    for number in range(20):
        tools.ok("create_node", session=f"s{number}", name=f"n{number}")
    assert tools.tool("create_node", session="extra", name="a")["limit"] == "sessions"
    assert len(tools.workbench.open_sessions) == 3
    assert tools.ok("describe_graph", session="s0")["nodes"] == ["n0"]


def test_a_state_cannot_outgrow_its_limit_over_many_runs(tools):
    limit(tools, state_bytes=100_000)
    tools.ok("build", script=mapper("input.body.text -> model.all[]"), bodies=[{"text": "x" * 20_000}])
    assert [tools.tool("run").get("limit") for _ in range(8)][-1] == "state_bytes"
    tools.ok("run", body={"text": "x"})


def test_a_draft_cannot_outgrow_a_file_over_many_edits(tools):
    limit(tools, file_bytes=50_000)
    results = [tools.tool("create_node", name=name, properties={"note": "x" * 20_000}) for name in "abc"]
    assert [result.get("limit") for result in results] == [None, None, "file_bytes"]
    tools.ok("delete_node", name="a")
    tools.ok("create_node", name="c", properties={"note": "x" * 20_000})


def test_the_runs_of_one_build_are_bounded_together(tools):
    limit(tools, run_bytes=1_000_000)
    assert tools.tool("build", script=LARGE, bodies=[{}] * 10)["limit"] == "run_bytes"


def test_sub_graphs_that_have_finished_no_longer_count(tools):
    limit(tools, run_bytes=1_500_000)
    deploy(tools, "large", LARGE)
    assert tools.run(fan_out("large"), {"items": [0] * 50})["ok"]


def test_the_oldest_leftovers_are_dropped_and_the_newest_finish(server):
    limit(server, leftover_runs=2)
    answer = {"name": "answer", "execution": "response", "next": ["note"]}
    waiting = {"name": "note", "input": ["file(data/go) -> model.go"], "delay": 20, "execution": "decision"}
    waiting |= {"output": ["f:notNull(model.go) -> decision"], "next": ["write", "note"]}
    write = {"name": "write", "output": ["text(done) -> file(data/{model.cid}.txt)"]}
    write_flow(server, "later", answer, waiting, write)
    deploy(server, "start", caller("flow://later", "input[]=int(1) -> n"))
    for cid in "abcde":
        server.ok("call_graph", graph_id="start", headers={"x-correlation-id": cid})
    data = server.workspace / "data"
    data.mkdir()
    (data / "go").write_bytes(b"1")
    deadline = time.monotonic() + 20
    while not ((data / "d.txt").exists() and (data / "e.txt").exists()) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert sorted(file.name for file in data.glob("*.txt")) == ["d.txt", "e.txt"]


def test_the_console_stops_narrating_a_long_walk_and_still_gives_its_end(tools):
    limit(tools, console_lines=2)
    tools.ok("build", script=mapper("int(1) -> output.body"), bodies=[{}])
    *_, notice, last = tools.ok("command", command="run")["output"]
    assert "[limits] console_lines" in notice
    assert last.startswith("Graph traversal completed")


def test_a_walk_ends_at_its_number_of_steps(tools):
    limit(tools, walk_steps=5)
    names = [f"n{number}" for number in range(8)]
    forks = "".join(f"create node {name}\nconnect root to {name} with then\n" for name in names)
    assert tools.run(mapper("int(1) -> model.n") + forks)["limit"] == "walk_steps"


def test_labels_cannot_pile_up_on_one_connection(tools):
    labels = "".join(f"connect root to end with label{number}\n" for number in range(200))
    assert "already has 100 relations" in tools.tool("build", script=GREETER + labels)["error"]


def test_only_the_latest_writers_of_a_long_run_are_remembered(tools, monkeypatch):
    monkeypatch.setattr("engine.runtime.trace._WRITERS_KEPT", 10)
    script = math("MAPPING: model.n -> model.all[]", "COMPUTE: n -> 1", more=["for_each[]=input.body -> model.n"])
    tools.ok("build", script=script, bodies=[list(range(100))])
    assert tools.ok("inspect", key="model.all[99]")["written_by"]["node"] == "work"
    assert "written_by" not in tools.ok("inspect", key="model.all[0]")


def test_a_parse_cache_forgets_once_it_holds_too_much_text(monkeypatch):
    monkeypatch.setattr(memo, "CHARACTERS_KEPT", 1_000)
    parse = memo.parsed_once(list)
    first = parse("first")
    assert parse("first") is first
    for number in range(10):
        parse(str(number) * 200)
    assert parse("first") is not first


def test_a_server_that_drips_meets_the_deadline(tools):
    with flooding_server() as url:
        assert tools.run(fetcher(f"{url}/drip"), model={"ttl": 1_000})["status"] == 408


def test_a_url_cannot_multiply_a_large_value(tools):
    script = fetcher("http://127.0.0.1/" + "{id}" * 2_000, "GET\ninput[]=input.body.id -> path_parameter.id")
    write_workspace(tools.workspace, "[network]\nallow = []")
    assert "more than 1,000,000 characters" in tools.run(script, {"id": "x" * 1_000})["error"]


def test_other_calls_are_answered_while_a_large_script_is_read(server):
    script = GREETER + "update node root\npurpose=Again\n" * 30_000
    building = server.begin("tools/call", name="build", arguments={"script": script})
    assert server.ok("describe_graph")["revision"] == 0
    assert server.wait(building)["structuredContent"]["revision"] == 1


def test_a_request_too_deep_for_the_transport_is_refused_by_name(server):
    body = json.loads("[" * 600 + "]" * 600)
    request_id = server.begin("tools/call", name="test_graph", arguments={"cases": [{"expect": {"body": body}}]})
    assert "[limits] nesting" in answer_to(server, request_id)["error"]
    assert server.ok("call_graph", graph_id="example-echo", body={"text": "\ud800"})["body"] == {"text": "\ufffd"}


def test_the_instance_of_a_sockets_session_counts_too(tools):
    limit(tools, idle_bytes=1_000_000)
    name = SocketSession(tools.workbench).name
    for session in (name, *(f"s{number}" for number in range(8))):
        tools.ok("build", session=session, script=LARGE, bodies=[{}])
    assert "[limits] idle_bytes" in tools.tool("inspect", session=name, key="model.s")["error"]
