"""Data flow: which live nodes write and read each path."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property

from engine.analysis.flow.control import ControlFlow
from engine.language.mappings import engine_keys
from engine.language.model import SUSPEND
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.keys import Keys, PathIndex
from engine.language.plan.node_plan import NodePlan

_SET_BY_ANY_SKILL = frozenset({"status", "error", "stack", "header", "target", "decision", "delay"})


def is_set_by_skill(plan: NodePlan, key: str) -> bool:
    """Of a key under the node's name. The language counts a few as written whatever the skill is."""
    return key in plan.declaration.own_keys or (key in _SET_BY_ANY_SKILL and bool(plan.node.skill))


class DataFlow:
    """Sets of nodes are numbered as in the control flow."""

    def __init__(self, graph_plan: GraphPlan, flow: ControlFlow, writers: Callable[[], Iterable[str]]) -> None:
        """`writers` gives the live nodes whose writes are of interest."""
        self._graph_plan = graph_plan
        self._flow = flow
        self._writers = writers

    @cached_property
    def writes(self) -> PathIndex:
        writes = PathIndex()
        for key in self._writers():
            plan, bit = self._graph_plan.nodes[key], self._flow.bit[key]
            for keys in plan.written_paths():
                writes.add(keys, bit)
            if plan.role == SUSPEND:
                writes.add(("output", "body"), bit)
        return writes

    def writers(self, keys: Keys) -> int:
        writers = self.writes.meeting(keys)
        owner = self._graph_plan.by_alias.get(keys[0]) if len(keys) > 1 else None
        if owner and is_set_by_skill(owner, keys[1]):
            writers |= self._flow.bit.get(owner.key, 0)
        return writers

    def is_given(self, keys: Keys) -> bool:
        """Whether the path needs no write: it may hold a value from the start."""
        if len(keys) < 2 or keys[0] == "model":
            return len(keys) < 2 or keys[1] in engine_keys(self._graph_plan.dialect)
        if keys[0] in ("input", "output", "error"):
            return keys[0] != "output"
        owner = self._graph_plan.by_alias.get(keys[0])
        if owner is None:
            return True
        return (keys[1] != "result" or owner.may_hold("result")) and bool(owner.initial_paths.meeting(keys))

    @cached_property
    def reads(self) -> PathIndex:
        reads = PathIndex()
        for key, bit in self._flow.bit.items():
            for entry in self._graph_plan.nodes[key].steps:
                for read in entry.reads:
                    if read.keys:
                        reads.add(read.keys, bit)
        return reads

    @cached_property
    def written_under(self) -> dict[Keys, list[str]]:
        """The rest of each written path, by its first key and by its first two."""
        paths: dict[Keys, list[str]] = {}
        for keys in self.writes.exact:
            for depth in range(1, min(len(keys), 3)):
                paths.setdefault(keys[:depth], []).append(".".join(keys[depth:]))
        return paths

    @cached_property
    def by_last_key(self) -> dict[str, Keys]:
        owners = self._graph_plan.by_alias
        return {keys[-1]: keys for keys in self.writes.exact if keys[1:] and (keys[0] == "model" or keys[0] in owners)}

    def idle_writer(self, keys: Keys) -> NodePlan | None:
        """A node that would write the path, if only it were live."""
        idle, index = self._idle
        writers = index.meeting(keys)
        return idle[writers.bit_length() - 1] if writers else None

    @cached_property
    def _idle(self) -> tuple[list[NodePlan], PathIndex]:
        index = PathIndex()
        idle = [plan for key, plan in self._graph_plan.nodes.items() if plan.node.skill and key not in self._flow.rank]
        for number, plan in enumerate(idle):
            index.add((plan.alias, "status"), 1 << number)
            for entry in plan.steps:
                if entry.writes:
                    index.add(plan.written_by(entry), 1 << number)
        return idle, index
