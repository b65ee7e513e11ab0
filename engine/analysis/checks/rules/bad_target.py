"""A target that its list may not write."""

import re
from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import neighbour_rule
from engine.analysis.checks.review import Review
from engine.base.errors import Problem
from engine.language.mappings import target_problem
from engine.language.model import NAME, RESERVED_NAMES
from engine.language.paths import require_path
from engine.language.plan.entry import Entry
from engine.language.plan.keys import NAMESPACES
from engine.language.plan.mapping_lines import refusal_of
from engine.language.plan.node_plan import DICTIONARY, NodePlan

_PLAIN_MODEL_KEY = re.compile(r"model\.[\w-]+")


@neighbour_rule("bad-target", when=lambda node: node.mappings)
def bad_target(review: Review, plan: NodePlan) -> Iterator[Report]:
    for entry in plan.mappings:
        target = entry.target
        if entry.refusal is None and _PLAIN_MODEL_KEY.fullmatch(target):
            continue  # every list may write there
        try:
            _judge_target(review, plan, entry)
        except Problem as problem:
            owner, dot, _ = target.partition(".")
            creatable = dot and NAME.fullmatch(owner) and owner.lower() not in {*RESERVED_NAMES, "body", "header"}
            awaits = (
                owner
                if creatable and entry.key in ("mapping", "statement") and owner.lower() not in review.nodes
                else ""
            )
            meant = _meant_target(review, plan, entry)
            fix = problem.fix
            if plan.role == DICTIONARY and target.startswith("output."):
                fix = "Write to result.KEY here, and add output[]=result.KEY -> output.body.KEY to the fetcher."
            message = f"{problem.message}, so the run fails"
            yield report_line(entry, "bad-target", message, fix, meant and entry.with_target(meant), awaits)


def _judge_target(review: Review, plan: NodePlan, entry: Entry) -> None:
    if refusal := refusal_of(entry, review.nodes):
        raise refusal.again()
    if entry.place not in ("header", "query"):  # whose names are not paths
        require_path(entry.target)


def _meant_target(review: Review, plan: NodePlan, entry: Entry) -> str | None:
    target = entry.target
    if target == "output" and plan.role != DICTIONARY and entry.key != "for_each":
        return "output.body"
    if not NAME.fullmatch(target) or target in NAMESPACES or target in RESERVED_NAMES:
        return None
    meant = f"model.{target}" if entry.key == "for_each" else f"result.{target}" if plan.role == DICTIONARY else None
    if meant is None and review.data.reads.meeting(("model", target)):
        meant = f"model.{target}"
    meant = meant or ("output.body" if target == "body" else f"output.body.{target}")
    return None if target_problem(meant, ()) and plan.role != DICTIONARY else meant
