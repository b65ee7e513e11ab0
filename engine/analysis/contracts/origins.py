"""Following values through the state: back to the input they came from, and forward to the output."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from engine.analysis.contracts.declared import declared_paths
from engine.analysis.contracts.transfers import Transfer, transfers_of
from engine.analysis.contracts.uses import Demand, Steps, choices_of, exact_path, type_of
from engine.analysis.flow.control import ControlFlow, every_way_through
from engine.analysis.flow.digraph import reachable
from engine.analysis.flow.dominators import unavoidable_nodes
from engine.language.model import RESUME
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import NodePlan
from engine.language.sources import PluginCall, Source

_DEEPEST = 30  # copies followed, and steps in a path
_MOST_ORIGINS = 20
_MOST_PARTS = 500


@dataclass(slots=True)
class InputFacts:
    type: str | None = None
    clash: bool = False  # readers disagree on the type
    enforced: str | None = None
    required: bool = False
    expected: bool = False  # every run reads it
    guarded: bool = False
    read: bool = False  # itself, not just something inside it

    @property
    def shown_type(self) -> str | None:
        return self.enforced or (None if self.clash else self.type)

    def show(self, shown: str | None) -> None:
        if shown:
            self.type = common_type(self.type or shown, shown)
            self.clash |= self.type is None


class Part(NamedTuple):
    type: str | None = None
    certain: bool = False


Shape = dict[Steps, Part]  # by path inside the value; the empty path is the value itself


class _Write(NamedTuple):
    transfer: Transfer
    loop: str | None  # the node whose for_each repeats it
    certain: bool


def common_type(left: str | None, right: str | None) -> str | None:
    return left if left == right else "number" if {left, right} == {"integer", "number"} else None


def container_type(step: str | int | None) -> str:
    return "object" if type(step) is str else "array"


class Origins:
    def __init__(self, graph_plan: GraphPlan) -> None:
        plans, flow = graph_plan.nodes, every_way_through(graph_plan)
        # A resumed run skips whatever ran before its pause.
        shortcuts = {key for key, plan in plans.items() if plan.route.anywhere or plan.role == RESUME}
        unavoidable = unavoidable_nodes(flow, shortcuts)
        self._dialect = graph_plan.dialect
        self.inputs: dict[Steps, InputFacts] = {}
        self._writes: dict[Steps, list[_Write]] = {}  # by the first step of the target, and by the first two
        self._origins: dict[tuple[Steps, str | None], list[tuple[Steps, bool]]] = {}
        self._shapes: dict[Steps, Shape] = {}
        placed = [
            _Write(
                transfer, key if transfer.looped or transfer.iterates else None, transfer.always and key in unavoidable
            )
            for key in _live(flow)
            for transfer in transfers_of(plans[key], graph_plan.graph)
        ]
        for write in placed:
            if len(target := write.transfer.target) > 1:
                self._writes.setdefault(target[:1], []).append(write)
                self._writes.setdefault(_general(target[:2]), []).append(write)
        for transfer, loop, certain in placed:
            self._note_reads(transfer, loop if transfer.looped else None, certain)
        if "root" in plans:
            self._note_schema(plans["root"])

    def shape(self, steps: Steps, depth: int = 0) -> Shape:
        """What the state may hold at a path."""
        if steps[0] == "input":
            facts = self.inputs.get(_general(steps), InputFacts())
            return {(): Part(facts.enforced, facts.required)}
        if depth > _DEEPEST:
            return {(): Part()}
        if steps not in self._shapes:
            self._shapes[steps] = {(): Part()}  # what a cycle of copies finds
            self._shapes[steps] = self._written(_general(steps), depth) or {(): Part()}
        return self._shapes[steps]

    def _note_schema(self, root: NodePlan) -> None:
        """A declared type wins. It is a demand unless a handler, or the owner's own check, can let other input in."""
        is_binding = not (root.route.handler or root.validator_calls)
        for path in declared_paths(root, "input"):
            facts = self.inputs.setdefault(path.steps, InputFacts())
            facts.read |= path.is_leaf
            facts.required |= path.required and is_binding
            facts.expected |= path.required
            if path.type:
                facts.type, facts.clash = path.type, False
                facts.enforced = path.type if is_binding else None

    def _note_reads(self, transfer: Transfer, loop: str | None, certain: bool) -> None:
        for steps, demand in transfer.uses:
            for origin, exact in self._origins_of(steps, loop, 0) if steps else ():
                # A list may be empty, so a loop demands nothing except of the items.
                binding = certain and exact and (loop is not None) == (None in origin)
                # A copy may not have been made yet, so its type counts only where its absence would fail too.
                binding = binding and (demand.fatal or origin == steps)
                self._note(origin[:_DEEPEST], demand if binding else demand.loosened(), certain)

    def _note(self, steps: Steps, demand: Demand, certain: bool) -> None:
        general = _general(steps)
        first_index = next((n for n, step in enumerate(steps) if type(step) is int), len(steps))
        last_loop = max((n for n, step in enumerate(steps) if step is None), default=0)
        for length in range(2, len(steps) + 1):
            facts = self.inputs.setdefault(general[:length], InputFacts())
            is_leaf = length == len(steps)
            shown = demand.type if is_leaf else container_type(steps[length])
            facts.show(shown)
            facts.expected |= certain and not demand.guarded
            if last_loop < length <= first_index:  # one item, picked by its index, says nothing of the others
                facts.required |= demand.fatal
                if demand.enforced if is_leaf else demand.fatal:
                    facts.enforced = facts.enforced or shown
            if is_leaf:
                facts.read = True
                facts.guarded |= demand.guarded

    def _meeting(self, steps: Steps) -> list[_Write]:
        general = _general(steps)
        return [
            write
            for write in self._writes.get(general[:2], ())
            if all(ours == theirs for ours, theirs in zip(general, _general(write.transfer.target), strict=False))
        ]

    def _origins_of(self, steps: Steps, loop: str | None, depth: int) -> list[tuple[Steps, bool]]:
        """The input paths that may be at `steps`, each with whether nothing else can be there."""
        if steps[0] == "input":
            return [(steps, len(steps) <= _DEEPEST)]
        if (steps, loop) not in self._origins and depth <= _DEEPEST:
            self._origins[steps, loop] = []
            self._origins[steps, loop] = list(dict.fromkeys(self._copied(steps, loop, depth)))[:_MOST_ORIGINS]
        return self._origins.get((steps, loop), [])

    def _copied(self, steps: Steps, loop: str | None, depth: int) -> Iterator[tuple[Steps, bool]]:
        writes = self._meeting(steps)
        for transfer, written_in, certain in writes[:_MOST_ORIGINS]:
            if transfer.source is None or len(transfer.target) > len(steps):
                continue
            sole = len(writes) == 1 and steps[0] == "model" and steps[: len(transfer.target)] == transfer.target
            sole = sole and None not in transfer.target and (written_in is None or (written_in == loop and certain))
            inside = (*[None] * transfer.iterates, *steps[len(transfer.target) :])
            for source in choices_of(transfer.source, self._dialect) or (transfer.source,):
                if path := exact_path(source):
                    read_in = written_in if transfer.looped else None
                    for origin, exact in self._origins_of((*path, *inside), read_in, depth + 1):
                        yield origin, exact and sole and source is transfer.source

    def _written(self, steps: Steps, depth: int) -> Shape:
        shape: Shape = {}
        for transfer, loop, certain in self._meeting(steps):
            for inner, part in self._value(transfer, depth).items():
                path = (*_general(transfer.target), *inner)
                if path[: len(steps)] == steps and len(path) <= _DEEPEST and len(shape) < _MOST_PARTS:
                    _add(shape, path[len(steps) :], Part(part.type, part.certain and certain and loop is None))
                elif steps[: len(path)] == path and part.type is None:
                    _add(shape, (), Part())
        return shape

    def _value(self, transfer: Transfer, depth: int) -> Shape:
        if transfer.source is None:
            return {(): Part(transfer.type, transfer.type is not None)}
        shape = self._source_shape(transfer.source, depth)
        if transfer.iterates:
            return {steps[1:]: part for steps, part in shape.items() if steps[:1] == (None,)} or {(): Part()}
        return shape

    def _source_shape(self, source: Source, depth: int) -> Shape:
        if steps := exact_path(source):
            return self.shape(steps, depth + 1)
        if shown := type_of(source, self._dialect):
            return {(): Part(shown, not choices_of(source, self._dialect))}
        shape: Shape = {}
        choices = choices_of(source, self._dialect)
        for choice in choices:
            for steps, part in self._source_shape(choice, depth).items():
                _add(shape, steps, Part(part.type))
        if (
            isinstance(source, PluginCall)
            and source.name == "defaultValue"
            and choices
            and type_of(choices[-1], self._dialect)
        ):
            shape[()] = Part(shape[()].type, certain=True)
        return shape or {(): Part()}


def _live(flow: ControlFlow) -> list[str]:
    """Nearest to the root first. In a graph that cannot complete, such as a draft, every node counts."""
    live = reachable(["root"] if "root" in flow.routes else [], flow.fixed_targets.__getitem__)
    return live if "end" in live and not flow.unpredictable else list(dict.fromkeys([*live, *flow.routes]))


def _add(shape: Shape, steps: Steps, part: Part) -> None:
    """A second write to one place may come last, so only what both promise holds."""
    known = shape.get(steps, part)
    shape[steps] = Part(common_type(known.type, part.type), known.certain and part.certain)


def _general(steps: Steps) -> Steps:
    return tuple(step if type(step) is str else None for step in steps) if int in map(type, steps) else steps
