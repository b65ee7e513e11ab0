"""The syntax tree. Whatever the grammar repeats is one flat term, so a long expression is wide and never deep."""

from __future__ import annotations

from typing import Literal

from engine.base.records import record
from engine.language.dialects import MERCURY_4_11, Dialect
from engine.language.templates import Variable

Position = Literal["string", "joined", "alone"]

ORDERINGS = frozenset({"<", "<=", ">", ">="})
EQUALITIES = frozenset({"==", "!="})
CONNECTIVES = frozenset({"&&", "||"})


@record
class Span:
    """Where a term stands in `Expression.text`."""

    start: int
    end: int


@record
class Number(Span):
    value: float


@record
class Boolean(Span):
    value: bool


@record
class String(Span):
    quote: str
    parts: tuple[str | Variable, ...]  # the text has its escapes resolved


@record
class Joined(Span):
    """Variables touching each other or a word, such as `{a}.5`: together they must spell a number."""

    parts: tuple[str | Variable, ...]


@record
class Alone(Span):
    variable: Variable


@record
class Name(Span):
    name: str  # with its dots: `Math.abs`, `input.body.price`


@record
class Member(Span):
    """A dot after anything but a name. It parses, and always fails."""

    owner: Term
    name: str


@record
class Call(Span):
    callee: Term
    arguments: tuple[Term, ...]


@record
class Unary(Span):
    operators: str  # one character each, outermost first
    operand: Term


@record
class Chain(Span):
    """Operands joined by operators of one precedence. All associate to the left, except `**`."""

    operators: tuple[str, ...]
    operands: tuple[Term, ...]


@record
class Choice(Span):
    """`test ? value : test ? value : otherwise`."""

    branches: tuple[tuple[Term, Term], ...]
    otherwise: Term


Term = Number | Boolean | String | Joined | Alone | Name | Member | Call | Unary | Chain | Choice
_LEAVES = frozenset({Number, Boolean, String, Joined, Alone, Name})


@record
class Binding:
    variable: Variable
    position: Position
    term: Term  # the String, Joined or Alone that holds it


@record
class Expression:
    text: str  # as parsed, so with any formulas pasted in
    root: Term
    logical: bool  # the mode: if true, a variable's text stays text
    stores_truth: bool  # the statement stores a boolean, not a number
    bindings: tuple[Binding, ...]  # from left to right
    depth: int
    dialect: Dialect = MERCURY_4_11
    exact: bool = False  # it is a DECIMAL's, so its numbers are exact decimals and not doubles

    def walk(self) -> list[Term]:
        return walk_term(self.root)

    def source(self, term: Term) -> str:
        return self.text[term.start : term.end]


def children(term: Term) -> tuple[Term, ...]:
    """The terms directly inside. The name of a called function is part of its Call, not a term of its own."""
    if type(term) in _LEAVES:
        return ()
    if type(term) is Chain:  # most of the rest
        return term.operands
    match term:
        case Unary():
            return (term.operand,)
        case Call():
            return term.arguments if isinstance(term.callee, Name) else (term.callee, *term.arguments)
        case Choice():
            return (*(part for branch in term.branches for part in branch), term.otherwise)
        case Member():
            return (term.owner,)
    return ()


def walk_term(root: Term) -> list[Term]:
    """The term and everything in it, outermost first and from left to right."""
    terms, pending = [], [root]
    while pending:
        terms.append(term := pending.pop())
        if type(term) not in _LEAVES:
            pending += children(term)[::-1]
    return terms


def needed_variables(term: Term) -> set[str]:
    """The keys of those that stand alone and are evaluated whatever the others hold. Each must have a value."""
    if type(term) is Alone:
        return {term.variable.key}
    skips = type(term) is Choice or (type(term) is Chain and term.operators[0] in CONNECTIVES)
    return set().union(*map(needed_variables, children(term)[: 1 if skips else None]))


def gives_boolean(term: Term) -> bool:
    """Whether the term's form makes its value a boolean, whatever the variables hold."""
    match term:
        case Chain():
            return any(term.operators[0] in group for group in (ORDERINGS, EQUALITIES, CONNECTIVES))
        case Unary():
            return term.operators[0] == "!"
        case Choice():
            return gives_boolean(term.otherwise) and all(gives_boolean(value) for _, value in term.branches)
    return isinstance(term, Boolean)
