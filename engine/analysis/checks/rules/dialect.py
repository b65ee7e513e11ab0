"""A graph whose dialect is not the one that it was written for, or is left to chance."""

from collections.abc import Iterator

from engine.analysis.checks.dialect_reports import differences_message, newer_report, unknown_dialect_report, unsilenced
from engine.analysis.checks.finding import Report
from engine.analysis.checks.registry import graph_rule
from engine.analysis.checks.review import Review
from engine.analysis.dialects.newer import newer_in_graph
from engine.analysis.dialects.sighting import property_line
from engine.analysis.dialects.survey import differing_lines
from engine.language.dialects import DIALECTS, MERCURY_4_11, MERCURY_4_12
from engine.language.plan.graph_plan import DIALECT_KEY


@graph_rule("needs-dialect", "dialect-ignored")
def newer_than_the_graph(review: Review) -> Iterator[Report]:
    if review.graph_plan.dialect is not MERCURY_4_11:
        return
    change, nodes = review.change, review.nodes
    keys = nodes if change is None or "root" in change.written else sorted(change.written & nodes.keys())
    found = newer_in_graph(review.graph_plan, map(nodes.__getitem__, keys))
    if found := unsilenced(found, review.graph_plan, "dialect-ignored"):
        root = nodes.get("root")
        yield newer_report(found)._replace(
            node=root.alias if root else "root",
            line=property_line(root, DIALECT_KEY) if root and DIALECT_KEY in root.properties else "",
            replacement=f"{DIALECT_KEY}={MERCURY_4_12.name}",
            awaits="" if root else "root",  # which may yet name 4.12
        )


@graph_rule("unknown-dialect")
def unknown_dialect(review: Review) -> Iterator[Report]:
    if report := unknown_dialect_report(review.graph_plan):
        yield report


@graph_rule("dialect-differs")
def dialect_differs(review: Review) -> Iterator[Report]:
    """Only for a whole graph: after an edit it would repeat itself with every line."""
    graph_plan, root = review.graph_plan, review.nodes.get("root")
    if review.drafting or root is None or graph_plan.named_dialect:
        return
    found = differing_lines(graph_plan, review.environment.deployed, review.data)
    if graph_plan.dialect is MERCURY_4_11:  # the finding above has these
        found = [each for each in found if each.feature is None]
    if found := unsilenced(found, graph_plan, "dialect-differs"):
        name = graph_plan.dialect.name
        other = next(each for each in DIALECTS if each != name)
        message = f"The graph names no dialect, so here it runs as Mercury {name}. These lines differ in {other}:"
        fix = f"Add mercury={name} to root to keep their meaning, or go through them and add mercury={other}."
        ready = None if DIALECT_KEY in root.properties else f"{DIALECT_KEY}={name}"
        yield Report("dialect-differs", root.alias, message + differences_message(found), fix, replacement=ready)
