"""The short way to parse `{model.n} >= 3`: two plain operands and one operator, as most expressions are."""

import re

from engine.language.expressions.tree import Alone, Binding, Boolean, Chain, Expression, Number, String, Term
from engine.language.templates import Variable

_OPERAND = r"\{[\w.-]++\}|[0-9]++(?:\.[0-9]++)?|'[\w .-]++'|true|false"
_ONE_OPERATION = re.compile(rf"({_OPERAND}) (?:([<>]=?|[=!]=|&&|\|\|)|([-+*/%])) ({_OPERAND})")


def parse_one_operation(text: str) -> Expression | None:
    """What the full parser would give, or None for text of any other form."""
    match = _ONE_OPERATION.fullmatch(text)
    if match is None:
        return None
    left, logical_operator, arithmetic_operator, right = match.groups()
    logical, end = logical_operator is not None, len(text)
    operands = _operand(left, 0, logical), _operand(right, end - len(right), logical)
    bindings: tuple[Binding, ...] = ()
    for term in operands:
        if type(term) is Alone:
            bindings += (Binding(term.variable, "alone", term),)
    root = Chain(0, end, (logical_operator or arithmetic_operator,), operands)
    return Expression(text, root, logical, logical, bindings, 1)


def _operand(text: str, start: int, logical: bool) -> Term:
    end = start + len(text)
    if text[0] == "{":
        return Alone(start, end, Variable(text[1:-1], start, end, logical))
    if text[0] == "'":
        return String(start, end, "'", (text[1:-1],))
    if text in ("true", "false"):
        return Boolean(start, end, text == "true")
    return Number(start, end, float(text))
