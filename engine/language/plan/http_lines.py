"""Lowering what a Provider says of its request beyond `input[]`, and what a Dictionary reads beside the body."""

from engine.base.errors import Problem, clip
from engine.language.mappings import split_mapping, target_problem
from engine.language.paths import require_path
from engine.language.plan.entry import Entry
from engine.language.plan.keys import keys_of
from engine.language.plan.node_plan import Form, NodePlan
from engine.language.plan.reads import source_reads
from engine.language.sources import parse_key
from engine.language.styles import parse_style

BAD_PROPERTY = "bad-request-property"
EVERY_HEADER = "*"
LOG_REQUEST = "log-request-headers"  # the two features that every workspace has
LOG_RESPONSE = "log-response-headers"


def is_on(plan: NodePlan, key: str) -> bool:
    """Whether a property of the form FLAG is true."""
    return plan.text(key).lower() == "true"


def answer_head_lines(dictionary: NodePlan) -> list[Entry]:
    """The lines that read the status and the headers of an answer. A header's name is in `field`."""
    return [*dictionary.lines("response_status"), *dictionary.lines("response_header")]


def _flag(entry: Entry, plan: NodePlan) -> None:
    if entry.text.strip().lower() not in ("true", "false"):
        entry.refusal = Problem(BAD_PROPERTY, f"{entry.key} cannot be '{clip(entry.text)}'", "Write true or false.")


def _style(entry: Entry, plan: NodePlan) -> None:
    try:
        entry.target, entry.style = parse_style(entry.text)
    except Problem as problem:
        entry.refusal = problem.again()


def _cleared(entry: Entry, plan: NodePlan) -> None:
    """A source, as on the left of a Provider's `input[]`, that gives the path of a field or a list of such paths."""
    if not entry.text.strip() or "->" in entry.text:
        fix = "Write clear[]=text(FIELD), or the name of a parameter that holds a list of fields."
        entry.refusal = Problem(BAD_PROPERTY, "clear[] takes a source, and no target", fix)
        return
    entry.source, entry.target, entry.place = parse_key(entry.text.strip()), "body", "cleared"
    entry.reads = source_reads(entry.source)


def _response_status(entry: Entry, plan: NodePlan) -> None:
    _write_to(entry, entry.text.strip(), "response_status=result.status")


def _response_header(entry: Entry, plan: NodePlan) -> None:
    example = "response_header[]=etag -> result.etag"
    try:
        name, target = split_mapping(entry.text)
    except Problem as problem:
        entry.refusal = Problem(BAD_PROPERTY, problem.message, f"Write it like {example}.")
    else:
        entry.field = name.lower()
        _write_to(entry, target, example)


def _write_to(entry: Entry, target: str, example: str) -> None:
    try:
        if not target.startswith(("result.", "model.")):
            raise Problem(BAD_PROPERTY, f"A Dictionary cannot write '{clip(target)}'")
        require_path(target)
        if target.startswith("model.") and (problem := target_problem(target, ())):
            raise problem
    except Problem as problem:
        entry.refusal = Problem(BAD_PROPERTY, problem.message, f"Write to result.KEY or model.KEY, as in {example}.")
    else:
        entry.target, entry.writes = target, keys_of(target)


FLAG = Form("flag", _flag)
STYLE = Form("style", _style)
CLEARED = Form("provider source", _cleared)
RESPONSE_STATUS = Form("response status", _response_status)
RESPONSE_HEADER = Form("response header", _response_header)
