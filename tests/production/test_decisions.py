"""Each skip, retry and cancel leaves one line in the log."""

import getpass

import pytest

from tests.support.production import OPERATOR, Production, bearer
from tests.support.server import minigraph
from tests.support.workflows import node, workflow

_TASKS = "def pay(body):\n    raise TimeoutError('no answer')"
PAYING = workflow([node("wait"), node("pay", "task", "task=pay")], "resume wait suspend", "wait pay done")
STEER = "/api/operator/workflows/steer"


def decisions(server):
    lines = (line for line in server.lines() if line["event"] == "decision")
    return [{name: line[name] for name in line.keys() - {"event", "timestamp"}} for line in lines]


@pytest.mark.anyio
async def test_on_a_workflow_by_every_way_in(tmp_path):
    (tmp_path / "pay.py").write_text(_TASKS, encoding="utf-8")
    with Production(tmp_path, config='[tasks.pay]\ncall = "pay.py:pay"\neffect = "write"\n') as server:
        path = server.deploy("order", PAYING)
        for cid in "AAABBBC":
            server.http.post(path, headers={"x-correlation-id": cid})
        skip = {"graph_id": "order", "cid": "A", "action": "skip", "answer": {"receipt": "private-answer"}}
        assert server.http.post(STEER, json=skip, headers=bearer(OPERATOR)).status_code == 200
        async with server.mcp(OPERATOR) as client:
            await client.call_tool("steer_workflow", {"graph_id": "order", "cid": "B", "action": "retry"})
            await client.call_tool("steer_workflow", {"graph_id": "order", "cid": "Z", "action": "cancel"})
    by_ops = {"level": "info", "graph": "order", "caller": "ops", "way_in": "mcp"}
    decided = by_ops | {"write": 1, "node": "pay", "state": "waiting"}
    assert decisions(server) == [
        decided | {"action": "skip", "cid": "A", "way_in": "http"},
        decided | {"action": "retry", "cid": "B"},
        by_ops | {"action": "cancel", "cid": "Z", "level": "warning", "code": "unknown-workflow"},
    ]
    assert "private-answer" not in server.log
    said = minigraph("workflows", "order", "C", "cancel", cwd=tmp_path).stderr
    assert f"action=cancel graph=order cid=C state=cancelled way_in=terminal caller={getpass.getuser()}" in said


def test_on_a_background_run(tmp_path):
    pytest.importorskip("dbos", reason="the server extra is not installed")
    with Production(tmp_path) as server:
        started = server.http.post("/api/graph/greeter", json={}, headers={"prefer": "respond-async, wait=0"})
        run_id = started.json()["run_id"]
        state = server.http.delete(f"/api/runs/{run_id}").json()["state"]
        server.http.post(STEER, json={"run_id": run_id, "action": "retry"}, headers=bearer(OPERATOR))
    cancel, retry = decisions(server)
    about = {"graph": "greeter", "run_id": run_id, "way_in": "http"}
    assert cancel == about | {"level": "info", "action": "cancel", "state": state, "caller": "shop"}
    assert retry == about | {"level": "warning", "action": "retry", "code": "bad-argument", "caller": "ops"}
    assert f"run_id={run_id} way_in=terminal" in minigraph("runs", run_id, "retry", cwd=tmp_path).stderr
