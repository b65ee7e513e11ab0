"""A graph made ready to walk. Each node is compiled when a run first reaches it, and never again."""

from __future__ import annotations

from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.values import Value
from engine.language.dialects import MERCURY_4_11, Dialect
from engine.language.graph.resolve import initial_state
from engine.language.model import Graph, Node
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import Context
from engine.language.plan.schema_node import has_schema
from engine.language.plan.skills import role_of
from engine.language.preference import responds_async
from engine.language.timing import deadline_of
from engine.language.webhooks import signature_rule
from engine.runtime.outcome import CallFailure


class Resumption(NamedTuple):
    """graph.resume's answer: go on from here, as if coming from the pause point."""

    pause_point: Step
    targets: list[Step]


SkillAnswer = str | CallFailure | Resumption
Skill = Callable[[Any], Coroutine[Any, Any, SkillAnswer]]  # takes the Walk


class Step:
    """A node and its links."""

    __slots__ = ("alias", "following", "has_skill", "is_end", "is_join", "node", "onward", "preceding", "skill")

    def __init__(self, node: Node) -> None:
        self.node = node
        self.alias = node.alias
        self.is_end = node.key == "end"
        self.is_join = role_of(node.skill).passage == "join"
        self.has_skill = node.skill is not None
        self.skill: Skill | None = None  # until a walk first gets here
        self.preceding: list[Step] = []
        self.following: list[Step] = []  # every link but one to `suspend`
        self.onward: list[Step] = []  # where `next` leads: for a checkpoint, to `suspend` alone

    @property
    def is_checkpoint(self) -> bool:
        return self.onward is not self.following


@dataclass(slots=True)
class Marks:
    """How far a walk has come."""

    visited: dict[Step, bool] = field(default_factory=dict)  # false for a join that is still waiting
    complete: set[Step] = field(default_factory=set)

    def copy(self) -> Marks:
        return Marks(dict(self.visited), set(self.complete))

    def forget(self, step: Step) -> None:
        self.visited.pop(step, None)
        self.complete.discard(step)

    def is_done(self, step: Step) -> bool:
        """Whether a join may count this predecessor."""
        if not step.has_skill or step.is_join:
            return self.visited.get(step, False)
        return step in self.complete


class Program:
    def __init__(self, graph_id: str, graph: Graph, limits: Limits, dialect: Dialect = MERCURY_4_11) -> None:
        """`graph` has its `${…}` resolved, and is in `dialect` unless it names one. `graph_id` scopes its workflows."""
        self.graph_id = graph_id
        self.graph = graph
        self.limits = limits
        self.plan = GraphPlan(graph, Context(limits, None, dialect))
        self.deadline_ms = deadline_of(graph)
        self.signature = signature_rule(graph)  # that callers from outside must send
        self.responds_async = responds_async(graph)  # to every call of its HTTP route
        self.steps = {key: Step(node) for key, node in graph.nodes.items()}
        for key, step in self.steps.items():
            self._link(key, step)

    @cached_property
    def initial_state(self) -> dict[str, Value]:
        return initial_state(self.graph)

    @cached_property
    def checks_input(self) -> bool:
        root = self.graph.nodes.get("root")
        return root is not None and has_schema(root) and self.plan.of(root).schema is not None

    def _link(self, key: str, step: Step) -> None:
        targets = [self.steps[target] for target in self.graph.successors.get(key, ())]
        targets.sort(key=lambda target: (target.is_end, target.alias))
        step.preceding = [self.steps[source] for source in sorted(self.graph.predecessors.get(key, ()))]
        step.following = step.onward = targets
        suspend = self.steps.get("suspend")
        if suspend is not None and suspend in targets and role_of(step.node.skill).pauses_by_connection:
            step.following, step.onward = [target for target in targets if target is not suspend], [suspend]


def require_ends(graph: Graph) -> None:
    for name in ("root", "end"):
        if name not in graph.nodes:
            fix = f"Create a node named {name}, or rename one."
            raise Problem("missing-root-or-end", f"The graph has no node named {name}", fix, node=name)
