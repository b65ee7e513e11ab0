"""Reads that find nothing, or not what their author expects."""

from collections.abc import Iterator

from engine.analysis.checks.data import SET_BY_SKILLS, written_by
from engine.analysis.checks.entries import Entry, Read
from engine.analysis.checks.facts import PROVIDER, Facts
from engine.analysis.checks.finding import MORE_EDITS, Report
from engine.analysis.checks.keys import NAMESPACES, Keys, PathIndex
from engine.analysis.checks.review import Review
from engine.base.errors import clip
from engine.language.expressions import Expression
from engine.language.expressions.tokens import arithmetic_text
from engine.language.expressions.tree import CONNECTIVES, EQUALITIES, Alone, Boolean, Call, Chain, Number, Term, Unary
from engine.language.model import MATH
from engine.language.paths import Path, parse_path


def absent_values(review: Review, facts: Facts) -> Iterator[Report]:
    data, program = review.data, review.program(facts)
    paths = [written_by(entry, facts) for entry in program]
    own = set(paths)
    earlier: set[Keys] = set()
    index, indexed = PathIndex(), 0  # filled only for a read that the sets do not settle
    for position, entry in enumerate(program):
        for read in entry.reads:
            keys = read.keys
            if keys in earlier or data.is_given(keys) or (read.optional and keys in own) or _is_own(facts, entry, keys):
                continue
            for path in filter(None, paths[indexed:position]):
                index.add(path)
            indexed = position
            if not index.meeting(keys):
                writers = data.writers(keys)
                report = _too_early(review, facts, entry, read, writers) if writers else _unwritten(review, entry, read)
                if report:
                    yield report
        earlier.add(paths[position])


def _is_own(facts: Facts, entry: Entry, keys: Keys) -> bool:
    """Whether the node's skill has put this there by the time the line runs."""
    return keys[0] == facts.alias and (keys[1] in SET_BY_SKILLS or (keys[1] == "response" and entry.node != keys[0]))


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
            return entry.report("execute-result", message, f"Write {clip(meant)}.", ready)
    if review.drafting or review.data.intended.meeting(keys):
        return None
    if idle := review.data.idle_writer(keys):
        if ("idle", idle.key) in review.told:
            return None
        review.told.add(("idle", idle.key))
        message = f"{path} has no value: it comes from {idle.alias}, which never runs"
        fix = f"Connect or jump to {review.alias(review.first_idle(idle.key))}."
        return entry.report("unwritten-read", message, fix, awaits=MORE_EDITS)
    message = f"{path} has no value: nothing writes it"
    near = _nearest_written(review, keys, owner)
    if near is None or near == entry.target:
        fix = "Write it in an earlier line or node, or read another path."
        if others := review.data.written_under.get(_parent(keys), ()):
            fix = f"{fix[:-1]}: {'.'.join(_parent(keys))} has {clip(', '.join(others[:8]), 200)}."
        return entry.report("unwritten-read", message, fix, awaits=MORE_EDITS).because(entry.node)
    written = ".".join(keys)
    if near.endswith(f".result.{written}"):
        message += ", because a COMPUTE always writes under its node's result"
    elif read.path.startswith(("result", "$.result")) and near.startswith(f"{keys[0]}.result"):  # the short name
        written, near = written.partition(".")[2], near.partition(".")[2]
    return entry.report(
        "unwritten-read", message, f"Did you mean {near}?", entry.with_source(written, near), MORE_EDITS
    )


def _parent(keys: Keys) -> Keys:
    return keys[: 2 if len(keys) > 2 and keys[1] in ("result", "body") else 1]


def _nearest_written(review: Review, keys: Keys, owner: Facts | None) -> str | None:
    data = review.data
    if data.writes.meeting((keys[0], "result", *keys[1:])):
        return ".".join((keys[0], "result", *keys[1:]))
    parent = _parent(keys)
    names = data.written_under.get(parent, [])
    if owner and len(parent) == 1:
        names = [*names, *(".".join(known[1:]) for known in owner.properties.exact)]
    near = review.nearest(".".join(keys[len(parent) :]), names)
    return ".".join((*parent, near) if near else data.by_last_key.get(keys[-1], ())) or None


def _too_early(review: Review, facts: Facts, entry: Entry, read: Read, writers: int) -> Report | None:
    flow, key = review.flow, facts.key
    if read.optional or flow.unpredictable or _serves_several(review, facts, entry):
        return None
    if key in flow.loop_of and writers & flow.loop_bits[flow.loop_of[key]]:
        return None
    if writers & flow.bit[key] and _comes_round(review, facts, entry, read.keys):
        return None
    first = flow.named(writers)
    if flow.rank[first] < flow.rank[key] and not flow.branches.beside(key) & flow.bit[first]:
        return None  # the usual case, settled without the sets below
    beside = flow.branches.beside(key) & writers
    if writers & ~(flow.ahead[key] | beside):
        return None
    path, writer = clip(read.path), review.alias(flow.named(beside or writers))
    if beside:
        message = f"{path} may have no value yet: {writer} writes it in a branch that runs at the same time"
        fix = f"Run {facts.alias} after {writer}: connect them in a row, or put a graph.join between them."
    elif writer != facts.alias:
        message = f"{path} has no value yet: {writer} writes it only later"
        fix = f"Run {writer} before {facts.alias}, or set the value first."
        if writer.lower() == "end":
            fix = f"Move the line that writes it from {writer} to a node before {facts.alias}."
    else:
        message = f"{path} has no value yet: no line before this one writes it"
        fix = "Move the line that writes it above this one."
        if read.keys[0] == "model":
            fix += f" For a counter, start with f:defaultValue({path}, int(0)) -> {path}."
    return entry.report("read-too-early", message, fix).because(entry.node, writer)


