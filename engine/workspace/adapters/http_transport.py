"""An httpx transport on asyncio and h11.

httpx's own scans its whole pool several times for each request, which costs more than a fast API takes to answer
(`python -m benchmarks.transport`). This one keeps a stack of idle connections for each destination. It honours httpx's
extensions `target`, `sni_hostname` and the connect `timeout`, and two of its own: `proxy`, and `max_idle_s` for how
long a connection may have been idle and still be used.
"""

from __future__ import annotations

import asyncio
import ssl
from collections.abc import AsyncIterator, Callable
from functools import cached_property, partial
from typing import NamedTuple, cast

import h11
import httpx

from engine.workspace.adapters.certificates import tls_context
from engine.workspace.proxies import Proxy

_IDLE_S = 4.0  # common servers hang up after 5 s
_MOST_IDLE = 64  # for each destination


class StaleConnection(httpx.RemoteProtocolError):
    """A connection that was being reused closed before any of the answer came. The request may have been read."""


class _Destination(NamedTuple):
    address: str  # through a proxy, this may be a name
    port: int
    tls_name: str | None  # that the certificate must have
    proxy: Proxy | None


class KeepAliveTransport(httpx.AsyncBaseTransport):
    """Belongs to the event loop that first uses it."""

    def __init__(self, verify: bool) -> None:
        self._verify = verify
        self._idle: dict[_Destination, list[_Connection]] = {}
        self._sweep: asyncio.TimerHandle | None = None

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url, extensions = request.url, request.extensions
        address, proxy = url.raw_host.decode(), extensions.get("proxy")
        name = extensions.get("sni_hostname", address) if url.scheme == "https" else None
        destination = _Destination(address, url.port or (443 if name else 80), name, proxy)
        target, headers = extensions.get("target") or url.raw_path, request.headers.raw
        if proxy and not name:
            target, headers = b"http://" + url.netloc + target, [*headers, *_proxy_headers(proxy)]
        reused = self._reuse(destination, extensions.get("max_idle_s", _IDLE_S))
        connection = reused or await self._connect(destination, extensions["timeout"]["connect"])
        try:
            head = await connection.exchange(request.method, target, headers, request.content)
        except BaseException as error:
            connection.close()
            if reused and reused.hung_up_in_silence and isinstance(error, httpx.TransportError):
                raise StaleConnection("it closed a kept connection as the request went out") from error
            raise
        body = _Body(connection, partial(self._release, destination, connection))
        return httpx.Response(head.status_code, headers=head.headers.raw_items(), stream=body)

    async def aclose(self) -> None:
        self._close_idle_since(float("inf"))
        await asyncio.sleep(0)  # sockets close on the loop's next turn

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return tls_context(self._verify)

    @cached_property
    def _proxy_tls(self) -> ssl.SSLContext:
        return self._tls if self._verify else tls_context(verify=True)

    async def _connect(self, destination: _Destination, timeout_s: float) -> _Connection:
        address, port, name, proxy = destination
        try:
            tls = self._tls if name else None
            async with asyncio.timeout(timeout_s):
                if proxy is None:
                    return await _open(address, port, tls, name)
                scheme, host, proxy_port, _ = proxy.origin
                connection = await _open(host, proxy_port, self._proxy_tls if scheme == "https" else None, host)
                return await _tunnel(connection, destination, proxy, tls) if tls else connection
        except TimeoutError as error:
            raise httpx.ConnectTimeout("timed out") from error
        except OSError as error:
            refused = isinstance(error, ConnectionRefusedError)
            raise httpx.ConnectError("the connection was refused" if refused else str(error) or repr(error)) from error

    def _reuse(self, destination: _Destination, max_idle_s: float) -> _Connection | None:
        idle = self._idle.get(destination)
        oldest = asyncio.get_running_loop().time() - max_idle_s
        while idle and idle[-1].idle_since > oldest:
            connection = idle.pop()
            if connection.is_quiet:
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


async def _open(address: str, port: int, tls: ssl.SSLContext | None, name: str | None) -> _Connection:
    loop, server_hostname = asyncio.get_running_loop(), name if tls else None
    return (await loop.create_connection(_Connection, address, port, ssl=tls, server_hostname=server_hostname))[1]


async def _tunnel(to_proxy: _Connection, destination: _Destination, proxy: Proxy, tls: ssl.SSLContext) -> _Connection:
    """TLS with the destination itself, inside a connection to the proxy."""
    host = f"[{destination.address}]" if ":" in destination.address else destination.address
    authority = f"{host}:{destination.port}".encode()
    try:
        try:
            head = await to_proxy.exchange("CONNECT", authority, [(b"host", authority), *_proxy_headers(proxy)], b"")
        except httpx.TransportError as error:
            raise httpx.ConnectError(f"the proxy opened no tunnel: {error}") from None
        if head.status_code >= 300:
            hint = ", so it needs a user and a password, or others" if head.status_code == 407 else ""
            raise httpx.ConnectError(f"the proxy answered {head.status_code}{hint}")
        inside, loop = _Connection(), asyncio.get_running_loop()
        try:
            secured = await loop.start_tls(to_proxy.socket, inside, tls, server_hostname=destination.tls_name)
        except TypeError as error:  # Python 3.11.7 trips over a failed handshake inside other TLS
            raise error.__context__ or error from None
        if secured is None:
            raise httpx.ConnectError("the tunnel closed")
    except BaseException:
        to_proxy.close()
        raise
    inside.connection_made(secured)
    return inside


def _proxy_headers(proxy: Proxy) -> list[tuple[bytes, bytes]]:
    return [(b"proxy-authorization", proxy.authorization.encode())] if proxy.authorization else []


class _Connection(asyncio.Protocol):
    def __init__(self) -> None:
        self.idle_since = 0.0
        self._parser = h11.Connection(h11.CLIENT, max_incomplete_event_size=100_000)
        self._arrival: asyncio.Future[None] | None = None
        self._error: Exception | None = None
        self._lost = self._heard = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.socket = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        if self._parser.our_state is h11.IDLE:  # nobody asked, and it must not pass for the next answer
            self.close()
        self._heard = True
        self._parser.receive_data(data)
        self._wake()

    def connection_lost(self, exc: Exception | None) -> None:
        self._error, self._lost = exc, True
        if exc is None:
            self._parser.receive_data(b"")
        self._wake()

    @property
    def is_quiet(self) -> bool:
        return not self.socket.is_closing() and self._parser.trailing_data == (b"", False)

    @property
    def hung_up_in_silence(self) -> bool:
        return self._lost and not self._heard

    async def exchange(
        self, method: str, target: bytes, headers: list[tuple[bytes, bytes]], content: bytes
    ) -> h11.Response:
        """Send a request, and wait for the head of its answer."""
        encode, self._heard = self._parser.send, False
        try:
            wire = encode(h11.Request(method=method, target=target, headers=headers))
            if content:
                wire += encode(h11.Data(data=content))
            self.socket.write(wire + encode(h11.EndOfMessage()))
        except h11.LocalProtocolError as error:  # its text may quote a header that holds a secret
            raise httpx.LocalProtocolError("a header or the URL is not valid HTTP") from error
        while not isinstance(head := await self.next_event(), h11.Response):
            pass  # 100 Continue and the like
        return head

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
        return not self.socket.get_write_buffer_size()

    def close(self) -> None:
        self.socket.abort()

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
