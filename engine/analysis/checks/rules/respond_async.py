"""A property that was meant to be `prefer=respond-async` on root. Without that, a crash loses a webhook's job."""

import re
from collections.abc import Iterator

from engine.analysis.checks.clues import one_edit_apart
from engine.analysis.checks.finding import Report
from engine.analysis.checks.registry import neighbour_rule
from engine.analysis.checks.review import Review
from engine.language.plan.node_plan import NodePlan
from engine.language.preference import PREFER, RESPOND_ASYNC, asks_for_background

_LINE = f"{PREFER}={RESPOND_ASYNC}"
_SWITCHES = ("background", "respond_async", "respond-async")
_LIKE_THE_VALUE = re.compile(r"(respond?.?)?asyn?ch?|background", re.I)


def _is_like_the_key(key: str) -> bool:
    return key.lower() in _SWITCHES or one_edit_apart(key.lower(), PREFER)


@neighbour_rule("ignored-property", when=lambda node: any(map(_is_like_the_key, node.properties)))
def respond_async(review: Review, plan: NodePlan) -> Iterator[Report]:
    if asks_for_background(plan.node):
        return
    for key in filter(_is_like_the_key, plan.properties):
        text, is_switch = plan.node.text(key), key.lower() in _SWITCHES
        is_meant = text.lower() == "true" if is_switch else _LIKE_THE_VALUE.fullmatch(text)
        if not is_meant or (plan.alias, key) in review.graph_plan.read_heads:  # then it is the author's data
            continue
        message, line = f"Nothing reads the property '{key}', so callers wait for the run", f"{key}={text}"
        fix = f"To answer 202 and run in the background, give root {_LINE}."
        if plan.key == "root":
            yield Report("ignored-property", plan.alias, message, fix, line, _LINE, doubtful=is_switch)
        elif text.lower() == RESPOND_ASYNC:
            yield Report("ignored-property", plan.alias, message, fix, line)
