"""Running the rules, and keeping causes while dropping their echoes."""

from collections import Counter
from collections.abc import Iterable

from engine.checks import rules
from engine.checks.environment import Environment
from engine.checks.facts import Facts
from engine.checks.finding import SEVERITIES, Finding, Report, rule_table
from engine.checks.review import Review
from engine.graph.model import Graph


def check_graph(graph: Graph, environment: Environment) -> list[Finding]:
    """Every finding: errors, then warnings, then hints."""
    review = Review(graph, environment)
    return list(map(Finding.of_report, _reports(review, review.facts)))


def new_findings(before: Graph, after: Graph, environment: Environment) -> list[Finding]:
    """The findings that one edit brought, without those that merely say the draft is unfinished."""
    changed = {key for key, node in after.nodes.items() if before.nodes.get(key) is not node}
    deleted = before.nodes.keys() - after.nodes.keys()
    review = Review(after, environment, deleted=deleted)
    focus = _affected(review, changed | deleted)
    if len(after.connections) != len(before.connections):
        focus.update(key for link in after.connections.keys() ^ before.connections.keys() for key in link)
    reports = _reports(review, focus)
    if reports:
        known = set(map(_identity, _reports(Review(before, environment, deleted=()), focus)))
        reports = [report for report in reports if _identity(report) not in known]
    return list(map(Finding.of_report, reports))


def _affected(review: Review, edited: set[str]) -> set[str]:
    """The edited nodes, those that name them, and the Dictionaries and Providers that any of them uses."""
    focus = edited | {key for key, facts in review.facts.items() if not edited.isdisjoint(facts.names)}
    for _ in ("dictionaries", "providers"):
        focus |= {key for user in focus if user in review.facts for key in review.facts[user].uses}
    return focus


def _reports(review: Review, keys: Iterable[str]) -> list[Report]:
    """The reports of the rules on the whole graph, and of the other rules on these nodes."""
    focus = [review.facts[key] for key in sorted(keys) if key in review.facts]
    reports = [report for rule in rules.ON_GRAPH for report in rule(review)]
    for facts in focus:
        reports += _own_reports(facts)
        for rule in rules.ON_NODE:
            reports += rule(review, facts)
    reports = [report for report in reports if not _is_ignored(review, report)]
    if _walk_is_knowable(review, reports):
        if not review.flow.unpredictable:
            reports += (report for rule in rules.ON_FLOW for report in rule(review))
        for facts in focus:
            if facts.key in review.flow.rank:
                for rule in rules.ON_LIVE_NODE:
                    reports += rule(review, facts)
    shown = (report for report in reports if review.shows(report.awaits) and not _is_ignored(review, report))
    return _one_for_each_line(shown)


def _own_reports(facts: Facts) -> tuple[Report, ...]:
    if facts.reports is None:
        facts.reports = tuple(report for rule in rules.ON_FACTS for report in rule(facts))
        facts.broken = any(report.code in rules.BREAKING for report in facts.reports)
    return facts.reports


def _walk_is_knowable(review: Review, reports: list[Report]) -> bool:
    """False while a mistake in a node leaves open where the walk would go or what it would write."""
    if any(report.code in rules.BREAKING for report in reports):
        return False
    if review.drafting:  # `reports` then covers only part of the graph
        names = review.facts.keys()
        for facts in review.facts.values():
            if (_own_reports(facts) and facts.broken) or not facts.mentioned <= names:
                return False
    return True


def _is_ignored(review: Review, report: Report) -> bool:
    facts = review.facts.get(report.node.lower())
    return facts is not None and report.code in facts.ignored and rule_table()[report.code].severity != "error"


def _one_for_each_line(reports: Iterable[Report]) -> list[Report]:
    table = rule_table()
    ranked = sorted(dict.fromkeys(reports), key=lambda report: table[report.code].rank)
    faults = Counter((report.code, report.node, report.line) for report in ranked)
    kept: dict[tuple[str, str], Report] = {}
    for report in ranked:
        # A replacement mends one fault, so it is not offered for a line that has another of the same kind.
        several = report.line and faults[report.code, report.node, report.line] > 1
        kept.setdefault(
            (report.node, report.line or report.message), report._replace(replacement=None) if several else report
        )
    return sorted(kept.values(), key=lambda report: SEVERITIES.index(table[report.code].severity))


def _identity(report: Report) -> tuple[str, str, str]:
    by_message = not report.line and report.code not in rules.ONCE_FOR_A_NODE
    return report.code, report.node.lower(), report.message if by_message else report.line
