"""A Provider's `retries`, `rate` and `cache`."""

from itertools import pairwise

import pytest

from engine.runtime.exchanges import retrying
from engine.runtime.ports import Answer
from engine.runtime.rates import Rates
from tests.support.paged import asked, events, in_turn, listing, warned
from tests.support.replays import Desk, links, node
from tests.support.scripts import write_workspace

KEYED = "input[]=f:uuid() -> header.Idempotency-Key"
EACH = "for_each[]=input.body -> model.id", "input[]=model.id -> id"


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(retrying, "_FIRST_BACKOFF_MS", 1)


@pytest.mark.parametrize(
    ("method", "line", "status", "requests"),
    [
        *(("GET", "", status, 3) for status in (408, 429, 500, 502, 503, 504)),
        *(("GET", "", status, 1) for status in (400, 401, 404, 501)),
        *(("POST", "", status, 3) for status in (429, 503)),
        *(("POST", "", status, 1) for status in (500, 502, 504)),
        ("GET", "effect=write", 504, 1),
        ("PUT", "", 504, 3),
        ("POST", "effect=read", 504, 3),
        ("POST", KEYED, 504, 3),
    ],
)
def test_what_is_sent_again(tools, quick, method, line, status, requests):
    script = listing("retries=2", *filter(None, [line]), method=method)
    report = tools.run(script, mocks=[{"target": "service", "status": status}], trace=True)
    first, *others = [event["request"] for event in events(report, "call.start")]
    assert (report["output"]["status"], others) == (status, [first] * (requests - 1))
    assert warned(report) == (["not-retried"] if requests == 1 and status in (500, 502, 504) else [])


def test_a_write_that_timed_out_is_not_sent_again(tools, stub, quick):
    script = listing("retries=2", url=f"{stub.url}/slow/3000", method="POST", fetcher=["ttl=1s"])
    report = tools.run(script, trace=True)
    assert (report["output"]["status"], len(asked(report)), warned(report)) == (408, 1, ["not-retried"])


def test_a_real_outage_is_ridden_out(tools, stub, quick):
    report = tools.run(listing("retries=3", url=f"{stub.url}/flaky/a/2", method="POST"))
    assert report["output"]["body"] == {"attempt": 3}


def test_the_backoff_doubles_up_to_a_limit():
    assert [retrying.backoff_ms(retry, 0) for retry in (1, 2, 3, 7, 999)] == [200, 400, 800, 10_000, 10_000]
    assert retrying.backoff_ms(1, 1) == 300


@pytest.mark.parametrize(
    ("headers", "wait_ms"),
    [
        ({"retry-after": " 7 "}, 7000),
        ({"retry-after": "0.25"}, 250),
        ({"retry-after": "Thu, 01 Jan 1970 00:01:00 GMT"}, 50_000),
        ({"retry-after": "Thu, 01 Jan 1970 00:00:01 GMT"}, 0),
        ({"retry-after": "Fri, 01 Jan 2100 00:00:09 GMT", "date": "Fri, 01 Jan 2100 00:00:00 GMT"}, 9000),
        *(({"retry-after": text}, None) for text in ("", "soon", "-1", "9" * 5000, "1 Jan 99999999999 00:00:00")),
    ],
)
def test_retry_after(headers, wait_ms):
    assert retrying.retry_after_ms(Answer(429, None, headers), lambda: 10 * 10**9) == wait_ms


def test_a_wait_past_the_deadline_is_not_begun(tools):
    report = tools.run(listing("retries=2"), mocks=in_turn((429, {"retry-after": "3600"})))
    assert (report["output"]["status"], warned(report)) == (429, ["not-retried"])


def test_retries_are_limited(tools, tmp_path, quick):
    write_workspace(tmp_path, "[limits]\nretries = 1")
    report = tools.run(listing("retries=5"), mocks=in_turn(503, 503), trace=True)
    assert (len(asked(report)), warned(report)) == (2, ["idle-call-property"])


def test_a_sub_graph_that_has_failed_sends_no_retry(tools):
    child = listing("retries=2", method="POST")
    child += node("broken", "task", "task=no.op", "input[]=int(1) -> n") + links("root broken end")
    tools.ok("build", script=child)
    tools.ok("deploy_graph", graph_id="child")
    calling = node("root", "extension", "extension=child", "input[]=int(1) -> n", "exception=linger")
    linger = node("linger", "math", "statement[]=COMPUTE: n -> 1", "statement[]=DELAY: 5000") + node("end", None)
    tools.ok("build", script=calling + linger + links("root end", "linger end"), session="parent")
    mocks = [*in_turn(503), {"target": "no.op", "status": 400, "delay_ms": 10}]  # a second try would be unmocked
    assert (
        tools.ok("test_graph", cases=[{"name": "a", "mocks": mocks, "expect": {"status": 200}}], session="parent")[
            "passed"
        ]
        == 1
    )


