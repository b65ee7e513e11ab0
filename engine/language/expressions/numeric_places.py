"""Where an expression needs a number, whatever its variables hold."""

from collections.abc import Iterator

from engine.language.expressions.names import mode_term
from engine.language.expressions.tree import (
    CONNECTIVES,
    EQUALITIES,
    Alone,
    Call,
    Chain,
    Choice,
    Expression,
    String,
    Term,
    Unary,
)


def numeric_terms(expression: Expression, *, stored: bool) -> Iterator[Term]:
    """The terms whose value is calculated with or ordered. `stored`: the whole is a statement's result."""
    if stored and not expression.stores_truth:
        yield from outcomes(expression.root)
    for term in expression.walk():
        for operand in _numeric_operands(term, expression):
            yield from outcomes(operand)


def outcomes(term: Term) -> Iterator[Term]:
    """The term itself or, for a ternary, each that it can choose."""
    if not isinstance(term, Choice):
        yield term
        return
    for value in (*(value for _, value in term.branches), term.otherwise):
        yield from outcomes(value)


def _numeric_operands(term: Term, expression: Expression) -> tuple[Term, ...]:
    match term:
        case Unary() if term.operators[-1] != "!":
            return (term.operand,)
        case Call():
            return term.arguments[:2] if mode_term(term, expression) else term.arguments
        case Chain() if term.operators[0] not in CONNECTIVES | EQUALITIES and not _may_join(term, expression):
            return term.operands
    return ()


def _may_join(chain: Chain, expression: Expression) -> bool:
    if expression.exact or "+" not in chain.operators:
        return False
    texts = (String, Alone) if expression.logical else (String,)
    return any(isinstance(term, texts) for operand in chain.operands for term in outcomes(operand))
