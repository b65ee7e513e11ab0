"""A `deadline` that cannot hold, here or in a graph that this one waits for."""

import re
from collections.abc import Iterator

from engine.analysis.checks.clues import one_edit_apart
from engine.analysis.checks.finding import Report
from engine.analysis.checks.own_data import keeping_as_data
from engine.analysis.checks.registry import neighbour_rule
from engine.analysis.checks.review import Review
from engine.base.errors import clip
from engine.language.model import EXTENSION, Graph
from engine.language.numbers import parse_duration
from engine.language.plan.node_plan import NodePlan
from engine.language.plan.skills import CALLING_SKILLS
from engine.language.settings import fill_settings
from engine.language.timing import DEADLINE, DURATION, duration_ms, duration_text
from engine.runtime.deadlines import DEFAULT_TTL_MS

_AMOUNT = re.compile(r"-?([0-9][0-9. ]*[A-Za-z]*){0,3}")  # or no text, which a missing setting leaves


@neighbour_rule("bad-deadline", "ignored-property", when=lambda node: any(map(_is_like_deadline, node.properties)))
def bad_deadline(review: Review, plan: NodePlan) -> Iterator[Report]:
    key = next(filter(_is_like_deadline, sorted(plan.properties, key=lambda key: key != DEADLINE)))
    text, line = _filled(review, plan.node.text(key)), f"{key}={plan.node.text(key)}"
    ms, limit_ms = duration_ms(text), review.environment.limits.ttl_ms
    is_the_one, as_data = plan.key == "root" and key == DEADLINE, keeping_as_data(plan, key)
    if is_the_one and ms is not None:
        if ms > limit_ms:
            message = (
                f"The deadline of {text} is above the owner's limit of {duration_text(limit_ms)} ([limits] ttl_ms)"
            )
            fix = f"Shorten it, or set ttl_ms = {ms} under [limits] in minigraph.toml."
            fixes = (as_data, fix) if review.graph_plan.is_read(plan.alias, key) else (fix, as_data)
            yield Report("bad-deadline", plan.alias, message, " ".join(fixes), line)
        elif (plan.alias, key) in review.graph_plan.read_heads:
            message = f"{plan.alias}.{key} is read as data, but it also ends every run after {text}"
            fix = f"{as_data} If it is the deadline, read model.ttl, which has it in milliseconds."
            yield Report("bad-deadline", plan.alias, message, fix, line, harmless=True)
    elif review.graph_plan.is_read(plan.alias, key):
        return  # it is the author's data
    elif is_the_one:
        message = f"'{clip(text)}' is not a duration, so a run has {duration_text(DEFAULT_TTL_MS)}"
        fix = f"Write {DURATION}, such as deadline=10m. {as_data}"
        is_words = len(text) > 20 or not _AMOUNT.fullmatch(text)
        yield Report("bad-deadline", plan.alias, message, fix, line, harmless=is_words)
    elif ms is not None and plan.key == "root":
        message = f"Nothing reads the property '{key}', so it has no effect"
        yield Report("ignored-property", plan.alias, message, "Did you mean deadline?", line, f"{DEADLINE}={text}")
    elif ms is not None and key == DEADLINE and plan.node.skill:
        fix = "Move it to root." + (f" For this node's calls, write ttl={text}." if plan.role in CALLING_SKILLS else "")
        yield Report("ignored-property", plan.alias, "Only root has a deadline, so this has no effect", fix, line)


@neighbour_rule("deadline-cut", when=lambda node: node.role == EXTENSION)
def deadline_cut(review: Review, plan: NodePlan) -> Iterator[Report]:
    for call in plan.calls:
        callee = review.environment.deployed(call.target) if call.kind == "graph" and not plan.is_async else None
        wanted_ms = _deadline_ms(review, callee) if callee else None
        given_ms = _deadline_ms(review, review.graph) or DEFAULT_TTL_MS
        # A ttl on the node says that the author means to wait less.
        if wanted_ms is not None and wanted_ms > given_ms and parse_duration(plan.text("ttl")) is None:
            wanted, given = duration_text(wanted_ms), duration_text(given_ms)
            message = f"{clip(call.target)} has a deadline of {wanted}, but ends when this graph does, after {given}"
            fix = f"Give root deadline={wanted} or more. If less will do, say how much with ttl= on this node."
            yield Report("deadline-cut", plan.alias, message, fix, plan.lines("extension")[0].line)


def _is_like_deadline(key: str) -> bool:
    return one_edit_apart(key.lower(), DEADLINE)


def _deadline_ms(review: Review, graph: Graph) -> int | None:
    return duration_ms(_filled(review, graph.root_text(DEADLINE)))


def _filled(review: Review, text: str) -> str:
    return fill_settings(text, review.environment.setting).strip()
