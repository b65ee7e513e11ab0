from dataclasses import replace

import pytest

from engine.runtime.http import request_of_task
from engine.runtime.ports import Answer
from engine.runtime.redirects import redirected

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("method", "status", "then", "keeps_body"),
    [("POST", 303, "GET", False), ("POST", 302, "GET", False), ("POST", 307, "POST", True), ("PUT", 301, "PUT", True)],
)
async def test_a_redirect_changes_the_method_as_browsers_do(world, server, method, status, then, keeps_body):
    server.answer_once(b"", "location: ../b c?x=1", status=status)
    answer = await world.fetch(f"{server.url}/v1/a/", method=method, body="data", follow_redirects=True)
    assert answer.body == b"ok"
    assert server.requests[1].startswith(f"{then} /v1/b%20c?x=1 ".encode())
    assert server.requests[1].endswith(b"data") is keeps_body


async def test_another_origin_gets_no_header_that_could_be_a_credential(world, server, other_server):
    server.answer(b"", f"location: {other_server.url}/b", status=302)
    headers = {"Authorization": "hunter2", "X-Mine": "hunter2", "accept": "text/csv"}
    assert (await world.fetch(server.url, headers=headers, follow_redirects=True)).body == b"ok"
    assert b"hunter2" not in other_server.requests[0] and b"text/csv" in other_server.requests[0]


async def test_a_write_is_not_taken_to_another_origin(world, server, other_server):
    server.answer(b"", f"location: {other_server.url}/b", status=307)
    answer = await world.fetch(server.url, method="POST", follow_redirects=True)
    assert (answer.status, other_server.requests) == (307, [])


async def test_each_redirect_is_under_the_policy_and_the_first_request_counts_as_sent(world, server, other_server):
    world.configure(f'network.allow = ["127.0.0.1:{server.port}"]')
    server.answer(b"", f"location: {other_server.url}/b", status=303)
    answer = await world.fetch(server.url, method="POST", follow_redirects=True)
    assert (answer.status, answer.delivery, other_server.requests) == (403, "unknown", [])


async def test_a_failure_after_a_write_and_its_redirect_is_no_refusal_of_the_write(world, server):
    server.answer(b"", status=404)
    server.answer_once(b"", "location: /receipt", status=303)
    answer = await world.fetch(server.url, method="POST", follow_redirects=True)
    assert (answer.status, answer.delivery) == (404, "unknown")


@pytest.mark.parametrize(("location", "cause"), [("/again", "after 10 redirects"), ("file:///a", "no HTTP address")])
async def test_redirects_that_lead_nowhere_are_a_failure(world, server, location, cause):
    server.answer(b"", f"location: {location}", status=302)
    answer = await world.fetch(server.url, follow_redirects=True)
    assert answer.status == 500 and cause in answer.body


def test_https_does_not_give_way_to_http():
    request = replace(request_of_task({"host": "https://api.test"}, None), follow_redirects=True)
    assert redirected(request, Answer(302, headers={"location": "https://cdn.test/a"})).url == "https://cdn.test/a"
    assert redirected(request, Answer(302, headers={"location": "http://api.test/a"})) is None
