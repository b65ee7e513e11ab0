"""What the `schema` of root or end says about each path, in the steps that contracts use."""

from collections.abc import Iterator
from typing import NamedTuple

from engine.analysis.contracts.uses import Steps
from engine.language.plan.node_plan import NodePlan
from engine.language.schema.declaration import Schema


class DeclaredPath(NamedTuple):
    steps: Steps
    type: str | None
    required: bool  # in every request; under a list, in each item
    is_leaf: bool


def declared_paths(plan: NodePlan | None, side: str) -> Iterator[DeclaredPath]:
    """Parents come before their parts. `side` is input or output."""
    body, header = (plan.schema if plan else None) or (None, None)
    if body is not None:
        yield from _paths(body, (side, "body"), is_sure=True)
    if header is not None:
        # Whatever a header is checked as, the graph reads text, under a name in lower case.
        for path in _paths(header, (side, "header"), is_sure=True):
            yield path._replace(steps=tuple(str(step).lower() for step in path.steps), type=None)


def _paths(schema: Schema, steps: Steps, is_sure: bool) -> Iterator[DeclaredPath]:
    needed = schema.get("required", ())
    fields = {name: {} for name in needed} | schema.get("properties", {})
    is_part = len(steps) > 2
    yield DeclaredPath(steps, schema.get("type"), is_sure and is_part, is_part and not fields and "items" not in schema)
    for name, part in fields.items():
        yield from _paths(part, (*steps, name), is_sure and name in needed)
    if (items := schema.get("items")) is not None:
        yield from _paths(items, (*steps, None), is_sure=not items.get("nullable"))
