"""What Mercury would ignore or lack, where the owner wants every graph to run there as it does here."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report
from engine.analysis.checks.registry import graph_rule
from engine.analysis.checks.review import Review
from engine.analysis.portability import uses_in


@graph_rule("not-portable")
def beyond_mercury(review: Review) -> Iterator[Report]:
    for plan in review.focus if review.environment.portable else ():
        for use in uses_in(plan):
            yield Report("not-portable", use.node, use.message, use.extension.fix, use.line)
