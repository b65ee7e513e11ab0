"""Running a workspace's functions, so that nothing they do can stop the server."""

from __future__ import annotations

import inspect
import re
import traceback
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.suggest import did_you_mean
from engine.base.threads import DaemonThreads, SideLoop, ThreadsExhausted
from engine.base.values import scrub
from engine.workspace.adapters.user_modules import UserModules

T = TypeVar("T")
Function = Callable[..., Any]

_PRIVATE_PACKAGE = re.compile(r"_minigraph_tasks_\d+\.")


class UserCode:
    def __init__(self, root: Path) -> None:
        self._root = root.absolute()
        self._modules = UserModules()
        self._threads = DaemonThreads()
        self._loop = SideLoop()

    async def run(self, call: str, start: Callable[[Function], Any], finish: Callable[[Any], T], limits: Limits) -> T:
        """Give the function FILE.py:NAME to `start`, await what that returns if need be, and pass it to `finish`.

        All of it happens off our event loop. Whatever goes wrong is raised as a Problem.
        """
        file, _, name = call.rpartition(":")
        path = self._root / file

        # A failure comes back as a value: raised, it would be logged as unhandled once the caller has given up.
        def begin() -> Any:
            try:
                function = self._function(path, file, name)
            except BaseException as error:
                problem = self._explained(error, path)
                problem.details["delivery"] = "unsent"  # so a workflow may simply try again
                return problem
            try:
                result = start(function)
                return result if inspect.isawaitable(result) else finish(result)
            except BaseException as error:
                return self._explained(error, path)

        async def carry_on(result: Awaitable[Any]) -> T | Problem:
            try:
                return finish(await result)
            except BaseException as error:
                return self._explained(error, path)

        try:
            outcome = await self._threads.run(begin, limits.task_threads)
            if inspect.isawaitable(outcome):
                outcome = await self._loop.run(partial(carry_on, outcome), limits.task_threads)
        except ThreadsExhausted:
            outcome = limits.exceeded("task_threads", "Every thread is held by a task that hangs")
            outcome.status = 503
        if isinstance(outcome, Problem):
            raise outcome
        return cast(T, outcome)

    def close(self) -> None:
        self._loop.close()
        self._modules.close()

    def _function(self, path: Path, file: str, name: str) -> Function:
        if not path.is_file():
            raise _failure(f"The file {file} does not exist", "Create it, or mend its entry in minigraph.toml.")
        module = self._modules.load(path)
        function: Function | None = getattr(module, name, None)
        if not callable(function):
            known = [each for each, member in vars(module).items() if callable(member)]
            raise _failure(f"{file} has no function {name}", did_you_mean(name, known, "Define it."))
        return function

    def _explained(self, error: BaseException, path: Path) -> Problem:
        if isinstance(error, Problem):
            error.status = 400 if error.code == "bad-body" else 500
            return error
        places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        if isinstance(error, SyntaxError) and error.filename and error.lineno:
            places.append((error.filename, error.lineno))
        own = [(Path(file), line) for file, line in places if _is_users_file(Path(file), path)]
        place = f" ({self._shown(own[-1][0])}, line {own[-1][1]})" if own else ""
        text = next((line for line in traceback.format_exception_only(error) if not line.startswith(" ")), "")
        return _failure(clip(scrub(_PRIVATE_PACKAGE.sub("", text.strip())), 2_000) + place)

    def _shown(self, file: Path) -> str:
        return (file.relative_to(self._root) if file.is_relative_to(self._root) else file).as_posix()


def _is_users_file(file: Path, module: Path) -> bool:
    """Whether the user wrote this file. Their folder may also hold a virtual environment, or our own source."""
    ours = Path(__file__).parent
    return file.is_relative_to(module.parent) and "site-packages" not in file.parts and file.parent != ours


def _failure(message: str, fix: str = "") -> Problem:
    return Problem("task-failed", message, fix, status=500)
