"""The world of one test case: the workspace's own, with its store, its files and other systems sealed off."""

import json
import os
from dataclasses import replace
from pathlib import Path

from engine.base.errors import Problem, clip
from engine.base.text_forms import quoted
from engine.base.values import Value
from engine.runs.testing.clock import CaseClock
from engine.runs.workflows import store_tasks
from engine.runs.workflows.keeper import RunKeeper
from engine.runs.workflows.service import Workflows
from engine.runtime.call_kinds import effect_of_call
from engine.runtime.ports import Answer, Call
from engine.runtime.scopes import PERSIST_TASK, RETRIEVE_TASK, STORE_TASKS
from engine.runtime.urls import split_url
from engine.runtime.world import Guard
from engine.workspace.adapters import files
from engine.workspace.workspace import Workspace

_STORE_ACTIONS = {"put": PERSIST_TASK, "get": RETRIEVE_TASK}


class Sandbox:
    """`Ports`, and the guard that goes with them."""

    def __init__(
        self, workspace: Workspace, *, live: bool = False, write_guard: Guard | None = None, clock_ns: int | None = None
    ) -> None:
        """A `live` case may call out, and then `write_guard` judges each call. `clock_ns` fixes the time."""
        self.clock = CaseClock(workspace.limits, clock_ns)
        self.vetoes: list[Problem] = []
        self._workspace = workspace
        self._ports = workspace.ports
        self._live = live
        self._write_guard = write_guard
        self._workflows = Workflows(workspace, self.clock.store)
        self._files: dict[Path, bytes | None] = {}  # what flows have written or deleted

    def make_keeper(self) -> RunKeeper:
        return RunKeeper(self._workflows, None)

    def guard(self, call: Call) -> Problem | None:
        if store_task_for(call, self._workspace):
            return None
        if self._live:
            veto = self._write_guard(call) if self._write_guard else None
        else:
            veto = _unmocked(call) if self._reaches_out(call) else None
        if veto is not None:
            self.vetoes.append(veto)
        return veto

    async def prepare(self, call: Call) -> Answer | None:
        """A sealed case starts no server."""
        return await self._ports.prepare(call) if self._live else None

    async def call(self, call: Call) -> Answer:
        if task := store_task_for(call, self._workspace):
            return await store_tasks.perform(self._workflows, None, replace(call, target=task))
        return await self._ports.call(call)

    def read_file(self, path: str) -> bytes | None:
        if self._files:
            target = files.readable_path(self._workspace.root, self._workspace.config, path)
            if target in self._files:
                return self._files[target]
        return self._ports.read_file(path)

    def write_file(self, path: str, content: bytes | None, append: bool) -> bool:
        workspace = self._workspace
        target = files.writable_path(Path(os.path.realpath(workspace.root)), workspace.config, path)
        if os.path.isdir(target):  # noqa: PTH112 - unlike Path, it never raises
            return False
        if content is not None and append:
            content = (self.read_file(path) or b"") + content
        if len(content or b"") > workspace.limits.file_bytes:
            raise workspace.limits.exceeded("file_bytes", f"The file {quoted(path)} would grow too large")
        self._files[target] = content
        if sum(len(held or b"") for held in self._files.values()) > workspace.limits.state_bytes:
            raise workspace.limits.exceeded("state_bytes", "The files that this case has written are too large")
        return True

    def has_task(self, name: str) -> bool:
        return self._ports.has_task(name)

    def has_feature(self, name: str) -> bool:
        return self._ports.has_feature(name)

    def task_names(self) -> list[str]:
        return self._ports.task_names()

    def now_ns(self) -> int:
        return self.clock.reading_ns(self._ports.now_ns())

    def zone(self) -> str:
        return self._ports.zone()

    def uuid(self) -> str:
        return self._ports.uuid()

    def random(self) -> float:
        return self._ports.random()

    def setting(self, key: str) -> Value:
        return self._ports.setting(key)

    def _reaches_out(self, call: Call) -> bool:
        origin = split_url(call.http.url)[0] if call.http else None
        if origin is not None and self._ports.is_demo(origin.host, origin.port):
            return False
        if call.kind == "task" and self._ports.outside.has(call.target):
            return True
        return effect_of_call(call, self._workspace.task_effect).needs_mock


def store_task_for(call: Call, workspace: Workspace) -> str | None:
    """The built-in task that stands for this call, if it is one to a workflow store.

    A workspace's own store is known by the request that graph.suspend and graph.resume send, whoever sends it.
    """
    if call.kind != "task":
        return None
    if not workspace.config.defines_task(call.target):
        return call.target if call.target in STORE_TASKS else None
    is_record = type(call.body) is dict and "cid" in call.body and "graph" in call.body
    return _STORE_ACTIONS.get(call.headers.get("type", "")) if is_record or call.target in STORE_TASKS else None


def _unmocked(call: Call) -> Problem:
    what = f"{call.http.method} {clip(call.http.url, 300)}" if call.http else f"the task {call.target}"
    mock = {"target": call.target, "body": {}}
    fix = f"Add {json.dumps(mock)} to the case's mocks, or give the case live: true to make real calls."
    return Problem(
        "unmocked-call", f"No mock answers {what}, so the call was not made", fix, node=call.node, status=403
    )
