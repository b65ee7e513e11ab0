"""A root that requires a webhook's signature, in a way that would refuse every caller."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report
from engine.analysis.checks.registry import graph_rule
from engine.analysis.checks.review import Review
from engine.analysis.tool_marks import MARK, mark_of
from engine.base.errors import Problem
from engine.language.webhooks import NO_TOOL, signature_rule


@graph_rule("bad-signature-rule", "no-signature-key")
def webhook_signature(review: Review) -> Iterator[Report]:
    if (rule := signature_rule(review.graph)) is None:
        return
    root = review.graph.node("root").alias
    if isinstance(rule, Problem):
        yield Report("bad-signature-rule", root, rule.message, rule.fix)
    elif mark_of(review.graph) is not None:
        yield Report("bad-signature-rule", root, NO_TOOL, f"Remove {MARK} from root.")
    elif not any(map(review.environment.setting, rule.secret_names)):
        names = " or ".join(rule.secret_names)
        fix = f"Ask the workspace's owner to set {names}, and to list it under [secrets] env in minigraph.toml."
        yield Report("no-signature-key", root, f"{names} has no value here, so every request would be refused", fix)
