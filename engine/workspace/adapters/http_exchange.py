"""One request and its response: the network policy, the proxy, and the size limit.

It talks to an httpx transport with no client above it, so there are no cookies, and nothing is taken from the
environment's proxy variables.
"""

from __future__ import annotations

import gzip
import io
import ssl
import time
import zlib
from collections.abc import AsyncIterable, Awaitable, Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, cast

import httpx

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.threads import DaemonThreads, ThreadsExhausted
from engine.runtime.http import METHODS_WITH_BODY
from engine.runtime.ports import Answer, HttpRequest
from engine.runtime.responses import raw_response
from engine.runtime.urls import Origin, split_url
from engine.workspace.adapters.certificates import certificate_problem
from engine.workspace.adapters.http_transport import StaleConnection
from engine.workspace.adapters.network_policy import check_addresses, check_host, is_listed
from engine.workspace.adapters.resolver import is_address
from engine.workspace.config import Config
from engine.workspace.proxies import Proxy

CONNECT_TIMEOUT_S = 5.0
USER_AGENT = "minigraph-mcp"

# A request that cannot be sent twice must not cross a server's hang-up, which comes after 2 s with gunicorn.
_IDLE_S_FOR_SINGLE_SHOT = 0.5


@dataclass(slots=True)
class Progress:
    """How far a call has come, for when it fails."""

    may_have_arrived: bool = False


class Exchanger:
    def __init__(
        self,
        is_ours: Callable[[str, int], bool],
        resolve: Callable[[str], Awaitable[list[str]]],
        transport: Callable[[bool], httpx.AsyncBaseTransport],
    ) -> None:
        self._is_ours = is_ours
        self._resolve = resolve
        self._transport = cache(transport)
        self._threads = DaemonThreads()
        self._receiving = 0  # the bytes of all responses that are not yet whole

    async def exchange(self, request: HttpRequest, config: Config, progress: Progress, repeatable: bool) -> Answer:
        """The response with its bytes. Raises Problem, with the status to answer with, if there is none."""
        origin, _ = split_url(request.url)
        proxy = self.proxy_for(origin, config)
        options: dict[str, Any] = {"proxy": proxy} | ({} if repeatable else {"max_idle_s": _IDLE_S_FOR_SINGLE_SHOT})
        try:
            addresses = await self._permitted_addresses(origin, config, proxy)
            try:
                response = await self._open(request, addresses, options, progress)
            except StaleConnection:
                if not repeatable:
                    raise
                response = await self._open(request, addresses, options | {"max_idle_s": -1}, progress)
            return await self._read(response, origin, config.limits)
        except httpx.TransportError as error:
            route = f" through the proxy {proxy.origin.authority}" if proxy else ""
            raise _explained(error, origin.authority + route) from None

    def proxy_for(self, origin: Origin, config: Config) -> Proxy | None:
        if config.proxy is None or self._is_ours(origin.host, origin.port):
            return None
        return None if is_listed(origin.host, origin.port, config.no_proxy) else config.proxy

    async def aclose(self) -> None:
        for verify in (True, False):
            await self._transport(verify).aclose()

    async def _permitted_addresses(self, origin: Origin, config: Config, proxy: Proxy | None) -> list[str]:
        if self._is_ours(origin.host, origin.port):
            return ["127.0.0.1"]
        check_host(origin.host, origin.port, config.allowed_hosts)
        if proxy and not is_address(origin.host):
            return [origin.host]  # the proxy resolves it, which is why a proxy requires [network] allow
        try:
            addresses = await self._resolve(origin.host)
        except OSError as error:
            raise _failure(f"The host {origin.host} was not found: {error.strerror or error}") from None
        check_addresses(origin.host, origin.port, addresses, config.allowed_hosts)
        return addresses

    async def _open(
        self, request: HttpRequest, addresses: list[str], options: dict[str, Any], progress: Progress
    ) -> httpx.Response:
        """Connects to the very addresses that were checked, so a name cannot change its answer in between."""
        deadline, arrived_before = time.monotonic() + CONNECT_TIMEOUT_S, progress.may_have_arrived
        address, *others = addresses
        while True:
            connect_s = (deadline - time.monotonic()) / (2 if others else 1)
            pinned = _pinned(request, address, options | {"timeout": {"connect": connect_s}})
            progress.may_have_arrived = True
            try:
                return await self._transport(request.verify).handle_async_request(pinned)
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                progress.may_have_arrived = arrived_before
                if not others or isinstance(error.__cause__, ssl.SSLError):
                    raise
                address, *others = others

    async def _read(self, response: httpx.Response, origin: Origin, limits: Limits) -> Answer:
        received = bytearray()
        try:
            async for chunk in cast(AsyncIterable[bytes], response.stream):
                received += chunk
                self._receiving += len(chunk)
                _check_size(len(received), origin, limits)
                if self._receiving > limits.run_bytes:
                    raise _as_failure(limits.exceeded("run_bytes", "The responses on their way are too large together"))
        finally:
            self._receiving -= len(received)
            await response.aclose()
        content = bytes(received)
        lines = [(name.decode(), text.decode("utf-8", "replace")) for name, text in response.headers.raw]
        encoding = response.headers.get("content-encoding", "").lower()
        if content and encoding in ("gzip", "x-gzip", "deflate"):
            try:
                content = await self._threads.run(lambda: _inflated(received, encoding, limits.response_bytes + 1))
            except (OSError, EOFError, zlib.error, ThreadsExhausted):
                raise _failure(f"The response of {origin.authority} is not valid {encoding}") from None
            _check_size(len(content), origin, limits)
        elif content and encoding in ("br", "zstd", "compress"):
            raise _failure(f"{origin.authority} answered in the encoding {encoding}, which was not asked for")
        return raw_response(response.status_code, lines, content)


