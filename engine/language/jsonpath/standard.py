"""Standard queries: jsonpath-rfc9535 parses the text, and its tree becomes a `Query`."""

from bisect import bisect_right
from itertools import accumulate

import jsonpath_rfc9535 as library
from jsonpath_rfc9535 import filter_expressions as expressions
from jsonpath_rfc9535 import segments, selectors

from engine.base.errors import clip
from engine.language.jsonpath.lexemes import Lexeme, depths_of, may_follow_dot, number_of
from engine.language.jsonpath.mistakes import FUNCTIONS_FIX, Unreadable, syntax_mistake
from engine.language.jsonpath.pattern_syntax import parse_pattern
from engine.language.jsonpath.query import (
    Children,
    Comparison,
    Count,
    Existence,
    Junction,
    Length,
    Literal,
    Match,
    Members,
    Negation,
    OnlyValue,
    Operand,
    Query,
    Reading,
    Segment,
    Selector,
    Test,
    Union,
    query_of,
)

_NOT_A_TEST = ("a value by itself is not a test", "Compare it with something, as in @.a == 1.")
_NOT_COMPARABLE = (
    "only a path to a single value can be compared",
    "Filter the inner list instead, as in @.tags[?(@ == 'a')]. Negate a comparison as !(@.a == 1).",
)


def read_standard(lexemes: list[Lexeme]) -> Reading:
    """Raises Unreadable."""
    pieces = list(map(_respelt, lexemes, depths_of(lexemes)))
    try:
        parsed = library.compile("".join(pieces))
    except library.JSONPathError as error:
        raise _explain(error, lexemes, pieces) from None
    except OverflowError:
        raise Unreadable("a number in it is too large") from None
    converter = _Converter()
    return Reading(converter.query(parsed, absolute=True), converter.caveat)


def _respelt(lexeme: Lexeme, depth: int) -> str:
    """Puts in brackets the names that Mercury takes after a dot and the library does not, as in `.a-b` and `.名前`."""
    text = lexeme[0]
    if lexeme.lastgroup != "member" or (text.isascii() and "-" not in text):
        return text
    name = text.lstrip(".")
    return f"{'..' if text.startswith('..') else ''}['{name}']" if may_follow_dot(name, depth > 0) else text


def _explain(error: library.JSONPathError, lexemes: list[Lexeme], pieces: list[str]) -> Unreadable:
    said = str(error.args[0])
    if "must be compared" in said:
        return Unreadable(*_NOT_A_TEST)
    if "non-singular" in said:
        return Unreadable(*_NOT_COMPARABLE)
    if isinstance(error, library.JSONPathNameError | library.JSONPathTypeError):
        return Unreadable(
            clip(said.replace("of ValueType", "a single value").replace("of NodesType", "a path")), FUNCTIONS_FIX
        )
    if error.token is None or error.token.index < 0:
        return syntax_mistake(lexemes, len(lexemes))
    return syntax_mistake(lexemes, bisect_right(list(accumulate(map(len, pieces))), error.token.index))


class _Converter:
    """Also refuses what the library lets through against the RFC, such as `@.a == 1 == 2`."""

    def __init__(self) -> None:
        self.caveat: str | None = None

    def query(self, parsed: library.JSONPathQuery, absolute: bool) -> Query:
        return query_of(absolute, [self.segment(segment) for segment in parsed.segments])

    def segment(self, segment: segments.JSONPathSegment) -> Segment:
        parts = [self.selector(selector) for selector in segment.selectors]
        descends = isinstance(segment, segments.JSONPathRecursiveDescentSegment)
        if len(parts) == 1:
            return Segment(parts[0], descends)
        steps = tuple(part.steps[0] for part in parts if isinstance(part, Members))
        return Segment(Members(steps) if len(steps) == len(parts) else Union(tuple(parts)), descends)

    def selector(self, selector: selectors.JSONPathSelector) -> Selector:
        if isinstance(selector, selectors.NameSelector):
            return Members((selector.name,))
        if isinstance(selector, selectors.IndexSelector):
            return Members((selector.index,))
        if isinstance(selector, selectors.SliceSelector):
            return slice(0, 0) if selector.slice.step == 0 else selector.slice
        if isinstance(selector, selectors.FilterSelector):
            return Children(self.test(selector.expression.expression))
        return Children()

    def test(self, node: expressions.Expression) -> Test:
        if isinstance(node, expressions.ComparisonExpression):
            return Comparison(self.operand(node.left), node.operator, self.operand(node.right))
        if isinstance(node, expressions.LogicalExpression):
            return Junction(tuple(map(self.test, _chained(node))), decided_by=node.operator == "||")
        if isinstance(node, expressions.PrefixExpression):
            return Negation(self.test(node.right))
        if isinstance(node, expressions.FilterQuery):
            return Existence(self.path(node))
        if isinstance(node, expressions.FunctionExtension) and node.name in ("match", "search"):
            text, pattern = map(self.operand, node.args)
            if isinstance(pattern, Literal) and type(pattern.value) is str and parse_pattern(pattern.value) is None:
                self.caveat = self.caveat or (
                    f"The pattern {clip(pattern.value)} is not I-Regexp (RFC 9485), so it matches nothing here: "
                    "balance its brackets, and leave out flags, lookarounds, \\b and back-references."
                )
            return Match(text, pattern, whole=node.name == "match")
        raise Unreadable(*_NOT_A_TEST)

    def operand(self, node: expressions.Expression) -> Operand:
        if isinstance(node, expressions.IntegerLiteral):
            return Literal(number_of(node.token.value))  # the library's own value has been rounded to a double
        if isinstance(node, expressions.FilterExpressionLiteral):
            return Literal(node.value)
        if isinstance(node, expressions.FilterQuery):
            return self.path(node)
        if isinstance(node, expressions.FunctionExtension):
            if node.name == "length":
                return Length(self.operand(node.args[0]))
            return (Count if node.name == "count" else OnlyValue)(self.path(node.args[0]))
        raise Unreadable(*_NOT_COMPARABLE)

    def path(self, node: expressions.Expression) -> Query:
        assert isinstance(node, expressions.FilterQuery)
        return self.query(node.query, absolute=isinstance(node, expressions.RootFilterQuery))


def _chained(node: expressions.LogicalExpression) -> list[expressions.Expression]:
    """The operands of `a && b && c`, which the library nests to the right."""
    operands = [node.left]
    while isinstance(node.right, expressions.LogicalExpression) and node.right.operator == node.operator:
        node = node.right
        operands.append(node.left)
    return [*operands, node.right]
