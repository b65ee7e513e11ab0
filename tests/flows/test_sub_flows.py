import pytest

from tests.support.flows import task

CAUGHT = task("caught", input=["error.code -> *"], output=["result -> output.body"])


def calling(flow_id, **keys):
    return task("a", process=f"flow://{flow_id}", output=["result -> output.body"]) | keys


def test_a_sub_flow_gets_the_body_headers_cid_and_deadline(bench):
    bench.add("child", task("a", output=["input -> output.body", "model.cid -> output.body.cid"]))
    plain = bench.run(calling("child", input=["text(word) -> *"]), cid="c-1")
    assert plain.body == {"body": "word", "ttl": 30_000, "cid": "c-1"}
    headed = bench.run(calling("child", input=["int(1) -> header.N"], ttl="2s"), cid="c-1")
    assert headed.body == {"body": {}, "header": {"N": "1"}, "ttl": 2000, "cid": "c-1"}


def test_parent_and_root_are_one_map_and_models_are_private(bench):
    child = ["text(child) -> model.root.log[]", "model.own -> model.parent.leak", "text(child) -> model.own"]
    bench.add("child", task("a", input=child))
    before = ["text(top) -> model.own", "text(top) -> model.parent.log[]", "model.root.log -> model.early"]
    after = [f"model.{key} -> output.body.{key}" for key in ("early", "own", "parent.log", "root.leak")]
    ran = bench.run(calling("child", input=before, output=[*after, "f:length(model.root.log) -> output.body.count"]))
    assert ran.body == {"early": ["top"], "own": "top", "parent": {"log": ["top", "child"]}, "count": 2}


def test_concurrent_sub_flows_lose_no_shared_write(bench):
    note = ["input.body.n -> model.parent.log[]"]
    bench.add("child", task("a", input=note, output=note))
    ran = bench.run(
        task("a", "fork", "each", join="done", source="model.parent.l", input=["input.body.l -> model.root.l"]),
        task("each", process="flow://child", input=["model.parent.l.ITEM -> n"]),
        task("done", output=["model.root.log -> output.body"]),
        body={"l": [1, 2, 3]},
    )
    assert sorted(ran.body) == [1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize("child", [task("a", delay=9000), task("a", "sink")])
def test_only_a_shorter_ttl_makes_a_sub_flows_408_catchable(bench, child):
    bench.add("child", child, task("unused"))
    short = bench.run(calling("child", ttl="1s", exception="caught"), CAUGHT, deadline_ms=5000)
    assert (short.status, short.body) == (200, 408)
    assert bench.run(calling("child", exception="caught"), CAUGHT, deadline_ms=5000).status == 408


def test_a_sub_flow_outlives_its_parent(bench):
    bench.add("child", task("a", delay=9000, output=["text(late) -> file(data/child.txt)"]))
    ran = bench.run(task("split", "parallel", "a", "done"), calling("child"), task("done"))
    assert (ran.status, ran.answered_ms < 9000) == (200, True)
    assert (bench.root / "data" / "child.txt").read_bytes() == b"late"


def test_recursion_stops_at_the_nesting_limit(bench):
    ran = bench.run(calling("main"))
    assert ran.status == 400
    assert "call_depth" in ran.body["message"]


def test_calling_a_flow_that_did_not_load_repeats_the_cause(bench):
    bench.add("child", task("a", "sink"))
    ran = bench.run(calling("child"))
    assert ran.status == 500
    assert "no task has execution: end" in ran.body["message"]
