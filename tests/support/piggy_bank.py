"""A workflow that adds each call's coins to those it has saved, and a graph that fails on request."""

PIGGY_BANK = """
create node root
name=piggy-bank
purpose=Saves coins
create node resume
skill=graph.resume
task=v1.redis.retrieve.model
create node count
skill=graph.math
statement[]=MAPPING: f:defaultValue(model.saved, int(0)) -> model.saved
statement[]=MAPPING: f:add(model.saved, input.body.coins) -> model.saved
statement[]=MAPPING: model.saved -> output.body.saved
statement[]='''
IF: {model.saved} >= 1000
THEN: end
ELSE: suspend
'''
create node suspend
skill=graph.suspend
task=v1.redis.persist.model
ttl=20000d
create node end
connect root to resume with then
connect resume to count with fresh
connect count to end with full
connect suspend to end with done
"""
DOUBLER = """
create node root
name=doubler
purpose=Doubles a number, and fails on anything else
create node double
skill=graph.math
statement[]=MAPPING: input.body.status -> output.status
statement[]=COMPUTE: twice -> {input.body.n} * 2
statement[]=MAPPING: double.result.twice -> output.body.twice
create node end
connect root to double with then
connect double to end with then
"""


def deploy(server, script):
    server.ok("build", script=script, session="deploying")
    server.ok("deploy_graph", session="deploying")


def deposit(server, cid, coins):
    """The reply; its body has what is `saved` now."""
    return server.ok("call_graph", graph_id="piggy-bank", body={"coins": coins}, headers={"x-correlation-id": cid})
