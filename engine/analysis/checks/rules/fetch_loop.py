"""A loop that goes back to a fetcher after it has succeeded, to poll or to page."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_node
from engine.analysis.checks.registry import flow_rule
from engine.analysis.checks.review import Review
from engine.language.plan.call_policy import policy_of
from engine.language.plan.entry import Entry
from engine.language.plan.keys import PathIndex
from engine.language.plan.node_plan import NodePlan
from engine.language.sources import PluginCall
from engine.language.statements import Delay, If


@flow_rule("cached-poll", "paging-by-hand")
def fetch_loop(review: Review) -> Iterator[Report]:
    flow = review.flow
    for loop in review.loops:
        members = [review.nodes[key] for key in loop]
        fetchers = [plan for plan in members if plan.fetches and not plan.iterates]
        repeated = [plan for plan in fetchers if any(key in flow.loop_of[plan.key] for key in flow.falls_to[plan.key])]
        if not repeated:
            continue
        changing = _writes(members)
        statements = [entry for plan in members for entry in plan.expanded]
        tests = [entry for entry in statements if isinstance(entry.statement, If)]
        pauses = any(isinstance(entry.statement, Delay) for entry in statements)
        for plan in repeated:
            if not _reads_any(tests, _writes([plan])) or changing.meeting(("cache",)):
                continue
            inputs = [entry for entry in plan.steps if entry.key == "input" and entry.node == plan.alias]
            if _reads_any(inputs, changing) or any(isinstance(entry.source, PluginCall) for entry in inputs):
                if not pauses and not plan.text("exception"):
                    yield _paging_by_hand(plan)
            elif cached := _cached_providers(review, plan):
                yield _cached_poll(plan, cached[0])


def _writes(plans: list[NodePlan]) -> PathIndex:
    index = PathIndex()
    for plan in plans:
        for entry in plan.steps:
            if entry.writes:
                index.add(plan.written_by(entry))
    return index


def _reads_any(entries: list[Entry], paths: PathIndex) -> bool:
    return any(paths.meeting(read.keys) for entry in entries for read in entry.reads)


def _cached_providers(review: Review, plan: NodePlan) -> list[NodePlan]:
    """Empty if any of them is asked afresh, since that may be the one that is polled."""
    providers = [fetch.provider for fetch in plan.fetches if fetch.provider]
    defaults = (entry.reads for fetch in plan.fetches if fetch.dictionary for entry in fetch.dictionary.lines("input"))
    is_stale = not any(defaults) and all(policy_of(provider, review.graph_plan).is_cached for provider in providers)
    return providers if is_stale else []


def _cached_poll(plan: NodePlan, provider: NodePlan) -> Report:
    message = f"The loop waits for a new answer, but {plan.alias} is given the first one again from the run's cache"
    ready = None if "cache" in provider.properties else "cache=false"
    return report_node(provider, "cached-poll", message, f"Add cache=false to {provider.alias}.", ready)


def _paging_by_hand(plan: NodePlan) -> Report:
    message = f"If the service answers quickly, the loop guard stops this loop when {plan.alias} runs for the 11th time"
    fix = "For pages, drop the loop and add pages= to the Provider (help paging). Otherwise add DELAY: 105 to the loop."
    return report_node(plan, "paging-by-hand", message, fix)
