"""Tokens as a tree.

expression = operations { "?" operations ":" operations }
operations = power { OPERATOR power }                 grouped by _PRECEDENCE
power      = { postfix "**" } { "+" | "-" | "!" } postfix
postfix    = primary { "." NAME | "(" [ expression { "," expression } ] ")" }
primary    = OPERAND | "(" expression ")"
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from engine.base.errors import Problem
from engine.base.limits import Limits
from engine.language.dialects import MERCURY_4_11, Dialect
from engine.language.expressions.hints import syntax_error
from engine.language.expressions.modes import Keyword, with_mode
from engine.language.expressions.one_operation import parse_one_operation
from engine.language.expressions.tokens import Token, mask_variables, tokenize
from engine.language.expressions.tree import (
    Alone,
    Binding,
    Call,
    Chain,
    Choice,
    Expression,
    Joined,
    Member,
    Name,
    String,
    Term,
    Unary,
    children,
)
from engine.language.memo import parsed_once
from engine.language.templates import Variable, is_logical, scan_variables

DEEPEST = 120  # what Python's stack allows for parsing and compiling, however high `nesting` is set

_LEVELS = ("||", "&&", "== !=", "< <= > >=", "+ -", "* / %")
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators.split()}
_PREFIXES = ("+", "-", "!")
_DEFAULT_LIMITS = Limits()


def parse_expression(
    text: str, limits: Limits = _DEFAULT_LIMITS, dialect: Dialect = MERCURY_4_11, keyword: Keyword = "compute"
) -> Expression:
    """Raises Problem for a syntax error. An unknown name parses: it fails only if it is evaluated."""
    _check_length(len(text), limits)
    return with_mode(_within_depth(_parse(text), limits), dialect, keyword)


def parse_pasted(text: str, formulas: Mapping[str, str], limits: Limits = _DEFAULT_LIMITS) -> Expression:
    """The expression with the variables named in `formulas` replaced by their text, which is not scanned."""
    if not formulas:
        return parse_expression(text, limits)
    pieces, kept, position, growth = [], [], 0, 0
    for variable in scan_variables(text):
        formula = formulas.get(variable.key)
        if formula is None:
            kept.append(replace(variable, start=variable.start + growth, end=variable.end + growth))
        else:
            pieces += [text[position : variable.start], formula]
            position = variable.end
            growth += len(formula) - (variable.end - variable.start)
    _check_length(len(text) + growth, limits)
    return _within_depth(_expression("".join(pieces) + text[position:], kept, is_logical(text)), limits)


def _check_length(length: int, limits: Limits) -> None:
    if length > limits.expression_bytes:
        raise limits.exceeded("expression_bytes", f"The expression has {length:,} characters")


def _within_depth(expression: Expression | None, limits: Limits) -> Expression:
    if expression is not None and expression.depth <= limits.nesting:
        return expression
    if limits.nesting < DEEPEST:
        raise limits.exceeded("nesting", "The expression is nested too deeply")
    message = f"The expression is nested more than {DEEPEST} deep"
    raise Problem("limit-exceeded", message, "Split it into several COMPUTE statements.", limit="nesting")


@parsed_once
def _parse(text: str) -> Expression | None:
    return parse_one_operation(text) or _expression(text, scan_variables(text), is_logical(text))


def _expression(text: str, variables: list[Variable], logical: bool) -> Expression | None:
    """None if it is deeper than DEEPEST."""
    masked = mask_variables(text, variables)
    tokens = list(tokenize(text, masked, variables))
    parser = _Parser(text, tokens)
    try:
        root = parser.whole()
    except _TooDeep:
        return None
    depth = max(parser.deepest, _height(root))
    if depth > DEEPEST:
        return None
    return Expression(text, root, logical, is_logical(masked), tuple(_bindings(tokens)), depth)


def _height(root: Term) -> int:
    height, level = 0, children(root)
    while level:
        height, level = height + 1, tuple(chain.from_iterable(map(children, level)))
    return height


def _bindings(tokens: list[Token]) -> Iterator[Binding]:
    for token in tokens:
        term = token.term
        if isinstance(term, Alone):
            yield Binding(term.variable, "alone", term)
        elif isinstance(term, (String, Joined)):
            for part in term.parts:
                if isinstance(part, Variable):
                    yield Binding(part, "string" if isinstance(term, String) else "joined", term)


class _TooDeep(Exception):
    pass


class _OpenChain(NamedTuple):
    level: int
    start: int
    operators: list[str]
    operands: list[Term]


class _Parser:
    def __init__(self, text: str, tokens: list[Token]) -> None:
        self.text = text
        self.tokens = iter(tokens)
        self.token = next(self.tokens)
        self.end = 0  # of the last token taken
        self.depth = self.deepest = -1  # brackets now open, and the most so far

    def whole(self) -> Term:
        root = self.expression()
        if self.token.kind == ")":
            raise self.error("an operator", "Remove the ), or add its (.")
        if self.token.kind != "end":
            raise self.error("an operator")
        return root

    def expression(self) -> Term:
        self.depth += 1
        self.deepest = max(self.deepest, self.depth)
        if self.depth > DEEPEST:
            raise _TooDeep
        start, branches = self.token.start, []
        term = self.operations()
        while self.accept("?"):
            branches.append((term, self.operations()))
            if not self.accept(":"):
                raise self.error("':'", "Write TEST ? A : B, with parentheses around a choice inside A.")
            term = self.operations()
        self.depth -= 1
        return Choice(start, self.end, tuple(branches), term) if branches else term

    def operations(self) -> Term:
        """All six binary levels in one loop, so that a bracket costs few stack frames."""
        chains: list[_OpenChain] = []
        while True:
            start = self.token.start
            term = self.power()
            level = _PRECEDENCE.get(self.token.kind, -1)
            while chains and chains[-1].level > level:
                _, start, operators, operands = chains.pop()
                term = Chain(start, self.end, tuple(operators), (*operands, term))
            if level < 0:
                return term
            if not chains or chains[-1].level < level:
                chains.append(_OpenChain(level, start, [], []))
            chains[-1].operands.append(term)
            chains[-1].operators.append(self.take().kind)

    def power(self) -> Term:
        start = self.token.start
        bases: list[Term] = []
        while True:
            prefix_start, prefixes = self.token.start, ""
            while self.token.kind in _PREFIXES:
                prefixes += self.take().kind
            term = self.postfix()
            if prefixes:
                if self.token.kind == "**":
                    raise self.error("parentheses around a signed base", "Write (-a) ** b or -(a ** b).")
                term = Unary(prefix_start, self.end, prefixes, term)
            if not self.accept("**"):
                return Chain(start, self.end, ("**",) * len(bases), (*bases, term)) if bases else term
            bases.append(term)

    def postfix(self) -> Term:
        start = self.token.start
        term = self.primary()
        while self.token.kind in ("(", "."):
            if self.take().kind == "(":
                arguments = self.arguments()
                term = Call(start, self.end, term, arguments)
            elif isinstance(member := self.token.term, Name):
                self.take()
                if isinstance(term, Name):
                    term = Name(start, self.end, f"{term.name}.{member.name}")
                else:
                    term = Member(start, self.end, term, member.name)
            else:
                raise self.error("a name", "Remove the dot.")
        return term

    def arguments(self) -> tuple[Term, ...]:
        if self.accept(")"):
            return ()
        arguments = [self.expression()]
        while self.accept(","):
            arguments.append(self.expression())
        if not self.accept(")"):
            raise self.error("',' or ')'", "Put commas between the arguments, and close them with ).")
        return tuple(arguments)

    def primary(self) -> Term:
        if (term := self.token.term) is not None:
            self.take()
            return term
        if not self.accept("("):
            raise self.error("a value", "Put a number, a 'string' or a {variable} there.")
        term = self.expression()
        if not self.accept(")"):
            raise self.error("an operator or ')'", "Close every ( with a ).")
        return term

    def take(self) -> Token:
        taken, self.token = self.token, next(self.tokens)
        self.end = taken.end
        return taken

    def accept(self, kind: str) -> bool:
        return self.token.kind == kind and bool(self.take())

    def error(self, expected: str, fix: str = "") -> Problem:
        return syntax_error(self.text, self.token, expected, fix)
