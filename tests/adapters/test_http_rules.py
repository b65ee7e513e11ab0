import pytest

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.runtime.http import build_request, request_of_task
from engine.runtime.responses import decode_response


def built(url="http://api.test/x", **parts):
    plain = {"method": "GET", "path_parameters": {}, "query": [], "headers": {}, "body": None, "cid": None}
    return build_request(url=url, **plain | parts)


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ("http://api.test", "http://api.test/"),
        ("http://API.test:80?a=1", "http://api.test/?a=1"),
        ("https://api.test/a%2Fb/../c d/é?q={x}|y#top", "https://api.test/a%2Fb/../c%20d/%C3%A9?q={x}|y"),
        ("http://bücher.test:81/", "http://xn--bcher-kva.test:81/"),
        ("http://Faß.example/", "http://xn--fa-hia.example/"),
        ("http://my_box.bücher.test/", "http://my_box.xn--bcher-kva.test/"),
        ("http://[0:0::1]:81/", "http://[::1]:81/"),
    ],
)
def test_a_written_url_changes_only_where_it_must(written, sent):
    assert built(written).url == sent


def test_values_stay_data_in_the_path_and_the_query():
    request = built(
        "http://api.test/{a}/{b}/{c}?z=1",
        path_parameters={"a": "x/y?#%;", "b": "{a}:@", "c": ""},
        query=[("k &", "é=+")],
    )
    assert request.url == "http://api.test/x%2Fy%3F%23%25%3B/%7Ba%7D:@/?z=1&k%20%26=%C3%A9%3D%2B"


@pytest.mark.parametrize(
    ("parts", "status", "cause"),
    [
        ({"method": "get"}, 405, '"get"'),
        ({"url": "http://api.test/{id}"}, 400, "{id} has no value"),
        ({"url": "http://api.test/.{a}", "path_parameters": {"a": "."}}, 400, "another resource"),
        ({"url": "http://api.test/a\r\nb"}, 400, "control character"),
        ({"url": "http:///a"}, 400, "no host"),
        ({"url": "http://api.test:/a"}, 400, "malformed"),
        ({"url": "http://api.test:70000"}, 400, "malformed"),
        ({"url": "http://{host}/", "path_parameters": {"host": "a"}}, 400, "malformed"),
        ({"url": "http://me:hunter2@api.test"}, 400, "user name"),
        ({"headers": {"a b": "1"}}, 400, "header name"),
        ({"headers": {"a": "hunter2\nb: 2"}}, 400, "control character"),
        ({"cid": "a\nb"}, 400, "x-correlation-id"),
        ({"method": "POST", "body": 0}, 400, "a whole number"),
        ({"method": "PUT", "body": False}, 400, "a boolean"),
    ],
)
def test_a_request_that_cannot_be_sent_is_refused_with_its_cause(parts, status, cause):
    with pytest.raises(Problem) as refused:
        built(**parts)
    assert refused.value.status == status
    assert cause in refused.value.message
    assert "hunter2" not in str(refused.value)


def test_headers_are_trimmed_filtered_and_completed():
    request = built(headers={"Host": "x", "x-a": "1", "X-A": " 2\n", "Accept": "text/csv"}, cid="c1")
    assert request.headers == {"X-A": "2", "Accept": "text/csv", "x-correlation-id": "c1"}


@pytest.mark.parametrize(
    ("method", "body", "content"),
    [
        ("POST", {"b": [None, "é"], "a": None}, '{"b":[null,"é"]}'.encode()),
        ("PUT", "é", "é".encode()),
        ("PATCH", b"\xff", b"\xff"),
        ("POST", None, b""),
        ("DELETE", 5, b""),
    ],
)
def test_the_body_follows_the_value_and_the_method(method, body, content):
    assert built(method=method, body=body).content == content


@pytest.mark.parametrize(
    ("fields", "seconds"),
    [({}, 31), ({"timeout": 4}, 5), ({"timeout": 9, "headers": {"X-TTL": 2001}}, 4), ({"timeout": "9" * 999}, 31)],
)
def test_the_time_allowed_is_x_ttl_or_timeout_plus_a_second(fields, seconds):
    assert request_of_task({"host": "http://api.test", **fields}, None).timeout_s == seconds


def test_a_task_body_describes_the_whole_request():
    body = {
        "host": "https://api.test//",
        "url": "a/{id}",
        "parameters": {"path": {"id": 7}, "query": {"q": ["x", 1, "y"], "n": 5, "t": True}},
        "session": {"x-user": "u"},
        "cookies": {"sid": "a b;c", "n": 2},
        "trust_all_cert": True,
    }
    request = request_of_task(body, None)
    assert (request.method, request.url, request.verify) == (
        "GET",
        "https://api.test/a/7?q=x&q=1&q=y&n=5&t=true",
        False,
    )
    assert request.headers == {"x-user": "u", "cookie": "sid=a+b%3Bc; n=2", "accept": "*/*"}


def test_a_task_url_cannot_change_the_host():
    assert request_of_task({"host": "http://api.test", "url": ".evil.test"}, None).url == "http://api.test/.evil.test"


def test_a_task_url_may_be_a_whole_address_on_its_host_only():
    following = "http://api.test/x?page=2"
    assert request_of_task({"host": "http://API.test:80", "url": following}, None).url == following
    with pytest.raises(Problem, match=r"leads to http:.*, and the host is https:"):
        request_of_task({"host": "https://api.test", "url": following}, None)


@pytest.mark.parametrize("body", [None, {}, {"host": "api.test"}, {"host": "http://api.test/a"}])
def test_a_task_needs_a_bare_host(body):
    with pytest.raises(Problem, match="host"):
        request_of_task(body, None)


@pytest.mark.parametrize(
    ("content_type", "content", "body"),
    [
        ("Application/JSON; charset=x", b' {"a": [1], "b": null} ', {"a": [1]}),
        ("application/json", b" ", {}),
        ("application/json", b" 12 ", "12"),
        ("application/json", b'{"a": NaN}', '{"a": NaN}'),
        ("application/json", b'["\\ud800"]', ["\ufffd"]),
        ("text/plain", b"a\xff", "a\ufffd"),
        ("application/problem+json; charset=utf-8", b'{"title": "No stock"}', {"title": "No stock"}),
        ("application/octet-stream", b"{}", b"{}"),
        ("application/json", '\ufeff{"a": "é"}'.encode(), {"a": "é"}),
        ("application/json; charset=latin1", '{"a": "é"}'.encode("utf-16"), {"a": "é"}),
        ("application/json", '{"a": "é"}'.encode("utf-32"), {"a": "é"}),
        ("application/json;charset=ISO-8859-1", '{"a": "é"}'.encode("latin-1"), {"a": "é"}),
        ('text/csv; Charset="Shift_JIS"', "日本".encode("shift_jis"), "日本"),
        ("text/plain; charset=us-ascii", "é".encode(), "é"),
        ("text/plain; charset=unicode_escape", b"\\n", "\\n"),
        ("text/plain; charset=zlib", b"a", "a"),
    ],
)
def test_a_response_is_decoded_by_its_type(content_type, content, body):
    answer = decode_response(200, {"Content-Type": content_type}, content, Limits())
    assert answer.body == body
    assert answer.headers == {"content-type": content_type, "x-content-length": str(len(content))}


def test_a_response_nested_too_deeply_is_a_failure():
    answer = decode_response(200, [("content-type", "application/json")], b"[" * 50_000, Limits())
    assert answer.status == 500
    assert "[limits] nesting" in answer.body
