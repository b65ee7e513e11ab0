"""What a Provider and a Dictionary can say beyond Mercury, from the line to the wire and back."""

import pytest

from tests.support.scripts import task, through

JSON = {"content-type": "application/json"}


def graph(url, method, provider=(), dictionary=(), fetcher=()):
    nodes = [
        *("create node service with type Provider", f"url={url}", f"method={method}", *provider),
        *("create node item with type Dictionary", "provider=service", "input[]=v", "optional[]=v", *dictionary),
        "output[]=response -> result.body\n",
    ]
    given = "input[]=f:defaultValue(input.body.v, model.none) -> v"
    lines = ("skill=graph.api.fetcher", "dictionary[]=item", given, "output[]=result -> output.body", *fetcher)
    return "\n".join(nodes) + through(*lines) + "connect root to item with keeps\nconnect item to service with uses"


def warnings(report):
    return [warning["code"] for warning in report.get("warnings", [])]


def test_a_list_takes_the_stated_style_or_else_keeps_its_text_with_a_warning(tools, stub):
    lines = ["input[]=v -> query.From<", "input[]=v -> query.b", "style[]=query.From<: form"]
    report = tools.run(graph(f"{stub.url}/echo", "GET", lines), {"v": [1, "x"]})
    assert report["output"]["body"]["body"]["query"] == {"From<": ["1", "x"], "b": ['[1, "x"]']}
    (warning,) = report["warnings"]
    assert (warning["code"], warning["fix"].endswith("style[]=query.b: form")) == ("unstyled-value", True)


def test_a_delete_sends_its_body_and_clears_the_fields_that_the_data_names(tools, stub):
    lines = ["input[]=text(t) -> body.title", "send_body=true", "clear[]=v", "clear[]=text(due)"]
    script = graph(
        f"{stub.url}/echo", "DELETE", [*lines, "input[]=text(application/x-www-form-urlencoded) -> header.content-type"]
    )
    assert tools.run(script, {"v": ["a.b"]})["output"]["body"]["body"]["body"] == "title=t&a%5Bb%5D=&due="
    refused = tools.run(script, mocks=[{"target": "service", "status": 418}])
    assert refused["request"]["cleared"] == ["due"]


@pytest.mark.parametrize(
    ("method", "lines", "given", "field"),
    [
        ("PATCH", ["input[]=v -> body"], {"due": None, "title": "t"}, "due"),
        ("PATCH", ["input[]=v -> body.owner"], {"team": None}, "owner.team"),
        ("PATCH", ["input[]=v -> body.due"], None, "due"),
        ("PATCH", ["input[]=v -> body", "clear[]=text(due)"], {"due": None, "title": "t"}, None),
        ("PATCH", ["input[]=v -> body"], {"title": "t"}, None),
        ("PATCH", ["input[]=v.title -> body.title"], {"due": None, "title": "t"}, None),
        ("POST", ["input[]=v -> body"], {"due": None, "title": "t"}, None),
    ],
)
def test_a_null_that_a_patch_leaves_out_is_a_warning(tools, method, lines, given, field):
    script, mocks = graph("http://127.0.0.1:1/a", method, lines), [{"target": "service", "body": {"a": 1}}]
    report = tools.run(script, {"v": given}, mocks=mocks)
    assert warnings(report) == (["value-not-sent"] if field else [])
    assert all(f"clear[]=text({field}) to service" in warning["fix"] for warning in report["warnings"])
    assert warnings(tools.run(script, {}, mocks=mocks)) == []


@pytest.mark.parametrize(
    ("given", "told"),
    [
        ({"parameters": {"query": {"filter": {"a": 1}, "n": [1, 2], "rows": [[1]]}}}, "left out: filter, rows"),
        ({"method": "PATCH", "body": {"due": None, "title": "t"}}, "does not clear due"),
    ],
)
def test_what_the_http_task_leaves_out_is_a_warning(tools, given, told):
    mocks = [{"target": "async.http.request", "body": {"a": 1}}]
    report = tools.run(task("async.http.request"), {"host": "http://127.0.0.1:1"} | given, mocks=mocks)
    assert warnings(report) == ["value-not-sent"] and report["warnings"][0]["message"].endswith(told)


def test_a_redirect_is_a_warning_unless_it_is_followed(tools, stub):
    assert warnings(tools.run(graph(f"{stub.url}/redirect", "GET"))) == ["redirect-not-followed"]
    followed = tools.run(graph(f"{stub.url}/redirect", "GET", ["follow_redirects=true"]))
    assert (followed["output"]["body"]["body"]["path"], warnings(followed)) == ("/echo", [])


