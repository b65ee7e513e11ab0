"""Runs a query, paying for each value it looks at from a budget of steps."""

from collections.abc import Iterator

from engine.base.limits import Limits
from engine.base.values import Float32, Value
from engine.language.jsonpath.patterns import Matcher
from engine.language.jsonpath.query import (
    Children,
    Comparison,
    Count,
    Existence,
    Length,
    Literal,
    Match,
    Members,
    Negation,
    Operand,
    Query,
    Selector,
    Test,
    Union,
)

_NOTHING = object()  # what a path that matches nothing gives a comparison; unlike null, it equals only itself
_NUMBERS = frozenset({int, float, Float32})
_CONTAINERS = frozenset({dict, list})
_CHARACTERS_PER_STEP = 1_000
_LOOKUPS_PER_STEP = 4
_STEPS_TO_OPEN = 3  # what even the smallest map or list costs


class Search:
    __slots__ = ("limits", "matchers", "root", "steps_left")

    def __init__(self, root: Value, limits: Limits, among: int = 1) -> None:
        self.root = root
        self.limits = limits
        self.steps_left = limits.query_steps // among
        # Kept for this search only, so that the steps that a query takes never depend on earlier queries.
        self.matchers: dict[tuple[str, bool], Matcher] = {}

    def run(self, query: Query, current: Value) -> list[Value]:
        if query.is_definite:
            value = self._single(query, current)
            return [] if value is _NOTHING else [value]
        nodes = [self.root if query.absolute else current]
        for segment in query.segments:
            selected: list[Value] = []
            for node in self._containers_within(nodes) if segment.descends else nodes:
                if type(node) in _CONTAINERS:
                    selected += self._select(segment.selector, node)
            if not selected:
                return selected
            nodes = selected
        return nodes

    def _spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise self.limits.exceeded("query_steps", "A JSONPath query takes too many steps")

    def _single(self, operand: Operand, current: Value) -> Value:
        if isinstance(operand, Literal):
            return operand.value
        if not isinstance(operand, Query):
            self._spend(1)
            if isinstance(operand, Length):
                value = self._single(operand.operand, current)
                return len(value) if type(value) in (str, dict, list) else _NOTHING
            matches = self.run(operand.query, current)
            if isinstance(operand, Count):
                return len(matches)
            return matches[0] if len(matches) == 1 else _NOTHING
        steps = operand.leading_steps
        if len(steps) >= _LOOKUPS_PER_STEP:
            self._spend(len(steps) // _LOOKUPS_PER_STEP)
        value = self.root if operand.absolute else current
        for step in steps:
            value = _member(value, step)
        return value

    def _containers_within(self, nodes: list[Value]) -> Iterator[Value]:
        """Each map and list at or below the nodes, parents first."""
        pending = [node for node in reversed(nodes) if type(node) in _CONTAINERS]
        while pending:
            node = pending.pop()
            yield node
            pending += [child for child in reversed(self._children(node)) if type(child) in _CONTAINERS]

    def _children(self, node: Value) -> list[Value]:
        self._spend(max(len(node), _STEPS_TO_OPEN))
        return node if type(node) is list else [node[key] for key in sorted(node)]

    def _select(self, selector: Selector, node: Value) -> list[Value]:
        if isinstance(selector, Members):
            self._spend(len(selector.steps))
            return [value for step in selector.steps if (value := _member(node, step)) is not _NOTHING]
        if isinstance(selector, Children):
            test, children = selector.test, self._children(node)
            return children if test is None else [child for child in children if self._passes(test, child)]
        if isinstance(selector, Union):
            return [value for part in selector.selectors for value in self._select(part, node)]
        items = node[selector] if type(node) is list else []
        self._spend(len(items) or 1)
        return items

    def _passes(self, test: Test, current: Value) -> bool:
        self._spend(1)
        if isinstance(test, Comparison):
            return self._compare(self._single(test.left, current), test.operator, self._single(test.right, current))
        if isinstance(test, Existence):
            return bool(self.run(test.query, current))
        if isinstance(test, Negation):
            return not self._passes(test.test, current)
        if isinstance(test, Match):
            return self._matches(self._single(test.text, current), self._single(test.pattern, current), test.whole)
        for part in test.tests:
            if self._passes(part, current) is test.decided_by:
                return test.decided_by
        return not test.decided_by

    def _matches(self, text: Value, pattern: Value, whole: bool) -> bool:
        if type(text) is not str or type(pattern) is not str:
            return False
        self._spend(len(pattern) // _CHARACTERS_PER_STEP)
        if (matcher := self.matchers.get((pattern, whole))) is None:
            matcher = self.matchers[pattern, whole] = Matcher(pattern, whole, self._spend)
        return matcher.matches(text)

    def _compare(self, left: Value, operator: str, right: Value) -> bool:
        if operator == "==":
            return self._same(left, right)
        if operator == "!=":
            return not self._same(left, right)
        if operator[0] == ">":
            left, right = right, left
        return self._less(left, right) or (len(operator) == 2 and self._same(left, right))

    def _less(self, left: Value, right: Value) -> bool:
        if type(left) is str and type(right) is str:
            self._spend(min(len(left), len(right)) // _CHARACTERS_PER_STEP)
            return left < right
        return type(left) in _NUMBERS and type(right) in _NUMBERS and bool(left < right)

    def _same(self, left: Value, right: Value) -> bool:
        """JSON's equality, in which 1 is 1.0 but not true."""
        kind = type(left)
        if kind is not type(right):
            return kind in _NUMBERS and type(right) in _NUMBERS and bool(left == right)
        if kind in _CONTAINERS:
            if len(left) != len(right):
                return False
            self._spend(len(left))
            if kind is list:
                return all(map(self._same, left, right))
            return all(self._same(item, right.get(key, _NOTHING)) for key, item in left.items())
        if (kind is str or kind is bytes) and len(left) == len(right) > _CHARACTERS_PER_STEP:
            self._spend(len(left) // _CHARACTERS_PER_STEP)
        return bool(left == right)


def _member(node: Value, step: str | int) -> Value:
    if isinstance(step, str):
        return node.get(step, _NOTHING) if type(node) is dict else _NOTHING
    return node[step] if type(node) is list and -len(node) <= step < len(node) else _NOTHING
