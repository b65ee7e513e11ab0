"""The real world behind `Ports`. Each part is imported and set up when a run first needs it."""

from __future__ import annotations

import asyncio
import random
import time
import uuid
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from engine.base.errors import Problem, clip
from engine.base.suggest import did_you_mean
from engine.base.values import Value
from engine.runtime.call_kinds import unsendable
from engine.runtime.flows.definition import RESILIENCE_TASK
from engine.runtime.http import HTTP_TASK
from engine.runtime.ports import Answer, Call, HttpRequest
from engine.runtime.progress import OpenChannels
from engine.workspace.adapters import files
from engine.workspace.adapters.builtin_tasks import BUILT_IN_TASKS, call_built_in
from engine.workspace.adapters.demo_api import DemoApi
from engine.workspace.adapters.outside.tasks import OutsideTasks
from engine.workspace.adapters.python_steps import PythonSteps
from engine.workspace.adapters.user_code import UserCode
from engine.workspace.adapters.user_tasks import run_task
from engine.workspace.config import Config
from engine.workspace.folders import PASSING, may_pass

if TYPE_CHECKING:
    from engine.workspace.adapters.http_client import HttpClient
    from engine.workspace.adapters.outside.connections import Connect

DEMO_PORT_KEY = "rest.server.port"

_ANSWERED_KINDS = frozenset({"http", "task", "remote", "python"})


class LivePorts:
    def __init__(self, root: Path, config: Callable[[], Config], connect: Connect | None = None) -> None:
        """`config` is also called from worker threads."""
        self._root = root
        self._config = config
        self._code = UserCode(root)
        self.progress = OpenChannels()
        self.python = PythonSteps(config)
        self.outside = OutsideTasks(root, config, connect, self._send_for_task)
        self.has_demo = True
        self._demo: DemoApi | None = None
        self._http: tuple[asyncio.AbstractEventLoop, HttpClient] | None = None

    @property
    def demo_port(self) -> int | None:
        """The demo API's port on 127.0.0.1, once a graph has asked for it."""
        return self._demo.port if self._demo else None

    def is_demo(self, host: str, port: int) -> bool:
        return port == self.demo_port and host in ("127.0.0.1", "localhost")

    async def prepare(self, call: Call) -> Answer | None:
        return await self.outside.prepare(call)

    async def call(self, call: Call) -> Answer:
        if call.kind not in _ANSWERED_KINDS:  # else it would run the task that has its target's name
            return unsendable(call)
        if call.python:
            return await self.python.call(call)
        if call.server or (call.http is None and self.outside.has(call.target)):
            return await self.outside.call(call)
        config = self._config()
        if call.http:
            return await self._http_client().answer(call, config)
        try:
            if call.target in config.tasks:
                return await run_task(self._code, config.tasks[call.target].call, call, config.limits, self.progress)
        except Problem as problem:
            delivery = problem.details.get("delivery", "answered")
            return Answer(problem.status, f"The task {call.target} failed. {problem}", delivery=delivery)
        if call.target in BUILT_IN_TASKS:
            return call_built_in(call)
        fix = did_you_mean(call.target, self.task_names(), "Add it under [tasks] in minigraph.toml.")
        return Answer(404, str(Problem("unknown-task", f"There is no task {clip(call.target)}", fix)))

    def has_task(self, name: str) -> bool:
        is_built_in = name in (HTTP_TASK, RESILIENCE_TASK) or name in BUILT_IN_TASKS
        return is_built_in or name in self._config().tasks or self.outside.has(name)

    def has_feature(self, name: str) -> bool:
        """Whether the workspace defines it. The two logging features belong to the fetcher."""
        return name in self._config().features or self._config().auth_table(name) is not None

    def task_names(self) -> list[str]:
        return sorted({HTTP_TASK, RESILIENCE_TASK, *BUILT_IN_TASKS, *self._config().tasks, *self.outside.names()})

    def now_ns(self) -> int:
        return time.time_ns()

    def zone(self) -> str:
        return self._zone

    def uuid(self) -> str:
        return str(uuid.uuid4())

    def random(self) -> float:
        return random.random()

    def read_file(self, path: str) -> bytes | None:
        return files.read_file(self._root, self._config(), path)

    def write_file(self, path: str, content: bytes | None, append: bool) -> bool:
        return files.write_file(self._root, self._config(), path, content, append)

    def setting(self, key: str) -> Value:
        value = self._config().setting(key)
        if value is not None or key != DEMO_PORT_KEY or not self.has_demo:
            return value
        try:
            self._demo = self._demo or DemoApi()
        except OSError as error:
            fix = f"Allow this process to listen on loopback, or set {DEMO_PORT_KEY} under [config]."
            message = f"The demo API cannot start: {error.strerror}"
            if may_pass(error):
                raise Problem("no-demo-api", message, "Try again.", status=PASSING) from None
            raise Problem("no-demo-api", message, fix) from None
        return self._demo.port

    async def aclose(self) -> None:
        await self.outside.aclose()  # first, since taking leave of a server may need HTTP
        http, self._http = self._http, None
        if http and http[0] is asyncio.get_running_loop():
            await http[1].aclose()
        if self._demo:
            self._demo.close()
            self._demo = None
        await self.python.aclose()
        self._code.close()

    @cached_property
    def _zone(self) -> str:
        import tzlocal

        try:
            return tzlocal.get_localzone_name() or "UTC"
        except (LookupError, ValueError, OSError):  # the system's own settings are broken or disagree
            return "UTC"

    async def _send_for_task(self, request: HttpRequest) -> Answer:
        return await self._http_client().send(request, "", self._config())

    def _http_client(self) -> HttpClient:
        loop = asyncio.get_running_loop()
        if self._http is None or self._http[0] is not loop:  # connections belong to the loop that opened them
            from engine.workspace.adapters.http_client import HttpClient

            self._http = loop, HttpClient(self._code, self.is_demo, setting=self.setting)
        return self._http[1]