@pytest.mark.parametrize(
    ("headers", "text", "body", "warned"),
    [
        (JSON, '"abc"', '"abc"', ["json-scalar"]),
        (JSON, "not json", "not json", []),
        ({"content-type": "application/hal+json; charset=latin1"}, '{"name": "Zoë"}', {"name": "Zoë"}, []),
    ],
)
def test_a_mock_is_read_as_an_answer_is(tools, headers, text, body, warned):
    report = tools.run(
        graph("https://api.test", "GET"), mocks=[{"target": "service", "headers": headers, "body": text}]
    )
    assert (report["output"]["body"]["body"], warnings(report)) == (body, warned)


HEAD = [
    "response_status=result.status",
    "response_header[]=Link -> result.link",
    "response_header[]=set-cookie -> result.cookies",
    "response_header[]=absent -> result.absent",
]
MOCK = {"target": "service", "status": 201, "body": {}, "headers": {"Link": ["<a>", "<b>"], "Set-Cookie": "a=1, 2"}}


def test_a_dictionary_reads_the_status_and_whole_headers_from_the_cache_too(tools):
    script = graph("https://api.test", "GET", dictionary=HEAD, fetcher=["dictionary[]=item"])
    report = tools.run(script, mocks=[MOCK | {"times": 1}, {"target": "service", "status": 500}])
    assert report["output"]["body"] == {"status": 201, "link": "<a>, <b>", "cookies": ["a=1, 2"], "body": {}}


def test_the_status_of_a_failed_call_is_read_and_a_recorded_test_keeps_repeated_headers(tools):
    tools.ok("build", script=graph("https://api.test", "GET", dictionary=HEAD, fetcher=["exception=end"]))
    run = tools.ok("run", body={}, mocks=[MOCK | {"status": 404}])
    assert (run["output"]["body"]["status"], run["output"]["body"]["link"]) == (404, "<a>, <b>")
    assert tools.ok("test_graph", from_run=run["run_id"])["passed"] == 1


@pytest.mark.parametrize(("method", "calls", "warned"), [("GET", 2, []), ("POST", 1, ["no-value"])])
def test_only_a_repeatable_call_is_made_again_for_a_head_that_the_cache_lacks(tools, stub, method, calls, warned):
    second = "\ncreate node head with type Dictionary\nprovider=service\nresponse_status=result.status"
    report = tools.run(graph(f"{stub.url}/echo", method, fetcher=["dictionary[]=head"]) + second)
    assert (len(stub.requests), warnings(report)) == (calls, warned)


def test_an_optional_feature_may_be_missing(tools, stub):
    lines = ["feature[]=needed", "feature[]=spare", "optional[]=spare"]
    (warning,) = tools.run(graph(f"{stub.url}/echo", "GET", lines))["warnings"]
    assert "[auth.needed]" in warning["fix"]


@pytest.mark.parametrize(
    ("provider", "dictionary", "code"),
    [
        (["input[]=v -> query.a", "style[]=query.a: deepobject"], [], "bad-request-property"),
        (["follow_redirects=yes"], [], "bad-request-property"),
        (["clear[]=v -> body.a"], [], "bad-request-property"),
        ([], ["response_status=output.status"], "bad-request-property"),
        ([], ["response_header[]=etag"], "bad-request-property"),
        ([], ["response_header[]=etag -> model.cid"], "bad-request-property"),
        (["input[]=v -> query.a", "style[]=query.b: form"], [], "ignored-property"),
        (["input[]=v -> query.a", "style=query.a: form"], [], "ignored-property"),
        (["input[]=v -> body.a"], [], "misplaced-input"),
        (["send_body=true", "clear[]=due"], [], "undeclared-parameter"),
    ],
)
def test_the_checker_finds_each_mistake_and_a_run_fails_on_a_faulty_line(tools, stub, provider, dictionary, code):
    findings = tools.ok("build", script=graph(f"{stub.url}/echo", "DELETE", provider, dictionary))["findings"]
    assert [finding["code"] for finding in findings] == [code]
    assert tools.tool("run", body={}).get("code") == (code if code == "bad-request-property" else None)


def test_the_checker_and_a_rename_follow_the_new_lines(tools):
    provider, reads = ["clear[]=table.gone"], ["output[]=result.link -> output.body.next"]
    table = "\ncreate node table\ngone=due\nconnect root to table with keeps"
    script = graph("https://api.test", "PUT", provider, HEAD, reads) + table
    assert not {"unwritten-read", "bad-source"} & {
        each["code"] for each in tools.ok("build", script=script)["findings"]
    }
    tools.ok("update_node", name="table", rename="lists")
    assert "clear[]=lists.gone" in tools.ok("describe_graph", format="script")["script"]
