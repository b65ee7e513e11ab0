"""Each node as a list of moves: what it reads, where the value goes, and whether the move is always made."""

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
from engine.base.errors import Problem
from engine.language import statements
from engine.language.formulas import parse_in_graph
from engine.language.mappings import Mapping, first_key, parse_mapping
from engine.language.model import EXTENSION, FETCHER, MAPPER, MATH, TASK, Graph, Node
from engine.language.paths import parse_path
from engine.language.sources import Source, parse_key
from engine.language.suffixes import rewrite_suffix
from engine.language.templates import Template, scan_variables
from engine.runtime.compile.providers import split_parameter

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


class Move(NamedTuple):
    uses: tuple[Use, ...]
    source: Source | None = None
    target: Steps = ()  # empty unless it writes the state
    type: str | None = None  # of a value that has no source
    always: bool = True  # made whenever the node runs or, if `looped`, for every item
    looped: bool = False
    iterates: bool = False  # the target takes each item of the source in turn


class Behaviour(NamedTuple):
    moves: tuple[Move, ...] = ()
    jumps: tuple[Template, ...] = ()
    falls_through: bool = True


def behaviour_of(node: Node, graph: Graph) -> Behaviour:
    if node.skill == MATH:
        return _math(node, graph)
    if node.skill == FETCHER:
        return Behaviour(tuple(_fetcher(node, graph)))
    if node.skill not in (MAPPER, TASK, EXTENSION):
        return Behaviour()
    if "behaviour" not in node.derived:  # only these skills depend on no other node
        moves = map(_move, mappings_of(node, "mapping")) if node.skill == MAPPER else _call(node, {})
        node.derived["behaviour"] = Behaviour(tuple(moves))
    behaviour: Behaviour = node.derived["behaviour"]
    return behaviour


def mappings_of(node: Node, key: str) -> list[Mapping]:
    """The entries of a list that parse."""
    return [mapping for line in node.lines(key) if (mapping := parsed_mapping(rewrite_suffix(line)))]


def parsed_mapping(line: str) -> Mapping | None:
    try:
        return parse_mapping(line)
    except Problem:
        return None


def _move(mapping: Mapping, demand: Demand = ANY, *, to_state: bool = True) -> Move:
    target = _steps(mapping.target) if to_state else ()
    return Move(tuple(source_uses(mapping.source, demand)), mapping.source, target)


def _steps(text: str) -> Steps:
    path = parse_path(text)
    return path.steps if path else ()


def _for_each(node: Node) -> Iterator[Move]:
    entries = mappings_of(node, "for_each")
    alone = sum(not _is_single(entry.source) for entry in entries) == 1
    for entry in entries:
        if _is_single(entry.source):
            yield _move(entry)
        elif alone:
            yield _move(entry, LIST)._replace(iterates=True)
        else:  # any one of several may be a single value, so nothing is known of the target
            yield _move(entry)._replace(source=None)


def _is_single(source: Source) -> bool:
    return type_of(source) not in (None, "array")


def _call(node: Node, demands: dict[str, Demand]) -> Iterator[Move]:
    looped = bool(node.lines("for_each"))
    yield from _for_each(node)
    inputs = mappings_of(node, "input")
    places = [first_key(entry.target) for entry in inputs]
    for entry in inputs:
        demand = demands.get(entry.target, ANY) if demands and places.count(entry.target) == 1 else ANY
        yield _move(entry, demand, to_state=entry.target.startswith("model."))._replace(looped=looped)
    if node.skill != FETCHER:
        yield Move((), None, (node.alias, "result", None) if looped else (node.alias, "result"), always=False)
    yield Move((), None, (node.alias, "status"), "integer", always=False)
    for entry in mappings_of(node, "output"):
        if entry.source.text.startswith("result") and exact_path(entry.source):
            entry = Mapping(parse_key(f"{node.alias}.{entry.source.text}"), entry.target)
        yield _move(entry)._replace(always=not node.text("exception"))


