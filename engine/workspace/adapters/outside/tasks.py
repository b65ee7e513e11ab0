"""Which service answers a task, what is known of it, and its answer with the owner's credentials taken out."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from engine.base.errors import Problem, clip
from engine.base.masking import Masker
from engine.runtime.ports import Answer, Call, Delivery
from engine.runtime.task_descriptions import TaskDescription
from engine.workspace.adapters.outside.chat_contract import CHAT
from engine.workspace.config import Config
from engine.workspace.owner_values import filled, filled_table, values_to_mask
from engine.workspace.services import MODEL_TASK

if TYPE_CHECKING:
    from engine.workspace.adapters.outside.connections import Connect, SendHttp
    from engine.workspace.adapters.outside.server_tools import ServerTools

_LONGEST_FAILURE = 2_000


class OutsideTasks:
    """A task of the workspace's own, under `[tasks]`, hides a tool or a model of the same name."""

    def __init__(self, root: Path, config: Callable[[], Config], connect: Connect | None, send: SendHttp) -> None:
        self._root = root
        self._config = config
        self._connect = connect
        self._send = send

    def has(self, name: str) -> bool:
        """By the configuration alone, so a tool that its server turns out to lack is among them."""
        config = self._config()
        if name in config.tasks:
            return False
        return name == MODEL_TASK or name in config.services.remotes or config.services.offers_tool(name)

    def is_tool(self, name: str) -> bool:
        config = self._config()
        return config.services.offers_tool(name) and name not in config.tasks and name not in config.services.remotes

    def names(self) -> list[str]:
        services = self._config().services
        return [MODEL_TASK, *services.remotes, *(self.tools.names() if services.servers else ())]

    def describe(self, name: str) -> TaskDescription | None:
        """None for a task that is not answered outside."""
        if not self.has(name):
            return None
        if remote := self._config().services.remotes.get(name):
            return TaskDescription(name, remote.effect or "write", f"A remote function at {remote.url}")
        return CHAT if name == MODEL_TASK else self.tools.describe(name)

    async def learn(self, names: Collection[str]) -> None:
        """Have `describe` know these tasks, as far as their servers answer soon. Never raises."""
        if tools := list(filter(self.is_tool, names)):
            await self.tools.learn(tools)

    async def learn_all(self) -> None:
        """The same for every tool of every server, asked afresh."""
        if servers := self._config().services.servers:
            await self.tools.learn_afresh(servers)

    async def prepare(self, call: Call) -> Answer | None:
        """Learn what the call would do. If it turns out that it cannot be made, the answer to take instead."""
        if call.kind != "task" or not self.is_tool(call.target):
            return None
        try:
            await self.tools.prepare(call.target)
        except Problem as problem:
            return self._failure(call, problem, "unsent")
        return None

    async def call(self, call: Call) -> Answer:
        """The call names a server itself, or a task that `has` admits."""
        masker = self._masker()
        try:
            answer = await self._answer(call, masker)
        except Problem as problem:
            return self._failure(call, problem, problem.details.get("delivery") or _delivery_of(problem))
        if not masker:
            return answer
        return replace(answer, body=masker.mask(answer.body), headers=masker.mask(answer.headers), repeated={})

    @cached_property
    def tools(self) -> ServerTools:
        from engine.workspace.adapters.outside.server_tools import ServerTools

        return ServerTools(self._root, self._config, self._connect, self._send)

    def notice_changes(self) -> None:
        if "tools" in vars(self):
            self.tools.notice_changes()

    async def aclose(self) -> None:
        if "tools" in vars(self):
            await self.tools.aclose()

    async def _answer(self, call: Call, masker: Masker) -> Answer:
        config, name = self._config(), call.target
        if call.server is not None or name in config.services.remotes:
            from engine.workspace.adapters.outside.remote_functions import call_remote

            return await call_remote(call, *_address(call, config), self._send, config.limits)
        if name == MODEL_TASK:
            from engine.workspace.adapters.outside.language_model import chat_with_model

            return await chat_with_model(call, config, self._send, masker)
        await self.tools.prepare(name)
        return await self.tools.call(call)

    def _masker(self) -> Masker:
        config = self._config()
        return Masker({}, values_to_mask(config.services.owner_values(), config.setting, only_credentials=True))

    def _failure(self, call: Call, problem: Problem, delivery: Delivery) -> Answer:
        message = clip(self._masker().text(problem.message), _LONGEST_FAILURE)
        shown = Problem(problem.code, f"The task {call.target} failed. {message}", problem.fix)
        return Answer(problem.status, str(shown), delivery=delivery)


def _address(call: Call, config: Config) -> tuple[str, dict[str, str]]:
    if call.server is not None:
        return call.server.url, call.server.headers
    entry, place = config.services.remotes[call.target], f"tasks.{call.target}"
    return filled(entry.url, config.setting, f"{place}.url"), filled_table(
        entry.headers, config.setting, f"{place}.headers"
    )


def _delivery_of(problem: Problem) -> Delivery:
    """Of a failure that the HTTP client has not judged."""
    if problem.code == "limit-exceeded":  # met while the answer was read
        return "unknown"
    return "unsent" if problem.status < 500 or problem.status == 503 else "unknown"
