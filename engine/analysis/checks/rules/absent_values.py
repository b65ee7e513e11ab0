"""A read that finds nothing, because nothing has written there by then."""

from collections.abc import Iterator
from itertools import takewhile

from engine.analysis.checks.finding import MORE_EDITS, Report, report_line
from engine.analysis.checks.registry import live_node_rule
from engine.analysis.checks.review import Review
from engine.analysis.flow.data import is_set_by_skill
from engine.analysis.flow.digraph import reachable
from engine.base.errors import clip
from engine.language.expressions.tree import needed_variables
from engine.language.model import MATH
from engine.language.plan.entry import Entry
from engine.language.plan.ignoring import ignored_codes
from engine.language.plan.keys import Keys, PathIndex, keys_of
from engine.language.plan.node_plan import PROVIDER, NodePlan
from engine.language.plan.reads import Read
from engine.language.sources import PluginCall
from engine.language.statements import If

_LARGEST_LOOP = 200  # nodes; each doubtful read is followed through all of it


@live_node_rule("unwritten-read", "execute-result", "read-too-early")
def absent_values(review: Review, plan: NodePlan) -> Iterator[Report]:
    data = review.data
    earlier: set[Keys] = set()
    index: PathIndex | None = None  # of the same paths, made only for a read that the set does not settle
    for entry in plan.steps:
        for read in entry.reads:
            keys = read.keys
            if keys in earlier or data.is_given(keys) or _is_own(plan, entry, keys):
                continue
            if read.optional and keys in plan.written_paths():
                continue
            if earlier and (index := index or PathIndex(earlier)).meeting(keys):
                continue
            writers = data.writers(keys)
            if report := _too_early(review, plan, entry, read, writers) if writers else _unwritten(review, entry, read):
                yield report
        if entry.writes:
            earlier.add(written := plan.written_by(entry))
            if index is not None:
                index.add(written)


def _is_own(plan: NodePlan, entry: Entry, keys: Keys) -> bool:
    """Whether the node's skill has put this there by the time the line runs."""
    if keys[0] != plan.alias:
        return False
    return is_set_by_skill(plan, keys[1]) or (keys[1] == "response" and entry.node != plan.alias)


def _unwritten(review: Review, entry: Entry, read: Read) -> Report | None:
    keys, path = read.keys, clip(read.path)
    owner = review.by_alias.get(keys[0])
    if owner and owner.role == MATH and keys[1] == "result" and owner.key not in review.flow.rank:
        callers = [user for user in review.users.get(owner.key, ()) if user.key in review.flow.rank]
        if callers:
            caller = next((user for user in callers if user.alias == entry.node), callers[0])
            meant = read.path.replace(owner.alias, caller.alias, 1)
            message = f"{path} has no value: what an executed node computes goes under the node that has the EXECUTE"
            ready = entry.with_source(read.path, meant) if entry.node != owner.alias or len(callers) == 1 else None
            return report_line(entry, "execute-result", message, f"Write {clip(meant)}.", ready)
    if owner and owner.is_async and keys[1] == "result":
        message = f"{path} has no value: {owner.alias} has async=true, so it does not wait for an answer"
        fix = f"Remove async=true from {owner.alias}, or do not read its result."
        return report_line(entry, "unwritten-read", message, fix)
    if owner and keys[1] == "outcomes" and owner.iterates and owner.calls and not owner.lines("settle"):
        message = f"{path} has no value: only a node that settles its items has outcomes"
        return report_line(entry, "unwritten-read", message, f"Add settle=true to {owner.alias}.", awaits=MORE_EDITS)
    if review.drafting or _intended(review).meeting(keys):
        return None
    if idle := review.data.idle_writer(keys):
        if ("idle", idle.key) in review.told:
            return None
        review.told.add(("idle", idle.key))
        message = f"{path} has no value: it comes from {idle.alias}, which never runs"
        fix = f"Connect or jump to {review.alias(review.first_idle(idle.key))}."
        return report_line(entry, "unwritten-read", message, fix, awaits=MORE_EDITS)
    message = f"{path} has no value: nothing writes it"
    near = _nearest_written(review, keys, owner)
    if near is None or near == entry.target:
        fix = "Write it in an earlier line or node, or read another path."
        if others := review.data.written_under.get(_parent(keys), ()):
            fix = f"{fix[:-1]}: {'.'.join(_parent(keys))} has {clip(', '.join(others[:8]), 200)}."
        return report_line(entry, "unwritten-read", message, fix, awaits=MORE_EDITS).because(entry.node)
    written = ".".join(keys)
    if near.endswith(f".result.{written}"):
        message += ", because a COMPUTE always writes under its node's result"
    elif read.path.startswith(("result", "$.result")) and near.startswith(f"{keys[0]}.result"):  # the short name
        written, near = written.partition(".")[2], near.partition(".")[2]
    return report_line(
        entry, "unwritten-read", message, f"Did you mean {near}?", entry.with_source(written, near), MORE_EDITS
    )


def _intended(review: Review) -> PathIndex:
    """What would be written but for a mistake that has its own finding: a list's name, or a bare target."""
    if "intended" not in review.kept:
        index = review.kept["intended"] = PathIndex()
        for plan in review.nodes.values():
            for report in plan.derived.get("reports", ()) if plan.node.skill else ():
                if report.code == "ignored-property" and report.code not in ignored_codes(plan):
                    for text in plan.node.lines(report.line.partition("[")[0]):
                        index.add(keys_of(text.rpartition("->")[2].strip()))
            for entry in plan.mappings:
                if len(entry.writes) == 1:
                    index.add(("model", *entry.writes))
                    for user in review.users.get(plan.key, ()):
                        index.add((user.alias, "result", *entry.writes))
    intended: PathIndex = review.kept["intended"]
    return intended


