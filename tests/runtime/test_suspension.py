from tests.support.replays import links, mapper, node

WORKFLOW = (
    node("root", None, "name=parcel")
    + node("end", None)
    + node("resume", "resume", "task=v1.redis.retrieve.model")
    + node("suspend", "suspend", "task=v1.redis.persist.model", "ttl=1m")
    + mapper("after", "model.run -> output.body")
    + links("root resume", "suspend end", "after end")
)
SAME_CID = {"cid": "A-17"}


def test_a_checkpoint_that_fails_and_carries_on_does_not_pause(tools):
    script = WORKFLOW + node("pay", "task", "task=no.op", "exception=next") + links("resume pay after", "pay suspend")
    report = tools.run(script, model=SAME_CID, mocks=[{"target": "no.op", "status": 503}])
    assert report["output"] == {"body": "fresh"}


def test_a_decision_after_a_fork_and_join_pauses_once_and_runs_once_on_resuming(tools):
    decide = node(
        "decide",
        "math",
        "statement[]=RESET: decide",
        "statement[]=MAPPING: model.run -> model.runs[]",
        "statement[]='''\nIF: {model.run} == 'fresh'\nTHEN: suspend\nELSE: after\n'''",
    )
    fork = node("a", None) + node("b", None) + node("meet", "join")
    script = WORKFLOW + decide + fork + links("resume a meet decide after", "resume b meet")
    tools.ok("build", script=script)
    assert tools.ok("run", model=SAME_CID)["output"] == {"body": {"type": "suspended", "cid": "A-17"}}
    resumed = tools.ok("run", model=SAME_CID)
    assert tools.ok("inspect", run_id=resumed["run_id"], key="model.runs")["value"] == ["fresh", "resume"]


def test_a_saved_key_with_a_dot_is_restored_whole(tools):
    record = {"node": "drop", "model": {"a.b": 1, "a": {"b": 2}}}
    script = (
        WORKFLOW
        + node("drop", None)
        + mapper("show", "model -> output.model")
        + links("resume drop show after", "drop suspend")
    )
    model = tools.run(script, mocks=[{"target": "v1.redis.retrieve.model", "body": record}])["output"]["model"]
    assert (model["a.b"], model["a"]) == (1, {"b": 2})
