"""Small questions about a node or a line that more than one rule asks."""

import re

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.review import Review
from engine.base.errors import clip
from engine.language.expressions.tree import Number
from engine.language.model import EXTENSION, FETCHER, MAPPER, MATH, TASK
from engine.language.plan.entry import Entry
from engine.language.plan.keys import Keys
from engine.language.plan.node_plan import NodePlan
from engine.language.sources import Constant, PluginCall, Source

_NUMBERS = ("int", "long", "float", "double")
_TELLS_SKILL = {"mapping": MAPPER, "statement": MATH, "dictionary": FETCHER, "extension": EXTENSION, "task": TASK}
CALL_SHAPED = re.compile(r"([A-Za-z]\w*)\s*\((.*)\)", re.DOTALL)


def is_fixed_property(review: Review, keys: Keys) -> bool:
    owner = review.by_alias.get(keys[0])
    return bool(owner and keys[1] != "result" and owner.initial_paths.meeting(keys) and not review.data.writers(keys))


def parts_of(source: Source) -> tuple[Source, ...]:
    """The source and its arguments."""
    return (source, *source.arguments) if isinstance(source, PluginCall) else (source,)


def is_unreadable(plan: NodePlan, key: str) -> bool:
    lines = plan.lines(key)
    if lines:
        return any(entry.problem for entry in lines)
    return bool(plan.node.text(key).strip("[]")) or misspells(plan, key)


def report_restart(keys: Keys, seed: Entry, fix: str) -> Report:
    message = f"{clip('.'.join(keys))} starts again on every pass, so it ends with the last pass's share alone"
    return report_line(seed, "accumulator-reset", message, fix)


def sets_a_number(entry: Entry) -> bool:
    if isinstance(entry.source, Constant):
        return entry.source.kind in _NUMBERS and entry.source.body.is_fixed and "[" not in entry.target
    return entry.expression is not None and bool(entry.writes) and isinstance(entry.expression.root, Number)


def skill_for(plan: NodePlan) -> str | None:
    """The skill that the node's properties are written for."""
    return next((skill for key, skill in _TELLS_SKILL.items() if key in plan.node.properties), None)


def misspells(plan: NodePlan, key: str) -> bool:
    """Whether a skill node has a near miss of this keyword in its place."""
    properties = plan.node.properties
    return bool(plan.node.skill) and key not in properties and any(one_edit_apart(k.lower(), key) for k in properties)


def one_edit_apart(one: str, other: str) -> bool:
    """A letter added, dropped or changed, or two swapped; or no change at all."""
    if abs(len(one) - len(other)) > 1:
        return False
    same = next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
    one, other = one[same:], other[same:]
    return one[1:] in (other, other[1:]) or one == other[1:] or one[1::-1] + one[2:] == other
