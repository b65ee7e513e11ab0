"""Deployed runs that fail, and those of workflows, are stored."""

import asyncio
import json

from tests.support.databases import locked
from tests.support.forked_server import QuickServer
from tests.support.piggy_bank import DOUBLER, PIGGY_BANK, deploy, deposit
from tests.support.server import minigraph
from tests.support.tools import Tools

PARENT = """
create node root
name=parent
purpose=Calls the piggy bank
create node call
skill=graph.extension
extension=piggy-bank
input[]=input.body.coins -> coins
create node end
connect root to call with then
connect call to end with then
"""


def double(server, body, **arguments):
    return server.tool("call_graph", graph_id="doubler", body=body, **arguments)


def runs_of(tools, graph_id, cid):
    return asyncio.run(tools.workbench.runner.history.of_workflow(graph_id, cid))


def test_a_failure_is_explained_after_a_kill_even_though_the_graph_is_gone(tmp_path):
    with QuickServer(tmp_path) as server:
        deploy(server, DOUBLER)
        good, bad = double(server, {"n": 1}), double(server, {"m": 1})
        server.process.kill()
    from_the_shell = json.loads(minigraph("run", "doubler", "--json", "--workspace", tmp_path).stdout)
    (tmp_path / "graphs" / "doubler.json").unlink()
    with QuickServer(tmp_path) as server:
        for failure in (bad, from_the_shell):
            explained = server.ok("inspect", run_id=failure["run_id"])
            assert (explained["run"]["node"], explained["run"]["error"]) == ("double", failure["error"])
            assert explained["trace"][-1]["type"] == "run.end"
        assert server.ok("inspect", run_id=bad["run_id"], key="input.body")["value"] == {"m": 1}
        assert server.tool("inspect", run_id=good["run_id"])["code"] == "unknown-run"


def test_no_secret_and_no_credential_of_the_caller_reaches_the_disk(tmp_path, database_path):
    (tmp_path / "minigraph.toml").write_text('[secrets]\nenv = ["TOKEN"]', encoding="utf-8")
    headers = {"Authorization": "Bearer callers-token", "x-api-key": "callers-key", "x-correlation-id": "our-secret"}
    with QuickServer(tmp_path, env={"TOKEN": "our-secret"}) as server:
        deploy(server, DOUBLER)
        failed = double(server, {"n": "our-secret callers-key"}, headers=headers | {"idempotency-key": "order-12345"})
    stored = database_path.read_bytes()
    assert [text for text in (b"our-secret", b"callers-", b"order-12345") if text in stored] == [b"order-12345"]
    with QuickServer(tmp_path) as server:
        shown = server.ok("inspect", run_id=failed["run_id"], key="input.header.authorization")
        assert shown["value"] == "Bearer [secret:header.authorization]"
        assert server.ok("inspect", run_id=failed["run_id"])["trace"]


def test_a_flood_of_one_failure_does_not_push_out_another(tmp_path):
    (tmp_path / "minigraph.toml").write_text("[limits]\nstored_runs = 2", encoding="utf-8")
    with Tools(tmp_path) as tools:
        deploy(tools, DOUBLER)
        ids = [double(tools, {"n": 1, "status": status})["run_id"] for status in (500, 404, 404, 404)]
    with Tools(tmp_path) as tools:
        assert [tools.tool("inspect", run_id=each)["ok"] for each in ids] == [True, False, True, True]


def test_a_workflow_has_its_own_runs_and_those_of_its_callers(tmp_path):
    with Tools(tmp_path) as tools:
        deploy(tools, PIGGY_BANK)
        deploy(tools, PARENT)
        first, other = deposit(tools, "ann", 1), deposit(tools, "bob", 1)
        as_ann = {"headers": {"x-correlation-id": "ann"}}
        through_parent = tools.ok("call_graph", graph_id="parent", body={"coins": 1}, **as_ann)
        failed = tools.tool("call_graph", graph_id="piggy-bank", body={"coins": "many"}, **as_ann)
    with Tools(tmp_path) as tools:
        runs = runs_of(tools, "piggy-bank", "ann")
        assert [run["run_id"] for run in runs] == [each["run_id"] for each in (failed, through_parent, first)]
        assert [(run["ok"], run.get("node")) for run in runs] == [(False, "count"), (True, None), (True, None)]
        assert runs_of(tools, "parent", "bob") == []
        assert tools.ok("inspect", run_id=other["run_id"], key="model.saved")["value"] == 1


def test_a_run_that_waits_to_be_written_is_listed_already(tools, database_path):
    deploy(tools, DOUBLER)
    with locked(database_path):
        failed = double(tools, {}, headers={"x-correlation-id": "ann"})
        assert [run["run_id"] for run in runs_of(tools, "doubler", "ann")] == [failed["run_id"]]
