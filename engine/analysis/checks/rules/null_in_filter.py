"""A filter that compares a field with null."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import node_rule
from engine.language.null_filters import null_test
from engine.language.plan.node_plan import NodePlan
from engine.language.sources import Query


@node_rule("null-in-filter", when=lambda node: node.has_dollar)
def null_in_filter(plan: NodePlan) -> Iterator[Report]:
    for entry in plan.mappings:
        for read in entry.reads if "null" in entry.text else ():
            if isinstance(read.source, Query) and (test := null_test(read.path)):
                mended = entry.written.replace(test.written, test.instead, 1)
                ready = entry.holding(mended) if mended != entry.written and not null_test(mended) else None
                report = report_line(entry, "null-in-filter", test.message, test.fix, ready)
                # In 4.12, f:json and a mapping can store a null.
                yield report._replace(doubtful=plan.dialect.absent_source_keeps_target and not test.is_from_outside)