def _fetcher(node: Node, graph: Graph) -> Iterator[Move]:
    looped, demands = bool(node.lines("for_each")), dict[str, Demand]()
    for name in node.lines("dictionary"):
        dictionary = graph.find(name.strip())
        provider = graph.find(dictionary.text("provider")) if dictionary else None
        if dictionary is None or provider is None:
            continue
        in_path = set() if node.text("exception") else _path_parameters(provider, graph)
        for parameter, default in map(split_parameter, dictionary.lines("input")):
            if default is not None:
                demands[parameter] = GUARDED
                yield Move(tuple(source_uses(parse_key(default), GUARDED)), parse_key(default), always=False)
            elif parameter in in_path:
                demands.setdefault(parameter, Demand(fatal=True))
        for entry in mappings_of(provider, "input"):
            source = parse_key(entry.source.text)
            yield Move(tuple(source_uses(source)), source, always=not looped)
        for entry in mappings_of(dictionary, "output"):
            move = _move(entry)._replace(always=False)
            if move.target[:1] == ("result",):
                move = move._replace(target=(node.alias, *move.target, *[None] * looped))
            yield move
    yield from _call(node, demands)


def _path_parameters(provider: Node, graph: Graph) -> set[str]:
    """The parameters that alone can fill a placeholder of the URL, so that the call fails without them."""
    placeholders = set(_PLACEHOLDER.findall(provider.text("url").partition("#")[0].partition("?")[0]))
    fillers: dict[str, list[str]] = {}
    for entry in mappings_of(provider, "input"):
        place, _, key = entry.target.partition(".")
        if place == "path_parameter" and key in placeholders:
            fillers.setdefault(key, []).append(entry.source.text)
    return {sources[0] for sources in fillers.values() if len(sources) == 1 and not graph.find(sources[0])}


def _math(node: Node, graph: Graph) -> Behaviour:
    lines = statements.expand_statements(node, graph).lines
    has_loop = bool(node.lines("for_each"))
    blocks = statements.split_blocks(lines) if has_loop else statements.Blocks(lines, (), ())
    moves: list[Move] = []
    jumps: list[Template] = []
    always = True
    for position, block in enumerate(blocks):
        looped = position == 1
        if looped and block:
            moves += (move._replace(always=always) for move in _for_each(node))
            always = always and not any(_jumps(line.statement) for line in block)  # a jump skips the later items
        for line in block:
            if move := _statement(line.statement, node, graph):
                moves.append(move._replace(always=always, looped=looped))
            jumps += (targets := _jumps(line.statement))
            always = always and not (targets and isinstance(line.statement, statements.If))
        always = always and not jumps
    body = blocks.pre + blocks.post
    decides = any(isinstance(line.statement, statements.If) and len(_jumps(line.statement)) == 2 for line in body)
    nexts = [line.statement for line in body if isinstance(line.statement, statements.Next)]
    leaves = bool(nexts) and all(next_.target.is_fixed and _jumps(next_) for next_ in nexts)
    return Behaviour(tuple(moves), tuple(jumps), falls_through=not (decides or leaves))


def _jumps(statement: statements.Statement) -> list[Template]:
    if isinstance(statement, statements.If):
        targets = (statement.then, statement.otherwise)
        return [target for target in targets if statements.if_target(target.text).lower() != statements.NEXT]
    if isinstance(statement, statements.Next) and statements.next_target(statement.target.text) not in ("", "next"):
        return [statement.target]
    return []


def _statement(statement: statements.Statement, node: Node, graph: Graph) -> Move | None:
    match statement:
        case statements.MappingStatement():
            mapping = parsed_mapping(statement.mapping)
            return _move(mapping) if mapping else None
        case statements.Compute():
            move = _expression(statement.expression, graph, computed=True)
            return move._replace(target=_steps(f"{node.alias}.result.{statement.name}"))
        case statements.If():
            uses = _expression(statement.condition, graph, computed=False).uses
            return Move(uses + _variables(statement.then.text) + _variables(statement.otherwise.text))
        case statements.Next() | statements.Reset() | statements.Delay():
            return Move(_variables(statement.text))
    return None


def _expression(text: str, graph: Graph, *, computed: bool) -> Move:
    try:
        expression = parse_in_graph(text, graph)
    except Problem:
        return Move(_variables(text))
    uses = tuple(expression_uses(expression, computed=computed))
    return Move(uses, type="boolean" if expression.stores_truth else "number")


def _variables(text: str) -> tuple[Use, ...]:
    return tuple(use for variable in scan_variables(text) for use in source_uses(parse_key(variable.key)))
