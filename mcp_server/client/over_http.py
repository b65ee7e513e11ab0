"""The SDK's HTTP transport, sending through the engine's client so that the network policy and the limits hold."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any

import httpx2
from mcp.client.streamable_http import streamable_http_client

from engine.authoring.surface.servers import Endpoint, build_request
from engine.authoring.surface.values import Limits, Problem

_GOODBYE_S = 1.0
_TURNED_AWAY = (401, 403, 429, 503)  # the SDK would report each as an error with no status
_OF_THE_ENCODED_BODY = ("content-encoding", "content-length", "transfer-encoding")


class _NoResponse(httpx2.TransportError):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.message)
        self.problem = problem


class OverHttp(httpx2.AsyncBaseTransport):
    is_open = True  # each request makes its own way there

    def __init__(self, endpoint: Endpoint, limits: Limits) -> None:
        self._endpoint = endpoint
        self._limits = limits

    @asynccontextmanager
    async def streams(self) -> AsyncIterator[Any]:
        self._request("POST", self._endpoint.url, self._endpoint.headers, b"")  # refuses a bad address or header
        async with (
            httpx2.AsyncClient(transport=self, trust_env=False) as http,
            streamable_http_client(
                self._endpoint.url, http_client=http, max_sse_event_size=None, keep_open_on_network_error=True
            ) as streams,
        ):
            yield streams

    def why_closed(self, error: BaseException) -> Problem:
        if isinstance(error.__cause__, _NoResponse):
            return error.__cause__.problem
        return Problem("server-failed", "The server ended its response without an answer", status=502)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if request.method == "GET":  # a stream of news that never ends, which a client may do without
            return httpx2.Response(405)
        headers = self._endpoint.headers | dict(request.headers)
        try:
            answer = await self._endpoint.send(
                self._request(request.method, str(request.url), headers, await request.aread())
            )
        except Problem as problem:
            if problem.details.get("delivery") == "unsent" and problem.status != 403:
                problem.status = 503
            raise _NoResponse(problem) from None
        if answer.status in _TURNED_AWAY:
            fix = "Check its headers in minigraph.toml." if answer.status < 429 else "Try again later."
            message = f"The server answered with HTTP status {answer.status}"
            raise _NoResponse(Problem("server-failed", message, fix, status=answer.status))
        kept = [(name, text.encode()) for name, text in answer.headers.items() if name not in _OF_THE_ENCODED_BODY]
        return httpx2.Response(
            answer.status, headers=[(name.encode(), text) for name, text in kept], content=answer.body
        )

    def _request(self, method: str, url: str, headers: dict[str, str], content: bytes) -> Any:
        request = build_request(
            method=method, url=url, path_parameters={}, query=[], headers=headers, body=content, cid=None
        )
        # A call ends at its node's deadline, by being cancelled.
        return replace(request, raw=True, timeout_s=_GOODBYE_S if method == "DELETE" else self._limits.ttl_ms / 1000)
