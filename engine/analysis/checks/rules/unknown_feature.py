"""A Provider's feature that the workspace does not define, such as an [auth] table that is yet to be written."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import neighbour_rule
from engine.analysis.checks.review import Review
from engine.base.errors import clip
from engine.language.plan.http_lines import LOG_REQUEST, LOG_RESPONSE
from engine.language.plan.node_plan import NodePlan


@neighbour_rule("unknown-feature", when=lambda node: "feature" in node.by_key)
def unknown_feature(review: Review, plan: NodePlan) -> Iterator[Report]:
    not_needed = {LOG_REQUEST, LOG_RESPONSE, *(entry.text.strip() for entry in plan.lines("optional"))}
    for entry in plan.lines("feature"):
        if (name := entry.text.strip()) not in not_needed and not review.environment.has_feature(name):
            message = f"This workspace has no feature {clip(name)}, so the call would go without it"
            fix = f"Define it in minigraph.toml, as [auth.{clip(name)}] or under [features]. See help signing-in."
            yield report_line(entry, "unknown-feature", message, fix)
