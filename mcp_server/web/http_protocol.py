"""uvicorn's HTTP on httptools, which parses several times faster than h11 but lacks two things that h11 has."""

import asyncio
from typing import Any, cast

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_HEAD_BYTES = 65_536


class HttpProtocol(HttpToolsProtocol):
    """It bounds a request's headers, and keeps the body of a request that offers an upgrade which we do not take.

    Java's HTTP client offers `Upgrade: h2c` with every first request, and httptools would take its body for HTTP/2.
    """

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self._held_bytes = 0  # that have come since the parser last gave out a head or a piece of body

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._held_bytes += len(data)
        while True:
            try:
                self.parser.feed_data(data)
            except httptools.HttpParserUpgrade as upgrade:
                if self._should_upgrade():
                    self.handle_websocket_upgrade()
                    return
                if self.scope["method"] != "CONNECT":
                    data = self._head_without_upgrade() + data[upgrade.args[0] :]
                    self.parser = httptools.HttpRequestParser(self)
                    continue
                self.send_400_response("This server is not a proxy.")
            except httptools.HttpParserError:
                self.send_400_response("Invalid HTTP request received.")
            else:
                if self._held_bytes > _HEAD_BYTES:
                    self.send_400_response(f"The request's headers are longer than {_HEAD_BYTES:,} bytes.")
            return

    def on_headers_complete(self) -> None:
        self._held_bytes = 0
        if self.parser.should_upgrade():  # data_received takes it from here
            self.scope["method"] = self.parser.get_method().decode("ascii")
        else:
            super().on_headers_complete()
            self.headers = []  # trailers come here, and must not join the headers that were checked
            if self.scope["method"] != "HEAD":
                self.cycle.transport = cast(asyncio.Transport, _OneWrite(self.transport))

    def on_body(self, body: bytes) -> None:
        self._held_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def _head_without_upgrade(self) -> bytes:
        start = b"%s %s HTTP/%s" % (self.scope["method"].encode(), self.url, self.parser.get_http_version().encode())
        headers = (b"%s: %s" % header for header in self.headers if header[0] != b"upgrade")
        return b"\r\n".join([start, *headers, b"", b""])


class _OneWrite:
    """Sends the head of a response together with its body, which saves a system call and wakes the client once.

    Only a head with a length is held, since the first piece of a stream may be long in coming.
    """

    __slots__ = ("_has_held", "_head", "_transport")

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._head = b""
        self._has_held = False

    def write(self, data: bytes) -> None:
        if self._head:
            self._transport.writelines((self._head, data))
            self._head = b""
        elif not self._has_held and data.startswith(b"HTTP/") and b"\r\ncontent-length: " in data:
            self._head, self._has_held = data, True
        else:
            self._transport.write(data)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)