def _serves_several(review: Review, facts: Facts, entry: Entry) -> bool:
    """Whether the line is a Dictionary's, or a Provider's that another call may find a value for."""
    if entry.key == "statement" or entry.node == facts.alias:
        return False
    holder = review.by_alias[entry.node]
    fetchers = [fetcher for user in review.users.get(holder.key, ()) for fetcher in review.users.get(user.key, ())]
    return holder.role != PROVIDER or any(fetcher is not facts for fetcher in fetchers)


def _comes_round(review: Review, facts: Facts, entry: Entry, keys: Keys) -> bool:
    """Whether the line runs again after a later one of the same node has written the path."""
    if "suspend" in review.flow.routes[facts.key].jumps and keys[0] == "model":
        return True  # a resumed run starts this node again, with the model that it saved
    if facts.role == MATH:
        repeated = review.blocks(facts)[1]
    else:
        repeats = facts.lines("for_each") or len(facts.dictionaries) > 1
        repeated = [other for other in review.program(facts) if repeats and other not in facts.lines("output")]
    index = PathIndex()
    for other in repeated:
        if other.writes:
            index.add(written_by(other, facts))
    return entry in repeated and bool(index.meeting(keys))


def reset_drops_properties(review: Review, facts: Facts) -> Iterator[Report]:
    flow = review.flow
    for entry in review.program(facts):
        for read in entry.reads:
            if len(read.keys) > 1 and read.keys[0] not in NAMESPACES and _is_fixed_property(review, read.keys):
                resetters = review.resetters.get(read.keys[0], ())
                earlier = (r for r in resetters if flow.ahead[r.key] & flow.bit[facts.key])
                resetter = next((r for r in earlier if r is not facts or facts.key in flow.loop_of), None)
                if resetter and not read.optional and not flow.unpredictable:
                    message = f"{clip(read.path)} is gone after the RESET in {resetter.alias}, which removes properties"
                    yield entry.report("reset-drops-properties", message, "Keep the value in a node that is not reset.")


def _is_fixed_property(review: Review, keys: Keys) -> bool:
    owner = review.by_alias.get(keys[0])
    return bool(owner and keys[1] != "result" and owner.properties.meeting(keys) and not review.data.writers(keys))


def text_comparison(review: Review, facts: Facts) -> Iterator[Report]:
    for entry in review.statements(facts):
        expression = entry.expression
        if not (
            expression and expression.logical and any(r.keys[:1] and r.keys[0] not in NAMESPACES for r in entry.reads)
        ):
            continue
        for term in expression.walk():
            for operand in (
                term.operands if isinstance(term, Chain) else (term.operand,) if isinstance(term, Unary) else ()
            ):
                text = _property_text(review, entry, operand)
                if text is not None and _misuses(term, operand, text):
                    yield _text_report(facts, entry, expression, operand, text)


def _property_text(review: Review, entry: Entry, term: Term) -> str | None:
    """The text of the property that the term reads, if that spells a number or a boolean and nothing changes it."""
    path = parse_path(term.variable.key) if isinstance(term, Alone) else None
    read = next((read for read in entry.reads if path and read.path == path.text), None)
    if path is None or read is None or len(read.keys) < 2 or not _is_fixed_property(review, read.keys):
        return None
    value = Path("", path.steps[1:]).find(review.by_alias[read.keys[0]].node.properties)
    return value if type(value) is str and arithmetic_text(value) is not None else None


def _misuses(parent: Term, operand: Term, text: str) -> bool:
    operator = parent.operators[0] if isinstance(parent, Chain | Unary) else ""
    others = [other for other in parent.operands if other is not operand] if isinstance(parent, Chain) else []
    if operator in CONNECTIVES or operator == "!":
        return not arithmetic_text(text)
    if operator in EQUALITIES or (operator == "+" and others):
        return any(isinstance(other, Number | Boolean | Call) for other in others)
    return all(isinstance(other, Number | Call | Chain | Unary | Alone) for other in others)


def _text_report(facts: Facts, entry: Entry, expression: Expression, operand: Term, text: str) -> Report:
    name = clip(expression.source(operand))
    message = (
        f"{name} is the text '{clip(text)}', and beside a comparison it stays text, so this fails or compares letters"
    )
    fix = f"Convert it first with COMPUTE: value -> {name}, then use {{{facts.alias}.result.value}} here."
    return entry.report("text-comparison", message, fix)
