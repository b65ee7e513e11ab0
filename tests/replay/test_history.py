"""Kept runs."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from engine.base.masking import Masker
from engine.runs.replay.capture import Recording
from engine.runs.replay.replayer import replay_recorded
from tests.support.replays import links, mapper, node
from tests.support.server import ServerProcess

COPY = mapper("root", "input.body.n -> model.n") + mapper("end", "model.n -> output.body.n") + links("root end")


def connect(desk):
    return closing(sqlite3.connect(desk.root / ".minigraph" / "state.db", isolation_level=None))


def test_a_dry_run_is_inspected_from_another_process(tools, tmp_path):
    ran = tools.run(COPY, {"n": 7}, trace=True)
    with ServerProcess(tmp_path) as server:
        assert server.ok("inspect", run_id=ran["run_id"])["trace"] == ran["trace"]
        found = server.ok("inspect", run_id=ran["run_id"], key="model.n")
    assert found["value"] == 7
    assert found["written_by"] == {"node": "root", "path": "model.n", "line": "input.body.n -> model.n"}


def test_a_stored_run_has_all_that_a_replay_needs_even_after_execute_node(tools):
    script = mapper("root", "f:uuid() -> model.id") + node("both", "join") + node("end", None)
    tools.ok("build", script=script + links("root both end"))
    tools.ok("instantiate_graph", body={})
    names = "both", "root", "both"
    for report in [*(tools.ok("execute_node", name=name) for name in names), tools.ok("run", body={})]:
        record = tools.workbench.runner.history.get(report["run_id"])
        replay = asyncio.run(replay_recorded(Recording(record, tools.workbench.workspace.limits, {}, Masker({}))))
        assert replay.divergence is None
        assert replay.record.outcome.exit_path == report.get("exit")


def test_each_session_keeps_its_own_last_runs_until_it_is_deleted(tools, desk):
    desk.write("minigraph.toml", "[limits]\nstored_runs = 3")
    other = tools.run(COPY)["run_id"]
    tools.ok("build", script=COPY)
    ids = [tools.ok("run", body={"n": n})["run_id"] for n in range(5)]
    assert [tools.tool("inspect", run_id=each)["ok"] for each in [other, *ids]] == [
        True,
        False,
        False,
        True,
        True,
        True,
    ]
    tools.ok("delete_graph", graph_id="default", kind="session")
    assert tools.tool("inspect", run_id=ids[-1])["code"] == "unknown-run"


def test_the_total_of_all_sessions_is_bounded(tools, desk):
    desk.write("minigraph.toml", "[limits]\nstored_total_bytes = 400000")
    ids = [tools.run(COPY, {"pad": "x" * 10_000})["run_id"] for _ in range(40)]
    with connect(desk) as connection:
        assert 200_000 < connection.execute("SELECT sum(length(record)) FROM runs").fetchone()[0] <= 400_000
    assert [tools.tool("inspect", run_id=each)["ok"] for each in (ids[0], ids[-1])] == [False, True]


def test_a_large_run_is_whole_at_first_and_later_says_what_it_lacks(tools, desk):
    desk.write("minigraph.toml", "[limits]\nstored_run_bytes = 100000")
    first, *_, last = [tools.run(COPY, {"n": 1, "pad": "x" * 300_000})["run_id"] for _ in range(6)]
    assert tools.ok("inspect", run_id=last, key="input.body.n")["value"] == 1
    lost = tools.tool("inspect", run_id=first, key="input.body.n")
    assert lost["code"] == "not-kept"
    assert "state.input" in lost["error"]
    assert "stored_run_bytes" in lost["fix"]
    assert tools.ok("inspect", run_id=first, key="output.body.n")["written_by"]["node"] == "end"
    traced = tools.ok("inspect", run_id=first)
    assert traced["trace"][-1]["type"] == "run.end"
    assert traced["not_kept"] == ["launch", "library", "journal", "state.input"]
    assert not tools.workbench.runner.history.get(first).journal.complete


def test_a_locked_database_does_not_fail_a_run(tools, desk):
    tools.ok("build", script=COPY)
    with connect(desk) as connection:
        connection.execute("BEGIN IMMEDIATE")
        run_id = tools.ok("run", body={"n": 1})["run_id"]
        assert connection.execute("SELECT count(*) FROM runs").fetchone() == (0,)
    assert tools.ok("inspect", run_id=run_id, key="model.n")["value"] == 1


@pytest.mark.parametrize(("record", "said"), [(b"{", "damaged"), (b'{"version": 99}', "newer")])
def test_a_stored_run_that_cannot_be_read_says_why(tools, desk, record, said):
    run_id = tools.run(COPY)["run_id"]
    with connect(desk) as connection:
        connection.execute("UPDATE runs SET record = ?", (record,))
    assert said in tools.tool("inspect", run_id=run_id)["error"]


def test_a_deployed_call_writes_nothing_and_is_traced_on_demand(tools, tmp_path):
    run_id = tools.ok("call_graph", graph_id="example-fetch", body={"person_id": 100})["run_id"]
    assert not (tmp_path / ".minigraph").exists()
    assert tools.workbench.runner.history.get(run_id).events is None
    [answered] = [event for event in tools.ok("inspect", run_id=run_id)["trace"] if event["type"] == "call.end"]
    assert answered["answer"]["body"]["profile"]["name"] == "Peter"
    assert tools.ok("inspect", run_id=run_id, key="output.body.name")["written_by"]["node"] == "lookup"


def test_a_deployed_call_whose_journal_was_dropped_keeps_its_state_but_has_no_trace(tools, desk):
    desk.write("minigraph.toml", "[limits]\nstored_run_bytes = 100")
    run_id = tools.ok("call_graph", graph_id="example-fetch", body={"person_id": 100})["run_id"]
    assert tools.ok("inspect", run_id=run_id, key="output.body.name")["value"] == "Peter"
    assert tools.tool("inspect", run_id=run_id)["code"] == "not-kept"


def test_deployed_calls_are_let_go_and_large_ones_sooner(tools):
    def call(pad):
        return tools.ok("call_graph", graph_id="starter", body={"name": "Ada", "pad": pad})["run_id"]

    small = [call("") for _ in range(120)]
    large = [call("x" * 300_000) for _ in range(10)]
    kept = [each for each in small + large if tools.tool("inspect", run_id=each, key="output")["ok"]]
    assert kept == small[-100:] + large[-4:]
