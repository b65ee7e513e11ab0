"""The left side of a mapping. The text is parsed first and variables are filled later, so data never becomes syntax."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import field, replace

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.base.records import record
from engine.language.dialects import MERCURY_4_11, Dialect
from engine.language.memo import parsed_once
from engine.language.plugins import Plugin, plugins_of
from engine.language.query_variables import misplaced, place_variables, with_stand_ins
from engine.language.templates import Scanner, Template, cut_template, no_variables, scan_variables

CONSTANT_KINDS = ("text", "int", "long", "float", "double", "boolean", "map", "file", "classpath")
_CONSTANT = re.compile(rf"({'|'.join(CONSTANT_KINDS)})\(")
_PLAIN_PATH = re.compile(r"[\w.-]+")
_PLAIN_ARGUMENT = r"[\w.-]++(?:\([\w.-]*+\))?"
_PLAIN_CALL = re.compile(rf"f:(\w++)\(({_PLAIN_ARGUMENT}(?:, ?{_PLAIN_ARGUMENT})*+)\)")
_ARGUMENT_MARKS = re.compile(r"[(),]")
_QUERY_START = re.compile(r"\s*+\$")
_QUERY_MARKS = re.compile(r"""[\[\],]|'(?:[^'\\]|\\.?)*+'?|"(?:[^"\\]|\\.?)*+"?""", re.DOTALL)
_NESTING = {"(": 1, "[": 1, ")": -1, "]": -1}


@record
class Constant:
    text: str
    kind: str
    body: Template


@record
class MapConstant:
    """`map(a=1, b)`. The form `map(config.key)` is a Constant."""

    text: str
    entries: tuple[tuple[Template, Template], ...]


@record
class Query:
    text: str
    query: Template
    dialect: Dialect = MERCURY_4_11


@record
class PluginCall:
    text: str
    name: str
    plugin: Plugin | None = field(compare=False, repr=False)  # None if the dialect has none of that name
    arguments: tuple[Source, ...]
    dialect: Dialect
    well_formed: bool = True  # has both brackets
    nested: bool = False  # is itself an argument, and so is null


@record
class PathRead:
    text: str
    path: Template


@record
class Suffixed:
    """`model.key:suffix`, the old way to convert. `argument` is what the suffix has in brackets."""

    text: str
    path: Template
    name: str
    argument: Template | None
    pieces: tuple[Source, ...]  # the argument, split as a plugin's is


Source = Constant | MapConstant | Query | PluginCall | PathRead | Suffixed


def parse_source(text: str, scan: Scanner = scan_variables, dialect: Dialect = MERCURY_4_11) -> Source:
    """Never fails: whatever is nothing else is a path, and reads as null."""
    if _PLAIN_PATH.fullmatch(text):  # most sources
        return PathRead(text, Template(text, (text,)))
    if call := _PLAIN_CALL.fullmatch(text):  # and most of the rest
        name, inside = call.groups()
        arguments = tuple(map(parse_key, inside.replace(" ", "").split(",")))
        return PluginCall(text, name, plugins_of(dialect).get(name), arguments, dialect)
    return _SourceParser(text, scan, dialect).source(0, len(text))


@parsed_once
def parse_key(text: str) -> Source:
    """What stands between a variable's braces."""
    return parse_source(text, no_variables)


def is_constant(source: Source) -> bool:
    return isinstance(source, Constant | MapConstant)


def templates_of(source: Source) -> tuple[Template, ...]:
    """The source's own templates, not its arguments'."""
    match source:
        case Constant():
            return (source.body,)
        case MapConstant():
            return tuple(template for entry in source.entries for template in entry)
        case Query():
            return (source.query,)
        case PathRead() | Suffixed():
            return (source.path,)
        case PluginCall():
            return ()


def invalid_query(source: Source, limits: Limits) -> Problem | None:
    """What is wrong with the source, or with one of its arguments, as a query. Its variables stand in as data."""
    for part in source.arguments if isinstance(source, PluginCall) else (source,):
        if isinstance(part, Query):
            from engine.language.jsonpath import query_problem  # most graphs have no query

            if stray := next((each for each in part.query.variables if each.place == "nowhere"), None):
                return misplaced(stray)
            if problem := query_problem(with_stand_ins(part.query), limits, standard_only=True):
                return problem
    return None


