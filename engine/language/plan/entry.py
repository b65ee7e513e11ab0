"""One line of a node, lowered: what it says, and what it reads, writes and names."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from engine.base.errors import Problem, Site
from engine.language.expressions import Expression
from engine.language.plan.keys import Keys
from engine.language.plan.reads import Read
from engine.language.sources import Source
from engine.language.statements import Statement
from engine.language.styles import Style

# Each node that a line names, after the word that names it: a jump's, or RESET, EXECUTE, dictionary or provider.
Names = tuple[tuple[str, str], ...]
JUMP_WORDS = frozenset({"THEN", "ELSE", "NEXT", "exception"})

# Where a mapping puts its value: in the state, or in a part of a request. "nowhere" is a value that is dropped.
Place = Literal["state", "field", "body", "header", "query", "path_parameter", "cleared", "nowhere"]

# What a mapping does to its target in the state when the source has no value.
WhenAbsent = Literal["remove", "write null", "keep"]
# Which null counts as a value, and so is written: one that a query matches, one that a path leads to, or none.
PresentNull = Literal["matched", "stored", "none"]

ERROR_SOURCE = "{error.source}"


class Parameter(NamedTuple):
    """A Dictionary's `name` or `name:default`."""

    name: str
    default: str | None = None
    default_source: Source | None = None  # if it finds no value, the default is its own text


@dataclass(slots=True, eq=False)
class Entry:
    """One value of a property that the node acts on. Only the fields that fit its kind of line are set."""

    node: str
    key: str  # the property
    written: str
    text: str  # as it runs: with ${…} filled in, and in lower case beside an EXECUTE
    listed: bool = True
    hidden: tuple[str, ...] = ()  # the configured values in `text`, which may be secrets
    problem: Problem | None = None  # why it does not parse; it fails when a run reaches it
    reads: tuple[Read, ...] = ()
    writes: Keys = ()  # a path that starts with `result` is under the node that runs the line
    names: Names = ()

    source: Source | None = None  # of a mapping
    target: str = ""
    place: Place = "state"
    field: str = ""  # the name in that place of a request
    when_absent: WhenAbsent = "keep"
    present_null: PresentNull = "none"
    refusal: Problem | None = None  # why this list may not write to the target

    statement: Statement | None = None
    formula: str = ""  # the text of the statement's expression
    expression: Expression | None = None
    with_capitals: "Entry | None" = None  # the line as written, if lower-casing changed what it means

    parameter: Parameter | None = None
    style: Style | None = None

    @property
    def site(self) -> Site:
        return Site(self.node, self.written)

    @property
    def line(self) -> str:
        return self.holding(self.written)

    def holding(self, value: str) -> str:
        """The line of a script that gives this property that value."""
        return script_line(self.key, value, self.listed)

    def swap(self, old: str, new: str) -> str | None:
        """The line with the whole word or path `old` changed, if it is there as written."""
        keyword = self.written.find(":") + 1 if self.statement else 0
        rest, count = re.subn(rf"(?<![\w.-]){re.escape(old)}(?![\w.-])", lambda _: new, self.written[keyword:])
        return self.holding(self.written[:keyword] + rest) if old and count else None

    def with_source(self, old: str, new: str) -> str | None:
        """As `swap`, but leaving a mapping's target alone."""
        if self.source is None:
            return self.swap(old, new)
        source, arrow, target = self.written.rpartition("->")
        line = Entry(self.node, self.key, source, source, statement=self.statement).swap(old, new)
        return line + arrow + target if line and "\n" not in self.written else None

    def with_target(self, target: str) -> str | None:
        source, _, written_target = self.written.rpartition("->")
        return None if "${" in written_target else self.holding(f"{source.rstrip()} -> {target}")


def script_line(key: str, value: str, listed: bool = True) -> str:
    return f"{key}{'[]' if listed else ''}=" + (f"'''\n{value}\n'''" if "\n" in value else value)
