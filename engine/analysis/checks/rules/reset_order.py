"""A read or a DELAY that a RESET in the same node undoes."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import neighbour_rule
from engine.analysis.checks.review import Review
from engine.base.errors import clip
from engine.language.plan.keys import Keys, meet
from engine.language.plan.node_plan import NodePlan
from engine.language.statements import Delay, Reset


@neighbour_rule("reset-order", when=lambda node: node.resets or node.executes)
def reset_order(review: Review, plan: NodePlan) -> Iterator[Report]:
    if not plan.executes and not (plan.resets and (plan.reads_nodes or Delay in plan.kinds)):
        return
    rewritten: dict[str, list[Keys]] = {}  # for each node reset so far, what has been written under it since
    delay = lost_delay = None
    for entry in plan.expanded:
        for read in entry.reads:
            since = rewritten.get(read.keys[0]) if read.keys else None
            if since is not None and not any(meet(keys, read.keys) for keys in reversed(since)):
                message = f"{clip(read.path)} has no value here, because the RESET above cleared {read.keys[0]}"
                fix = "Read it before the RESET, or copy it to model first."
                yield report_line(entry, "reset-order", message, fix).because(plan.alias)
        if rewritten and (keys := plan.written_by(entry)) and keys[0] in rewritten:
            rewritten[keys[0]].append(keys)
        if isinstance(entry.statement, Delay):
            delay, lost_delay = entry, None
        elif isinstance(entry.statement, Reset):
            names = {alias for _, name in entry.names for alias in review.reset_by(name, plan)}
            rewritten |= {name: [] for name in names if name in review.by_alias}
            lost_delay = delay if plan.alias in names else lost_delay
    if lost_delay:
        message = f"There is no pause: the delay is kept under {plan.alias}, which the RESET below clears"
        yield report_line(lost_delay, "reset-order", message, "Put the DELAY after the RESET.")
