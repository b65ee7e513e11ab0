"""A graph's inputs and outputs: as fields, as one line, and as a JSON Schema."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from engine.analysis.contracts.declared import declared_paths
from engine.analysis.contracts.origins import InputFacts, Origins, Part, Shape, container_type
from engine.analysis.contracts.uses import Steps
from engine.language.model import Graph
from engine.language.paths import path_of
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import NodePlan

_BODY: Steps = ("input", "body")
_SIDE_LENGTH = 100  # of a signature's inputs, and of its outputs


class Field(NamedTuple):
    path: str
    type: str | None
    required: bool  # an input: no run succeeds without it (in each item, under `[]`); an output: every run sets it

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in self._asdict().items() if value}


@dataclass(frozen=True)
class Contract:
    inputs: tuple[Field, ...] = ()
    outputs: tuple[Field, ...] = ()
    _facts: dict[Steps, InputFacts] = field(default_factory=dict, repr=False, compare=False)
    _shape: Shape = field(default_factory=dict, repr=False, compare=False)

    def to_json(self) -> dict[str, Any]:
        return {
            "inputs": [item.to_json() for item in self.inputs],
            "outputs": [item.to_json() for item in self.outputs],
        }

    def signature(self) -> str:
        """The top level of both bodies. `?` marks an input that has a fallback, or that only some runs read."""
        return f"({self._parameters()}) -> {self._result()}"

    def expected_names(self) -> list[str]:
        """The fields of the body that the signature shows without a `?`."""
        fields = self._children.get(_BODY, ())
        return [steps[-1] for steps in fields if type(steps[-1]) is str and self._is_needed(steps)]

    def input_schema(self, *, typed: bool = False) -> dict[str, Any]:
        """It demands only what every run demands, and describes the rest. Drop null map entries before validating.

        A tool's arguments are an object, so the root is one too, unless the graph reads the body as a list.
        With `typed`, it also demands the types that the graph only shows.
        """
        schema = self._schema(_BODY, typed) if _BODY in self._facts else {}
        if "items" in schema and "properties" not in schema:
            return schema
        return {"type": "object", "properties": {}} | {k: schema[k] for k in ("properties", "required") if k in schema}

    @cached_property
    def _children(self) -> dict[Steps, list[Steps]]:
        children: dict[Steps, list[Steps]] = {}
        for steps in self._facts:
            children.setdefault(steps[:-1], []).append(steps)
        return children

    def _schema(self, steps: Steps, typed: bool) -> dict[str, Any]:
        facts, schema = self._facts[steps], dict[str, Any]()
        if facts.enforced or (typed and facts.shown_type):
            schema["type"] = facts.shown_type
        elif facts.shown_type:
            schema["description"] = f"Read as {'an' if facts.shown_type[0] in 'aio' else 'a'} {facts.shown_type}"
        if facts.shown_type in ("array", "object"):
            schema["items" if facts.shown_type == "array" else "properties"] = {}
        for child in self._children.get(steps, ()):
            if child[-1] is None:
                schema["items"] = self._schema(child, typed)
                continue
            schema.setdefault("properties", {})[child[-1]] = self._schema(child, typed)
            if self._facts[child].required:
                schema.setdefault("required", []).append(child[-1])
        return schema

    def _parameters(self) -> str:
        named = [steps for steps in self._children.get(_BODY, ()) if steps[-1] is not None]
        entries = [self._parameter(str(steps[-1]), steps) for steps in named]
        if _BODY in self._facts and (self._facts[_BODY].read or not named):
            entries.append("…body" if named else _typed("…body", self._facts[_BODY].shown_type))
        for place in ("header", "query"):
            inside = self._children.get(("input", place), ())
            entries += [self._parameter(f"{place}.{steps[-1]}", steps) for steps in inside]
        return _within_length(entries)

    def _parameter(self, name: str, steps: Steps) -> str:
        return _typed(name if self._is_needed(steps) else f"{name}?", self._facts[steps].shown_type)

    def _is_needed(self, steps: Steps) -> bool:
        facts = self._facts[steps]
        return facts.required or (facts.expected and not facts.guarded)

    def _result(self) -> str:
        body = {steps[1:]: part.type for steps, part in self._shape.items() if steps[:1] == ("body",)}
        entries: dict[str, str | None] = {}
        for steps, shown in body.items():
            if steps and type(steps[0]) is str:
                entries.setdefault(steps[0], container_type(steps[1]) if steps[1:] else shown)
        if entries:
            listed = [_typed(name, shown) for name, shown in entries.items()]
            return f"{{{_within_length([*listed, '…'] if () in body else listed)}}}"
        return "array" if any(body) else (body[()] or "any") if body else "nothing"


_KNOWN: WeakKeyDictionary[Graph, tuple[list[NodePlan], Contract]] = WeakKeyDictionary()


def contract_of(graph_plan: GraphPlan) -> Contract:
    plans, known = list(graph_plan.nodes.values()), _KNOWN.get(graph_plan.graph)
    if known is None or known[0] != plans:  # a changed setting gives a node another plan
        known = _KNOWN[graph_plan.graph] = plans, _contract(graph_plan)
    return known[1]


def _contract(graph_plan: GraphPlan) -> Contract:
    origins = Origins(graph_plan)
    shape = {steps: part for steps, part in origins.shape(("output",)).items() if steps}
    for path in declared_paths(graph_plan.nodes.get("end"), "output"):
        # It is never enforced, so it fills in what the mappings leave open and promises nothing.
        if path.steps[1] == "body" and (path.is_leaf or path.steps[1:] in shape):
            known = shape.get(path.steps[1:], Part())
            shape[path.steps[1:]] = Part(known.type or path.type, known.certain)
    inputs = (
        Field(path_of(*steps).text, facts.shown_type, facts.required)
        for steps, facts in origins.inputs.items()
        if facts.read
    )
    outputs = (
        Field(path_of("output", *steps).text, part.type, part.certain and not _is_covered(steps, shape))
        for steps, part in shape.items()
    )
    return Contract(tuple(inputs), tuple(outputs), origins.inputs, shape)


def _is_covered(steps: Steps, shape: Shape) -> bool:
    """Whether a write to one of its parents could replace it."""
    return any(steps[:length] in shape for length in range(1, len(steps)))


def _typed(name: str, shown: str | None) -> str:
    return f"{name}: {shown}" if shown else name


def _within_length(entries: list[str]) -> str:
    length = 0
    for count, entry in enumerate(entries):
        length += len(entry) + 2
        if length > _SIDE_LENGTH:
            return ", ".join([*entries[:count], f"+{len(entries) - count} more"])
    return ", ".join(entries)