def test_waits_run_on_the_virtual_clock_in_tests(tools):
    """The waits come to 50 minutes. Within a shorter deadline, the same answers fail."""
    tools.ok("build", script=listing("pages=page p", "retries=1", "rate=6/h"))
    mocks = in_turn([1], (429, {"retry-after": "1800"}), [2], [])
    cases = [
        {"name": "long", "model": {"ttl": 3_100_000}, "mocks": mocks, "expect": {"body": [1, 2]}},
        {"name": "short", "model": {"ttl": 2_900_000}, "mocks": mocks[:3], "expect": {"status": 429}},
    ]
    assert tools.ok("test_graph", cases=cases)["passed"] == 2


def test_pages_retries_and_waits_replay_and_become_a_test(tools, tmp_path, stub):
    script = listing("pages=page p until attempt", "items=rows", "optional[]=rows", "retries=2", "rate=2/s")
    script = script.replace("http://127.0.0.1:1/things", f"{stub.url}/flaky/a/1")
    desk = Desk(tmp_path)
    assert desk.capture(script)["body"] == {"attempt": 2, "rows": []}
    assert desk.replay()["exit"] == 0
    desk.edit("pages=page p", "pages=page p from 0")
    assert desk.divergence("--graph", desk.script)["kind"] == "request"
    assert len(stub.requests) == 2
    tools.ok("build", script=script.replace("/flaky/a/", "/flaky/b/"))
    run_id = tools.ok("run", body={})["run_id"]
    assert tools.ok("test_graph", from_run=run_id)["passed"] == 1
    assert len(stub.requests) == 4


def test_turns_are_evenly_spaced_and_late_ones_do_not_bunch():
    now = [0.0]
    rates = Rates(lambda: now[0])
    assert [rates.book_turn("a", 2, 1000, 1200) for _ in range(4)] == [0, 500, 1000, None]
    assert rates.book_turn("b", 2, 1000, 0) == 0
    now[0] = 1400
    assert [rates.begin_turn("a", 2, 1000) for _ in range(3)] == [0, 0, 1000]
    assert rates.book_turn("a", 2, 1000, 1200) == 100


def test_a_rate_holds_across_branches(tools):
    other = node("other", "api.fetcher", "dictionary[]=things", *EACH) + node("both", "join")
    script = listing("rate=20/s", fetcher=EACH).replace("connect work to end with then", "") + other
    script += links("root other both", "work both end")
    report = tools.run(script, [1, 2, 3], mocks=[{"target": "service", "body": 1}], trace=True)
    starts = [event["ms"] for event in events(report, "call.start")]
    assert len(starts) == 6 and starts[-1] - events(report, "node.start")[0]["ms"] >= 250
    assert all(earlier < later for earlier, later in pairwise(starts))


def test_a_rate_holds_across_runs_but_mocks_take_no_real_turn(tools, stub):
    script = listing("rate=1/h", url=f"{stub.url}/echo")
    assert tools.run(script, mocks=in_turn([1]))["ok"]
    assert tools.run(script)["ok"]
    late = tools.run(script)
    assert late["output"]["status"] == 429 and "after the run's deadline" in late["output"]["body"]
    assert len(stub.requests) == 1


@pytest.mark.parametrize(("line", "count"), [("cache=false", 2), ("cache=true", 1)])
def test_cache_false_asks_again(tools, stub, line, count):
    again = node("again", "api.fetcher", "dictionary[]=things", "output[]=result.all -> output.body")
    script = listing(line, url=f"{stub.url}/count/a").replace("connect work to end with then", "")
    assert tools.run(script + again + links("work again end"))["output"]["body"] == {"count": count}


@pytest.mark.parametrize("line", ["pages=12", "pages=see the manual", "retries=a few", "rate=0.07", "cache=redis"])
def test_a_value_that_is_not_ours_stays_data(tools, line):
    report = tools.run(listing(line), mocks=in_turn(503))
    assert (report["output"]["status"], warned(report)) == (503, ["idle-call-property"])


@pytest.mark.parametrize("line", ["retries=3", "pages=cursor"])
def test_a_property_that_the_graph_reads_stays_data(tools, line):
    reading = f"input[]=service.{line.partition('=')[0]} -> model.own"
    report = tools.run(listing(line, fetcher=[reading]), mocks=in_turn(503))
    assert (report["output"]["status"], warned(report)) == (503, [])
