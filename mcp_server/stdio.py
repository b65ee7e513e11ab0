"""The stdio transport: JSON-RPC lines to and from the SDK's server, kept from everything else in the process.

The SDK's own transport gives stdout back as it stops, when an abandoned task may still be printing. It also moves
each read and write through a worker thread, and decodes a message once for every kind of message that it might be.
"""

from __future__ import annotations

import asyncio
import io
import os
import re
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

import anyio
import mcp_types as types
from mcp.shared.message import SessionMessage
from pydantic_core import from_json

from engine.authoring.surface.values import Limits, parse_json, weigh

_ID = re.compile(rb'"id"\s*:\s*(-?[0-9]{1,18}|"[\w .:/-]{0,200}")')
_ID_WITHIN = 300  # bytes of either end of a line: clients put the id before the parameters, or after them
_CHUNK = 1 << 16
_ENVELOPE_DEPTH = 8  # the levels of a message around a value


class Wire:
    """Both of the SDK's streams. From its creation on, prints and child processes reach only stderr."""

    def __init__(self, limits: Callable[[], Limits]) -> None:
        self._limits = limits
        self._input = os.fdopen(os.dup(0), "rb", _CHUNK, closefd=False)
        self._output = os.fdopen(os.dup(1), "wb", closefd=False)
        self._lines: asyncio.Queue[tuple[bytes, bool] | None] = asyncio.Queue()  # each with whether it is whole
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
        threading.Thread(target=self._read, args=[asyncio.get_running_loop()], name="stdin", daemon=True).start()

    async def receive(self) -> SessionMessage:
        while received := await self._lines.get():
            line, is_whole = received
            if not is_whole:
                self._refuse(line, str(self._limits().exceeded("request_bytes", "The request is too large")))
            elif line.strip():
                try:
                    return SessionMessage(_message(_decoded(line, self._limits())))
                except Exception as error:  # whatever is wrong with one line, the next is still served
                    self._refuse(line, f"This is not a JSON-RPC message that can be read: {str(error)[:300]}")
        self._lines.put_nowait(None)
        raise anyio.EndOfStream

    async def send(self, item: SessionMessage, /) -> None:
        self._write(item.message)

    def end_input(self) -> None:
        """As if the client had closed stdin."""
        self._lines.put_nowait(None)

    async def aclose(self) -> None:
        """The descriptors stay ours until the process ends."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> SessionMessage:
        try:
            return await self.receive()
        except anyio.EndOfStream:
            raise StopAsyncIteration from None

    def _refuse(self, line: bytes, reason: str) -> None:
        ids = _ID.findall(line[:_ID_WITHIN].partition(b'"params"')[0])[:1] or _ID.findall(line[-_ID_WITHIN:])
        error = types.ErrorData(code=types.INVALID_REQUEST, message=reason.encode("utf-8", "replace").decode())
        self._write(types.JSONRPCError(jsonrpc="2.0", id=from_json(ids[-1]) if ids else None, error=error))

    def _write(self, message: types.JSONRPCMessage) -> None:
        try:
            self._output.write(message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")
            self._output.flush()
        except OSError:  # the client has gone
            self.end_input()

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(OSError):
            while line := self._input.readline(longest := self._limits().request_bytes):
                is_whole = line.endswith(b"\n") or len(line) < longest
                loop.call_soon_threadsafe(self._lines.put_nowait, (line if is_whole else self._ends(line), is_whole))
        loop.call_soon_threadsafe(self._lines.put_nowait, None)

    def _ends(self, start: bytes) -> bytes:
        """Read on to the end of an overlong line, keeping only where its id could be."""
        end = start
        while not end.endswith(b"\n") and (more := self._input.readline(_CHUNK)):
            end = end[-_ID_WITHIN:] + more
        return start[:_ID_WITHIN] + end[-_ID_WITHIN:]


def _decoded(line: bytes, limits: Limits) -> Any:
    try:
        return from_json(line)
    except ValueError:  # the slower parser also takes a byte order mark, bad UTF-8, lone surrogates and deep nesting
        fields = parse_json(line.decode("utf-8-sig", "replace"), limits)
        weigh(fields, limits, depth=-_ENVELOPE_DEPTH)  # what follows walks arguments recursively
        return fields


def _message(fields: dict[str, Any]) -> types.JSONRPCMessage:
    if "method" not in fields:
        return types.jsonrpc_message_adapter.validate_python(fields, by_name=False)
    kind = types.JSONRPCNotification if fields.get("id") is None else types.JSONRPCRequest
    return kind.model_validate(fields, by_name=False)
