"""A line of a Provider or a Dictionary that shapes the request or reads the answer, and is faulty or idle."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import node_rule
from engine.base.errors import clip
from engine.base.suggest import did_you_mean
from engine.base.text_forms import text_form
from engine.language.plan.entry import script_line
from engine.language.plan.http_lines import BAD_PROPERTY, is_on
from engine.language.plan.node_plan import DICTIONARY, PROVIDER, NodePlan
from engine.runtime.http import METHODS_WITH_BODY

_LISTS = ("style", "clear", "response_header")


@node_rule(
    "bad-request-property",
    "ignored-property",
    "misplaced-input",
    when=lambda node: node.role in (PROVIDER, DICTIONARY),
    hides_the_walk=["bad-request-property"],
)
def bad_request_property(plan: NodePlan) -> Iterator[Report]:
    for entry in plan.entries:
        if entry.refusal and entry.refusal.code == BAD_PROPERTY:
            yield report_line(entry, "bad-request-property", entry.refusal.message, entry.refusal.fix)
    yield from _lists_without_brackets(plan)
    if plan.role == PROVIDER:
        yield from _idle_styles(plan)
        yield from _unsent_body(plan)


def _lists_without_brackets(plan: NodePlan) -> Iterator[Report]:
    for key in _LISTS:
        if key in plan.by_key and type(value := plan.properties[key]) is not list:
            text = text_form(value)
            if key != "style" or ":" in text:  # otherwise it is the author's own note, such as style=REST
                message, fix = f"{key} has no [], so it has no effect", f"Write {key}[]= before each entry."
                line = script_line(key, text, listed=False)
                yield Report("ignored-property", plan.alias, message, fix, line, script_line(key, text))


def _idle_styles(plan: NodePlan) -> Iterator[Report]:
    """A field of the body is not judged: it may be a key of a map that is sent whole."""
    targets = {entry.target.lower() if entry.place == "header" else entry.target for entry in plan.mappings}
    for entry in plan.lines("style"):
        if entry.style and "." in entry.target and not entry.target.startswith("body.") and entry.target not in targets:
            message = f"No input[] line has the target {clip(entry.target)}, so this style has no effect"
            yield report_line(entry, "ignored-property", message, did_you_mean(entry.target, targets, "Remove it."))


def _unsent_body(plan: NodePlan) -> Iterator[Report]:
    """Graphs map fields on a GET and mean nothing by it, so there only `clear[]` counts."""
    method = plan.text("method")
    if method in METHODS_WITH_BODY or is_on(plan, "send_body"):
        return
    places = ("cleared", "body", "field") if method == "DELETE" else ("cleared",)
    if entry := next((entry for entry in plan.mappings if entry.place in places), None):
        message = f"A {clip(method)} has no body unless the Provider asks for one, so this is not sent"
        yield report_line(entry, "misplaced-input", message, "Add send_body=true, or remove this line.")
