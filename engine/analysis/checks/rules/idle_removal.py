"""The idiom that deletes a key in 4.11, where it does nothing."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import node_rule
from engine.base.errors import clip
from engine.language.plan.absences import NULL_IDIOM
from engine.language.plan.node_plan import NodePlan


@node_rule("bad-source", when=lambda node: node.dialect.absent_source_keeps_target)
def idle_removal(plan: NodePlan) -> Iterator[Report]:
    for entry in plan.mappings:
        is_null = entry.source is not None and entry.source.text == NULL_IDIOM
        if is_null and entry.key in ("mapping", "statement") and entry.when_absent == "keep":
            message = f"{NULL_IDIOM} has no value, so {clip(entry.target)} stays as it is: only a model key is removed"
            yield report_line(entry, "bad-source", message, "To delete a key, map f:removeKey(MAP, text(KEY)) -> MAP.")
