"""An optional field that is collected under for_each, and then paired with another list by position."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import live_node_rule
from engine.analysis.checks.review import Review
from engine.base.errors import clip
from engine.language.plan import columns
from engine.language.plan.absences import is_optional
from engine.language.plan.node_plan import NodePlan
from engine.language.plan.uses import Line, uses_of


@live_node_rule("columns-out-of-step", when=lambda node: node.dictionaries and node.iterates)
def columns_out_of_step(review: Review, plan: NodePlan) -> Iterator[Report]:
    for position, entry in enumerate(plan.steps):
        line = Line(plan, position, entry)
        if entry.source is None or not (columns.skips_cells(line) and is_optional(line)):
            continue
        if use := columns.pairing_of(uses_of(review.graph_plan), line):
            message = (
                f"When an answer lacks {clip(entry.source.text)}, {columns.consequence(line)} "
                f"(in {use.line.entry.node}: {clip(use.line.entry.written)})"
            )
            filled = columns.filled_source(line)
            has_one_user = len(review.users.get(entry.node.lower(), ())) == 1  # the new source names the fetcher
            ready = entry.with_source(entry.source.text, filled) if filled and has_one_user else None
            yield report_line(entry, "columns-out-of-step", message, columns.fix_for(line), ready)
