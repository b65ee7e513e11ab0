"""The tools of the servers under `[mcp]`, as the tasks `mcp.NAME.TOOL`."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import NamedTuple

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.losses import Losses
from engine.base.suggest import did_you_mean
from engine.base.values import Value, admit, kind_of, parse_json, publish
from engine.runtime.ports import Answer, Call
from engine.runtime.task_descriptions import TaskDescription
from engine.workspace.adapters.outside.connections import Connect, Connection, Endpoint, Program, SendHttp, ToolResult
from engine.workspace.adapters.outside.tool_server import ToolServer
from engine.workspace.config import Config
from engine.workspace.owner_values import filled, filled_table
from engine.workspace.services import TOOL_PREFIX, ServerEntry, split_tool_task


class _Running(NamedTuple):
    entry: ServerEntry  # as it was when the server was set up
    server: ToolServer


class ServerTools:
    """Each `task` given to a method is one that `Services.offers_tool` admits."""

    def __init__(self, root: Path, config: Callable[[], Config], connect: Connect | None, send: SendHttp) -> None:
        self._root = root
        self._config = config
        self._connect = connect
        self._send = send
        self._running: dict[str, _Running] = {}
        self._retired: list[ToolServer] = []

    def names(self) -> list[str]:
        """Those of the servers that have answered so far."""
        offers, running = self._config().services.offers_tool, list(self._running.items())
        every = (f"{TOOL_PREFIX}{name}.{tool}" for name, (_, server) in running for tool in server.tools or ())
        return list(filter(offers, every))

    def describe(self, task: str) -> TaskDescription:
        """Until the server says otherwise, a tool is taken to write."""
        name, tool_name = split_tool_task(task)
        owners_word = self._config().services.servers[name].effect_of(tool_name)
        running = self._running.get(name)
        tools = running.server.tools if running else None
        if tools is None:
            return TaskDescription(task, owners_word or "write", unavailable=running and running.server.unavailable)
        if (tool := tools.get(tool_name)) is None:
            return TaskDescription(task, "none", exists=False)  # `prepare` stops the call, or finds the tool
        effect = owners_word or ("read" if tool.only_reads else "write")
        return TaskDescription(task, effect, tool.purpose, tool.input_schema, tool.output_schema)

    def problems(self) -> dict[str, Problem]:
        """By server."""
        return {name: problem for name, (_, server) in self._running.items() if (problem := server.unavailable)}

    async def learn(self, tasks: Iterable[str]) -> None:
        """Ask the servers of these tasks, and no others, for their tools."""
        afresh: dict[str, bool] = {}
        for name, tool in map(split_tool_task, tasks):
            tools = self._server(name).tools
            afresh[name] = afresh.get(name, False) or (tools is not None and tool not in tools)
        await asyncio.gather(*(self._server(name).learn_tools(afresh=again) for name, again in afresh.items()))

    async def learn_afresh(self, servers: Iterable[str]) -> None:
        await asyncio.gather(*(self._server(name).learn_tools(afresh=True) for name in servers))

    async def prepare(self, task: str) -> None:
        """Raises Problem if the server is not available, or has no such tool."""
        name, tool = split_tool_task(task)
        await self._server(name).prepare(tool)
        if self._config().services.offers_tool(task) and not self.describe(task).exists:
            fix = did_you_mean(task, self.names(), "list_graphs kind=tasks shows its tools.")
            raise Problem("unknown-callee", f"The server {name} has no tool named '{clip(tool)}'", fix, status=404)

    async def call(self, call: Call) -> Answer:
        """Raises Problem if the tool gave no result."""
        name, tool = split_tool_task(call.target)
        if call.body is not None and type(call.body) is not dict:
            fix = "Map each argument on a line of its own, as in input[]=input.body.id -> id."
            raise Problem("bad-body", f"A tool takes a map of arguments, not {kind_of(call.body)}", fix)
        result = await self._server(name).call(tool, publish(call.body or {}))
        losses = Losses()
        value = _value_of(result, self._config().limits, losses)
        if result.failed:
            return Answer(500, value or f"The tool {tool} failed, and gave no reason")
        return Answer(200, value, losses=losses or None)

    def notice_changes(self) -> None:
        """End the servers whose entries have changed or gone, and forget the failures that the change may mend."""
        entries = self._config().services.servers
        self._retired = [server for server in self._retired if not server.has_ended]
        for name, (entry, server) in list(self._running.items()):
            if name not in entries or entries[name].address != entry.address or server.has_failed:
                del self._running[name]
                server.retire()
                self._retired.append(server)

    async def aclose(self) -> None:
        servers = [*self._retired, *(running.server for running in self._running.values())]
        self._running, self._retired = {}, []
        await asyncio.gather(*(server.aclose() for server in servers))

    def _server(self, name: str) -> ToolServer:
        if name not in self._running:
            entry = self._config().services.servers[name]
            server = ToolServer(name, lambda: self._open(f"mcp.{name}", entry), lambda: self._config().limits)
            self._running[name] = _Running(entry, server)
        return self._running[name].server

    def _open(self, place: str, entry: ServerEntry) -> AbstractAsyncContextManager[Connection]:
        config = self._config()
        if self._connect is None:
            raise Problem("server-unavailable", "The engine was opened with no client for such servers")
        if entry.command:
            command = tuple(filled(word, config.setting, f"{place}.command") for word in entry.command)
            env = filled_table(entry.env, config.setting, f"{place}.env")
            return self._connect(Program(command, env, self._root), config.limits)
        url = filled(entry.url, config.setting, f"{place}.url")
        headers = filled_table(entry.headers, config.setting, f"{place}.headers")
        return self._connect(Endpoint(url, headers, self._send), config.limits)


def _value_of(result: ToolResult, limits: Limits, losses: Losses) -> Value:
    """The structured content, else the text, decoded if that is JSON."""
    if result.structured is not None:
        return admit(result.structured, limits, losses=losses)
    try:
        return admit(parse_json(result.text, limits), limits, losses=losses)
    except ValueError:
        return result.text
