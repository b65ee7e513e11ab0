"""`[auth.NAME]` tables, against services and token servers on loopback."""

import asyncio
import json
import time
from types import SimpleNamespace
from urllib.parse import parse_qsl

import pytest

from engine.workspace.adapters import oauth
from tests.support.scripts import fetcher, mapper, write_workspace

pytestmark = pytest.mark.anyio
SECRET = "s3cret/of+the-owner"
JSON = "content-type: application/json"


@pytest.fixture(autouse=True)
def secret_in_the_environment(monkeypatch):
    monkeypatch.setenv("CRM_SECRET", SECRET)


def table(*lines, hosts="127.0.0.1"):
    return "\n".join(["[auth.crm]", f'hosts = ["{hosts}"]', *lines])


BEARER = ('type = "bearer"', 'token = "${CRM_SECRET}"')
IN_QUERY = ('type = "api-key"', 'query = "k"', 'key = "${CRM_SECRET}"')


class Issuer:
    """A token server, and a clock for its tokens."""

    def __init__(self, world, server, monkeypatch):
        self.world, self.server, self.skipped_s = world, server, 0
        monkeypatch.setattr(oauth, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + self.skipped_s))
        self.configure()

    def configure(self, *more):
        lines = [f'token_url = "{self.server.url}/token"', 'client_id = "me"', 'client_secret = "${CRM_SECRET}"']
        self.world.configure(table('type = "oauth2"', *lines, *more))

    def gives(self, *tokens, **more):
        for token in tokens:
            self.server.answer_once(json.dumps({"access_token": token, "expires_in": 600} | more).encode(), JSON)

    def forms(self):
        return [dict(parse_qsl(request.decode().partition("\r\n\r\n")[2])) for request in self.server.requests]


@pytest.fixture
def issuer(world, other_server, monkeypatch):
    return Issuer(world, other_server, monkeypatch)


def tokens_seen(server):
    return [request.partition(b"Bearer ")[2].split()[0].decode() for request in server.requests]


@pytest.mark.parametrize(
    ("lines", "on_the_wire"),
    [
        (BEARER, f"authorization: Bearer {SECRET}\r\n"),
        (('type = "basic"', 'username = "ann"', 'password = "pw"'), "authorization: Basic YW5uOnB3\r\n"),
        (('type = "api-key"', 'header = "X-Key"', 'key = "${CRM_SECRET}"'), f"X-Key: {SECRET}\r\n"),
        (('type = "api-key"', 'cookie = "sid"', 'key = "${CRM_SECRET}"'), f"cookie: a=1; sid={SECRET}\r\n"),
        (IN_QUERY, "GET /?a=1&k=s3cret%2Fof%2Bthe-owner "),
    ],
)
async def test_each_type_signs_the_request(world, server, lines, on_the_wire):
    world.configure(table(*lines))
    await world.fetch(f"{server.url}?k=old&a=1", headers={"cookie": "a=1"}, features=["crm"])
    assert on_the_wire.encode() in server.requests[0]


@pytest.mark.parametrize(
    ("config", "url", "status", "cause"),
    [
        (table(*BEARER, hosts="crm.test"), None, 403, "may not go to 127.0.0.1"),
        (table(*BEARER, hosts="crm.test"), "http://crm.test", 403, "without verified https"),
        (table('type = "bearer"', 'token = "${UNSET_TOKEN}"'), None, 503, "UNSET_TOKEN"),
        (table('type = "bearer"', 'tokn = "hunter2"'), None, 500, "Did you mean token"),
        (table('type = "bearer"', 'token = "hunter2\\nx: y"'), None, 500, "control character"),
        (table('type = "api-key"', 'key = "hunter2"'), None, 500, "where its key goes"),
        ('[auth.crm]\ntype = "bearer"\ntoken = "hunter2"', None, 500, "list of hosts"),
        (
            table('type = "oauth2"', 'token_url = "http://id.test"', 'client_id = "a"', 'client_secret = "hunter2"'),
            None,
            403,
            "reach id.test without verified https",
        ),
    ],
)
async def test_nothing_is_sent_if_the_credentials_cannot_go(world, server, config, url, status, cause):
    world.configure(f'network.allow = ["127.0.0.1"]\n{config}')
    answer = await world.fetch(url or server.url, features=["crm"])
    assert (answer.status, answer.delivery, server.requests) == (status, "unsent", [])
    assert cause in answer.body and "hunter2" not in answer.body


@pytest.mark.parametrize("lines", [BEARER, IN_QUERY])
async def test_credentials_follow_a_redirect_within_their_origin_only(world, server, other_server, lines):
    world.configure(table(*lines))
    server.answer_once(b"", "location: /b", status=302)
    copied = "?k=s3cret%2Fof%2Bthe-owner" if lines is IN_QUERY else ""
    server.answer(b"", f"location: {other_server.url}/c{copied}", status=302)
    assert (await world.fetch(server.url, features=["crm"], follow_redirects=True)).body == b"ok"
    assert [b"s3cret" in request for request in server.requests + other_server.requests] == [True, True, False]


