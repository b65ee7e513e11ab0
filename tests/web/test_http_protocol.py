"""HTTP as unusual clients speak it."""

import socket
from contextlib import suppress

import pytest

from tests.support.served import TIMEOUT_S, mapper

HEAD = b"POST /api/graph/mirror HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n"
H2C = b"connection: Upgrade, HTTP2-Settings\r\nupgrade: h2c\r\nhttp2-settings: AAEAAEAA\r\n"
LAST = b"GET /livenessprobe HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\r\n"


@pytest.fixture
def exchange(served):
    served.deploy("mirror", mapper("input.body -> output.body", "input.header.x-late -> output.body.late"))

    def send(*pieces):
        received = b""
        with socket.create_connection(("127.0.0.1", served.port), TIMEOUT_S) as connection:
            with suppress(ConnectionError):  # it may be refused before it has all been sent
                for piece in pieces:
                    connection.sendall(piece)
            with suppress(ConnectionError):
                while piece := connection.recv(65536):
                    received += piece
        return received

    return send


@pytest.mark.parametrize(
    "rest", [b'content-length: 7\r\n\r\n{"a":1}', b'transfer-encoding: chunked\r\n\r\n7\r\n{"a":1}\r\n0\r\n\r\n']
)
def test_a_request_that_offers_http2_as_java_does_keeps_its_body(exchange, rest):
    received = exchange(HEAD + H2C + rest, LAST)
    assert received.count(b"HTTP/1.1 200") == 2 and b'{"a":1}' in received


def test_a_trailer_is_no_header(exchange):
    assert b'{"a":1}' in exchange(
        HEAD + b'transfer-encoding: chunked\r\n\r\n7\r\n{"a":1}\r\n0\r\nx-late: 1\r\n\r\n', LAST
    )


def test_headers_cannot_grow_without_end(exchange):
    assert exchange(HEAD + b"x-long: ", b"x" * 600_000).startswith(b"HTTP/1.1 400")


@pytest.mark.parametrize("request_", [b"CONNECT localhost:1 HTTP/1.1\r\n\r\n", b"\x16\x03\x01 not HTTP\r\n\r\n"])
def test_what_is_no_request_for_this_server_is_refused(exchange, request_):
    assert exchange(request_).startswith(b"HTTP/1.1 400")
