"""Sending one request: features, the network policy, the deadline and the size limit.

It talks to an httpx transport with no client above it, so there are no redirects, cookies, proxies or retries.
"""

from __future__ import annotations

import asyncio
import gzip
import io
import time
import zlib
from collections.abc import AsyncIterable, Awaitable, Callable
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any, cast

import httpx

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.threads import DaemonThreads, ThreadsExhausted
from engine.runtime.http import METHODS_WITH_BODY
from engine.runtime.ports import Answer, HttpRequest
from engine.runtime.responses import decode_response
from engine.runtime.urls import Origin, split_url
from engine.workspace.adapters.http_transport import KeepAliveTransport
from engine.workspace.adapters.network_policy import AllowList, check_addresses, check_host
from engine.workspace.adapters.resolver import Resolver
from engine.workspace.adapters.user_code import UserCode
from engine.workspace.config import Config

CONNECT_TIMEOUT_S = 5.0
USER_AGENT = "minigraph-mcp"


class HttpClient:
    def __init__(
        self,
        code: UserCode,
        is_ours: Callable[[str, int], bool] = lambda host, port: False,
        resolve: Callable[[str], Awaitable[list[str]]] | None = None,
        transport: Callable[[bool], httpx.AsyncBaseTransport] = KeepAliveTransport,
    ) -> None:
        """`is_ours` says which host and port need no permission. `transport` is told whether to verify TLS."""
        self._code = code
        self._is_ours = is_ours
        self._resolve = resolve or Resolver()
        self._transport = cache(transport)
        self._threads = DaemonThreads()
        self._receiving = 0  # the bytes of all responses that are not yet whole

    async def send(self, request: HttpRequest, node: str, config: Config) -> Answer:
        """Raises Problem, with the status to answer with, if there is no response."""
        for name in request.features:
            if name in config.features:
                request = await self._with_feature(request, name, node, config)
        origin, target = split_url(request.url)
        try:
            async with asyncio.timeout(request.timeout_s):
                response = await self._open(request, origin, target, config.allowed_hosts)
                return await self._read(response, origin, config.limits, request.raw)
        except TimeoutError:
            message = f"{origin.authority} did not answer within {request.timeout_s:g} s"
            raise Problem("timeout", message, "Raise the node's ttl or the x-ttl header.", status=408) from None
        except httpx.ConnectTimeout:
            message = f"No connection to {origin.authority} within {CONNECT_TIMEOUT_S:g} s"
            raise Problem("timeout", message, "Check the host and the port.", status=408) from None
        except httpx.TransportError as error:
            raise _failure(f"The request to {origin.authority} failed: {clip(str(error), 300)}") from None

    async def aclose(self) -> None:
        for verify in (True, False):
            await self._transport(verify).aclose()

    async def _with_feature(self, request: HttpRequest, name: str, node: str, config: Config) -> HttpRequest:
        origin, _ = split_url(request.url)
        try:
            given = httpx.Request(
                request.method, request.url, headers=_headers(request, origin), content=request.content
            )
        except httpx.InvalidURL as error:
            raise Problem("bad-request", f"The feature {name} cannot be given this URL: {error}") from None
        url_given = given.url

        def finish(returned: Any) -> HttpRequest:
            changed = returned if isinstance(returned, httpx.Request) else given
            headers = {key.decode("ascii"): changed.headers[key.decode("ascii")] for key, _ in changed.headers.raw}
            if changed.headers.get("host") == origin.authority:  # so that it follows a changed URL
                headers = {key: text for key, text in headers.items() if key.lower() != "host"}
            # httpx tidies URLs, so ours is kept unless the feature set another.
            url = request.url if changed.url is url_given else str(changed.url.copy_with(fragment=None))
            return replace(request, method=changed.method, url=url, headers=headers, content=changed.read())

        try:
            return await self._code.run(config.features[name], lambda run: run(given, node), finish, config.limits)
        except Problem as problem:
            problem.message = f"The feature {name} failed. {problem.message}"
            raise

    async def _open(self, request: HttpRequest, origin: Origin, target: str, allowed: AllowList) -> httpx.Response:
        """Connects to the very addresses that were checked, so a name cannot change its answer in between."""
        deadline = time.monotonic() + CONNECT_TIMEOUT_S
        *others, last = await self._permitted_addresses(origin, allowed)
        transport = self._transport(request.verify)
        for address in others:  # nothing has been sent when a connection fails, so this is no retry
            try:
                pinned = _pinned(request, origin, target, address, (deadline - time.monotonic()) / 2)
                return await transport.handle_async_request(pinned)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                continue
        return await transport.handle_async_request(_pinned(request, origin, target, last, deadline - time.monotonic()))

    async def _permitted_addresses(self, origin: Origin, allowed: AllowList) -> list[str]:
        if self._is_ours(origin.host, origin.port):
            return ["127.0.0.1"]
        check_host(origin.host, origin.port, allowed)
        try:
            addresses = await self._resolve(origin.host)
        except OSError as error:
            raise _failure(f"The host {origin.host} was not found: {error.strerror or error}") from None
        check_addresses(origin.host, origin.port, addresses, allowed)
        return addresses

    async def _read(self, response: httpx.Response, origin: Origin, limits: Limits, raw: bool) -> Answer:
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
        headers = {name.decode().lower(): text.decode("utf-8", "replace") for name, text in response.headers.raw}
        encoding = headers.get("content-encoding", "").lower()
        if content and encoding in ("gzip", "x-gzip", "deflate"):
            try:
                content = await self._threads.run(lambda: _inflated(received, encoding, limits.response_bytes + 1))
            except (OSError, EOFError, zlib.error, ThreadsExhausted):
                raise _failure(f"The response of {origin.authority} is not valid {encoding}") from None
            _check_size(len(content), origin, limits)
        elif content and encoding in ("br", "zstd", "compress"):
            raise _failure(f"{origin.authority} answered in the encoding {encoding}, which was not asked for")
        if raw:
            return Answer(response.status_code, content, headers)
        return decode_response(response.status_code, headers, content, limits)


def _pinned(request: HttpRequest, origin: Origin, target: str, address: str, connect_s: float) -> httpx.Request:
    extensions = {"target": target.encode(), "sni_hostname": origin.host.rstrip("."), "timeout": {"connect": connect_s}}
    pinned = httpx.Request(
        request.method,
        _address_url(origin.scheme, address, origin.port),
        headers=_headers(request, origin),
        stream=httpx.ByteStream(request.content),
        extensions=extensions,
    )
    pinned.read()
    return pinned


@lru_cache(maxsize=256)
def _address_url(scheme: str, address: str, port: int) -> httpx.URL:
    return httpx.URL(scheme=scheme, host=address, port=port)


def _headers(request: HttpRequest, origin: Origin) -> list[tuple[bytes, bytes]]:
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
