"""A loop that goes round on a call's answer: it polls and is given the cached one, or pages into the loop guard."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_node
from engine.analysis.checks.known_values import property_in
from engine.analysis.checks.registry import flow_rule
from engine.analysis.checks.review import Review
from engine.base.text_forms import text_form
from engine.language.expressions.tree import EQUALITIES, ORDERINGS, Alone, Chain, Number, Term, walk_term
from engine.language.numbers import parse_double, parse_whole
from engine.language.plan import polling
from engine.language.plan.call_policy import policy_of
from engine.language.plan.entry import Entry
from engine.language.plan.keys import PathIndex, keys_of
from engine.language.plan.node_plan import NodePlan
from engine.language.sources import PluginCall
from engine.language.statements import Delay

_PASSES_ALLOWED = 10  # within a second, so a loop that waits this long never meets the guard:
_SAFE_DELAY_MS = 100
_LARGEST_LOOP = 60  # nodes; each call of a loop is followed through all of it


@flow_rule("cached-poll", "paging-by-hand", names_other_nodes=True)
def call_loops(review: Review) -> Iterator[Report]:
    looping = (review.nodes[key] for loop in review.loops for key in loop)
    repeating = {plan.key for plan in looping if plan.calls and _repeats_on_success(review, plan)}
    for loop in review.loops:
        if repeating.isdisjoint(loop) or len(loop) > _LARGEST_LOOP:
            continue
        members = [review.nodes[key] for key in loop]
        changing = polling.written_by_all(members)
        plans = [plan for plan in members if plan.key in repeating]
        rereads = [report for plan in plans for report in _rereads(review, plan, members, changing)]
        yield from rereads
        if not rereads and not _waits(members):
            pager = next((plan for plan in plans if _runs_on(review, plan, members, changing)), None)
            if pager is not None:
                yield _guard_report(pager, members)


def _repeats_on_success(review: Review, plan: NodePlan) -> bool:
    """Whether a call that succeeds can stay in its loop. One that is only retried after a failure cannot."""
    flow = review.flow
    return not flow.loop_of[plan.key].isdisjoint(flow.falls_to[plan.key])


def _rereads(review: Review, plan: NodePlan, members: list[NodePlan], changing: PathIndex) -> Iterator[Report]:
    for dictionary, provider, _ in () if plan.iterates else plan.fetches:
        if dictionary is None or provider is None or not policy_of(provider, review.graph_plan).is_cached:
            continue
        if any(_varies(entry, changing) for entry in (*plan.lines("input"), *dictionary.lines("input"))):
            continue
        unkeyed = polling.unkeyed_input(provider, changing)
        if unkeyed or polling.steers(plan, members):
            message = (
                f"{plan.alias} calls {provider.alias} with the same parameters on every pass of its loop, so one "
                "request is sent, and later passes reread its answer from the cache"
            )
            fix = polling.cache_fix(provider, unkeyed)
            ready = None if "cache" in provider.properties else "cache=false"
            # Beside another fetcher it may only be looking up a limit, which does not change.
            has_company = not unkeyed and any(other.fetches and other is not plan for other in members)
            yield report_node(provider, "cached-poll", message, fix, ready)._replace(doubtful=has_company)


def _varies(entry: Entry, changing: PathIndex) -> bool:
    plugin = entry.source.plugin if isinstance(entry.source, PluginCall) else None
    return bool(plugin and plugin.asks_host) or polling.reads_any(entry, changing)


def _waits(members: list[NodePlan]) -> bool:
    statements = (entry.statement for plan in members for entry in plan.expanded)
    delays = [each.milliseconds for each in statements if isinstance(each, Delay)]
    if not all(delay.is_fixed for delay in delays):
        return True
    return sum(parse_whole(delay.text) or 0 for delay in delays) >= _SAFE_DELAY_MS


def _runs_on(review: Review, caller: NodePlan, members: list[NodePlan], changing: PathIndex) -> bool:
    """Whether the answers decide how long the loop goes on, with no count that may stop it in time."""
    if caller.text("task") == "llm.chat":  # never that quick
        return False
    answer, decisions = polling.from_answer(caller, members), polling.decisions_in(members)
    if not any(polling.reads_any(entry, answer) for entry in decisions):
        return False
    expressions = (entry.expression for plan in members for entry in plan.expanded if entry.expression)
    for term in (term for expression in expressions for term in expression.walk()):
        if isinstance(term, Chain) and term.operators[0] in ORDERINGS | EQUALITIES and not _reads(term, answer):
            limits = [side for side in term.operands if not _reads(side, changing)]
            if _reads(term, changing) and all(_may_be_small(review, limit) for limit in limits):
                return False
    return True


def _reads(term: Term, paths: PathIndex) -> bool:
    return any(isinstance(each, Alone) and paths.meeting(keys_of(each.variable.key)) for each in walk_term(term))


def _may_be_small(review: Review, limit: Term) -> bool:
    value = limit.value if isinstance(limit, Number) else parse_double(text_form(property_in(review, limit)))
    return value is None or value <= _PASSES_ALLOWED


def _guard_report(caller: NodePlan, members: list[NodePlan]) -> Report:
    decider = next(plan for plan in reversed(members) if polling.decisions_in([plan]))
    message = (
        f"The loop goes on for as long as the answers of {caller.alias} say, and the loop guard fails a run in which "
        f"a node runs more than {_PASSES_ALLOWED} times within a second"
    )
    fix = f"Add DELAY: 105 to {decider.alias}, after its RESET and before its IF."
    if caller.fetches:
        fix = f"To read pages, drop the loop and give the Provider pages= (help paging). Or: {fix}"
    return report_node(caller, "paging-by-hand", message, fix)
