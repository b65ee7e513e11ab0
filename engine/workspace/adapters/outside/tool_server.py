"""One server of `[mcp]` through its life: started at first use, started again if it dies, and ended with us."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.workspace.adapters.outside.connections import Connection, Tool, ToolResult

Open = Callable[[], AbstractAsyncContextManager[Connection]]

_FAILURE_KEPT_S = 30.0  # checks run at every edit, and should not start a broken server each time


class ServerForgotUs(Problem):
    """The server no longer knows the connection, so it did not act on the request."""


class _Life:
    """One start of the server. A task of its own holds the connection, so that no caller's deadline can close it."""

    def __init__(self, open_connection: Open, limits: Limits) -> None:
        self.began = time.monotonic()
        self.started: asyncio.Future[Connection | Problem] = asyncio.get_running_loop().create_future()
        self.tools: dict[str, Tool] = {}
        self.requests = 0  # in flight
        self._retired = False
        self._unwanted = asyncio.Event()
        self.holder = asyncio.create_task(self._hold(open_connection, limits))

    @property
    def is_usable(self) -> bool:
        if not self.started.done():
            return True
        outcome = self.started.result()
        return not isinstance(outcome, Problem) and outcome.is_open and not self.holder.done()

    def retire(self) -> None:
        """End it, once the requests in flight have their answers."""
        self._retired = True
        self.end_if_idle()

    def end_if_idle(self) -> None:
        if self._retired and not self.requests:
            self.end()

    def end(self) -> None:
        if not self._unwanted.is_set() and not self.started.done():
            self.holder.cancel()
            self.started.set_result(Problem("server-unavailable", "It was stopped while it started", status=503))
        self._unwanted.set()

    async def list_tools(self, connection: Connection) -> None:
        self.tools = {tool.name: tool for tool in await connection.tools()}

    async def _hold(self, open_connection: Open, limits: Limits) -> None:
        try:
            async with asyncio.timeout(limits.server_start_ms / 1000) as deadline, open_connection() as connection:
                await self.list_tools(connection)
                deadline.reschedule(None)
                self.started.set_result(connection)
                await self._unwanted.wait()
        except TimeoutError:
            self._fail(limits.exceeded("server_start_ms", "It took too many milliseconds to start"))
        except Problem as problem:
            self._fail(problem)

    def _fail(self, problem: Problem) -> None:
        if not self.started.done():
            self.started.set_result(problem)


class ToolServer:
    def __init__(self, name: str, open_connection: Open, limits: Callable[[], Limits]) -> None:
        self.name = name
        self._open = open_connection
        self._limits = limits
        self._life: _Life | None = None
        self._lives: set[_Life] = set()  # also those that are still ending
        self._listed: _Life | None = None  # the latest that got as far as listing its tools

    @property
    def tools(self) -> dict[str, Tool] | None:
        """As last listed; None if the server has never answered."""
        return self._listed.tools if self._listed else None

    @property
    def has_failed(self) -> bool:
        return self._life is not None and self._life.started.done() and self.unavailable is not None

    @property
    def unavailable(self) -> Problem | None:
        """Why the latest start has not succeeded, if it has not."""
        if self._life is None:
            return None
        if not self._life.started.done():
            fix = "Try again in a moment. Calls wait for it, up to their deadline."
            return Problem("server-unavailable", f"The server {self.name} is still starting", fix, status=503)
        outcome = self._life.started.result()
        return self._not_started(outcome) if isinstance(outcome, Problem) else None

    async def learn_tools(self, *, afresh: bool) -> None:
        """Wait a short while for the list of tools. Never raises: `unavailable` says what went wrong."""
        life, now = self._life, time.monotonic()
        if life and not afresh and self.has_failed and now < life.began + _FAILURE_KEPT_S:
            return
        life = self._usable_life()
        was_up = life.started.done()
        # A slow start is waited for once, not once by every check.
        wait_s = self._limits().server_wait_ms / 1000 - (0 if was_up else now - life.began)
        with suppress(Problem, TimeoutError):
            async with asyncio.timeout(wait_s):
                await self._ready(life, relist=afresh and was_up)

    async def prepare(self, tool: str) -> None:
        """Start the server, so that what it says of this tool is current. Raises Problem."""
        life = self._usable_life()
        await self._ready(life, relist=life.started.done() and tool not in life.tools)

    async def call(self, tool: str, arguments: dict[str, Any]) -> ToolResult:
        """Raises Problem. A request that the server may have seen is never sent again."""
        try:
            return await self._call_once(tool, arguments)
        except ServerForgotUs:
            return await self._call_once(tool, arguments)

    def retire(self) -> None:
        for life in self._lives:
            life.retire()

    @property
    def has_ended(self) -> bool:
        return not self._lives

    async def aclose(self) -> None:
        lives = list(self._lives)
        for life in lives:
            life.end()
        await asyncio.gather(*(life.holder for life in lives), return_exceptions=True)

    async def _call_once(self, tool: str, arguments: dict[str, Any]) -> ToolResult:
        life = self._usable_life()
        life.requests += 1
        try:
            return await (await self._ready(life)).call(tool, arguments)
        finally:
            life.requests -= 1
            life.end_if_idle()

    def _usable_life(self) -> _Life:
        if self._life is None or not self._life.is_usable:
            if self._life is not None:
                self._life.retire()
            life = self._life = _Life(self._open, self._limits())
            self._lives.add(life)
            life.holder.add_done_callback(lambda _: self._lives.discard(life))
            life.started.add_done_callback(lambda _: self._note_start(life))
        return self._life

    def _note_start(self, life: _Life) -> None:
        if not isinstance(life.started.result(), Problem):
            self._listed = life

    async def _ready(self, life: _Life, *, relist: bool = False) -> Connection:
        outcome = await asyncio.shield(life.started)
        if isinstance(outcome, Problem):
            raise self._not_started(outcome)
        if relist or outcome.tools_changed:
            with suppress(Problem):  # the earlier list stands, and a call will meet the fault for itself
                await life.list_tools(outcome)
        return outcome

    def _not_started(self, cause: Problem) -> Problem:
        fix = cause.fix or f"Check [mcp.{self.name}] in minigraph.toml."
        status = 403 if cause.status == 403 else 503
        return Problem(
            "server-unavailable", f"The server {self.name} is not available. {cause.message}", fix, status=status
        )
