"""Lists, maps, forms and files in a request. The expected texts of the styles are those that OpenAPI tabulates."""

from email import message_from_bytes, policy
from urllib.parse import parse_qsl

import pytest

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.language.styles import parse_style
from engine.runtime.http import build_request

FORM = {"content-type": "application/x-www-form-urlencoded"}
MULTIPART = {"Content-Type": "multipart/form-data"}
LIST, MAP = ["blue", "black"], {"R": 100, "G": 200}


def built(*styles, url="http://api.test/x", **parts):
    plain = {"method": "POST", "path_parameters": {}, "query": [], "headers": {}, "body": None, "cid": None}
    return build_request(url=url, styles=dict(map(parse_style, styles)), **plain | parts)


def parts_of(request):
    head = f"content-type: {request.headers['Content-Type']}\r\n\r\n".encode()
    return [
        (
            part.get_param("name", header="content-disposition"),
            part.get_filename(),
            part["content-type"],
            part.get_payload(decode=True),
        )
        for part in message_from_bytes(head + request.content, policy=policy.HTTP).iter_parts()
    ]


@pytest.mark.parametrize(
    ("style", "value", "query"),
    [
        ("form", LIST, "c=blue&c=black"),
        ("form", MAP, "R=100&G=200"),
        ("form", "a b", "c=a%20b"),
        ("form", [], ""),
        ("form, explode=false", ["a,b", True], "c=a%2Cb,true"),
        ("form, explode=false", MAP, "c=R,100,G,200"),
        ("spaceDelimited", LIST, "c=blue%20black"),
        ("pipeDelimited", MAP, "c=R%7C100%7CG%7C200"),
        ("tabDelimited", LIST, "c=blue%09black"),
        ("deepObject", MAP, "c%5BR%5D=100&c%5BG%5D=200"),
        ("deepObject", [{"a": ["&"]}], "c%5B0%5D%5Ba%5D%5B0%5D=%26"),
        ("json", {"a": [1]}, "c=%7B%22a%22%3A%5B1%5D%7D"),
    ],
)
def test_a_query_in_each_style(style, value, query):
    assert built(f"query.c: {style}", query=[("c", value)]).url.partition("?")[2] == query


@pytest.mark.parametrize(
    ("style", "value", "segment"),
    [
        ("simple", ["a,b", "c/d"], "a%2Cb,c%2Fd"),
        ("simple", "a:b", "a:b"),
        ("simple", MAP, "R,100,G,200"),
        ("simple, explode=true", MAP, "R=100,G=200"),
        ("label", "blue", ".blue"),
        ("label", LIST, ".blue,black"),
        ("label, explode=true", LIST, ".blue.black"),
        ("label, explode=true", MAP, ".R=100.G=200"),
        ("matrix", "", ";c"),
        ("matrix", "a;b=1", ";c=a%3Bb%3D1"),
        ("matrix", MAP, ";c=R,100,G,200"),
        ("matrix, explode=true", LIST, ";c=blue;c=black"),
        ("matrix, explode=true", MAP, ";R=100;G=200"),
    ],
)
def test_a_path_in_each_style(style, value, segment):
    request = built(f"path_parameter.c: {style}", url="http://api.test/{c}", path_parameters={"c": value})
    assert request.url == f"http://api.test/{segment}"


def test_headers_and_cookies_take_lists():
    given = {"X-Ids": [1, 2], "Cookie": "a=1", "visit": "x; admin=1"}
    headers = built("header.x-ids: simple", "header.visit: cookie", headers=given).headers
    assert headers == {"X-Ids": "1,2", "cookie": "a=1; visit=x%3B%20admin=1", "accept": "*/*"}


def test_a_form_nests_maps_and_repeats_plain_lists():
    body = {"to": "+1 5&", "tags": ["a", "b"], "card": {"n": 1, "gone": None}, "items": [{"id": 7}], "A.b": "é"}
    assert parse_qsl(built(headers=FORM, body=body).content.decode()) == [
        ("to", "+1 5&"),
        ("tags", "a"),
        ("tags", "b"),
        ("card[n]", "1"),
        ("items[0][id]", "7"),
        ("A.b", "é"),
    ]


def test_a_field_of_a_form_takes_its_own_style_before_that_of_the_body():
    request = built("body: deepObject", "body.b: form, explode=false", headers=FORM, body={"a": [1], "b": [1, 2]})
    assert request.content == b"a%5B0%5D=1&b=1,2"


def test_multipart_has_fields_json_and_files_last():
    body = {
        "scan": {"content": b"\xff\r\n--minigraph-boundary", "filename": 'a"\r\n.png'},
        "notes": ["x", "y"],
        "about": {"content": "data"},
        "link": {"on": True},
        "raw": b"\0",
    }
    request = built("body.scan: file", "body.link: deepObject", headers=MULTIPART, body=body)
    assert parts_of(request) == [
        ("notes", None, None, b"x"),
        ("notes", None, None, b"y"),
        ("about", None, "application/json", b'{"content":"data"}'),
        ("link[on]", None, None, b"true"),
        ("scan", "a%22%0D%0A.png", "image/png", b"\xff\r\n--minigraph-boundary"),
        ("raw", "raw", "application/octet-stream", b"\0"),
    ]


def test_a_cleared_field_is_null_unless_it_has_a_value():
    given = {"body": {"title": "t", "owner": {"id": 1}, "other": None}, "cleared": ["due", "title", "owner.team"]}
    assert built(**given).content == b'{"due":null,"owner":{"id":1,"team":null},"title":"t"}'
    assert built(**given, headers=FORM).content == b"title=t&owner%5Bid%5D=1&owner%5Bteam%5D=&due="


def test_delete_has_a_body_only_when_asked_and_get_only_if_it_is_not_empty():
    assert built(method="DELETE", body={"id": 1}).content == b""
    assert built(method="DELETE", body={"id": 1}, send_body=True).content == b'{"id":1}'
    assert [built(method=method, body={}, send_body=True).content for method in ("DELETE", "GET")] == [b"{}", b""]


def test_a_single_value_is_a_json_body_in_that_style():
    assert [built("body: json", body=value).content for value in ('a"', 5, False)] == [b'"a\\""', b"5", b"false"]


@pytest.mark.parametrize(
    ("styles", "parts", "cause"),
    [
        (["query: deepObject"], {"query": [("meta", {"a][admin": 1})]}, "another field"),
        (["query: form"], {"query": [("n" * 10_000, [1] * 1_000)]}, "more than 1,000,000"),
        (["path_parameter: label"], {"url": "http://api.test/{a}", "path_parameters": {"a": "."}}, "another resource"),
        ([], {"headers": FORM, "body": [1]}, "cannot be a list"),
        ([], {"headers": FORM, "body": {"n" * 99: [1] * 99}, "limits": Limits(state_bytes=999)}, "too large"),
        (["body.f: file"], {"headers": MULTIPART, "body": {"f": {"content": "a", "type": "x\r\ny: z"}}}, "The file f"),
        ([], {"body": {"a": 1}, "cleared": ["a.b"]}, "inside a whole number"),
        ([], {"body": {}, "cleared": ["a[0]"]}, "names no field"),
        (["tags: form"], {}, "does not name a target"),
        (["query.a: matrix"], {}, "not a style for query"),
        (["query.a: form, explode=no"], {}, "no option"),
    ],
)
def test_what_cannot_be_encoded_is_refused(styles, parts, cause):
    with pytest.raises(Problem, match=cause):
        built(*styles, **parts)
