"""Where a wake-up goes, as far as the tests of `model.run` and of the body's `wake` decide it."""

from collections.abc import Iterator
from typing import NamedTuple

from engine.analysis.flow.routes import Routes
from engine.language.expressions.tree import Alone, Boolean, Chain, String, Term, Unary
from engine.language.plan.entry import Entry
from engine.language.plan.keys import Keys, keys_of
from engine.language.plan.node_plan import NodePlan
from engine.language.sources import Constant, PathRead, PluginCall, Source
from engine.language.statements import If, Next
from engine.language.templates import Variable
from engine.language.timing import WOKEN

Known = dict[Keys, str | bool | None]  # None stands for a value that the graph alone does not show

_IN_A_WAKEUP: Known = {("model", "run"): WOKEN, ("input", "body", "wake"): True}
_IN_A_CALL: Known = {("model", "run"): "resume", ("input", "body", "wake"): False}


class Exit(NamedTuple):
    target: str
    test: Entry | None  # the IF that sends a wake-up this way because it is one


def exits_when_woken(plan: NodePlan, flow: Routes) -> list[Exit]:
    """The nodes to which this one can send a wake-up. A checkpoint sends it to suspend alone."""
    if not plan.statements or plan.iterates:
        targets = flow.targets[plan.key]
        return [Exit(target, None) for target in (["suspend"] if is_checkpoint(plan, flow) else targets)]
    return [each for each in _exits_of_statements(plan, flow) if each.target in flow.rank]


def is_checkpoint(plan: NodePlan, flow: Routes) -> bool:
    return plan.declaration.pauses_by_connection and "suspend" in flow.connected[plan.key]


def _exits_of_statements(plan: NodePlan, flow: Routes) -> Iterator[Exit]:
    woken, called = dict(_IN_A_WAKEUP), dict(_IN_A_CALL)
    onward, passed = flow.falls_to[plan.key], None  # `passed` is a test that no call gets past
    for entry in plan.steps:
        if type(entry.statement) is Next:
            onward = [name.lower() for _, name in entry.names] or flow.falls_to[plan.key]
        elif type(entry.statement) is If:
            jumps, going_on = dict(entry.names), list[Entry | None]()
            in_a_wakeup, in_a_call = _stored(entry, woken), _stored(entry, called)
            for word, truth in (("THEN", True), ("ELSE", False)):
                if in_a_wakeup is (not truth):
                    continue
                no_call_does, every_wakeup_does = in_a_call is (not truth), in_a_wakeup is truth and in_a_call is None
                test = entry if no_call_does or (every_wakeup_does and word in jumps) else passed
                if word not in jumps:
                    going_on.append(test)
                else:
                    yield Exit(jumps[word].lower(), test)
            if not going_on:
                return
            passed = going_on[0]
        elif entry.writes:
            for known in (woken, called):
                known[plan.written_by(entry)] = _stored(entry, known)
    yield from (Exit(target, passed) for target in onward)


def _stored(entry: Entry, known: Known) -> str | bool | None:
    """The value of a statement's expression, or of a mapping's source."""
    return _mapped(entry.source, known) if entry.expression is None else _value(entry.expression.root, known)


def _mapped(source: Source | None, known: Known) -> str | bool | None:
    match source:
        case PathRead():
            return known.get(keys_of(source.text))
        case PluginCall(name="defaultValue", arguments=(given, *_)):
            return _mapped(given, known)
        case PluginCall(name="eq", arguments=(given, Constant(kind="text", body=text))):
            value = _mapped(given, known)
            return None if value is None else value == text.text
    return None


def _value(term: Term, known: Known) -> str | bool | None:
    match term:
        case Boolean():
            return term.value
        case Alone(variable=variable) | String(parts=(Variable() as variable,)):
            return known.get(keys_of(variable.key))
        case String(parts=(str() as text,)):
            return text
        case Unary(operators="!"):
            value = _value(term.operand, known)
            return not value if type(value) is bool else None
        case Chain(operators=("==" | "!=" as operator,)):
            left, right = (_value(side, known) for side in term.operands)
            return (left == right) == (operator == "==") if left is not None and type(left) is type(right) else None
        case Chain(operators=("&&" | "||" as operator, *_)):
            values, decisive = [_value(each, known) for each in term.operands], operator == "||"
            return decisive if decisive in values else not decisive if set(values) == {not decisive} else None
    return None
