"""A server as a child process, with JSON-RPC lines on its stdin and stdout.

The SDK's own transport reads a line of any length, passes the child's stderr on unmasked, keeps the exit code to
itself, and waits longer for the child to leave than our own client waits for us.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, TextIO, cast

import anyio
import anyio.lowlevel
import mcp_types as types
from anyio.abc import ByteReceiveStream, ByteSendStream, Process
from anyio.streams.buffered import BufferedByteReceiveStream
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.client.stdio import get_default_environment
from mcp.os.posix.utilities import terminate_posix_process_tree
from mcp.os.win32 import utilities as windows
from mcp.shared.message import SessionMessage

from engine.authoring.surface.servers import Program
from engine.authoring.surface.values import Limits, Problem, parse_json

_GRACE_S = 0.5  # to leave once its stdin is closed, and again once it is told to
_POLL_S = 0.01
_LAST_LINES = 5
_LONGEST_LOG_LINE = 1_000
_PIPE_CLOSED = (anyio.EndOfStream, anyio.IncompleteRead, anyio.ClosedResourceError, anyio.BrokenResourceError, OSError)

_process_groups: set[int] = set()


class ChildProcess:
    def __init__(self, program: Program, limits: Limits) -> None:
        self._program = program
        self._limits = limits
        self._process: Process | None = None
        self._hung_up = False
        self._fault: Problem | None = None
        self._last_words: deque[bytes] = deque(maxlen=_LAST_LINES)

    @property
    def is_open(self) -> bool:
        return self._process is not None and self._process.returncode is None and not self._hung_up

    def why_closed(self, error: BaseException) -> Problem:
        if self._fault is not None:
            return self._fault.again()
        code = self._process and self._process.returncode
        ending = "closed its stdout" if code is None else f"exited with code {code}"
        said = " | ".join(line.decode("utf-8", "replace").strip() for line in self._last_words)
        message = f"The server's process {ending}" + (f". Its last lines on stderr: {said}" if said else "")
        return Problem("server-failed", message, status=502)

    @asynccontextmanager
    async def streams(self) -> AsyncIterator[Any]:
        process = self._process = await self._start()
        assert process.stdin and process.stdout and process.stderr
        received, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
        outgoing, to_send = anyio.create_memory_object_stream[SessionMessage]()
        try:
            with received, incoming, outgoing, to_send:
                async with anyio.create_task_group() as pumps:
                    pumps.start_soon(self._read, process, process.stdout, received)
                    pumps.start_soon(self._write, process.stdin, to_send)
                    pumps.start_soon(self._keep_last_words, process.stderr)
                    try:
                        yield incoming, outgoing
                    finally:
                        pumps.cancel_scope.cancel()
        finally:
            with anyio.CancelScope(shield=True):
                await _end(process)

    async def _start(self) -> Process:
        (program, *arguments), folder = self._program.command, self._program.folder
        env, cwd = get_default_environment() | self._program.env, folder if folder.is_dir() else None
        try:
            if sys.platform == "win32":
                program, pipe = windows.get_windows_executable_command(program), cast(TextIO, subprocess.PIPE)
                return cast(Process, await windows.create_windows_process(program, arguments, env, pipe, cwd))
            process = await anyio.open_process([program, *arguments], env=env, cwd=cwd, start_new_session=True)
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            fix = "Install it, or give its full path as the first word of command in minigraph.toml."
            raise Problem(
                "server-failed", f"The program {program} cannot be started: {reason}", fix, status=503
            ) from None
        _end_with_us(process.pid)
        return process

    async def _read(
        self, process: Process, stdout: ByteReceiveStream, received: MemoryObjectSendStream[SessionMessage | Exception]
    ) -> None:
        lines = BufferedByteReceiveStream(stdout)
        with received:  # closing it fails the requests that wait
            try:
                while True:
                    line = await lines.receive_until(b"\n", self._limits.response_bytes)
                    if len(line) > self._limits.response_bytes:
                        raise anyio.DelimiterNotFound(len(line))
                    if message := self._message_in(line):
                        await received.send(message)
                    await anyio.lowlevel.checkpoint()  # a server that chatters must not hold the event loop
            except anyio.DelimiterNotFound:
                self._hung_up = True
                self._fault = self._limits.exceeded("response_bytes", "A message of the server is too large")
                self._fault.status = 502
            except _PIPE_CLOSED:
                self._hung_up = True
                await _has_left(process)  # so that the failure can give its exit code and its last words

    def _message_in(self, line: bytes) -> SessionMessage | None:
        """Many servers print other things to stdout too. Those are passed over."""
        if b'"jsonrpc"' not in line:
            return None
        try:
            fields = parse_json(line.decode("utf-8-sig", "replace"), self._limits)
            return SessionMessage(types.jsonrpc_message_adapter.validate_python(fields, by_name=False))
        except (ValueError, Problem):
            return _failure_in_place_of(line)

    async def _write(self, stdin: ByteSendStream, to_send: MemoryObjectReceiveStream[SessionMessage]) -> None:
        async for each in to_send:
            with suppress(*_PIPE_CLOSED):  # the reader sees the end of the process too, and reports it
                await stdin.send(each.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")

    async def _keep_last_words(self, stderr: ByteReceiveStream) -> None:
        """Only whole lines are kept, since part of a secret could not be masked."""
        unfinished = b""
        with suppress(*_PIPE_CLOSED):
            async for chunk in stderr:
                *lines, unfinished = (unfinished + chunk).rsplit(b"\n", _LAST_LINES + 1)
                whole = (line for line in lines if len(line) <= _LONGEST_LOG_LINE and b"\n" not in line)
                self._last_words.extend(line for line in whole if line.strip())
                unfinished = unfinished[: _LONGEST_LOG_LINE + 1]
                await anyio.lowlevel.checkpoint()
        if unfinished.strip() and len(unfinished) <= _LONGEST_LOG_LINE:
            self._last_words.append(unfinished)


def _failure_in_place_of(line: bytes) -> SessionMessage | None:
    """If the line is meant as an answer, with a NaN in it say, its call should not wait out its deadline."""
    with suppress(ValueError, RecursionError):
        fields = json.loads(line)
        if isinstance(fields, dict) and "method" not in fields and isinstance(fields.get("id"), int):
            error = types.ErrorData(code=types.PARSE_ERROR, message="Its answer is not valid JSON-RPC")
            return SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=fields["id"], error=error))
    return None


async def _has_left(process: Process) -> bool:
    """`Process.wait` would also wait for any grandchild that holds the pipes."""
    with anyio.move_on_after(_GRACE_S):
        while process.returncode is None:
            await anyio.sleep(_POLL_S)
    return process.returncode is not None


async def _end(process: Process) -> None:
    """Close its stdin, as the protocol asks. Then end whatever is left of it and of its own children."""
    with suppress(*_PIPE_CLOSED), anyio.move_on_after(_GRACE_S):
        assert process.stdin
        await process.stdin.aclose()
    await _has_left(process)
    if sys.platform == "win32":
        await windows.terminate_windows_process_tree(process)
    else:
        await terminate_posix_process_tree(process, _GRACE_S)
        _process_groups.discard(process.pid)
    with suppress(*_PIPE_CLOSED), anyio.move_on_after(_GRACE_S):
        await process.aclose()


def _end_with_us(process_group: int) -> None:
    """Where nothing handles SIGTERM, it would end us at once and leave behind a server that ignores its stdin."""
    _process_groups.add(process_group)
    if threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
        signal.signal(signal.SIGTERM, _pass_on)


def _pass_on(number: int, _frame: object) -> None:
    if sys.platform != "win32":
        for group in _process_groups:
            with suppress(OSError):
                os.killpg(group, number)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
