"""A parsed query, in the terms of RFC 9535."""

from __future__ import annotations

from dataclasses import dataclass

from engine.base.values import Value


@dataclass(frozen=True, slots=True)
class Query:
    absolute: bool  # starts at `$`, not `@`
    segments: tuple[Segment, ...]
    steps: tuple[str | int, ...] | None  # the one name or index of each segment, if the query is that simple


@dataclass(frozen=True, slots=True)
class Segment:
    selector: Selector
    descends: bool


@dataclass(frozen=True, slots=True)
class Members:
    """Names of a map's entries, or indexes of a list's items."""

    steps: tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class Children:
    """A filter; with no test, the wildcard."""

    test: Test | None = None


@dataclass(frozen=True, slots=True)
class Literal:
    value: Value


@dataclass(frozen=True, slots=True)
class Comparison:
    left: Query | Literal
    operator: str
    right: Query | Literal


@dataclass(frozen=True, slots=True)
class Existence:
    query: Query
    expected: bool


@dataclass(frozen=True, slots=True)
class Junction:
    tests: tuple[Test, ...]
    decided_by: bool  # one true test decides `||`, and one false test decides `&&`


Selector = Members | Children | slice
Test = Comparison | Existence | Junction
