"""A Provider that reads a value straight from the state, where only a parameter would tell its calls apart."""

from collections.abc import Iterator
from itertools import permutations

from engine.analysis.checks.finding import Report, report_line, report_node
from engine.analysis.checks.registry import flow_rule, neighbour_rule
from engine.analysis.checks.review import Review
from engine.analysis.flow.digraph import reachable
from engine.base.errors import clip
from engine.language.plan import polling
from engine.language.plan.call_policy import policy_of
from engine.language.plan.keys import PathIndex
from engine.language.plan.node_plan import NodePlan

_MOST_SHARERS = 12  # fetchers of one Provider; every pair of them is followed through the graph


@neighbour_rule("missing-parameter", when=lambda node: node.iterates and node.dictionaries)
def item_read_from_state(review: Review, plan: NodePlan) -> Iterator[Report]:
    items = PathIndex()
    for column in plan.lines("for_each"):
        if column.writes:
            items.add(column.writes)
    for dictionary, provider, _ in plan.fetches:
        if dictionary and provider and (entry := polling.unkeyed_input(provider, items)) and entry.source:
            source = clip(entry.source.text)
            message = f"{source} is read after for_each has ended, so every call of {plan.alias} sends the last item"
            fix = (
                f"Pass it as a parameter: input[]={source} -> item in {plan.alias}, input[]=item in "
                f"{dictionary.alias}, and input[]=item -> {clip(entry.target)} in {provider.alias}."
            )
            yield report_line(entry, "missing-parameter", message, fix)


@flow_rule("cached-poll", names_other_nodes=True)
def second_call_is_cached(review: Review) -> Iterator[Report]:
    if not review.users:  # so there is no fetcher
        return
    sharers: dict[str, list[NodePlan]] = {}
    providers: dict[str, NodePlan] = {}
    for key in review.flow.order:
        plan = review.nodes[key]
        for _, provider, _ in plan.fetches:
            if provider and not (plan.iterates or plan.lines("input")):
                providers[provider.key] = provider
                sharers.setdefault(provider.key, []).append(plan)
    for key, fetchers in sharers.items():
        shares_cache = 1 < len(fetchers) <= _MOST_SHARERS and policy_of(providers[key], review.graph_plan).is_cached
        if shares_cache and (report := _first_reuse(review, providers[key], fetchers)):
            yield report


def _first_reuse(review: Review, provider: NodePlan, fetchers: list[NodePlan]) -> Report | None:
    flow = review.flow
    after = {plan.key: set(reachable([plan.key], lambda key: _same_run(review, key))) for plan in fetchers}
    for first, second in permutations(fetchers, 2):
        if first is second or second.key not in after[first.key]:
            continue
        between = after[first.key].intersection(reachable([second.key], lambda key: flow.sources.get(key, ())))
        changing = polling.written_by_all(review.nodes[key] for key in between - {second.key})
        if entry := polling.unkeyed_input(provider, changing):
            message = f"{second.alias} sends no request: it is given the answer to {first.alias}, from the cache"
            ready = None if "cache" in provider.properties else "cache=false"
            return report_node(provider, "cached-poll", message, polling.cache_fix(provider, entry), ready)
    return None


def _same_run(review: Review, key: str) -> list[str]:
    """The cache holds only successes, and is not saved at a pause."""
    flow = review.flow
    if "suspend" in flow.connected.get(key, ()):
        return []
    return (flow.falls_to if review.nodes[key].calls else flow.fixed_targets).get(key, [])