def _explained(error: httpx.TransportError, destination: str) -> Problem:
    if isinstance(error, httpx.ConnectTimeout):
        message = f"No connection to {destination} within {CONNECT_TIMEOUT_S:g} s"
        return Problem("timeout", message, "Check the host and the port.", status=408)
    if isinstance(error.__cause__, ssl.SSLCertVerificationError):
        return certificate_problem(error.__cause__, destination)
    problem = _failure(f"The request to {destination} failed: {clip(str(error), 300)}")
    if isinstance(error, StaleConnection):
        problem.fix = "It may have been carried out, so it was not sent again. Check before you repeat it."
    return problem


def _pinned(request: HttpRequest, address: str, options: dict[str, Any]) -> httpx.Request:
    origin, target = split_url(request.url)
    pinned = httpx.Request(
        request.method,
        _address_url(origin.scheme, address, origin.port),
        headers=wire_headers(request, origin),
        stream=httpx.ByteStream(request.content),
        extensions=options | {"target": target.encode(), "sni_hostname": origin.host.rstrip(".")},
    )
    pinned.read()
    return pinned


@lru_cache(maxsize=256)
def _address_url(scheme: str, address: str, port: int) -> httpx.URL:
    return httpx.URL(scheme=scheme, host=address, port=port)


def wire_headers(request: HttpRequest, origin: Origin) -> list[tuple[bytes, bytes]]:
    headers = {"host": ("host", origin.authority), "user-agent": ("user-agent", USER_AGENT)}
    headers.update((name.lower(), (name, text)) for name, text in request.headers.items())
    headers.pop("transfer-encoding", None)
    headers.pop("content-length", None)
    if request.content or request.method in METHODS_WITH_BODY:
        headers["content-length"] = "content-length", str(len(request.content))
    return [(name.encode(), text.encode("utf-8", "replace")) for name, text in headers.values()]


def _inflated(packed: bytearray, encoding: str, most: int) -> bytes:
    if encoding != "deflate":
        with gzip.GzipFile(fileobj=io.BytesIO(packed)) as file:
            return file.read(most)
    has_header = packed[0] & 0x0F == zlib.DEFLATED and int.from_bytes(packed[:2]) % 31 == 0  # servers send both kinds
    stream = zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
    content = stream.decompress(packed, most)
    if not stream.eof and len(content) < most:
        raise EOFError
    return content


def _check_size(size: int, origin: Origin, limits: Limits) -> None:
    if size > limits.response_bytes:
        raise _as_failure(limits.exceeded("response_bytes", f"The response of {origin.authority} is too large"))


def _as_failure(problem: Problem) -> Problem:
    problem.status = 500
    return problem


def _failure(message: str) -> Problem:
    return Problem("http-failed", message, "Check the URL, and that the service is up.", status=500)
