"""The owner's say over Python steps, in front of a sandbox that is imported and started only at first use."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from engine.base.errors import Problem
from engine.language.python_code import Objection
from engine.runtime.ports import Answer, Call
from engine.workspace.config import Config

if TYPE_CHECKING:
    from engine.workspace.adapters.python_sandbox import PythonSandbox
    from engine.workspace.adapters.python_trials import PythonTrials


class PythonSteps:
    def __init__(self, config: Callable[[], Config]) -> None:
        self._config = config

    def refusal(self, code: str) -> Problem | None:
        """Why this code may not be given to the sandbox at all."""
        config = self._config()
        if not config.python_steps:
            fix = "Use mappings or a workspace task, or ask the owner for enabled = true under [python]."
            return Problem("python-off", "minigraph.toml turns Python steps off", fix, status=403)
        if len(code) > config.limits.python_code:
            return config.limits.exceeded("python_code", f"The code has {len(code):,} characters")
        return None

    async def call(self, call: Call) -> Answer:
        assert call.python is not None
        if problem := self.refusal(call.python.code):
            return Answer(problem.status, f"The Python step {call.target} was not run. {problem}", delivery="unsent")
        return await self._sandbox.run(call, call.python, self._config().limits)

    def compiled(self, code: str) -> Objection | None:
        return self._trials.compiled(code)

    def ran(self, trial: str) -> Objection | None:
        return self._trials.ran(trial)

    def members(self, module: str) -> list[str]:
        return self._trials.members(module)

    async def aclose(self) -> None:
        if "_sandbox" in vars(self):
            self._sandbox.close()
        if "_trials" in vars(self):
            self._trials.close()

    @cached_property
    def _sandbox(self) -> PythonSandbox:
        from engine.workspace.adapters.python_sandbox import PythonSandbox

        return PythonSandbox()

    @cached_property
    def _trials(self) -> PythonTrials:
        from engine.workspace.adapters.python_trials import PythonTrials

        return PythonTrials()
