"""The mode of an expression: what its statement and its dialect make of the same syntax tree."""

import re
from dataclasses import replace
from typing import Literal

from engine.base.errors import Problem, clip
from engine.language import decimals
from engine.language.dialects import Dialect
from engine.language.expressions.tokens import STRING
from engine.language.expressions.tree import Expression, Number

Keyword = Literal["compute", "condition", "decimal", "if"]

_STRING = re.compile(STRING, re.DOTALL)


def with_mode(parsed: Expression, dialect: Dialect, keyword: Keyword) -> Expression:
    """`parsed` is logical if its text is. Raises Problem for a literal that a DECIMAL cannot hold."""
    if keyword == "decimal":
        _check_literals(parsed)
        return replace(parsed, dialect=dialect, logical=False, stores_truth=False, exact=True)
    if keyword == "condition":
        return replace(parsed, dialect=dialect, logical=True, stores_truth=True)
    if keyword == "compute" and dialect.numeric_ternaries:
        logical = parsed.logical and not has_ternary(parsed.text)
        return replace(parsed, dialect=dialect, logical=logical, stores_truth=logical)
    return parsed if parsed.dialect is dialect else replace(parsed, dialect=dialect)


def has_ternary(text: str) -> bool:
    return "?" in text and "?" in _STRING.sub("", text)


def unfit_literal(text: str) -> Problem:
    message = f"{clip(text)} has more than {decimals.LONGEST_TEXT} digits or places, or a larger exponent than that"
    return Problem("bad-expression", message, "Use a shorter number.")


def _check_literals(expression: Expression) -> None:
    for term in expression.walk():
        if isinstance(term, Number) and decimals.literal(expression.source(term)) is None:
            raise unfit_literal(expression.source(term))