async def test_one_token_serves_all_calls_until_it_expires(world, server, issuer):
    issuer.configure('scope = ["read", "write"]')
    issuer.gives("first", "second")
    for _ in range(2):
        await asyncio.gather(*(world.fetch(server.url, features=["crm"]) for _ in range(10)))
        issuer.skipped_s += 600
    assert tokens_seen(server) == ["first"] * 10 + ["second"] * 10
    assert issuer.forms() == [{"grant_type": "client_credentials", "scope": "read write"}] * 2
    assert b"Basic bWU6czNjcmV0JTJGb2YlMkJ0aGUtb3duZXI=" in issuer.server.requests[0]


async def test_a_401_renews_the_token_and_even_a_write_goes_again(world, server, issuer):
    issuer.gives("revoked", "good")
    server.reply = lambda connection: connection.sendall(
        b"HTTP/1.0 %d X\r\n\r\n" % (401 if b"revoked" in server.requests[-1] else 200)
    )
    assert (await world.fetch(server.url, method="POST", features=["crm"])).status == 200
    assert tokens_seen(server) == ["revoked", "good"]


async def test_a_service_that_refuses_every_token_costs_one_renewal(world, server, issuer):
    issuer.gives("a", "b", "c")
    server.answer(b"", status=401)
    for _ in range(2):
        answers = await asyncio.gather(*(world.fetch(server.url, features=["crm"]) for _ in range(5)))
        assert {answer.status for answer in answers} == {401}
    assert len(issuer.server.requests) == 2
    issuer.skipped_s += 10
    server.answer(b"ok")
    server.answer_once(b"", status=401)
    assert (await world.fetch(server.url, features=["crm"])).status == 200


async def test_a_refresh_token_is_replaced_by_the_one_that_comes_back(world, server, issuer):
    issuer.configure('refresh_token = "one"')
    issuer.gives("a", "b", refresh_token="two")
    for _ in range(2):
        await world.fetch(server.url, features=["crm"])
        issuer.skipped_s += 600
        issuer.configure('refresh_token = "one"')
    assert issuer.forms() == [{"grant_type": "refresh_token", "refresh_token": token} for token in ("one", "two")]


async def test_a_server_that_wants_the_client_in_the_body_gets_it_there_from_then_on(world, server, issuer):
    issuer.server.answer_once(b'{"error": "invalid_client"}', JSON, status=401)
    issuer.gives("a", "b")
    for _ in range(2):
        assert (await world.fetch(server.url, features=["crm"])).status == 200
        issuer.skipped_s += 600
    assert [form.get("client_secret") for form in issuer.forms()] == [None, SECRET, SECRET]


async def test_a_refused_sign_in_says_why_and_is_not_asked_for_again_at_once(world, server, issuer):
    refusal = {"error": "invalid_scope", "error_description": f"not for {SECRET}"}
    issuer.server.answer(json.dumps(refusal).encode(), JSON, status=400)
    answers = [await world.fetch(server.url, features=["crm"]) for _ in range(3)]
    assert {(answer.status, answer.delivery) for answer in answers} == {(401, "unsent")}
    assert "invalid_scope: not for [secret:auth.crm.client_secret]" in answers[2].body
    assert (len(issuer.server.requests), server.requests) == (1, [])


async def test_a_caller_that_gives_up_does_not_end_the_sign_in_of_the_others(world, server, issuer):
    issuer.gives("a")
    first, second = (asyncio.create_task(world.fetch(server.url, features=["crm"])) for _ in range(2))
    await asyncio.sleep(0)
    first.cancel()
    assert ((await second).status, len(issuer.server.requests)) == (200, 1)


def test_a_graph_cannot_read_the_credential_even_from_an_echo(tools, stub):
    write_workspace(tools.workspace, table(*BEARER))
    echo = fetcher(f"{stub.url}/echo", "GET\nfeature[]=crm", "output[]=result.all.headers.authorization -> model.a")
    cut = "create node end\nskill=graph.data.mapper\nmapping[]=f:substring(model.a, int(0), int(13)) -> output.body\n"
    assert tools.run(echo.replace("create node end\n", cut))["output"]["body"] == "Bearer [secre"
    assert tools.run(mapper("text(<${CRM_SECRET}>) -> output.body"))["output"]["body"] == "<>"
    shown = tools.run(mapper("input.body.a -> output.body"), {"a": SECRET})
    assert shown["output"]["body"] == "[secret:auth.crm.token]"
