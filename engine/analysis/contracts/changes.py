"""What a new version of a graph changes for others: its contract, its effects, and its fit with a caller."""

from collections.abc import Iterator

from engine.analysis.contracts.contract import Contract, Field, contract_of
from engine.analysis.contracts.effects import Effects
from engine.language.model import SUSPEND
from engine.language.plan.entry import Entry
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.keys import Keys, keys_of, meet
from engine.language.plan.node_plan import NodePlan

_EFFECT_WORDS = {
    "host": ("It now calls the host {}", "It no longer calls the host {}"),
    "write": ("It makes a new write: {}", "It no longer makes the write {}"),
    "secret": ("It now reads the secret {}", "It no longer reads the secret {}"),
    "task": ("It now calls the task {}", "It no longer calls the task {}"),
    "file": ("It now uses the file {}", "It no longer uses the file {}"),
    "pause": ("It can now pause", "It no longer pauses"),
}


def contract_changes(before: Contract, after: Contract) -> list[dict[str, str]]:
    old, new = ({field.path: field for field in (*each.inputs, *each.outputs)} for each in (before, after))
    changes = []
    for path in sorted(old.keys() | new.keys()):
        if told := _field_change(path, old.get(path), new.get(path)):
            change = "changed" if path in old and path in new else "removed" if path in old else "added"
            changes.append({"change": change, "path": path, "text": f"{path} {told}"})
    return changes


def _field_change(path: str, old: Field | None, new: Field | None) -> str:
    is_input = path.startswith("input")
    if new is None:
        return "is no longer read" if is_input else "is gone"
    if old is None:
        return "is new, and required" if is_input and new.required else "is new"
    told = [f"was {old.type} and is now {new.type}"] if old.type and new.type and old.type != new.type else []
    if old.required != new.required:
        told.append(f"is {'now' if new.required else 'no longer'} {'required' if is_input else 'always set'}")
    return ", and ".join(told)


def effect_changes(before: Effects, after: Effects) -> list[dict[str, str]]:
    old, new = _effect_facts(before), _effect_facts(after)
    return [
        {"change": change, "kind": kind, "name": name, "text": _EFFECT_WORDS[kind][side].format(name)}
        for side, (change, facts) in enumerate((("added", new - old), ("removed", old - new)))
        for kind, name in sorted(facts)
    ]


def _effect_facts(effects: Effects) -> set[tuple[str, str]]:
    """No fact names a node, so that a rename changes none."""
    facts = {("pause", "")} if effects.suspends else set()
    for node in effects.nodes.values():
        named = {"host": node.hosts, "secret": node.secrets, "task": node.tasks, "file": node.files}
        facts |= {(kind, name) for kind, names in named.items() for name in names}
        if node.effect == "write" and not effects.writes:  # one that needs no approval, as to this machine
            facts |= {("write", f"to {name}") for name in (*node.hosts, *node.tasks)}
    for write in effects.writes:
        sent = f"{write.method or 'any method'} to {write.host or 'an unknown host'}"
        facts.add(("write", sent if write.is_http else f"task {write.target}"))
    return facts


def misfits(caller: GraphPlan, callee_id: str, callee: GraphPlan) -> Iterator[tuple[Entry, str]]:
    """The caller's lines that read a field which the callee never gives, or call it without one that it requires."""
    contract = contract_of(callee)
    given = [keys_of(field.path)[2:] for field in contract.outputs if field.path.startswith("output.body")]
    pauses = any(plan.role == SUSPEND for plan in callee.nodes.values())  # a pause answers with fields of its own
    for plan in caller.nodes.values():
        if not any(call.kind == "graph" and call.target == callee_id for call in plan.calls):
            continue
        for entry, keys in () if pauses else _reads_of_result(caller, plan):
            if keys and not any(meet(keys, path) for path in given):
                yield entry, f"{entry.node} reads {'.'.join(keys)}, which {callee_id} does not give"
        if all(entry.place != "body" for entry in plan.lines("input")):  # a whole body may hold anything
            passed = {key for entry in plan.lines("input") for key in keys_of(entry.target)[:1]}
            for name in contract.input_schema().get("required", ()):
                if name not in passed:
                    yield plan.lines("extension")[0], f"{plan.alias} does not pass {name}, which {callee_id} requires"


def _reads_of_result(caller: GraphPlan, call: NodePlan) -> Iterator[tuple[Entry, Keys]]:
    """Each with its path inside one answer."""
    for plan in caller.nodes.values():
        for entry in plan.entries:
            for read in entry.reads:
                keys = (call.alias, *read.keys) if plan is call and read.keys[:1] == ("result",) else read.keys
                if keys[:2] == (call.alias, "result") and not read.optional and not call.is_async:
                    yield entry, keys[2:]