def _parent(keys: Keys) -> Keys:
    return keys[: 2 if len(keys) > 2 and keys[1] in ("result", "body") else 1]


def _nearest_written(review: Review, keys: Keys, owner: NodePlan | None) -> str | None:
    data = review.data
    if data.writes.meeting((keys[0], "result", *keys[1:])):
        return ".".join((keys[0], "result", *keys[1:]))
    parent = _parent(keys)
    names = data.written_under.get(parent, [])
    if owner and len(parent) == 1:
        names = [*names, *(".".join(known[1:]) for known in owner.initial_paths.exact)]
    near = review.nearest(".".join(keys[len(parent) :]), names)
    return ".".join((*parent, near) if near else data.by_last_key.get(keys[-1], ())) or None


def _too_early(review: Review, plan: NodePlan, entry: Entry, read: Read, writers: int) -> Report | None:
    flow, key = review.flow, plan.key
    if read.optional or flow.unpredictable or _serves_several(review, plan, entry):
        return None
    if key in flow.loop_of and writers & flow.loop_bits[flow.loop_of[key]]:
        return _unseeded(review, plan, entry, read, writers)
    if writers & flow.bit[key] and _comes_round(review, plan, entry, read.keys):
        return None
    first = flow.named(writers)
    if flow.rank[first] < flow.rank[key] and not flow.branches.parallel_to(key) & flow.bit[first]:
        return None  # the usual case, settled without the sets below
    parallel = flow.branches.parallel_to(key) & writers
    if writers & ~(flow.ahead[key] | parallel):
        return None
    path, writer = clip(read.path), review.alias(flow.named(parallel or writers))
    if parallel:
        message = f"{path} may have no value yet: {writer} writes it in a branch that runs at the same time"
        fix = f"Run {plan.alias} after {writer}: connect them in a row, or put a graph.join between them."
    elif writer != plan.alias:
        message = f"{path} has no value yet: {writer} writes it only later"
        fix = f"Run {writer} before {plan.alias}, or set the value first."
        if writer.lower() == "end":
            fix = f"Move the line that writes it from {writer} to a node before {plan.alias}."
    else:
        message = f"{path} has no value yet: no line before this one writes it"
        fix = "Move the line that writes it above this one."
        if read.keys[0] == "model":
            fix += f" For a counter, start with f:defaultValue({path}, int(0)) -> {path}."
    return report_line(entry, "read-too-early", message, fix).because(entry.node, writer)


def _unseeded(review: Review, plan: NodePlan, entry: Entry, read: Read, writers: int) -> Report | None:
    """A loop may mean to read nothing on its first pass, as with a cursor, but not where that fails the line."""
    flow, key = review.flow, plan.key
    if flow.rank[flow.named(writers)] < flow.rank[key] or not _fails_without(entry, read):
        return None
    if plan.iterates or flow.branches.parallel_to(key) & writers:
        return None
    members = flow.loop_of[key]
    if len(members) > _LARGEST_LOOP or _may_go_round_first(plan, entry, members):
        return None
    entrances = (each for each in members if each == "root" or not members.issuperset(flow.sources[each]))
    before = reachable(entrances, lambda each: () if each == key else members.intersection(flow.targets[each]))
    if any(writers & flow.bit[each] for each in before if each != key):
        return None
    path = clip(read.path)
    message = f"{path} has no value on the loop's first pass, so the run fails there"
    fix = f"Set it before the loop. For a counter, start with f:defaultValue({path}, int(0)) -> {path}."
    return report_line(entry, "read-too-early", message, fix, awaits=MORE_EDITS).because(entry.node, read.path)


def _may_go_round_first(plan: NodePlan, entry: Entry, members: frozenset[str]) -> bool:
    """Whether an IF above the line can send the first pass on round the loop."""
    above = takewhile(lambda other: other is not entry, plan.steps)
    jumps = (name for other in above if type(other.statement) is If for _, name in other.names)
    return any("{" in name or name.lower() in members for name in jumps)


def _fails_without(entry: Entry, read: Read) -> bool:
    if entry.expression is not None:
        return read.path in needed_variables(entry.expression.root)
    call = entry.source
    if type(call) is not PluginCall or call.plugin is None:
        return False
    return any(each is read.source and call.plugin.argument(at).required for at, each in enumerate(call.arguments))


def _serves_several(review: Review, plan: NodePlan, entry: Entry) -> bool:
    """Whether the line is a Dictionary's, or a Provider's that another call may find a value for."""
    if entry.key == "statement" or entry.node == plan.alias:
        return False
    holder = review.by_alias[entry.node]
    fetchers = [fetcher for user in review.users.get(holder.key, ()) for fetcher in review.users.get(user.key, ())]
    return holder.role != PROVIDER or any(fetcher is not plan for fetcher in fetchers)


def _comes_round(review: Review, plan: NodePlan, entry: Entry, keys: Keys) -> bool:
    """Whether the line runs again after a later one of the same node has written the path."""
    if "suspend" in review.flow.routes[plan.key].jumps and keys[0] == "model":
        return True  # a resumed run starts this node again, with the model that it saved
    if plan.role == MATH:
        repeated = plan.blocks.repeated
    else:
        repeats = plan.lines("for_each") or len(plan.dictionaries) > 1
        repeated = [other for other in plan.steps if repeats and other not in plan.lines("output")]
    index = PathIndex()
    for other in repeated:
        if other.writes:
            index.add(plan.written_by(other))
    return entry in repeated and bool(index.meeting(keys))
