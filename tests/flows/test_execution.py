import pytest

from tests.support.flows import logging, report, task


def pipeline(*steps, rules=(), **loop):
    return task("line", "pipeline", "done", pipeline=list(steps), loop=loop, output=list(rules))


def fork_over_items():
    return task("a", "fork", "each", join="done", source="model.items", input=["input.body.items -> model.items"])


def test_only_input_and_model_outlast_a_task(bench):
    first = task("a", "sequential", "b", output=["int(1) -> model.n", "int(201) -> output.status"])
    ran = bench.run(first, task("b", input=["$.* -> kept"], output=["f:length(result.kept) -> output.body"]))
    assert (ran.status, ran.body) == (200, 2)


def test_end_cancels_delayed_tasks_and_leaves_no_timer(bench):
    ran = bench.run(task("a", "parallel", "slow", "done"), logging("slow", delay=9000), report())
    assert [event["node"] for event in ran.events("call.start")] == ["a", "done"]
    assert ran.run.scheduler.now_ms < 9000


def test_response_answers_first_and_the_flow_goes_on(bench):
    answer = task("a", "response", "b", "never", output=["text(first) -> output.body"])
    later = task("b", delay=9000, output=["text(late) -> file(data/b.txt)", "text(second) -> output.body"])
    ran = bench.run(answer, later, task("never", process="missing"))
    assert ran.body == "first"
    assert ran.answered_ms < 9000
    assert (bench.root / "data" / "b.txt").read_bytes() == b"late"


def test_a_flow_with_nothing_left_to_do_gives_408_at_once(bench):
    ran = bench.run(task("a", "sequential", "b"), task("b", "sink"), task("c"))
    assert (ran.status, ran.answered_ms < 30_000) == (408, True)
    assert "after task b" in ran.body


@pytest.mark.parametrize(("wait", "waits"), [(20_000, [20_000]), ("junk", [1]), (None, []), (30_000, [])])
def test_a_model_delay_is_read_after_the_input_rules(bench, wait, waits):
    ran = bench.run(task("a", input=["input.body.wait -> model.wait"], delay="model.wait"), body={"wait": wait})
    assert (ran.status, [event["delay_ms"] for event in ran.events("delay")]) == (200, waits)


@pytest.mark.parametrize(("choice", "taken"), [(True, "x"), (False, "y"), ("false", "x"), (0, "x"), ("2.9", "y")])
def test_a_decision_picks_by_boolean_or_number(bench, choice, taken):
    choose = task("a", "decision", "x", "y", output=["input.body.choice -> decision"])
    ways = [logging(name, "sequential", "done") for name in "xy"]
    assert bench.run(choose, *ways, report(), body={"choice": choice}).body == [taken]


def test_a_fork_runs_one_task_for_each_branch_and_outputs_in_order_of_completion(bench):
    split = task("a", "fork", "slow", "quick", join="done")
    ran = bench.run(split, logging("slow", "end", delay=5000), logging("quick", "sequential", "slow"), report())
    assert ran.body == ["quick", "slow"]


def test_a_fork_over_a_list_runs_all_at_once(bench):
    rules = ["model.items.ITEM -> item", "model.items.INDEX -> at"]
    each = task("each", input=rules, output=["result -> model.log[]"], delay=9000)
    ran = bench.run(fork_over_items(), each, report(), body={"items": list("abcdefgh")})
    assert ran.body == [{"item": item, "at": at} for at, item in enumerate("abcdefgh")]


def test_a_fork_over_an_empty_list_runs_once_and_warns(bench):
    ran = bench.run(fork_over_items(), logging("each"), report(), body={"items": []})
    assert (ran.body, ran.warnings) == (["each"], ["empty-fork"])


def test_loop_items_bounds_a_fork_and_branches_that_multiply(bench):
    bench.limit(loop_items=20)
    wide = bench.run(fork_over_items(), logging("each"), report(), body={"items": [0] * 21})
    doubling = bench.run(task("a", "parallel", "a", "a"), report())
    assert ["loop_items" in ran.body["message"] for ran in (wide, doubling)] == [True, True]


def test_requests_in_flight_count_against_state_bytes(bench):
    bench.limit(state_bytes=100_000)
    each = task("each", input=["input.body.text -> text"])
    ran = bench.run(fork_over_items(), each, report(), body={"items": [0] * 20, "text": "x" * 10_000})
    assert "state_bytes" in ran.body["message"]


@pytest.mark.parametrize(
    ("statement", "seen"),
    [
        ("for (model.n = -1; model.n <= 1; ++model.n)", [-1, 0, 1]),
        ("for(model.n=2;0<model.n;model.n--)", [2, 1]),
        ("for (model.n < model.root.limit; model.n++)", ["1.5", 2]),
        ("while (model.n)", None),
    ],
)
def test_loop_statements(bench, statement, seen):
    line = pipeline("note", statement=statement, rules=["text(1.5) -> model.n", "int(3) -> model.parent.limit"])
    assert bench.run(line, task("note", output=["model.n -> model.log[]"]), report()).body == seen


def test_conditions_apply_without_a_statement(bench):
    line = pipeline("x", "y", condition="if (model.stop) break", rules=["boolean(true) -> model.stop"])
    assert bench.run(line, logging("x"), logging("y"), report()).body == ["x"]


def test_continue_clears_its_flag_and_ends_one_pass(bench):
    loop = {"statement": "for (model.n = 0; model.n < 2; model.n++)", "condition": ["if (model.skip) continue"]}
    line = pipeline("x", "y", rules=["boolean(true) -> model.skip"], **loop)
    assert bench.run(line, logging("x"), logging("y"), report()).body == ["x", "x", "y"]


@pytest.mark.parametrize(
    "tasks",
    [
        [pipeline("x", statement="while (model.go)", rules=["boolean(true) -> model.go"]), task("x")],
        [task("a", "sequential", "a", process="resilience.handler")],
        [task("a", process="async.http.request", exception="a")],  # refused each time: it has no host
    ],
)
def test_an_endless_loop_ends_at_the_deadline(bench, tasks):
    ran = bench.run(*tasks, report(), deadline_ms=100)
    assert ran.status == 408
    assert "deadline of 100 ms" in ran.body
    assert ran.run.scheduler.idle


def test_a_long_loop_keeps_no_timer_for_finished_calls(bench):
    line = pipeline("x", statement="for (model.n = 0; model.n < 1000; model.n++)")
    ran = bench.run(line, task("x"), report())
    assert ran.status == 200
    assert len(ran.run.world._timers) < 200


def test_tasks_are_traced_under_the_flow(bench):
    ran = bench.run(logging("a", "sequential", "done"), report())
    assert [(event["graph"], event["node"]) for event in ran.events("node.end")] == [
        ("flow://main", "a"),
        ("flow://main", "done"),
    ]
    assert [(event["node"], event["path"]) for event in ran.events("write")] == [
        ("a", "model.log[0]"),
        ("done", "output.body"),
    ]


@pytest.mark.parametrize("process", ["v1.not.written", "flow://not-written"])
def test_a_mock_stands_in_for_a_function_or_sub_flow(bench, process):
    calling = task("a", process=process, output=["result -> output.body"])
    assert bench.run(calling, mocks=[{"target": process, "body": {"n": 1}}]).body == {"n": 1}
