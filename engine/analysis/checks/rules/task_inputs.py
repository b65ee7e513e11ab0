"""A node's `input[]`, held against the schema of the tool or the model that it calls."""

from collections.abc import Iterator
from typing import Any

from engine.analysis.checks.finding import Report, report_line, report_node
from engine.analysis.checks.registry import neighbour_rule
from engine.analysis.checks.review import Review
from engine.base.errors import clip
from engine.base.text_forms import quoted
from engine.language.model import TASK
from engine.language.plan.entry import Entry
from engine.language.plan.keys import keys_of
from engine.language.plan.node_plan import NodePlan
from engine.language.sources import Constant
from engine.runtime.task_descriptions import Schema, TaskDescription

_CONSTANT_TYPES = {
    "text": "string",
    "boolean": "boolean",
    **dict.fromkeys(("int", "long"), "integer"),
    **dict.fromkeys(("float", "double"), "number"),
}
_WRITTEN_AS = {"string": "text", "boolean": "boolean", "integer": "int", "number": "double"}
_BRINGS_MORE_FIELDS = ("patternProperties", "anyOf", "oneOf", "allOf", "$ref", "if")


@neighbour_rule(
    "bad-task-input", "unknown-task-input", "server-unavailable", when=lambda node: node.role == TASK and node.calls
)
def task_inputs(review: Review, plan: NodePlan) -> Iterator[Report]:
    if plan.calls[0].kind != "task":
        return
    task = review.environment.describe_task(plan.calls[0].target)
    if task is None:
        return
    if problem := task.unavailable:
        message = f"{problem.message.rstrip('.')}, so this call could not be checked"
        yield report_line(plan.lines("task")[0], "server-unavailable", message, problem.fix)
    if task.input_schema is None:
        return
    for entry in plan.lines("input"):
        if entry.place == "header":
            message = f"{task.name} is sent no headers, so this line has no effect"
            yield report_line(entry, "unknown-task-input", message, f"Remove it, or map to an argument. {_see(task)}")
    fields = [entry for entry in plan.lines("input") if entry.source is not None and entry.place == "field"]
    given = {keys_of(entry.target)[0] for entry in fields if keys_of(entry.target)}
    missing = [name for name in task.required if name not in given]
    for entry in fields:
        report, meant = _judge(review, task, entry, given)
        if report is not None:
            yield report
        if report is not None and report.code == "bad-task-input":  # one slip is one error
            missing = [name for name in missing if name != meant]
    is_certain = all(
        entry.place != "body" and entry.problem is None and "{" not in entry.target for entry in plan.lines("input")
    )
    if missing and is_certain:
        message = f"{task.name} needs {', '.join(missing)}, which no input[] gives"
        yield report_node(plan, "bad-task-input", message, f"Add input[]=SOURCE -> {missing[0]}. {_see(task)}")


def _judge(review: Review, task: TaskDescription, entry: Entry, given: set[str]) -> tuple[Report | None, str | None]:
    """What is wrong with the line, and the argument that it was probably meant for."""
    schema: Any = task.input_schema
    keys = keys_of(entry.target)
    if "{" in entry.target:
        return None, None
    for depth, key in enumerate(keys):
        known = schema.get("properties") if isinstance(schema, dict) else None
        if not isinstance(known, dict):
            return None, None
        if key not in known:
            meant = review.nearest(key, [name for name in known if depth or name not in given], cutoff=0.6)
            return _unknown(task, entry, schema, key, meant), None if depth else meant
        schema = known[key]
    is_plain = isinstance(schema, dict) and "[" not in entry.target
    return _wrong_constant(task, entry, schema) if is_plain else None, None


def _unknown(task: TaskDescription, entry: Entry, schema: Schema, key: str, meant: str | None) -> Report | None:
    others = schema.get("additionalProperties")
    if others not in (None, False) or any(keyword in schema for keyword in _BRINGS_MORE_FIELDS):
        return None
    fix = (
        f"Did you mean {meant}?"
        if meant
        else f"It takes {clip(', '.join(schema['properties']) or 'none', 300)}. {_see(task)}"
    )
    ready = entry.with_target(meant) if meant and entry.target == key else None
    message = f"{task.name} has no argument '{clip(key)}'"
    if others is False:
        return report_line(entry, "bad-task-input", f"{message}, so the call fails", fix, ready)
    return report_line(entry, "unknown-task-input", f"{message}, so it may ignore this one", fix, ready)


def _wrong_constant(task: TaskDescription, entry: Entry, schema: Schema) -> Report | None:
    source = entry.source
    if not isinstance(source, Constant) or (kind := _CONSTANT_TYPES.get(source.kind)) is None:
        return None
    wanted = _types_of(schema)
    fits = {kind} | ({"integer", "number"} if kind in ("integer", "number") else set())
    if wanted and fits.isdisjoint(wanted):
        message = f"{task.name} takes {entry.target} as {' or '.join(wanted)}, and this is a {source.kind}() constant"
        form = next((_WRITTEN_AS[each] for each in wanted if each in _WRITTEN_AS), None)
        return report_line(entry, "bad-task-input", message, f"Write it as {form}(…)." if form else _see(task))
    choices = schema.get("enum")
    is_known = kind == "string" and source.body.is_fixed and not entry.hidden
    if is_known and isinstance(choices, list) and source.body.text not in choices:
        message = f"{task.name} does not take {quoted(source.body.text)} as {entry.target}"
        return report_line(entry, "bad-task-input", message, f"Use one of {quoted(choices, 300)}.")
    return None


def _types_of(schema: Any) -> list[str]:
    """Empty if the schema does not tell."""
    if not isinstance(schema, dict):
        return []
    kind, options = schema.get("type"), schema.get("anyOf")
    if kind is None and isinstance(options, list) and all(each := list(map(_types_of, options))):
        return [name for names in each for name in names]
    return [name for name in (kind if isinstance(kind, list) else [kind]) if isinstance(name, str)]


def _see(task: TaskDescription) -> str:
    return f"`help {task.name}` gives its arguments."
