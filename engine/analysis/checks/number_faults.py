"""What cannot be a number, where one is needed: the mistakes that an expression's text alone shows in 4.12."""

import re
from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.base.errors import clip
from engine.language.decimals import canonical
from engine.language.expressions import Expression
from engine.language.expressions.numeric_places import numeric_terms, outcomes
from engine.language.expressions.tree import ORDERINGS, Chain, Number, String, Term, Unary, gives_boolean
from engine.language.plan.entry import Entry

_KEYWORD = re.compile(r"\A(\s*)\w+:")
_SIGNED_NEGATION = re.compile(r"[+-]!")


def number_faults(entry: Entry, expression: Expression) -> Iterator[Report]:
    if expression.dialect.strict_booleans:
        yield from _boolean_faults(entry, expression)
    if expression.dialect.finite_arithmetic and any(_is_zero(term, expression) for term in _divisors(expression)):
        yield report_line(entry, "bad-expression", "This divides by zero, so the run fails", "Correct the divisor.")
    if expression.exact:
        yield from _text_faults(entry, expression)


def report_boolean(entry: Entry, expression: Expression, term: Term) -> Report:
    name = clip(expression.source(term))
    message = f"{name} is true or false, and a boolean is no number, so the run fails"
    return report_line(entry, "bad-expression", message, f"Choose a number by it: ({name} ? 1 : 0).")


def _boolean_faults(entry: Entry, expression: Expression) -> Iterator[Report]:
    if entry.writes and not expression.stores_truth and gives_boolean(expression.root):
        message = "This statement stores a number, and the expression gives true or false, so the run fails"
        ready = entry.holding(_KEYWORD.sub(r"\1CONDITION:", entry.written))
        yield report_line(entry, "bad-expression", message, "Store a boolean with CONDITION.", ready)
        return
    for term in numeric_terms(expression, stored=bool(entry.writes)):
        if gives_boolean(term):
            yield report_boolean(entry, expression, term)
    for term in expression.walk():
        if isinstance(term, Unary) and _SIGNED_NEGATION.search(term.operators):
            message = f"{clip(expression.source(term))} puts a sign before a boolean, so the run fails"
            yield report_line(entry, "bad-expression", message, "Choose a number with a ternary: TEST ? 1 : 0.")


def _divisors(expression: Expression) -> Iterator[Term]:
    for term in expression.walk():
        if isinstance(term, Chain):
            steps = zip(term.operators, term.operands[1:], strict=True)
            yield from (right for symbol, right in steps if symbol in ("/", "%"))


def _is_zero(term: Term, expression: Expression) -> bool:
    """By its digits: 1e-400 is zero as a double, but not in a DECIMAL."""
    return isinstance(term, Number) and not expression.source(term).lower().partition("e")[0].strip("0.")


def _text_faults(entry: Entry, expression: Expression) -> Iterator[Report]:
    chains = (term for term in expression.walk() if isinstance(term, Chain) and term.operators[0] in ORDERINGS)
    ordered = {side.start for chain in chains for operand in chain.operands for side in outcomes(operand)}
    for term in numeric_terms(expression, stored=True):
        is_fixed_text = isinstance(term, String) and all(isinstance(part, str) for part in term.parts)
        if is_fixed_text and term.start not in ordered and canonical(expression.source(term)[1:-1]) is None:
            message = f"{clip(expression.source(term))} is no decimal, and a DECIMAL works only with numbers"
            yield report_line(entry, "bad-expression", message, "Make text with MAPPING: and text(…) or f:concat.")
