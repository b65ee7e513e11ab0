import asyncio
import gzip
import socket
import threading
import time
import zlib

import pytest

from engine.workspace.adapters import http_exchange

pytestmark = pytest.mark.anyio


async def test_the_request_reaches_the_wire_exactly_as_built(world, server):
    await world.fetch(server.url + '/a/../b%2F"|?q={x}', method="POST", headers={"X-Name": "é"}, body={"a": 1})
    assert server.requests[0].decode().split("\r\n") == [
        'POST /a/../b%2F"|?q={x} HTTP/1.1',
        f"host: 127.0.0.1:{server.port}",
        "user-agent: minigraph-mcp",
        "X-Name: é",
        "accept: */*",
        "content-length: 7",
        "",
        '{"a":1}',
    ]


async def test_redirects_cookies_and_proxies_are_left_alone(world, server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", server.url)
    server.answer(b"", "Location: /next", "Set-Cookie: a=1", "Set-Cookie: b=2", status=302)
    answer = await world.fetch(server.url)
    await world.fetch(server.url)
    assert (answer.status, answer.headers["set-cookie"]) == (302, "b=2")
    assert answer.header_lines("set-cookie") == ["a=1", "b=2"]
    assert [request.split()[1] for request in server.requests] == [b"/", b"/"]
    assert b"cookie" not in server.requests[1].lower()


async def test_connections_are_reused(world, server):
    for _ in range(5):
        answers = await asyncio.gather(*(world.fetch(server.url) for _ in range(4)))
        assert [answer.body for answer in answers] == [b"ok"] * 4
    assert server.connections <= 4


async def test_bytes_after_an_answer_never_become_the_next_answer(world, server):
    server.answer(b"one")
    server.reply *= 2
    await world.fetch(server.url)
    server.answer(b"two")
    assert (await world.fetch(server.url)).body == b"two"


async def test_a_cancelled_call_hangs_up_and_the_next_one_works(world, server):
    hung_up = threading.Event()
    server.reply = lambda connection: (
        connection.sendall(b"HTTP/1.1 200 X\r\n\r\n") or connection.recv(1) or hung_up.set()
    )
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(world.fetch(server.url), 0.5)
    assert await asyncio.to_thread(hung_up.wait, 10)
    server.answer(b"next")
    assert (await world.fetch(server.url)).body == b"next"


@pytest.mark.parametrize(
    "wire",
    [
        b"HTTP/1.1 100 Continue\r\n\r\n"
        b"HTTP/1.1 200 X\r\ntransfer-encoding: chunked\r\n\r\n1\r\na\r\n2\r\nbc\r\n0\r\n\r\n",
        b"HTTP/1.0 200 X\r\n\r\nabc",
    ],
)
async def test_a_body_with_no_stated_length_is_measured(world, server, wire):
    server.reply = lambda connection: connection.sendall(wire)
    answer = await world.fetch(server.url)
    assert (answer.status, answer.body, answer.headers["x-content-length"]) == (200, b"abc", "3")


@pytest.mark.parametrize("wire", [b"", b"nonsense\r\n\r\n", b"HTTP/1.1 200 X\r\ncontent-length: 9\r\n\r\nabc"])
async def test_a_broken_answer_is_a_500_and_is_not_retried(world, server, wire):
    server.reply = lambda connection: connection.sendall(wire)
    answer = await world.fetch(server.url)
    assert (answer.status, answer.delivery, len(server.requests)) == (500, "unknown", 1)
    assert f"127.0.0.1:{server.port} failed" in answer.body


def hang_up_on_the_second_request(connection):
    connection.sendall(b"HTTP/1.1 200 X\r\ncontent-length: 2\r\n\r\nok")
    connection.recv(10_000)


@pytest.mark.parametrize(
    ("method", "effect", "sent_again"),
    [("GET", None, True), ("PUT", None, True), ("POST", "read", True), ("POST", None, False), ("GET", "write", False)],
)
async def test_only_a_repeatable_request_goes_again_when_a_kept_connection_closes(
    world, server, monkeypatch, method, effect, sent_again
):
    monkeypatch.setattr(http_exchange, "_IDLE_S_FOR_SINGLE_SHOT", 60)
    server.reply = hang_up_on_the_second_request
    await world.fetch(server.url)
    answer = await world.fetch(server.url, method=method, effect=effect)
    expected = (200, "answered", 2) if sent_again else (500, "unknown", 1)
    assert (answer.status, answer.delivery, server.connections) == expected


async def test_a_post_does_not_risk_a_connection_that_has_been_idle(world, server):
    server.reply = hang_up_on_the_second_request
    await world.fetch(server.url)
    await asyncio.sleep(0.6)
    assert (await world.fetch(server.url, method="POST")).status == 200


async def test_a_port_that_is_not_listening_is_a_500(world):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        answer = await world.fetch(f"http://127.0.0.1:{reserved.getsockname()[1]}")
    assert (answer.status, answer.delivery) == (500, "unsent")
    assert "refused" in answer.body


async def test_a_server_that_drips_is_cut_off(world, server):
    def drip(connection):
        connection.sendall(b"HTTP/1.1 200 X\r\n\r\n")
        while True:
            connection.sendall(b".")
            time.sleep(0.05)

    server.reply = drip
    answer = await world.fetch(server.url, headers={"x-ttl": "1"})
    assert (answer.status, answer.delivery) == (408, "unknown")
    assert "within 2 s" in answer.body


@pytest.mark.parametrize(
    ("encoding", "pack"),
    [
        ("identity", bytes),
        ("gzip", gzip.compress),
        ("deflate", zlib.compress),
        ("deflate", lambda content: zlib.compress(content, wbits=-15)),
    ],
)
async def test_the_size_limit_counts_decompressed_bytes(world, server, encoding, pack):
    world.configure("limits.response_bytes = 50000")
    server.answer(pack(b"a" * 5_000_000), f"content-encoding: {encoding}")
    answer = await world.fetch(server.url)
    assert answer.status == 500
    assert "[limits] response_bytes" in answer.body
    server.answer(pack(b"a" * 50_000), f"content-encoding: {encoding}")
    assert (await world.fetch(server.url)).body == b"a" * 50_000


@pytest.mark.parametrize(("encoding", "pack"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
async def test_compressed_content_that_is_cut_short_is_a_failure(world, server, encoding, pack):
    server.answer(pack(bytes(range(256)))[:-20], f"content-encoding: {encoding}")
    assert f"not valid {encoding}" in (await world.fetch(server.url)).body


async def test_features_change_the_request_in_order(world, server):
    world.write(
        "auth.py",
        """
        import httpx
        def sign(request: httpx.Request, node):
            request.headers["Authorization"] = f"{node} {request.content.decode()}"
        async def extend(request, node):
            request.headers["Authorization"] += "!"
        def move(request, node):
            request.url = request.url.copy_add_param("key", "k")
        """,
    )
    world.configure('features = {sign = "auth.py:sign", extend = "auth.py:extend", move = "auth.py:move"}')
    await world.fetch(server.url + "/a/../b", method="PUT", body="x", features=["sign", "extend"])
    await world.fetch(server.url + "/b", features=["move"])
    assert server.requests[0].startswith(b"PUT /a/../b ")
    assert b"Authorization: fetch x!\r\n" in server.requests[0]
    assert server.requests[1].startswith(b"GET /b?key=k ")


async def test_nothing_is_sent_when_a_feature_fails(world, server):
    world.write("auth.py", "def sign(request, node):\n    raise KeyError('token')")
    world.configure('features.sign = "auth.py:sign"')
    answer = await world.fetch(server.url, features=["sign"])
    assert (answer.status, server.requests) == (500, [])
    assert answer.body == "The feature sign failed. KeyError: 'token' (auth.py, line 2)."
