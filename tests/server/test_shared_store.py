"""Workflows that pass between real server processes."""

import json
from itertools import pairwise

import pytest

from tests.support.redis_server import PASSWORD, redis_server  # noqa: F401
from tests.support.server import ServerProcess
from tests.support.stores import STORES, setting_for

NODES = {
    "root": {"name": "cloakroom", "purpose": "Keep a coat until its owner returns"},
    "resume": {"skill": "graph.resume", "task": "v1.redis.retrieve.model", "exception": "sorry"},
    "hand-in": {"skill": "graph.data.mapper", "mapping": ["input.body.coat -> model.coat"]},
    "has-coat": {"skill": "graph.math", "statement": ["IF: {input.body.leaving} == true\nTHEN: hand-in\nELSE: end"]},
    "suspend": {"skill": "graph.suspend", "task": "v1.redis.persist.model", "ttl": "5m"},
    "hand-back": {"skill": "graph.data.mapper", "mapping": ["model.coat -> output.body.coat"]},
    "sorry": {"skill": "graph.data.mapper", "mapping": ["error -> output.body.error"]},
    "end": {},
}
PATHS = ["root resume has-coat hand-in suspend end", "hand-in hand-back end", "sorry end"]
COAT = {"colour": "grün", "pockets": 2, "weight": 2.0, "tags": [None, ""]}


def links():
    for path in map(str.split, PATHS):
        for source, target in pairwise(path):
            yield {"source": source, "target": target, "relations": [{"type": "then"}]}


def make_workspace(root, config=""):
    nodes = [{"alias": alias, "types": ["Step"], "properties": given} for alias, given in NODES.items()]
    (root / "graphs").mkdir(parents=True)
    graph = json.dumps({"nodes": nodes, "connections": list(links())})
    (root / "graphs" / "cloakroom.json").write_text(graph, encoding="utf-8")
    (root / "minigraph.toml").write_text(config, encoding="utf-8")
    return root


@pytest.fixture(params=STORES)
def workspaces(request, tmp_path):
    """One for each of two servers. Unless they use SQLite, they have no file in common."""
    if request.param == "sqlite":
        return [make_workspace(tmp_path)] * 2
    config = setting_for(request.param, request)
    return [make_workspace(tmp_path / name, config) for name in ("first", "second")]


def visit(**body):
    return {"graph_id": "cloakroom", "body": {"leaving": False, **body}, "headers": {"x-correlation-id": "ticket-7"}}


def test_a_workflow_outlives_the_process_that_suspended_it(workspaces):
    with ServerProcess(workspaces[0]) as first:
        assert first.ok("call_graph", **visit(leaving=True, coat=COAT))["body"]["type"] == "suspended"
        first.process.kill()
    with ServerProcess(workspaces[1]) as second:
        returned = second.ok("call_graph", **visit())["body"]
        assert json.dumps(returned, sort_keys=True) == json.dumps({"coat": COAT}, sort_keys=True)
        assert second.ok("call_graph", **visit()).get("body") is None


def test_twenty_concurrent_resumes_continue_exactly_once(workspaces):
    with ServerProcess(workspaces[0]) as first, ServerProcess(workspaces[1]) as second:
        for coat in range(5):
            first.ok("call_graph", **visit(leaving=True, coat=coat))
            sent = [
                (each, each.begin("tools/call", name="call_graph", arguments=visit())) for each in [first, second] * 10
            ]
            replies = [server.wait(request)["structuredContent"] for server, request in sent]
            assert {reply.get("code") for reply in replies} <= {None, "workflow-ended"}
            assert [reply["body"] for reply in replies if reply["ok"] and reply.get("body")] == [{"coat": coat}]


def test_a_graph_can_catch_redis_being_down(tmp_path, redis_server):  # noqa: F811
    with ServerProcess(make_workspace(tmp_path, f'store.url = "{redis_server.url}"')) as server:
        server.ok("call_graph", **visit())
        redis_server.stop()
        reply = server.ok("call_graph", **visit())
        error = reply["body"]["error"]
        assert (error["source"], error["code"]) == ("resume", 500)
        assert f"Redis at 127.0.0.1:{redis_server.port}" in error["message"]
        assert PASSWORD not in json.dumps(reply) + server.stderr()
