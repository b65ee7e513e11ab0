"""A workflow sends no outside write twice."""

import msgpack
import pytest

from tests.support.remote_host import BYTES
from tests.support.scripts import write_workspace

WORKFLOW = """
create node root
mercury=4.12
purpose=Act, then check
create node resume
skill=graph.resume
task=v1.redis.retrieve.model
{store}
create node act
skill=graph.task
{act}
output[]=result -> model.done
create node check
skill=graph.task
task=v1.check
create node wait
skill=graph.data.mapper
mapping[]=model.done -> output.body.done
create node suspend
skill=graph.suspend
task=v1.redis.persist.model
ttl=1h
{store}
create node after
skill=graph.data.mapper
mapping[]=model.done -> output.body.resumed
create node end
connect root to resume with then
connect resume to act with then
connect act to check with then
connect check to wait with then
connect wait to suspend with then
connect wait to after with then
connect suspend to end with then
connect after to end with then
"""


def build(tools, *act, store=""):
    tools.ok("build", script=WORKFLOW.format(act="\n".join(act), store=store))


def attempt(tools, check_status=200):
    """One more run of the same workflow."""
    mocks = [{"target": "v1.check", "status": check_status}]
    return tools.tool("run", body={}, model={"cid": "w-1"}, mocks=mocks, confirm_writes=True)


def test_a_tool_that_succeeded_is_not_called_again(tools, servers):
    servers.configure(servers.notes())
    build(tools, "task=mcp.notes.notes.save", "input[]=text(a) -> text")
    assert attempt(tools, 503)["output"]["status"] == 503
    assert attempt(tools)["output"]["body"] == {"done": 1}


def test_a_tool_whose_server_died_waits_for_a_decision_even_with_a_key(tools, servers):
    servers.configure(servers.notes())
    build(tools, "task=mcp.notes.crash", "input[]=text(acts.log) -> log", "input[]=text(k) -> header.idempotency-key")
    assert attempt(tools)["output"]["status"] == 502
    assert attempt(tools)["code"] == "workflow-needs-decision"
    assert (servers.root / "acts.log").read_text(encoding="utf-8") == "acted\n"


def test_a_tool_whose_server_did_not_start_is_tried_again(tools, servers):
    writes = ['effects = { echo = "write" }']
    servers.configure(servers.plain("broken", lines=writes))
    build(tools, "task=mcp.plain.echo", "input[]=text(a) -> text")
    assert attempt(tools)["output"]["status"] == 503
    servers.configure(servers.plain(lines=writes))
    assert attempt(tools)["output"]["body"] == {"done": {"text": "a"}}


def test_a_remote_function_is_sent_again_only_if_it_refused(tools, host):
    build(tools, "task=v1.pay", f"server.url={host.url}")
    for status in (409, 500):
        host.reply = 200, BYTES, msgpack.packb({"id": "1", "status": status})
        assert attempt(tools)["output"]["status"] == status
    assert attempt(tools)["code"] == "workflow-needs-decision"
    assert len(host.seen) == 2


def test_another_function_on_the_same_server_does_not_get_the_recorded_answer(tools, host):
    build(tools, "task=v1.pay", f"server.url={host.url}")
    attempt(tools, 503)
    tools.ok("update_node", name="act", set={"task": "v1.refund"})
    assert attempt(tools)["code"] == "workflow-needs-decision"


@pytest.mark.parametrize("named_by", ["node", "configuration"])
def test_the_store_may_be_remote(tools, host, named_by):
    if named_by == "configuration":
        entries = (f'"v1.redis.{name}.model" = {{ url = "{host.url}" }}' for name in ("persist", "retrieve"))
        write_workspace(tools.workspace, "\n".join(["[tasks]", *entries]))
    build(tools, "task=no.op", "input[]=int(7) -> n", store=f"server.url={host.url}" if named_by == "node" else "")
    host.reply = 200, BYTES, msgpack.packb({"id": "1", "body": {}})
    assert attempt(tools)["output"]["body"] == {"done": {"n": 7}}
    get, put = (event for _, _, event in host.seen)
    assert (get["to"], put["to"]) == ("v1.redis.retrieve.model", "v1.redis.persist.model")
    assert (put["headers"]["type"], "x-node" in put["headers"]) == ("put", False)
    host.reply = 200, BYTES, msgpack.packb({"id": "1", "body": put["body"]})
    assert attempt(tools)["output"]["body"] == {"resumed": {"n": 7}}


def test_a_store_on_a_server_must_also_be_a_task_here(tools, host):
    build(tools, "task=no.op", store=f"server.url={host.url}")
    tools.ok("update_node", name="resume", set={"task": "v1.elsewhere"})
    assert attempt(tools)["code"] == "unknown-callee"
    assert host.seen == []
