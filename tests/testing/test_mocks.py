import pytest

from tests.support.scripts import fetcher, task, through


def searcher(url):
    lines = "query -> query.q", "who -> path_parameter.id", "who -> header.X-Who", "who -> body.who"
    provider = "\n".join(f"input[]={line}" for line in lines)
    script = fetcher(
        f"{url}/echo/{{id}}", f"POST\n{provider}", "input[]=input.body.q -> query", "input[]=input.body.who -> who"
    )
    return script.replace("provider=service", "with type Dictionary\nprovider=service\ninput[]=query\ninput[]=who")


@pytest.mark.parametrize(
    ("when", "fits"),
    [
        ({"who": 7}, True),
        ({"who": 8}, False),
        ({"query": "red shoes"}, True),
        ({"query": {"q": "red shoes"}}, True),
        ({"query": {"q": "blue"}}, False),
        ({"method": "POST", "path": "/echo/7", "headers": {"X-WHO": 7}, "body": {"who": "<any>"}}, True),
        ({"headers": {"x-who": None}}, False),
    ],
)
def test_when_matches_part_of_the_real_request(tools, stub, when, fits):
    mocks = [{"target": "service", "when": when, "body": "first"}, {"target": "SERVICE", "body": "second"}]
    run = tools.run(searcher(stub.url), {"q": "red shoes", "who": 7}, mocks=mocks)
    assert (run["output"]["body"], stub.requests) == ("first" if fits else "second", [])
    assert [warning["code"] for warning in run["warnings"]] == ["unused-mock"]


def test_a_request_that_could_not_be_sent_fails_although_it_is_mocked(tools, stub):
    run = tools.run(searcher(stub.url), {"q": "a", "who": "x\ny"}, mocks=[{"target": "service"}])
    assert run["status"] == 400 and "control character" in run["error"]


def test_a_dry_run_makes_the_call_that_no_mock_fits_and_says_so(tools, stub):
    run = tools.run(searcher(stub.url), {"q": "a", "who": 7}, mocks=[{"target": "service", "when": {"who": 8}}])
    assert len(stub.requests) == 1 and {each["code"] for each in run["warnings"]} == {"unmocked-call", "unused-mock"}


@pytest.mark.parametrize(("delay_ms", "status"), [(4_000, 200), (6_000, 408)])
def test_a_delay_counts_against_the_nodes_deadline(tools, stub, delay_ms, status):
    tools.ok("build", script=fetcher(stub.url, "GET", "ttl=5s"))
    tools.ok(
        "test_graph", cases=[{"mocks": [{"target": "service", "delay_ms": delay_ms}], "expect": {"status": status}}]
    )


def test_a_delay_counts_against_the_requests_own_timeout(tools, stub):
    tools.ok("build", script=task("async.http.request"))
    mocks = [{"target": "async.http.request", "delay_ms": 9_000}]
    cases = [
        {"body": {"host": stub.url, "timeout": timeout}, "mocks": mocks, "expect": {"status": status}}
        for timeout, status in ((2, 408), (20, 200))
    ]
    tools.ok("test_graph", cases=cases)


@pytest.mark.parametrize(
    ("content_type", "body", "seen"),
    [
        ("application/json", '{"a": 1}', {"a": 1}),
        ("application/json", [1, 2], [1, 2]),
        ("text/plain", '{"a": 1}', '{"a": 1}'),
        ("text/plain", [104, 105], "hi"),
        ("image/png", "hi", [104, 105]),
    ],
)
def test_a_body_is_decoded_by_its_content_type(tools, stub, content_type, body, seen):
    mocks = [{"target": "service", "headers": {"Content-Type": content_type}, "body": body}]
    assert tools.run(fetcher(stub.url), mocks=mocks)["output"]["body"] == seen


@pytest.mark.parametrize(
    ("skill", "key", "target"),
    [
        ("task", "task", "v1.unwritten"),
        ("extension", "extension", "unwritten"),
        ("extension", "extension", "flow://no"),
    ],
)
def test_a_task_graph_or_flow_can_be_mocked_before_it_exists(tools, skill, key, target):
    lines = f"skill=graph.{skill}", f"{key}={target}", "input[]=input.body.n -> n", "output[]=result -> output.body"
    run = tools.run(through(*lines), {"n": 1}, mocks=[{"target": target, "when": {"n": 1}, "body": {"a": 2}}])
    assert run["output"]["body"] == {"a": 2}
