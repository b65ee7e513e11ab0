"""Everything with which we go beyond Mercury, in one table.

describe_graph lists a graph's uses of these, and `[compat] portable = true` makes each use an error. A new property or
built-in task needs a row here.
"""

from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from engine.base.errors import clip
from engine.base.text_forms import text_form
from engine.language.plan.node_plan import NodePlan
from engine.language.preference import PREFER, asks_for_background
from engine.language.timing import DEADLINE, WAKE_AFTER, has_deadline
from engine.language.webhooks import SIGNATURE
from engine.runtime.request_bodies import FORM, MULTIPART

UNSIGNED_THERE = "NO SIGNATURE IS CHECKED there, and anybody who can reach the graph can run it"
_REMOVE = "Remove it."
_SERVE = "or run `minigraph serve` beside Mercury, with the event.http entries that describe_graph gives."


class Extension(NamedTuple):
    name: str
    mercury: Literal["ignores", "lacks"]  # it runs the graph without this, or it cannot run the node
    there: str  # what then happens on Mercury
    fix: str
    line_in: Callable[[NodePlan], str | None]  # the line of the node that uses it, if one does


class Use(NamedTuple):
    extension: Extension
    node: str
    line: str

    @property
    def message(self) -> str:
        return f"Mercury {self.extension.mercury} {self.extension.name}, so {self.extension.there}"


def _property(key: str, there: str, fix: str = _REMOVE, on: Callable[[NodePlan], bool] | None = None) -> Extension:
    """By default, on the nodes whose role declares it as ours. Elsewhere it is plain data here too."""

    def line_in(plan: NodePlan) -> str | None:
        if key not in plan.properties:
            return None
        declared = plan.declaration.by_key.get(key)
        if not (on(plan) if on else declared and declared.ours):
            return None
        value = plan.properties[key]
        return f"{key}[]={text_form(value[0])}" if type(value) is list and value else f"{key}={text_form(value)}"

    return Extension(f"the property {key}", "ignores", there, fix, line_in)


def _task(pattern: str, there: str, fix: str) -> Extension:
    def line_in(plan: NodePlan) -> str | None:
        is_used = any(site.kind == "task" and fnmatchcase(site.target, pattern) for site in plan.calls)
        return plan.lines("task")[0].line if is_used else None

    return Extension(f"the task {pattern}", "lacks", there, fix, line_in)


def _python_line(plan: NodePlan) -> str | None:
    return plan.lines("task")[0].line if plan.python and not plan.server else None


def _form_line(plan: NodePlan) -> str | None:
    """Of a Provider that builds its body from fields. One that maps the whole body may well be given text."""
    if not any(entry.place == "field" for entry in plan.mappings) or any(
        entry.place == "body" for entry in plan.mappings
    ):
        return None
    types = (entry for entry in plan.mappings if entry.target.lower() == "header.content-type")
    return next((entry.line for entry in types if FORM in entry.text.lower() or MULTIPART in entry.text.lower()), None)


def _is_root(plan: NodePlan) -> bool:
    return plan.key == "root"


def _has_deadline(plan: NodePlan) -> bool:
    return has_deadline(plan.node)


EXTENSIONS = (
    Extension("Python steps", "lacks", "it finds no such task", f"Use mappings or a task, {_SERVE}", _python_line),
    _task("mcp.*.*", "it finds no such task", f"Call the service with a fetcher, {_SERVE}"),
    _task("llm.chat", "it needs a host that serves it", f"Call the model's API with a fetcher, {_SERVE}"),
    _property("effect", "nothing there asks before the call writes"),
    _property("optional", "nothing there marks these as optional"),
    _property("style", "a list or a map goes as one text", "Pass finished text."),
    _property("clear", "no null is sent", "Map finished JSON text to body."),
    _property("send_body", "the request has no body"),
    _property("follow_redirects", "a redirect is the answer"),
    _property("response_status", "nothing is written to its target", "Read FETCHER.status."),
    _property("response_header", "nothing is written to its target", "Use feature[]=log-response-headers."),
    Extension("form and multipart encoding", "ignores", "a map goes as JSON", "Map finished text to body.", _form_line),
    _property("pages", "only the first page is fetched", "Page with a loop."),
    _property("items", "no pages are joined"),
    _property("retries", "a failed call is not sent again", "Retry with exception= and a loop."),
    _property("rate", "calls are not paced", "Remove it, and lower concurrency."),
    _property("cache", "a repeated call is answered from the cache", "Pass a parameter that changes."),
    _property("settle", "one failed item fails the node, and there are no outcomes", "Use exception=."),
    _property("once", "nothing there keeps a finished workflow from starting again"),
    _property(DEADLINE, "a run has 30 s, or what x-ttl asks for", "Have callers send x-ttl.", on=_has_deadline),
    _property(
        WAKE_AFTER, "nothing there wakes the workflow", "Have a timer of your own call it.", on=lambda plan: True
    ),
    _property(PREFER, "callers wait for the run, and a crash loses it", on=lambda plan: asks_for_background(plan.node)),
    _property(SIGNATURE, UNSIGNED_THERE, "Check the signature in a gateway in front of Mercury.", on=_is_root),
    _property("ignore", "it turns off no finding", "Remove it, and mend what it hid.", on=lambda plan: True),
    _property("mcp_tool", "the graph is no tool there", "Deploy it with as_tool=false.", on=_is_root),
    _property("mcp_tool_types", "the graph is no tool there", "Deploy it with as_tool=false.", on=_is_root),
    _property("input_schema", "no request is checked against it", on=_is_root),
)


def uses_in(plan: NodePlan) -> Iterator[Use]:
    for extension in EXTENSIONS:
        if (line := extension.line_in(plan)) is not None:
            yield Use(extension, plan.alias, clip(line, 200))
