"""An httpx transport on asyncio and h11.

httpx's own scans its whole pool several times for each request, which costs more than a fast API takes to answer.
This one keeps a stack of idle connections for each destination. It honours the same extensions: `target`,
`sni_hostname` and the connect `timeout`.
"""

from __future__ import annotations

import asyncio
import ssl
from collections.abc import AsyncIterator, Callable
from functools import cached_property, partial
from typing import cast

import h11
import httpx

_Destination = tuple[str, int, str | None]  # address, port, and the name on the certificate if TLS is used

_IDLE_S = 4.0  # common servers hang up after 5 s, and a request that crosses their hang-up is lost
_MOST_IDLE = 64  # for each destination


class KeepAliveTransport(httpx.AsyncBaseTransport):
    """Belongs to the event loop that first uses it."""

    def __init__(self, verify: bool) -> None:
        self._verify = verify
        self._idle: dict[_Destination, list[_Connection]] = {}
        self._sweep: asyncio.TimerHandle | None = None

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url, extensions = request.url, request.extensions
        name = extensions.get("sni_hostname", url.host) if url.scheme == "https" else None
        destination = url.host, url.port or (443 if name else 80), name
        connection = self._reuse(destination) or await self._connect(destination, extensions["timeout"]["connect"])
        try:
            connection.send(request, extensions.get("target") or url.raw_path)
            while not isinstance(head := await connection.next_event(), h11.Response):
                pass  # 100 Continue and the like
        except BaseException:
            connection.close()
            raise
        body = _Body(connection, partial(self._release, destination, connection))
        return httpx.Response(head.status_code, headers=head.headers.raw_items(), stream=body)

    async def aclose(self) -> None:
        self._close_idle_since(float("inf"))
        await asyncio.sleep(0)  # sockets close on the loop's next turn

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return httpx.create_ssl_context(verify=self._verify)

    async def _connect(self, destination: _Destination, timeout_s: float) -> _Connection:
        address, port, name = destination
        loop = asyncio.get_running_loop()
        try:
            tls = self._tls if name else None
            async with asyncio.timeout(timeout_s):
                return (await loop.create_connection(_Connection, address, port, ssl=tls, server_hostname=name))[1]
        except TimeoutError as error:
            raise httpx.ConnectTimeout("timed out") from error
        except OSError as error:
            refused = isinstance(error, ConnectionRefusedError)
            raise httpx.ConnectError("the connection was refused" if refused else str(error) or repr(error)) from error

    def _reuse(self, destination: _Destination) -> _Connection | None:
        idle = self._idle.get(destination)
        oldest = asyncio.get_running_loop().time() - _IDLE_S
        while idle:
            connection = idle.pop()
            if connection.is_quiet and connection.idle_since > oldest:
                return connection
            connection.close()
        return None

    def _release(self, destination: _Destination, connection: _Connection) -> None:
        if len(self._idle.get(destination, ())) >= _MOST_IDLE or not connection.rewind():
            connection.close()
            return
        loop = asyncio.get_running_loop()
        connection.idle_since = loop.time()
        self._idle.setdefault(destination, []).append(connection)
        self._sweep = self._sweep or loop.call_later(_IDLE_S, self._close_idle_since, loop.time())

    def _close_idle_since(self, moment: float) -> None:
        if self._sweep:
            self._sweep.cancel()
        for destination, idle in list(self._idle.items()):
            while idle and idle[0].idle_since <= moment:
                idle.pop(0).close()
            if not idle:
                del self._idle[destination]
        loop = asyncio.get_running_loop()
        self._sweep = loop.call_later(_IDLE_S, self._close_idle_since, loop.time()) if self._idle else None


class _Connection(asyncio.Protocol):
    def __init__(self) -> None:
        self.idle_since = 0.0
        self._parser = h11.Connection(h11.CLIENT, max_incomplete_event_size=100_000)
        self._arrival: asyncio.Future[None] | None = None
        self._error: Exception | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._socket = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        if self._parser.our_state is h11.IDLE:  # nobody asked, and it must not pass for the next answer
            self.close()
        self._parser.receive_data(data)
        self._wake()

    def connection_lost(self, exc: Exception | None) -> None:
        self._error = exc
        if exc is None:
            self._parser.receive_data(b"")
        self._wake()

    @property
    def is_quiet(self) -> bool:
        return not self._socket.is_closing() and self._parser.trailing_data == (b"", False)

    def send(self, request: httpx.Request, target: bytes) -> None:
        encode = self._parser.send
        try:
            wire = encode(h11.Request(method=request.method, target=target, headers=request.headers.raw))
            if request.content:
                wire += encode(h11.Data(data=request.content))
            self._socket.write(wire + encode(h11.EndOfMessage()))
        except h11.LocalProtocolError as error:  # its text may quote a header that holds a secret
            raise httpx.LocalProtocolError("a header or the URL is not valid HTTP") from error

    async def next_event(self) -> object:
        try:
            while (event := self._parser.next_event()) is h11.NEED_DATA:
                if self._error:
                    raise httpx.ReadError(str(self._error) or repr(self._error))
                self._arrival = asyncio.get_running_loop().create_future()
                await self._arrival
        except h11.RemoteProtocolError as error:
            hung_up = self._parser.trailing_data[1] and "illegal" not in str(error)
            raise httpx.RemoteProtocolError(
                "it hung up before the answer was whole" if hung_up else str(error)
            ) from error
        if event is h11.PAUSED or isinstance(event, h11.ConnectionClosed):
            raise httpx.RemoteProtocolError("it stopped speaking HTTP")
        return event

    def rewind(self) -> bool:
        """Get ready for another request, if this one ended cleanly."""
        if self._parser.our_state is not h11.DONE or self._parser.their_state is not h11.DONE:
            return False
        self._parser.start_next_cycle()
        return not self._socket.get_write_buffer_size()

    def close(self) -> None:
        self._socket.abort()

    def _wake(self) -> None:
        if self._arrival and not self._arrival.done():
            self._arrival.set_result(None)


class _Body(httpx.AsyncByteStream):
    def __init__(self, connection: _Connection, release: Callable[[], None]) -> None:
        self._connection = connection
        self._release = release

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self

    async def __anext__(self) -> bytes:
        event = await self._connection.next_event()
        if not isinstance(event, h11.Data):
            raise StopAsyncIteration
        return event.data

    async def aclose(self) -> None:
        self._release()
