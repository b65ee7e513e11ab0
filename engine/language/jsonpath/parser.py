"""Tokens through jsonpath-ng's grammar, and its tree as a `Query`."""

from threading import Lock
from typing import Any, NoReturn

from jsonpath_ng import jsonpath as tree
from jsonpath_ng.ext import filter as filters
from jsonpath_ng.ext.parser import ExtendedJsonPathParser

from engine.language.jsonpath.query import (
    Children,
    Comparison,
    Existence,
    Junction,
    Literal,
    Members,
    Query,
    Segment,
    Selector,
    Test,
)
from engine.language.jsonpath.tokens import MIXED_UNION, Token, Unreadable, unexpected


class _Mismatch(Exception):
    def __init__(self, token: Token | None) -> None:
        self.token = token


class _Grammar(ExtendedJsonPathParser):
    def p_error(self, t: Any) -> NoReturn:
        raise _Mismatch(t)


_GRAMMAR = _Grammar()
_PARSING = Lock()  # the parser keeps its stacks on itself


def parse_tokens(tokens: list[Token]) -> Query:
    stream: Any = iter(tokens)
    try:
        with _PARSING:
            parsed = _GRAMMAR.parse_token_stream(stream)
    except _Mismatch as mismatch:
        raise _explain(tokens, mismatch.token) from None
    return _query(parsed)


def _explain(tokens: list[Token], culprit: Token | None) -> Unreadable:
    if culprit is None:
        return Unreadable("it ends too soon", "Close every bracket.")
    before = [token.type for token in tokens if token.col < culprit.col]
    if culprit.type != "]" and "," in (culprit.type, *before[-2:]):
        return Unreadable(*MIXED_UNION)
    if culprit.type in ("FILTER_OP", "AND", "OR", "!") and _in_negated_group(before):
        return Unreadable("!(…) is not supported", "Turn each test around instead, as in @.a != 1 || !@.b.")
    return unexpected(culprit.text, culprit.col)


def _in_negated_group(types: list[str]) -> bool:
    negated = []
    for previous, kind in zip(["", *types], types, strict=False):
        if kind == "(":
            negated.append(previous == "!")
        elif kind == ")":
            negated.pop()
    return any(negated)


def _query(node: Any) -> Query:
    start, *rest = _leaves(node)
    if not isinstance(start, tree.Root | tree.This):
        raise Unreadable("a value by itself is not a test", "Compare it with something, as in @.a == 1.")
    segments, descends = [], False
    for leaf in rest:
        if leaf != "..":
            segments.append(Segment(_selector(leaf), descends))
        descends = leaf == ".."
    return Query(isinstance(start, tree.Root), tuple(segments), _steps(segments))


def _leaves(node: Any) -> list[Any]:
    """The path from left to right. The grammar groups `a..b.c` as `a..(b.c)`, which is not the RFC's order."""
    leaves, pending = [], [node]
    while pending:
        node = pending.pop()
        if isinstance(node, tree.Child):
            pending += [node.right, node.left]
        elif isinstance(node, tree.Descendants):
            pending += [node.right, "..", node.left]
        else:
            leaves.append(node)
    return leaves


def _steps(segments: list[Segment]) -> tuple[str | int, ...] | None:
    steps: list[str | int] = []
    for segment in segments:
        if segment.descends or not isinstance(segment.selector, Members) or len(segment.selector.steps) != 1:
            return None
        steps += segment.selector.steps
    return tuple(steps)


def _selector(node: Any) -> Selector:
    if isinstance(node, tree.Wildcard):
        return Children()
    if isinstance(node, tree.Fields):
        return Members(tuple(node.fields))
    if isinstance(node, tree.Index):
        return Members(tuple(node.indices))
    if isinstance(node, tree.Slice):
        return slice(0, 0) if node.step == 0 else slice(node.start, node.end, node.step)
    return Children(_junction(node.expressions, decided_by=False))


def _junction(nodes: list[Any], decided_by: bool) -> Test:
    return _test(nodes[0]) if len(nodes) == 1 else Junction(tuple(map(_test, nodes)), decided_by)


def _test(node: Any) -> Test:
    if isinstance(node, filters.And | filters.Or):
        return _junction(node.operands, decided_by=isinstance(node, filters.Or))
    if node.op in (None, "!"):
        return Existence(_query(node.target), expected=node.op is None)
    return Comparison(_operand(node.target), node.op, _operand(node.value))


def _operand(node: Any) -> Query | Literal:
    literal = node.fields[0] if isinstance(node, tree.Fields) else node  # on the left, the grammar expects a name
    if isinstance(literal, Literal):
        return literal
    query = _query(node)
    if query.steps is None:
        raise Unreadable(
            "only a path to a single value can be compared", "Filter the inner list instead, as in @.tags[?(@ == 'a')]."
        )
    return query
