"""What the checker needs to know of the workspace around a graph."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Protocol

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.values import Value
from engine.language.dialects import MERCURY_4_11, Dialect
from engine.language.model import Graph, Node
from engine.language.plan.node_plan import Context
from engine.language.python_code import Objection
from engine.runtime.task_descriptions import TaskDescription


class PythonJudge(Protocol):
    """The sandbox, as the checker questions it. Raises Problem if it cannot start."""

    def refusal(self, code: str) -> Problem | None:
        """Why the workspace does not let this code run."""

    def compiled(self, code: str) -> Objection | None: ...
    def ran(self, trial: str) -> Objection | None: ...
    def members(self, module: str) -> list[str]: ...


@dataclass(frozen=True, slots=True)
class Environment:
    """Each question is asked only if a graph raises it."""

    tasks: Callable[[], Collection[str]]  # the built-in ones too
    graphs: Callable[[], Collection[str]]
    flows: Callable[[], Collection[str]]  # ids, without flow://
    setting: Callable[[str], Value]
    limits: Limits
    single_shot: Callable[[Graph, Node], bool]  # whether a call node changes the outside world
    stays_local: Callable[[Graph, Node], bool] = lambda graph, node: False  # whether it only calls this machine
    flow_failure: Callable[[str], Problem | None] = lambda flow_id: None  # why a flow's file did not load
    deployed: Callable[[str], Graph | None] = lambda graph_id: None  # None too if it cannot be read
    has_feature: Callable[[str], bool] = lambda name: True
    dialect: Dialect = MERCURY_4_11  # of a graph that names none
    python: PythonJudge | None = None  # without one, the code of a step is not checked
    describe_task: Callable[[str], TaskDescription | None] = lambda name: None  # of those answered elsewhere
    portable: bool = False  # whatever Mercury would ignore, lack or fail on is an error

    @property
    def context(self) -> Context:
        return Context(self.limits, self.setting, self.dialect)
