import pytest

from tests.support.flows import failing, logging, report, task

ENVELOPE = {"type": "error", "status": 409, "message": "taken"}
SHOW_ERROR = task("caught", input=["$.error -> *"], output=["result -> output.body"])
FLOW_HANDLER = {"flow.exception": "caught"}


def failing_with_input(**keys):
    return failing("a", input=["input.body -> *"], **keys)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (ENVELOPE, "taken"),
        (ENVELOPE | {"stack": "s"}, "taken"),
        (ENVELOPE | {"more": 1}, ENVELOPE | {"more": 1}),
        (ENVELOPE | {"status": 400}, ENVELOPE | {"status": 400}),
        ([1], [1]),
    ],
)
def test_a_handler_reads_the_failure_and_only_an_exact_envelope_is_unwrapped(bench, body, message):
    ran = bench.run(failing_with_input(exception="caught"), SHOW_ERROR, body={"status": 409, "body": body})
    assert (ran.status, ran.body) == (200, {"task": "a", "code": 409, "message": message})


@pytest.mark.parametrize(
    ("body", "answer"),
    [
        ("taken", ENVELOPE),
        (ENVELOPE | {"more": 1}, ENVELOPE | {"more": 1}),
        (ENVELOPE | {"status": 400}, ENVELOPE | {"message": ENVELOPE | {"status": 400}}),
    ],
)
def test_an_unhandled_failure_is_wrapped_unless_it_already_is(bench, body, answer):
    ran = bench.run(failing_with_input(), body={"status": 409, "body": body})
    assert (ran.status, ran.body, ran.headers) == (409, answer, {})


@pytest.mark.parametrize(
    ("first", "status", "cause"),
    [
        (task("a", process="no.opp"), 404, "Did you mean no.op?"),
        (task("a", process="flow://absent"), 500, "no flow named 'absent'"),
        (task("a", "sequential", "absent"), 500, "no task named 'absent'"),
        (task("a", output=["result -> nowhere"]), 500, "flows/main.yml, line"),
        (task("a", output=["f:nothing(result) -> model.a"]), 400, "nothing"),
        (task("a", "decision", "caught", "caught"), 500, "has no value"),
        (task("a", "decision", "caught", "caught", output=["int(3) -> decision"]), 500, "lists 2 tasks"),
        (task("a", "decision", "@retry", "caught", output=["int(1) -> decision"]), 500, "no failed task"),
        (task("a", "fork", "caught", join="caught", source="model.flow"), 400, "is text, not a list"),
    ],
)
def test_no_handler_sees_an_abort(bench, first, status, cause):
    ran = bench.run(first, SHOW_ERROR, **FLOW_HANDLER)
    assert (ran.status, ran.body["status"]) == (status, status)
    assert cause in ran.body["message"]


def test_the_flow_handler_is_available_again_after_any_success(bench):
    handler = task(
        "caught",
        "decision",
        "@retry",
        "done",
        output=["text(caught) -> model.log[]", "f:length(model.log) -> decision"],
    )
    assert bench.run(failing("a"), handler, report(), **FLOW_HANDLER).body == ["caught", "caught"]


def test_while_the_flow_handler_runs_even_a_task_handler_is_ignored(bench):
    tasks = [failing("x"), failing("y", delay=2000, exception="done"), task("caught", delay=8000), report()]
    assert bench.run(task("a", "parallel", "x", "y"), *tasks, **FLOW_HANDLER).status == 500


@pytest.mark.parametrize(("own_handler", "log"), [("caught", ["other", "joined"]), (None, ["other", "own way"])])
def test_a_failure_with_no_handler_of_its_own_cancels_every_fork(bench, own_handler, log):
    ran = bench.run(
        task("a", "parallel", "first", "second"),
        task("first", "fork", "bad", join="never"),
        task("second", "fork", "other", join="joined"),
        failing("bad", delay=2000, exception=own_handler),
        logging("other", "sequential", "own way", delay=8000),
        task("caught", "sink"),
        *(logging(name, "sequential", "done") for name in ("never", "joined", "own way")),
        report(),
        **FLOW_HANDLER,
    )
    assert ran.body == log


def test_a_retried_step_leaves_its_pipeline(bench):
    ran = bench.run(
        task("a", "pipeline", "never", pipeline=["flaky", "never"]),
        logging("flaky", "sequential", "done", process="v1.flaky", exception="again"),
        task("again", "decision", "@retry | never", "never", output=["boolean(true) -> decision"]),
        logging("never"),
        report(),
        mocks=[{"target": "v1.flaky", "status": 503, "times": 1}, {"target": "v1.flaky"}],
    )
    assert ran.body == ["flaky"]
