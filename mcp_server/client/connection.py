"""One connection to another server, through the SDK's client, with every failure turned into a Problem."""

from __future__ import annotations

import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import mcp_types as types
from mcp import Client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from engine.authoring.surface.servers import Endpoint, Program, ServerForgotUs, Tool, ToolResult
from engine.authoring.surface.values import Limits, Problem
from mcp_server import NAME, VERSION
from mcp_server.client.child_process import ChildProcess
from mcp_server.client.over_http import OverHttp

_MOST_PAGES = 100
_REFUSALS = {types.INVALID_PARAMS: 400, types.METHOD_NOT_FOUND: 404}

# The SDK logs each oddity of the other server, with a traceback. Those that matter fail a call, which says why.
for _name in ("client", "mcp.client"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)


@asynccontextmanager
async def connected(server: Program | Endpoint, limits: Limits) -> AsyncIterator[_Connection]:
    """A program is greeted in the older way first, because some exit at a first message that they do not know."""
    if isinstance(server, Program):
        connection = _Connection(ChildProcess(server, limits), "legacy")
        try:
            async with connection.opened():
                yield connection
            return
        except Problem:
            if not connection.refused_greeting:
                raise
    connection = _Connection(ChildProcess(server, limits) if isinstance(server, Program) else OverHttp(server, limits))
    async with connection.opened():
        yield connection


class _Connection:
    def __init__(self, transport: ChildProcess | OverHttp, mode: str = "auto") -> None:
        self.tools_changed = False
        self.refused_greeting = False
        self._is_greeted = False
        self._transport = transport
        self._forgotten = False
        self._client = Client(
            transport.streams(),
            mode=mode,
            client_info=types.Implementation(name=NAME, version=VERSION),
            message_handler=self._hear,
            validate_tool_results=False,  # the tool has acted by then, so its result must not be thrown away
            cache=None,
        )

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        with self._explaining():
            async with self._client:
                self._is_greeted = True
                yield

    @property
    def is_open(self) -> bool:
        return self._transport.is_open and not self._forgotten

    async def tools(self) -> list[Tool]:
        self.tools_changed = False
        found, cursor = [], None
        with self._explaining():
            for _ in range(_MOST_PAGES):
                page = await self._client.list_tools(cursor=cursor)
                found += page.tools
                if not (cursor := page.next_cursor):
                    return list(map(_described, found))
        raise Problem("server-failed", f"Its list of tools has more than {_MOST_PAGES} pages", status=502)

    async def call(self, tool: str, arguments: dict[str, Any]) -> ToolResult:
        with self._explaining():
            result = await self._client.call_tool(tool, arguments)
        texts = [text for block in result.content if (text := _text_of(block)) is not None]
        structured = result.structured_content
        if structured is None and result.content and not texts:  # only images, sound or links
            structured = [block.model_dump(mode="json", by_alias=True, exclude_none=True) for block in result.content]
        return ToolResult(structured, "\n".join(texts), result.is_error)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise self._problem_of(error) from None

    def _problem_of(self, error: BaseException) -> Problem:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, Problem):
            return error
        if isinstance(error, SessionNotFoundError):
            self._forgotten = True
            return ServerForgotUs("server-failed", "The server has ended the session", "Try again.", status=503)
        if isinstance(error, MCPError) and not isinstance(error, ConnectionClosedError):
            self.refused_greeting = not self._is_greeted
            message = f"The server answered with the error {error.code}: {error.message}"
            return Problem("server-failed", message, status=_REFUSALS.get(error.code, 502))
        if isinstance(error, ConnectionClosedError):
            return self._transport.why_closed(error)
        return Problem("server-failed", f"The server's answer cannot be used ({type(error).__name__})", status=502)

    async def _hear(self, message: object) -> None:
        self.tools_changed |= isinstance(message, types.ToolListChangedNotification)


def _described(tool: types.Tool) -> Tool:
    only_reads = bool(tool.annotations and tool.annotations.read_only_hint)
    return Tool(tool.name, tool.description or tool.title or "", tool.input_schema, tool.output_schema, only_reads)


def _text_of(block: types.ContentBlock) -> str | None:
    content = block.resource if isinstance(block, types.EmbeddedResource) else block
    return content.text if isinstance(content, types.TextContent | types.TextResourceContents) else None
