"""Running the rules, on a whole graph or on what one edit touched."""

from collections import Counter
from itertools import chain
from operator import itemgetter

from engine.analysis.checks import rules
from engine.analysis.checks.change import Change
from engine.analysis.checks.duplicates import one_for_each_cause, one_for_each_line
from engine.analysis.checks.environment import Environment
from engine.analysis.checks.finding import Finding, Report
from engine.analysis.checks.idle_nodes import excuse_idle_nodes
from engine.analysis.checks.registry import (
    HIDING_THE_WALK,
    ONCE_FOR_A_NODE,
    flow_rule,
    graph_rule,
    live_node_rule,
    load_rules,
    neighbour_rule,
    node_rule,
)
from engine.analysis.checks.review import Review
from engine.analysis.dialects.newer import newer_lines
from engine.analysis.shape import shape_of
from engine.language.dialects import MERCURY_4_11
from engine.language.model import Graph
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.ignoring import ignored_codes
from engine.language.plan.node_plan import NodePlan


def check_graph(graph: Graph, environment: Environment) -> list[Finding]:
    """Every finding: errors, then warnings, then hints."""
    reports = _reports(Review(GraphPlan(graph, environment.context), environment))
    return list(map(Finding.of_report, one_for_each_cause(reports)))


def new_findings(before: Graph, after: Graph, environment: Environment) -> list[Finding]:
    """The findings that one edit brought, without those that merely say the draft is unfinished."""
    graph_plan, change = GraphPlan(after, environment.context), Change.between(before, after)
    if graph_plan.dialect is not GraphPlan(before, environment.context).dialect:  # every line may mean something new
        change = change._replace(written=set(after.nodes))
    review = Review(graph_plan, environment, change)
    reports = _reports(review)
    if maybe_old := _possible_in(before, reports):
        known = set(map(_identity, _reports(review.of_earlier(before, maybe_old))))
        reports = [report for report in reports if _identity(report) not in known]
    return list(map(Finding.of_report, one_for_each_cause(reports)))


def _possible_in(before: Graph, reports: list[Report]) -> list[Report]:
    """A fork and a meeting point each take two connections, which is far cheaper to see than the earlier flow."""
    for code, end in (("next-fans-out", itemgetter(0)), ("missing-join", itemgetter(1))):
        if any(report.code == code for report in reports):
            connections = Counter(map(end, before.connections))
            reports = [report for report in reports if report.code != code or connections[report.node.lower()] > 1]
    return reports


def _reports(review: Review) -> list[Report]:
    """The reports of the rules on the whole graph, and of the other rules on the nodes in focus."""
    load_rules(rules.__name__)
    reports = [report for rule in graph_rule.all for report in rule.check(review)]
    of_nodes: list[Report] = []
    for plan in review.focus:
        of_nodes += _own_reports(plan)
        for rule in neighbour_rule.for_shape(shape_of(plan)):
            of_nodes += rule(review, plan)
    reports += excuse_idle_nodes(review, reports, of_nodes)
    if review.environment.portable:
        reports = [report._replace(forbidden=report.code == "not-portable") for report in reports]
    reports = [report for report in reports if not _is_ignored(review, report)]
    if review.asks_for(*flow_rule.codes, *live_node_rule.codes) and _walk_is_worth_following(review, reports):
        reports += _walk_reports(review, skill_is_missing=any(report.code == "missing-skill" for report in reports))
    shown = (report for report in reports if review.shows(report.awaits) and not _is_ignored(review, report))
    return one_for_each_line(report for report in shown if not _is_the_dialects_fault(review, report))


def _walk_reports(review: Review, skill_is_missing: bool) -> list[Report]:
    flow = review.flow
    reports = [] if flow.unpredictable else [report for rule in flow_rule.all for report in rule.check(review)]
    if skill_is_missing:  # the warnings would only follow from it, but it must not let a graph that stalls be deployed
        return [] if review.drafting else [report for report in reports if report.severity == "error"]
    for plan in review.focus:
        if plan.key in flow.rank:
            for rule in live_node_rule.for_shape(shape_of(plan)):
                reports += rule(review, plan)
    return reports


def _own_reports(plan: NodePlan) -> tuple[Report, ...]:
    reports: tuple[Report, ...] | None = plan.derived.get("reports")
    if reports is None:
        reports = ()
        for check in node_rule.for_shape(shape_of(plan)) if plan.role else ():
            reports += tuple(check(plan))
        plan.derived["reports"] = reports
    return reports


def _walk_is_worth_following(review: Review, reports: list[Report]) -> bool:
    """False while a mistake in a node leaves open where the walk would go or what it would write."""
    if review.change is not None:
        if not review.change.moves_the_walk(review.graph, review.nodes):
            return False
        every = review.nodes.values()
        if not review.nodes.keys() >= set().union(*[plan.mentioned for plan in every if plan.naming]):
            return False
        reports = [*reports, *chain.from_iterable(map(_own_reports, every))]
    return not any(report.code in HIDING_THE_WALK and not report.harmless for report in reports)


def _is_ignored(review: Review, report: Report) -> bool:
    plan = review.nodes.get(report.node.lower())
    return plan is not None and report.code in ignored_codes(plan) and report.severity != "error"


def _is_the_dialects_fault(review: Review, report: Report) -> bool:
    """Whether the line is right in 4.12. One finding for the whole graph says so."""
    plan = review.nodes.get(report.node.lower())
    if plan is None or plan.dialect is not MERCURY_4_11:
        return False
    features = (each.feature for each in newer_lines(plan) if each.line == report.line)
    return any(feature and report.code in feature.explains for feature in features)


def _identity(report: Report) -> tuple[str, str, str]:
    by_message = not report.line and report.code not in ONCE_FOR_A_NODE
    return report.code, report.node.lower(), report.message if by_message else report.line
