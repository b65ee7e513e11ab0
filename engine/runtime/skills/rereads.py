"""The warning for a loop that waits for an answer to change, and is given the cached one."""

from engine.base.errors import Site
from engine.language.plan.node_plan import Fetch
from engine.language.plan.polling import cache_fix, steers, unkeyed_input, written_by_all
from engine.runtime.walk import Walk


def warn_of_reread(walk: Walk, alias: str, fetch: Fetch) -> None:
    """For a fetcher that has just found its answer in the cache. One that only reuses a token, say, is left alone."""
    program, provider = walk.program, fetch.provider
    if provider is None or (latest_first := walk.path[::-1]).count(alias) < 2:
        return
    now = latest_first.index(alias)
    visited = dict.fromkeys(latest_first[now : latest_first.index(alias, now + 1)])
    fetcher, *others = (program.plan.of(program.steps[each.lower()].node) for each in visited)
    unkeyed = unkeyed_input(provider, written_by_all([fetcher, *others]))
    if unkeyed or (steers(fetcher, others) and not any(other.fetches for other in others)):
        message = f"{provider.alias} was not called again: the loop reread its earlier answer from the cache"
        walk.state.host.warn("cached-poll", Site(alias), message, cache_fix(provider, unkeyed))
