"""Running the rules, on a whole graph or on what one edit touched."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from engine.analysis.checks import rules
from engine.analysis.checks.change import Change
from engine.analysis.checks.echoes import one_for_each_cause, one_for_each_line
from engine.analysis.checks.environment import Environment
from engine.analysis.checks.facts import Facts
from engine.analysis.checks.finding import Finding, Report
from engine.analysis.checks.review import Review
from engine.language.model import Graph


def check_graph(graph: Graph, environment: Environment) -> list[Finding]:
    """Every finding: errors, then warnings, then hints."""
    with _collector_paused():
        reports = _reports(Review(graph, environment))
    return list(map(Finding.of_report, one_for_each_cause(reports)))


def new_findings(before: Graph, after: Graph, environment: Environment) -> list[Finding]:
    """The findings that one edit brought, without those that merely say the draft is unfinished."""
    with _collector_paused():
        review = Review(after, environment, Change.between(before, after))
        reports = _reports(review)
        if maybe_old := [report for report in reports if _was_possible(report, before)]:
            known = set(map(_identity, _reports(review.of_earlier(before, maybe_old))))
            reports = [report for report in reports if _identity(report) not in known]
    return list(map(Finding.of_report, one_for_each_cause(reports)))


def _was_possible(report: Report, before: Graph) -> bool:
    """A fork and a meeting point each take two connections, which is far cheaper to see than the earlier flow."""
    if report.code == "next-fans-out":
        return len(before.successors.get(report.node.lower(), ())) > 1
    if report.code == "missing-join":
        return len(before.predecessors.get(report.node.lower(), ())) > 1
    return True


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Most of what a check makes is kept, so collections during it free little and rescan a growing heap."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _reports(review: Review) -> list[Report]:
    """The reports of the rules on the whole graph, and of the other rules on the nodes in focus."""
    reports = [report for rule in rules.ON_GRAPH for report in rule(review)]
    for facts in review.focus:
        reports += _own_reports(facts)
        for rule in rules.on_node(facts):
            reports += rule(review, facts)
    reports = [report for report in reports if not _is_ignored(review, report)]
    if review.asks_for(*rules.OF_THE_WALK) and _walk_is_worth_following(review, reports):
        reports += _walk_reports(review, skill_is_missing=any(report.code == "missing-skill" for report in reports))
    shown = (report for report in reports if review.shows(report.awaits) and not _is_ignored(review, report))
    return one_for_each_line(shown)


def _walk_reports(review: Review, skill_is_missing: bool) -> list[Report]:
    flow = review.flow
    reports = [] if flow.unpredictable else [report for rule in rules.ON_FLOW for report in rule(review)]
    if skill_is_missing:  # the warnings would be its echoes, but it must not let a graph that stalls be deployed
        return [] if review.drafting else [report for report in reports if report.severity == "error"]
    for facts in review.focus:
        if facts.key in flow.rank:
            for rule in rules.on_live_node(facts):
                reports += rule(review, facts)
    return reports


def _own_reports(facts: Facts) -> list[Report]:
    if facts.reports is None:
        facts.reports = [report for rule in rules.on_facts(facts) for report in rule(facts)]
    return facts.reports


def _walk_is_worth_following(review: Review, reports: list[Report]) -> bool:
    """False while a mistake in a node leaves open where the walk would go or what it would write."""
    if review.change is not None:
        if not review.change.moves_the_walk(review.graph, review.facts):
            return False
        every = review.facts.values()
        if not review.facts.keys() >= set().union(*[facts.mentioned for facts in every if facts.mentions]):
            return False
        reports = reports + [report for facts in every if facts.reports != [] for report in _own_reports(facts)]
    return not any(report.code in rules.BREAKING for report in reports)


def _is_ignored(review: Review, report: Report) -> bool:
    facts = review.facts.get(report.node.lower())
    return facts is not None and report.code in facts.ignored and report.severity != "error"


def _identity(report: Report) -> tuple[str, str, str]:
    by_message = not report.line and report.code not in rules.ONCE_FOR_A_NODE
    return report.code, report.node.lower(), report.message if by_message else report.line
