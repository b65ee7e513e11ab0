"""A line of `pages`, `items`, `retries`, `rate`, `cache` or `settle` that may not do what its author meant."""

import re
from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import neighbour_rule
from engine.analysis.checks.review import Review
from engine.analysis.shape import Shape
from engine.base.errors import Problem
from engine.base.suggest import nearest
from engine.base.text_forms import text_form
from engine.language.model import FETCHER
from engine.language.paging import FORMS, parse_pages
from engine.language.plan.call_policy import PROVIDER_KEYS, SETTLE, Remark, has_policy, is_fatal, policy_of
from engine.language.plan.entry import script_line
from engine.language.plan.graph_plan import DIALECT_KEY
from engine.language.plan.node_plan import DICTIONARY, NodePlan
from engine.language.plan.skills import CALLING_SKILLS

_FLAGS = {"yes": "true", "on": "true", "1": "true", "no": "false", "off": "false", "0": "false", "none": "false"}


@neighbour_rule(
    "bad-pages",
    "idle-call-property",
    "call-property-acts",
    when=lambda node: has_policy(node.by_key),
)
def call_policy(review: Review, plan: NodePlan) -> Iterator[Report]:
    remarks = policy_of(plan, review.graph_plan).remarks
    if not remarks and not review.graph.root_text(DIALECT_KEY):
        yield _may_be_a_note(plan)
    for remark in remarks:
        entry, problem = remark.entry, remark.problem
        code = "bad-pages" if is_fatal(remark) else "idle-call-property"
        meant = _meant(remark)
        report = report_line(entry, code, problem.message, problem.fix, meant and entry.holding(meant))
        yield report._replace(doubtful=remark.is_read)


def _may_be_a_note(plan: NodePlan) -> Report:
    """A graph that names no dialect may be older than these properties."""
    entries = [entry for key in (*PROVIDER_KEYS, SETTLE) for entry in plan.lines(key)]
    message = (
        f"Mercury and our first release take {', '.join(entry.key for entry in entries)} for data, but here it acts"
    )
    fix = "If it is only a note, give it another name. Otherwise name the dialect on root, which ends this hint."
    return report_line(entries[0], "call-property-acts", message, fix)


def _has_providers_key(node: Shape) -> bool:
    return any(key in PROVIDER_KEYS for key in node.properties) and node.role in (DICTIONARY, *CALLING_SKILLS)


@neighbour_rule("idle-call-property", when=_has_providers_key)
def misplaced_policy(review: Review, plan: NodePlan) -> Iterator[Report]:
    for key in PROVIDER_KEYS:
        if key in plan.properties and (plan.alias, key) not in review.graph_plan.read_heads:
            fix = "Move it to the Provider node."
            if plan.role not in (DICTIONARY, FETCHER):
                fix = "Remove it, or make the call with a fetcher and put it on the Provider. See help failures."
            line = script_line(key, text_form(plan.properties[key]), listed=False)
            yield Report("idle-call-property", plan.alias, f"{key} acts only on a Provider", fix, line)


def _meant(remark: Remark) -> str | None:
    """The value that was surely meant, if there is one."""
    key, text = remark.entry.key, remark.entry.written.strip()
    if remark.is_read or "${" in text:
        return None
    if key in ("cache", "settle"):
        return _FLAGS.get(text.lower())
    if key == "rate" and (match := re.fullmatch(r"([1-9][0-9]{0,5}) +per +(second|minute|hour)", text)):
        return f"{match[1]}/{match[2][0]}"
    word, space, rest = text.partition(" ")
    if key != "pages" or not (forms := nearest(word.lower(), FORMS)):
        return None
    try:
        parse_pages(line := forms[0] + space + rest)
    except Problem:
        return None
    return line
