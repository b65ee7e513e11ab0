"""An error in a node that no run can reach or use harms no run, so it is only a warning."""

from engine.analysis.checks.finding import Report
from engine.analysis.checks.registry import HIDING_THE_WALK
from engine.analysis.checks.review import Review
from engine.analysis.flow.control import every_way_through
from engine.analysis.flow.digraph import reachable


def excuse_idle_nodes(review: Review, of_graph: list[Report], of_nodes: list[Report]) -> list[Report]:
    """`of_nodes`, with such errors marked. A draft in the making keeps them: its node may be connected next."""
    if review.drafting or not any(report.severity == "error" for report in of_nodes):
        return of_nodes
    nodes = review.nodes
    live = reachable(every_way_through(review.graph_plan).order, lambda key: filter(nodes.get, nodes[key].uses))
    used = {*live, "end"}
    # While it is open where the walk goes, a node may only seem idle.
    unclear = [*of_graph, *(report for report in of_nodes if report.node.lower() in used)]
    if any(report.code in HIDING_THE_WALK or report.code == "missing-skill" for report in unclear):
        return of_nodes
    refused = review.kept.get("refused before a run", ())

    def is_harmless(report: Report) -> bool:
        key = report.node.lower()
        return report.severity == "error" and key not in used and (report.code, key) not in refused

    return [_excused(report) if is_harmless(report) else report for report in of_nodes]


def _excused(report: Report) -> Report:
    message = f"{report.message.rstrip('.')}. No run reaches or uses {report.node}, so this does no harm yet"
    return report._replace(message=message, harmless=True)
