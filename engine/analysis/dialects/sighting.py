"""A line that depends on the dialect."""

from typing import Literal, NamedTuple

from engine.base.text_forms import text_form
from engine.language.plan.entry import script_line
from engine.language.plan.node_plan import NodePlan


class Feature(NamedTuple):
    """Something that only 4.12 has."""

    name: str
    in_older: Literal["fails", "is ignored"]
    explains: tuple[str, ...] = ()  # the codes that other rules give the line for no better reason than this


class Sighting(NamedTuple):
    difference: str  # a field of Dialect
    node: str  # or a flow's task
    line: str  # as written, so with no configured value in it
    feature: Feature | None = None
    line_number: int | None = None  # in a flow's file

    @property
    def fails(self) -> bool:
        """In 4.11."""
        return self.feature is not None and self.feature.in_older == "fails"


def property_line(plan: NodePlan, key: str) -> str:
    """The inside of a map or a list is left out: it may be long, or hold a credential."""
    value = plan.properties.get(key)
    if value and type(value) in (dict, list):
        return f"{key}.…" if type(value) is dict else f"{key}[]=…"
    return script_line(key, text_form(value), listed=False)
