"""An input[] line that puts its value where the callee will not look for it."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import node_rule
from engine.analysis.checks.secrets import secret_in
from engine.base.errors import clip
from engine.base.suggest import nearest
from engine.language.model import EXTENSION, HTTP_TASK, TASK
from engine.language.plan.entry import Entry
from engine.language.plan.node_plan import PROVIDER, NodePlan

_PLACES = ("header", "query", "path_parameter", "body")
_OTHER_PLACES = {"path": "path_parameter", "params": "query", "param": "query", "query_parameter": "query"}
_REQUEST_FIELDS = ("host", "url", "method", "headers", "session", "cookies", "body", "timeout", "trust_all_cert")
_PARAMETER_PLACES = {"query": "parameters.query", "path_parameter": "parameters.path"}


@node_rule("misplaced-input", when=lambda node: "input" in node.by_key)
def misplaced_input(plan: NodePlan) -> Iterator[Report]:
    for entry in plan.lines("input"):
        if entry.source and (fault := _misplacement(plan, entry)):
            message, fix, meant = fault
            ready = entry.with_target(meant) if meant else None
            yield report_line(entry, "misplaced-input", message, f"Write {clip(meant)}." if meant else fix, ready)


def _misplacement(plan: NodePlan, entry: Entry) -> tuple[str, str, str | None] | None:
    target = entry.target
    place, dot, key = target.partition(".")
    shown = clip(target)
    if plan.role == PROVIDER:
        if not dot or place in _PLACES:
            return None
        near = _OTHER_PLACES.get(place) or next(iter(nearest(place, _PLACES, cutoff=0.7)), None)
        meant = f"{near}.{key}" if near else key if key.partition(".")[0] in _PLACES else f"body.{target}"
        return f"{shown} is a field of the body, because it starts with none of {', '.join(_PLACES)}", "", meant
    if plan.role in (TASK, EXTENSION) and target.startswith("input.body."):
        message = f"A target is already a key of the callee's body, so this arrives as input.body.{shown}"
        return message, "", target.removeprefix("input.body.")
    if plan.role == EXTENSION and target in ("*", "input.body") and not plan.text("extension").startswith("flow://"):
        message = f"Only a task takes a whole body: the graph gets this under the key '{target}'"
        return message, "Map each key on a line of its own, as in input[]=input.body.id -> id.", None
    if entry.place == "nowhere":
        message = f"Under for_each the nested target {shown} is not sent"
        return message, "Use a plain name as the target, or build the map under model and pass that.", None
    if entry.place == "header" and plan.dialect.task_headers and entry.field.lower() in ("x-graph-id", "x-node"):
        return f"{shown} is replaced, because the engine sets that header itself", "Use another name.", None
    if entry.place == "header" and plan.text("task") == HTTP_TASK:
        if secret_in(entry.written):
            return None  # the line's one finding is secret-literal
        return f"{shown} is a header of the task, and is not sent with the HTTP request", "", f"headers.{key}"
    if entry.place == "field" and plan.text("task") == HTTP_TASK and not plan.server:
        return _outside_the_request(target)
    if entry.place == "body" and plan.role == TASK and (lost := _mapped_before(plan, entry)):
        message = f"* replaces the whole body, so {clip(lost.target)} from above is not sent"
        return message, "Map to * once, on the first input[] line, and give each other value a name.", None
    return None


def _outside_the_request(target: str) -> tuple[str, str, str | None] | None:
    """The task ignores the fields that it does not know, and a Provider's targets are among them."""
    place, _, key = target.partition(".")
    if "{" in target or place.partition("[")[0] in _REQUEST_FIELDS or target == "parameters":
        return None
    if place == "parameters":
        place, _, key = key.partition(".")
        if place in ("query", "path"):
            return None
    near = _PARAMETER_PLACES.get(_OTHER_PLACES.get(place, place))
    meant = f"{near}.{key}".rstrip(".") if near else None
    fix = "Map to host, url, method, body, body.K, headers.K or parameters.query.K."
    return f"{HTTP_TASK} has no field {clip(target)}, so this is not sent", fix, meant


def _mapped_before(plan: NodePlan, whole: Entry) -> Entry | None:
    lines = plan.lines("input")
    return next((each for each in lines[: lines.index(whole)] if each.source and each.place in ("field", "body")), None)
