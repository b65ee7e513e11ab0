"""The steps of a plan as transfers of values: what each demands of what it reads, and whether it is always made."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from engine.analysis.contracts.uses import (
    ANY,
    GUARDED,
    LIST,
    Demand,
    Steps,
    Use,
    exact_path,
    expression_uses,
    source_uses,
    type_of,
)
from engine.language.formulas import parse_in_graph
from engine.language.mappings import first_key
from engine.language.model import Graph
from engine.language.paths import parse_path
from engine.language.plan.entry import Entry
from engine.language.plan.http_lines import answer_head_lines, is_on
from engine.language.plan.node_plan import NodePlan
from engine.language.sources import Source, parse_key
from engine.language.statements import NEXT, Compute, If, Next, next_target

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


class Transfer(NamedTuple):
    uses: tuple[Use, ...]
    source: Source | None = None
    target: Steps = ()  # empty unless it writes the state
    type: str | None = None  # of a value that has no source
    always: bool = True  # made whenever the node runs or, if `looped`, for every item
    looped: bool = False
    iterates: bool = False  # the target takes each item of the source in turn


def transfers_of(plan: NodePlan, graph: Graph) -> Iterator[Transfer]:
    if plan.statements:
        return _statements(plan, graph)
    if "output" in plan.declaration.by_key and plan.node.skill is not None:
        return _call(plan, graph)
    return (_mapping(entry, entry.source, plan) for entry in plan.steps if entry.source)


def _mapping(entry: Entry, source: Source, plan: NodePlan, demand: Demand = ANY) -> Transfer:
    target = _steps(entry.target) if entry.place == "state" else ()
    return Transfer(tuple(source_uses(source, plan.dialect, demand)), source, target)


def _mappings(plan: NodePlan, key: str) -> list[tuple[Entry, Source]]:
    """The lines of a list that parse."""
    return [(entry, entry.source) for entry in plan.lines(key) if entry.source]


def _steps(text: str) -> Steps:
    path = parse_path(text)
    return path.steps if path else ()


def _for_each(plan: NodePlan) -> Iterator[Transfer]:
    entries = _mappings(plan, "for_each")
    lists = [entry for entry, source in entries if type_of(source, plan.dialect) in (None, "array")]
    for entry, source in entries:
        if entry not in lists:
            yield _mapping(entry, source, plan)
        elif len(lists) == 1:
            yield _mapping(entry, source, plan, LIST)._replace(iterates=True)
        else:  # any one of several may be a single value, so nothing is known of the target
            yield _mapping(entry, source, plan)._replace(source=None)


def _call(plan: NodePlan, graph: Graph) -> Iterator[Transfer]:
    alias, looped, is_handled = plan.alias, plan.iterates, bool(plan.text("exception"))
    settles = looped and is_on(plan, "settle")
    demands: dict[str, Demand] = {}
    for dictionary, provider, _ in plan.fetches:
        if dictionary and provider:
            in_path = set() if is_handled or settles else _path_parameters(provider, graph)
            yield from _fetch(plan, dictionary, provider, in_path, demands)
    yield from _for_each(plan)
    inputs = _mappings(plan, "input")
    places = [first_key(entry.target) for entry, _ in inputs]
    for entry, source in inputs:
        demand = demands.get(entry.target, ANY) if demands and places.count(entry.target) == 1 else ANY
        yield _mapping(entry, source, plan, demand)._replace(looped=looped)
    if "dictionary" not in plan.declaration.by_key:
        yield Transfer((), None, (alias, "result", None) if looped else (alias, "result"), always=False)
    yield Transfer((), None, (alias, "status"), "integer", always=False)
    if settles:
        yield Transfer((), None, (alias, "outcomes"), "array")
        for key, kind in (("item", None), ("status", "integer"), ("result", None), ("error", None)):
            yield Transfer((), None, (alias, "outcomes", None, key), kind, always=False)
    for entry, source in _mappings(plan, "output"):
        in_full = (
            parse_key(f"{alias}.{source.text}") if source.text.startswith("result") and exact_path(source) else source
        )
        yield _mapping(entry, in_full, plan)._replace(always=not is_handled)


def _fetch(
    plan: NodePlan, dictionary: NodePlan, provider: NodePlan, in_path: set[str], demands: dict[str, Demand]
) -> Iterator[Transfer]:
    """Also notes in `demands` what the Dictionary wants of each parameter."""
    for name, _, default in filter(None, (entry.parameter for entry in dictionary.entries)):
        if default is not None:
            demands[name] = GUARDED
            yield Transfer(tuple(source_uses(default, plan.dialect, GUARDED)), default, always=False)
        elif name in in_path:
            demands.setdefault(name, Demand(fatal=True))
    for entry, source in (*_mappings(provider, "input"), *_mappings(provider, "clear")):
        yield _mapping(entry, source, plan)._replace(always=not plan.iterates)
    answer = [
        Transfer((), None, _steps(entry.target), None if entry.field else "integer", always=False)
        for entry in answer_head_lines(dictionary)
        if entry.writes
    ]
    for entry, source in _mappings(dictionary, "output"):
        answer.append(_mapping(entry, source, plan)._replace(always=False))
    for transfer in answer:
        if transfer.target[:1] == ("result",):
            transfer = transfer._replace(target=(plan.alias, *transfer.target, *[None] * plan.iterates))
        yield transfer


def _path_parameters(provider: NodePlan, graph: Graph) -> set[str]:
    """The parameters that alone can fill a placeholder of the URL, so that the call fails without them."""
    placeholders = set(_PLACEHOLDER.findall(provider.text("url").partition("#")[0].partition("?")[0]))
    fillers: dict[str, list[str]] = {}
    for entry, source in _mappings(provider, "input"):
        if entry.place == "path_parameter" and entry.field in placeholders:
            fillers.setdefault(entry.field, []).append(source.text)
    return {sources[0] for sources in fillers.values() if len(sources) == 1 and not graph.find(sources[0])}


def _statements(plan: NodePlan, graph: Graph) -> Iterator[Transfer]:
    always = True
    for position, block in enumerate(plan.blocks):
        looped, leaves = position == 1, any(map(_may_leave, block))
        if looped and block:
            yield from (transfer._replace(always=always) for transfer in _for_each(plan))
            always = always and not leaves  # a jump skips the later items
        for entry in block:
            yield _statement(entry, plan, graph)._replace(always=always, looped=looped)
            always = always and not (entry.names and isinstance(entry.statement, If))
        always = always and not leaves


def _may_leave(entry: Entry) -> bool:
    if isinstance(entry.statement, Next):
        return next_target(entry.statement.target.text) not in ("", NEXT)
    return isinstance(entry.statement, If) and bool(entry.names)


def _statement(entry: Entry, plan: NodePlan, graph: Graph) -> Transfer:
    if entry.source is not None:
        return _mapping(entry, entry.source, plan)
    statement, expression = entry.statement, entry.expression
    if entry.formula and (plan.reads_nodes or plan.modules):  # it may name formulas
        expression = parse_in_graph(entry, graph, plan.dialect)
    uses = [*expression_uses(expression, plan.dialect, computed=bool(entry.writes))] if expression else []
    bound = {binding.variable.key for binding in expression.bindings} if expression else set()
    for read in entry.reads:
        if read.path not in bound:  # in a jump's target, say
            uses += source_uses(read.source, plan.dialect)
    if not isinstance(statement, Compute):
        return Transfer(tuple(uses))
    stored = None
    if expression is not None:
        stored = "boolean" if expression.stores_truth else "string" if expression.exact else "number"
    return Transfer(tuple(uses), None, _steps(f"{plan.alias}.result.{statement.name}"), stored)