def walk_source(source: Source) -> Iterator[Source]:
    """The source and everything that is evaluated for it: arguments and variables."""
    yield source
    for template in templates_of(source):
        for variable in template.variables:
            yield parse_key(variable.key)
    if isinstance(source, PluginCall) and not source.nested:
        for argument in source.arguments:
            yield from walk_source(argument)


class _SourceParser:
    """Finds the syntax in a copy of the text whose variables are blanked out, and cuts the real text there."""

    def __init__(self, text: str, scan: Scanner, dialect: Dialect) -> None:
        self.text = text
        self.dialect = dialect
        self.variables = scan(text)
        if dialect.bare_source_variables:
            self.variables = [replace(each, wrapped=False) if each.wrapped else each for each in self.variables]
        self.starts = [variable.start for variable in self.variables]
        pieces, position = [], 0
        for variable in self.variables:
            pieces += [text[position : variable.start], "_" * (variable.end - variable.start)]
            position = variable.end
        self.syntax = "".join(pieces) + text[position:]

    def source(self, start: int, end: int, depth: int = 0) -> Source:
        syntax, text = self.syntax, self.text[start:end]
        if depth and not self.variables and ":" not in text and not text.startswith("$"):
            return parse_key(text)  # it means the same alone and in any dialect, and may be known already
        close = syntax.rfind(")", start, end)
        if close >= 0 and (constant := _CONSTANT.match(syntax, start, end)):
            return self.constant(text, constant[1], constant.end(), close)
        if syntax.startswith("$", start, end):
            query = self.template(start, end)
            if self.dialect.placed_query_variables and not query.is_fixed:
                query = place_variables(query)
            return Query(text, query, self.dialect)
        if syntax.startswith("f:", start, end):
            opening = syntax.find("(", start, end)
            well_formed = 0 <= opening < close
            name = self.text[start + 2 : opening if opening >= 0 else end]
            arguments = self.arguments(opening + 1, close, depth) if well_formed and depth == 0 else ()
            plugin = plugins_of(self.dialect).get(name)
            return PluginCall(text, name, plugin, arguments, self.dialect, well_formed, nested=depth > 0)
        if syntax.startswith("model.", start, end) and (colon := syntax.find(":", start, end)) >= 0:
            return self.suffixed(text, start, colon, end, depth)
        return PathRead(text, self.template(start, end))

    def constant(self, text: str, kind: str, start: int, end: int) -> Source:
        body = self.syntax[start:end]
        if kind != "map" or not ("=" in body or "," in body):
            return Constant(text, kind, self.template(start, end))
        entries = []
        for entry in body.split(","):
            stop = start + len(entry)
            key_end = start + entry.index("=") if "=" in entry else stop
            entries.append((self.template(start, key_end), self.template(min(key_end + 1, stop), stop)))
            start = stop + 1
        return MapConstant(text, tuple(entries))

    def suffixed(self, text: str, start: int, colon: int, end: int, depth: int) -> Source:
        path = self.template(*self.trimmed(start, colon))
        opening = self.syntax.find("(", colon, end)
        if opening < 0 or not self.syntax.endswith(")", start, end):
            return Suffixed(text, path, self.text[colon + 1 : end].strip(), None, ())
        pieces = self.arguments(opening + 1, end - 1, depth) if depth < 2 else ()
        return Suffixed(text, path, self.text[colon + 1 : opening].strip(), self.template(opening + 1, end - 1), pieces)

    def arguments(self, start: int, end: int, depth: int) -> tuple[Source, ...]:
        spans = []
        while start < end:  # even a space is an argument, though a null one
            comma = self.argument_end(start, end)
            spans.append(self.trimmed(start, comma))
            start = comma + 1
        return tuple(self.source(*span, depth + 1) for span in spans)

    def argument_end(self, start: int, end: int) -> int:
        is_query = self.dialect.whole_query_arguments and _QUERY_START.match(self.syntax, start, end)
        brackets = 0
        for mark in (_QUERY_MARKS if is_query else _ARGUMENT_MARKS).finditer(self.syntax, start, end):
            if mark[0] == "," and brackets == 0:
                return mark.start()
            brackets += _NESTING.get(mark[0], 0)
        return end

    def trimmed(self, start: int, end: int) -> tuple[int, int]:
        piece = self.syntax[start:end]
        start += len(piece) - len(piece.lstrip())
        return start, start + len(piece.strip())

    def template(self, start: int, end: int) -> Template:
        inside = self.variables[bisect_left(self.starts, start) : bisect_left(self.starts, end)]
        return cut_template(self.text, inside, start, end)
