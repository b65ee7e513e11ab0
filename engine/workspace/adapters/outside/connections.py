"""The port for servers that offer tools. The engine speaks no protocol of theirs: each way in supplies `Connect`."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from engine.base.limits import Limits
from engine.runtime.ports import Answer, HttpRequest
from engine.runtime.task_descriptions import Schema

SendHttp = Callable[[HttpRequest], Awaitable[Answer]]  # under the network policy; raises Problem if nothing came back


@dataclass(frozen=True, slots=True)
class Program:
    """A server that is started as a child process."""

    command: tuple[str, ...]
    env: dict[str, str] = field(repr=False)
    folder: Path


@dataclass(frozen=True, slots=True)
class Endpoint:
    """A server that is reached over HTTP."""

    url: str
    headers: dict[str, str] = field(repr=False)
    send: SendHttp


class Tool(NamedTuple):
    name: str
    purpose: str
    input_schema: Schema
    output_schema: Schema | None
    only_reads: bool  # by its server's word


class ToolResult(NamedTuple):
    structured: Any  # None if there is only text
    text: str
    failed: bool


class Connection(Protocol):
    """Both requests raise Problem. Its status is 4xx or 503 only if the server certainly did not act."""

    @property
    def is_open(self) -> bool:
        """False once the server has died, or has forgotten this connection."""

    @property
    def tools_changed(self) -> bool:
        """Whether the server has said so since `tools` was last asked."""

    async def tools(self) -> list[Tool]: ...
    async def call(self, tool: str, arguments: dict[str, Any]) -> ToolResult: ...


# Entering starts the server, and raises Problem if that fails. Leaving ends it.
Connect = Callable[[Program | Endpoint, Limits], AbstractAsyncContextManager[Connection]]
