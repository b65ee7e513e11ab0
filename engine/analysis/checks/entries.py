"""One line of a node, parsed as the runtime parses it, with what it reads and writes."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from engine.analysis.checks.finding import Report
from engine.analysis.checks.keys import Keys, keys_of
from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.language.expressions import Expression, parse_expression
from engine.language.mappings import parse_mapping, split_mapping
from engine.language.memo import parsed_once
from engine.language.sources import Constant, PathRead, PluginCall, Query, Source, Suffixed, parse_key, templates_of
from engine.language.statements import (
    NEXT,
    SINK,
    Compute,
    Delay,
    Execute,
    If,
    MappingStatement,
    Next,
    Reset,
    Statement,
    if_target,
    next_target,
    parse_statement,
    reset_names,
)
from engine.language.suffixes import rewrite_suffix
from engine.language.templates import Template, Variable, scan_variables
from engine.runtime.compile.sources import NULL_TESTS

Use = Literal["source", "argument", "variable"]
Names = tuple[tuple[str, str], ...]  # each node that a line names, after the word that names it

ERROR_SOURCE = "{error.source}"

_SUFFIX = re.compile(r"(?<!\Af):")  # a colon other than that of a leading f:
_QUERY_NAMES = re.compile(r"\$\.([\w-]+(?:\.[\w-]+)*)")


class Read(NamedTuple):
    keys: Keys  # cut at a variable or a JSONPath operator; empty if nothing is left
    path: str  # as written
    source: PathRead | Suffixed | Query
    use: Use
    optional: bool = False  # its plugin expects that there may be no value


@dataclass(slots=True, eq=False)
class Entry:
    node: str
    key: str  # the property
    written: str
    text: str  # with ${…} filled in
    listed: bool = True
    hidden: tuple[str, ...] = ()  # the configured values in `text`
    problem: Problem | None = None  # why it does not parse
    statement: Statement | None = None
    formula: str = ""  # the text of a COMPUTE's or an IF's expression
    expression: Expression | None = None
    source: Source | None = None
    target: str = ""
    names: Names = ()
    reads: tuple[Read, ...] = ()
    writes: Keys = ()  # a path that starts with `result` is under the node that runs the line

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

    def report(self, code: str, message: str, fix: str, replacement: str | None = None, awaits: str = "") -> Report:
        return Report(code, self.node, message, fix, self.line, replacement, awaits, self.hidden)


def script_line(key: str, value: str, listed: bool = True) -> str:
    return f"{key}{'[]' if listed else ''}=" + (f"'''\n{value}\n'''" if "\n" in value else value)


def parse_mapping_entry(entry: Entry) -> None:
    try:
        _take_mapping(entry, rewrite_suffix(entry.text) if _SUFFIX.search(entry.text) else entry.text)
    except Problem as problem:
        entry.problem = problem.again()


def parse_provider_entry(entry: Entry) -> None:
    """A Provider's sources have no variables."""
    try:
        source, entry.target = split_mapping(rewrite_suffix(entry.text))
    except Problem as problem:
        entry.problem = problem.again()
    else:
        entry.source = parse_key(source)
        entry.reads = tuple(source_reads(entry.source))


def parse_statement_entry(entry: Entry, limits: Limits) -> None:
    try:
        entry.statement = statement = parse_statement(entry.text)
        if isinstance(statement, MappingStatement):
            _take_mapping(entry, statement.mapping)
            entry.writes = keys_of(entry.target)
        elif isinstance(statement, Compute):
            entry.writes = keys_of(f"result.{statement.name}")
            _take_expression(entry, statement.expression, limits)
        else:
            entry.names, templates = _names(statement)
            for template in templates:
                if "{" in template.text:
                    entry.reads += _variable_reads([part for part in template.parts if isinstance(part, Variable)])
            if isinstance(statement, If):
                _take_expression(entry, statement.condition, limits)
    except Problem as problem:
        entry.problem = problem.again()


def source_reads(source: Source, use: Use = "source", optional: bool = False) -> list[Read]:
    if "{" not in source.text:  # nearly every source is one of these two
        if type(source) is PathRead:
            return [Read(keys_of(source.text), source.text, source, use, optional)]
        if type(source) is Constant:
            return []
    reads = []
    if isinstance(source, PathRead):
        reads.append(Read(_fixed_keys(source.path), source.text, source, use, optional))
    elif isinstance(source, PluginCall):
        optional = source.name in NULL_TESTS  # of its first argument only
        for argument in source.arguments:
            reads += source_reads(argument, "argument", optional)
            optional = False
    elif isinstance(source, Suffixed):
        reads.append(Read(_fixed_keys(source.path), source.path.text, source, use, source.name in ("boolean", "uuid")))
    elif isinstance(source, Query):
        reads.append(Read(_query_keys(source.query), source.text, source, use, optional))
    if "{" in source.text:
        for template in templates_of(source):
            reads += _variable_reads(template.variables)
    return reads


def _names(statement: Statement) -> tuple[Names, tuple[Template, ...]]:
    """The nodes that the statement names, and the templates that it fills."""
    if isinstance(statement, If):
        targets = (("THEN", if_target(statement.then.text)), ("ELSE", if_target(statement.otherwise.text)))
        return tuple([pair for pair in targets if pair[1].lower() != NEXT]), (statement.then, statement.otherwise)
    if isinstance(statement, Next):
        name = next_target(statement.target.text)
        return () if name in ("", NEXT, SINK) else (("NEXT", name),), (statement.target,)
    if isinstance(statement, Reset):
        parts = statement.names.parts
        text = "".join([p if isinstance(p, str) else ERROR_SOURCE if p.key == "error.source" else "{}" for p in parts])
        return tuple([("RESET", name) for name in reset_names(text)]), (statement.names,)
    if isinstance(statement, Execute):
        return (("EXECUTE", statement.node),), ()
    if isinstance(statement, Delay):
        return (), (statement.milliseconds,)
    return (), ()


def _take_mapping(entry: Entry, text: str) -> None:
    entry.source, entry.target = parse_mapping(text)
    entry.reads = tuple(source_reads(entry.source))


def _take_expression(entry: Entry, text: str, limits: Limits) -> None:
    entry.formula = text
    try:
        entry.expression = parse_expression(text, limits)
    finally:
        bindings = entry.expression.bindings if entry.expression else None
        entry.reads += _variable_reads(scan_variables(text) if bindings is None else [b.variable for b in bindings])


def _variable_reads(variables: Iterable[Variable]) -> tuple[Read, ...]:
    reads: list[Read] = []
    for variable in variables:
        reads += _reads_of_key(variable.key)
    return tuple(reads)


@parsed_once
def _reads_of_key(key: str) -> list[Read]:
    return source_reads(parse_key(key), "variable")


def _fixed_keys(path: Template) -> Keys:
    if "{" not in path.text or path.is_fixed:
        return keys_of(path.text)
    start = path.parts[0] if path.parts else None
    if not isinstance(start, str):
        return ()
    return keys_of(start if start.endswith("[") else start.rpartition(".")[0])


def _query_keys(query: Template) -> Keys:
    names = _QUERY_NAMES.match(query.text)
    if names is None:
        return ()
    return keys_of(names[1].rpartition(".")[0] if query.text.startswith("{", names.end()) else names[1])
