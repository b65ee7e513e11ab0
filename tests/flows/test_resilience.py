import time

import pytest

from tests.support.flows import task

ASK = task("a", process="resilience.handler", input=["input.body.given -> *"], output=["result -> output.body"])


@pytest.mark.parametrize(
    ("given", "result"),
    [
        ({}, {"decision": 1, "cumulative": 0}),
        ({"status": "junk", "cumulative": "4.5"}, {"decision": 1, "cumulative": 4}),
        ({"cumulative": 4, "backoff": 1}, {"decision": 1, "cumulative": 0}),
        ({"status": 500, "backoff_trigger": 1}, {"attempt": 1, "cumulative": 0, "decision": 1}),
        ({"status": 500, "backoff_trigger": 0, "backoff_seconds": 0}, {"attempt": 1, "cumulative": 1, "decision": 1}),
        ({"status": 410, "alternative": "404, 420-410"}, {"attempt": 1, "cumulative": 0, "decision": 3}),
        ({"status": 404, "alternative": 404}, {"attempt": 1, "cumulative": 0, "decision": 3}),
        ({"status": 404, "alternative": "100-500, x"}, {"attempt": 1, "cumulative": 0, "decision": 1}),
        (
            {"status": 500, "attempt": 1},
            {"attempt": 2, "cumulative": 0, "decision": 2, "status": 500, "message": "Runtime exception"},
        ),
        (
            {"status": 502, "attempt": 3, "max_attempts": 3, "message": {"why": 1}},
            {"attempt": 4, "cumulative": 0, "decision": 2, "status": 502, "message": '{"why":1}'},
        ),
    ],
)
def test_the_handler_decides_from_what_it_is_given(bench, given, result):
    assert bench.run(ASK, body={"given": given}).body == result


def test_too_many_failures_start_a_backoff_that_refuses_even_a_success(bench):
    before_ms = int(time.time() * 1000)
    given = {"status": 500, "cumulative": 2, "backoff_trigger": 2, "backoff_seconds": 600}
    started = bench.run(ASK, body={"given": given}).body
    assert (started["decision"], started["status"]) == (2, 503)
    assert before_ms <= started["backoff"] - 600_000 <= time.time() * 1000 + 1
    during = bench.run(ASK, body={"given": {"backoff": started["backoff"]}}).body
    assert (during["decision"], during["status"], during["backoff"]) == (2, 503, started["backoff"])


@pytest.mark.parametrize(("attempt", "waits"), [(0, False), (1, True)])
def test_every_attempt_but_the_first_is_delayed(bench, attempt, waits):
    ran = bench.run(ASK, body={"given": {"status": 500, "attempt": attempt, "max_attempts": 5, "delay": 20_000}})
    assert (ran.body["decision"], ran.answered_ms >= 20_000) == (1, waits)


def test_a_body_that_is_no_map_fails_the_handler(bench):
    ran = bench.run(ASK, body={"given": [1]})
    assert (ran.status, ran.body["message"]) == (400, "resilience.handler takes a map, not a list")
