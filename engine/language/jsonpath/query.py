"""A parsed query, in the terms of RFC 9535."""

from __future__ import annotations

from typing import NamedTuple

from engine.base.records import record
from engine.base.values import Value


@record
class Query:
    absolute: bool  # starts at `$`, not `@`
    segments: tuple[Segment, ...]
    leading_steps: tuple[str | int, ...]  # of the first segments, as long as each is one child name or one index
    is_definite: bool  # all segments are of that kind, so there is at most one match


class Reading(NamedTuple):
    query: Query
    caveat: str | None  # a sentence on the first thing in it that Mercury would not read as we do


@record
class Segment:
    selector: Selector
    descends: bool


@record
class Members:
    """Names of a map's entries, or indexes of a list's items."""

    steps: tuple[str | int, ...]


@record
class Children:
    """A filter; with no test, the wildcard."""

    test: Test | None = None


@record
class Union:
    """Several selectors in one pair of brackets, unless all are names or indexes."""

    selectors: tuple[Selector, ...]


@record
class Literal:
    value: Value


@record
class Length:
    operand: Operand


@record
class Count:
    query: Query


@record
class OnlyValue:
    """`value()`: the query's match, if it has exactly one."""

    query: Query


@record
class Match:
    text: Operand
    pattern: Operand
    whole: bool  # true for `match()`, false for `search()`


@record
class Comparison:
    left: Operand
    operator: str
    right: Operand


@record
class Existence:
    query: Query


@record
class Negation:
    test: Test


@record
class Junction:
    tests: tuple[Test, ...]
    decided_by: bool  # one true test decides `||`, and one false test decides `&&`


Selector = Members | Children | Union | slice
Operand = Query | Literal | Length | Count | OnlyValue  # a query here is definite
Test = Comparison | Existence | Negation | Junction | Match


def query_of(absolute: bool, segments: list[Segment]) -> Query:
    steps: list[str | int] = []
    for segment in segments:
        if segment.descends or not isinstance(segment.selector, Members) or len(segment.selector.steps) != 1:
            break
        steps += segment.selector.steps
    return Query(absolute, tuple(segments), tuple(steps), len(steps) == len(segments))
