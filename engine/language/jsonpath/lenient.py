"""Queries with `=` for `==`, or with unquoted words, which Mercury refuses. jsonpath-ng parses them.

Its lexer cannot read `.größe`, `.where` or `1e3`, reads `\\n` as `n`, and has operators that we do not run. So the text
is respelt first: each name goes in brackets, and each literal of a filter becomes a string that holds its JSON.
"""

import json
import re
from threading import Lock
from typing import Any

from jsonpath_ng import jsonpath as tree
from jsonpath_ng.exceptions import JSONPathError
from jsonpath_ng.ext import filter as filters
from jsonpath_ng.ext.parser import ExtendedJsonPathParser

from engine.base.errors import clip
from engine.base.values import Value, scrub
from engine.language.jsonpath.lexemes import Lexeme, may_follow_dot, number_of
from engine.language.jsonpath.query import (
    Children,
    Comparison,
    Existence,
    Junction,
    Literal,
    Members,
    Negation,
    Query,
    Reading,
    Segment,
    Selector,
    Test,
    query_of,
)

_INDEX = re.compile(r"0|-?[1-9][0-9]{0,15}")
_QUOTE_OR_ESCAPE = re.compile(r'\\.|"', re.DOTALL)
_AS_JSON = {"\\'": "'", '"': '\\"'}
_KEYWORDS = {"true": True, "false": False, "null": None}
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "=")
_BEFORE_OPERAND = ("?", "(", "!", "&&", "||", *_COMPARISONS)
_AFTER_PATH = ("$", "@", "]", "..")

_PARSER = ExtendedJsonPathParser()
_PARSING = Lock()  # the parser keeps its stacks on itself


class _Refused(Exception):
    pass


def read_lenient(lexemes: list[Lexeme]) -> Reading | None:
    """None if this is not such a query. Functions, `!(…)` and mixed unions cannot be part of one."""
    speller = _Respeller()
    try:
        text = speller.respell(lexemes)
        with _PARSING:
            parsed = _PARSER.parse(text)
        return Reading(_query(parsed), speller.caveat)
    except (_Refused, JSONPathError):
        return None


def _require(condition: bool) -> None:
    if not condition:
        raise _Refused


class _Respeller:
    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.inside: list[str] = []  # `[` for each open selection, `?` for a filter, `(` for a group
        self.caveat: str | None = None

    def respell(self, lexemes: list[Lexeme]) -> str:
        for lexeme in lexemes:
            match lexeme.lastgroup:
                case "member":
                    self.member(lexeme[0])
                case "string":
                    self.name_or_literal(_unquoted(lexeme[0]))
                case "number":
                    self.number(lexeme[0])
                case "word":
                    self.word(lexeme[0])
                case "symbol":
                    self.symbol(lexeme[0])
        return " ".join(self.pieces)

    @property
    def previous(self) -> str:
        return self.pieces[-1] if self.pieces else ""

    @property
    def place(self) -> str:
        return self.inside[-1] if self.inside else ""

    def member(self, text: str) -> None:
        name = text.lstrip(".")
        _require(self.previous in _AFTER_PATH and may_follow_dot(name, bool(self.inside)))
        if text.startswith(".."):
            self.pieces.append("..")
        self.pieces += ["[", "*" if name == "*" else _quoted(name), "]"]

    def name_or_literal(self, value: Value) -> None:
        _require(self.place == "[" or self.previous in _BEFORE_OPERAND)
        self.pieces.append(_quoted(value if self.place == "[" else json.dumps(value)))

    def number(self, text: str) -> None:
        if self.place == "[":
            _require(_INDEX.fullmatch(text) is not None)
            self.pieces.append(text)
        else:
            self.name_or_literal(number_of(text))

    def word(self, word: str) -> None:
        if self.place != "[" and word in _KEYWORDS:
            self.name_or_literal(_KEYWORDS[word])
            return
        portable = f"'{clip(word)}'"
        if self.place == "[" or self.previous in _COMPARISONS:
            self.name_or_literal(word)
        else:
            _require(self.previous in _BEFORE_OPERAND)
            self.pieces += ["@", "[", _quoted(word), "]"]
            portable = f"@[{portable}]"
        self.caveat = self.caveat or f"Mercury does not accept the unquoted word {clip(word)}: write {portable}."

    def symbol(self, symbol: str) -> None:
        _require(self.fits(symbol))
        if symbol in ("[", "("):
            self.inside.append(symbol)
        elif symbol in ("]", ")"):
            self.inside.pop()
        elif symbol == "?":
            self.inside[-1] = "?"
        elif symbol == "=":
            self.caveat = self.caveat or "Mercury does not accept = in a filter: write ==."
        self.pieces.append(symbol)

    def fits(self, symbol: str) -> bool:
        """Rules out only what jsonpath-ng would wrongly accept; it finds the other mistakes itself."""
        if symbol in ("[", ".."):
            return self.previous in _AFTER_PATH
        if symbol in ("$", "@", "(", "!"):
            return not self.pieces or self.previous in _BEFORE_OPERAND
        if symbol in _COMPARISONS:
            return self.previous != ")"
        if symbol == "]":
            return self.place in ("[", "?")
        if symbol in (",", ":", "?"):
            return self.place == "["
        if symbol == "*":
            return self.place == "[" and self.previous == "["
        return self.place == "(" if symbol == ")" else symbol in ("&&", "||")


def _quoted(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _unquoted(string: str) -> str:
    body = _QUOTE_OR_ESCAPE.sub(lambda mark: _AS_JSON.get(mark[0], mark[0]), string[1:-1])
    try:
        return scrub(json.loads(f'"{body}"', strict=False))
    except ValueError:
        raise _Refused from None


def _query(node: Any) -> Query:
    start, *rest = _leaves(node)
    _require(isinstance(start, tree.Root | tree.This))
    segments, descends = [], False
    for leaf in rest:
        if leaf != "..":
            segments.append(Segment(_selector(leaf), descends))
        descends = leaf == ".."
    return query_of(isinstance(start, tree.Root), segments)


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
        exists = Existence(_query(node.target))
        return Negation(exists) if node.op else exists
    return Comparison(_operand(node.target), "==" if node.op == "=" else node.op, _operand(node.value))


def _operand(node: Any) -> Query | Literal:
    literal = node.fields[0] if isinstance(node, tree.Fields) else node  # on the left, the grammar takes it for a name
    if isinstance(literal, str):
        return Literal(json.loads(literal))
    query = _query(node)
    _require(query.is_definite)
    return query
