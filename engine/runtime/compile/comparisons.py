"""The six comparisons as closures. Operands known to be numbers get ones that check nothing."""

import operator
from collections.abc import Callable, Sequence

from engine.base.errors import Problem
from engine.base.values import Value
from engine.language.decimals import decimal_of
from engine.language.expressions.tokens import arithmetic_text, numeric_text
from engine.language.expressions.tree import EQUALITIES, Alone, Chain, String, Term
from engine.language.state import State
from engine.runtime.compile.lost_digits import check_near_miss
from engine.runtime.compile.operands import BOOLEAN, Evaluator, Operand, Scope, is_numeric, shown

_COMPARISONS: dict[str, Callable[[Value, Value], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_ON_A_CONSTANT: dict[str, Callable[[Evaluator, Value], Evaluator]] = {
    "<": lambda left, right: lambda state: left(state) < right,
    "<=": lambda left, right: lambda state: left(state) <= right,
    ">": lambda left, right: lambda state: left(state) > right,
    ">=": lambda left, right: lambda state: left(state) >= right,
}
_ON_NUMBERS: dict[str, Callable[[Evaluator, Evaluator], Evaluator]] = {
    "<": lambda left, right: lambda state: left(state) < right(state),
    "<=": lambda left, right: lambda state: left(state) <= right(state),
    ">": lambda left, right: lambda state: left(state) > right(state),
    ">=": lambda left, right: lambda state: left(state) >= right(state),
}


def compile_comparisons(chain: Chain, operands: Sequence[Operand], scope: Scope) -> Operand:
    symbol, (left, right, *further) = chain.operators[0], operands
    may_be_text = str in left.kinds, str in right.kinds
    if symbol in EQUALITIES:
        first = _equality(symbol, left, right, scope)
    elif all(may_be_text) or (any(may_be_text) and scope.dialect.decimal_text_comparison):
        first = _ordering(symbol, left, right, scope)
    elif type(right.constant) is float:
        first = _ON_A_CONSTANT[symbol](scope.number(left), right.constant)
    else:
        first = _ON_NUMBERS[symbol](scope.number(left), scope.number(right))
    return Operand(chain, _further_comparisons(chain, first, further, scope) if further else first, BOOLEAN)


def _further_comparisons(chain: Chain, first: Evaluator, further: Sequence[Operand], scope: Scope) -> Evaluator:
    """In `a < b < c`, what meets `c` is the boolean from `a < b`."""
    ordering = chain.operators[0] not in EQUALITIES
    steps = [
        (_COMPARISONS[symbol], operand.term, scope.number(operand) if ordering else operand.evaluate)
        for symbol, operand in zip(chain.operators[1:], further, strict=True)
    ]
    message = f"{scope.source(chain)} compares the true or false of its first comparison with the next value"
    fix = "Join two comparisons with &&, as in a < b && b < c."

    def compare(state: State) -> Value:
        outcome = first(state)
        if ordering and scope.dialect.strict_booleans:
            raise Problem("wrong-type", f"{message}, and a boolean is no number", fix)
        if ordering:
            state.host.warn("chained-comparison", scope.site, message, fix)
        for holds, term, evaluate in steps:
            value = evaluate(state)
            if not ordering and type(value) is not bool:
                raise Problem("wrong-type", f"{message}, and {scope.describe(term, value)}", fix)
            outcome = holds(outcome, value)
        return outcome

    return compare


def _ordering(symbol: str, left: Operand, right: Operand, scope: Scope) -> Evaluator:
    holds, first, second = _COMPARISONS[symbol], left.evaluate, right.evaluate
    variable_is_left = isinstance(left.term, Alone)
    has_variable = variable_is_left or isinstance(right.term, Alone)
    by_value, strict = scope.dialect.decimal_text_comparison, scope.dialect.strict_booleans

    def compare_others(state: State, a: Value, b: Value) -> bool:
        if strict and (type(a) is bool or type(b) is bool):
            raise scope.not_a_number(left.term, a) if type(a) is bool else scope.not_a_number(right.term, b)
        if type(a) is str or type(b) is str:
            if by_value and (x := decimal_of(a)) is not None and (y := decimal_of(b)) is not None:
                return holds(x, y)
            if type(a) is not type(b):
                raise scope.not_a_number(left.term, a) if type(a) is str else scope.not_a_number(right.term, b)
            if has_variable and is_numeric(a) and is_numeric(b):
                term, text = (left.term, a) if variable_is_left else (right.term, b)
                scope.warn_of_text(state, term, text, "so it is ordered as text, in which '10' comes before '9'")
        return holds(a, b)

    def compare(state: State) -> bool:
        a, b = first(state), second(state)
        return holds(a, b) if type(a) is float and type(b) is float else compare_others(state, a, b)

    limit = right.constant

    def compare_with_limit(state: State) -> bool:
        a = first(state)
        return holds(a, limit) if type(a) is float else compare_others(state, a, limit)

    return compare_with_limit if type(limit) is float else compare


def _equality(symbol: str, left: Operand, right: Operand, scope: Scope) -> Evaluator:
    holds, first, second = _COMPARISONS[symbol], left.evaluate, right.evaluate
    both_variables = isinstance(left.term, Alone) and isinstance(right.term, Alone)
    has_plain_word = any(type(side.constant) is str and decimal_of(side.constant) is None for side in (left, right))
    by_value = scope.dialect.decimal_text_comparison and not has_plain_word

    def compare(state: State) -> bool:
        a, b = first(state), second(state)
        if by_value and (type(a) is str or type(b) is str):
            x = decimal_of(a)
            if x is not None and (y := decimal_of(b)) is not None:
                return holds(x, y)
        if type(a) is not type(b):
            raise _mismatch(symbol, (left.term, a), (right.term, b), scope)
        if type(a) is float:
            if a != b and -1e-4 < a - b < 1e-4:
                check_near_miss(state, scope.site, a, b)
        elif both_variables and type(a) is str and a != b and is_numeric(a) and numeric_text(a) == numeric_text(b):
            scope.warn_of_text(state, left.term, a, f"which as text differs from {shown(b)}")
        return holds(a, b)

    return compare


def _mismatch(symbol: str, left: tuple[Term, Value], right: tuple[Term, Value], scope: Scope) -> Problem:
    sides = (left, right)
    facts = [scope.describe(term, value) for term, value in sides]
    fix = "Compare a boolean with true or false, a number with a number, and text with 'text'."
    for term, value in sides:
        if type(value) is str and isinstance(term, Alone | String) and arithmetic_text(value) is not None:
            fix = scope.conversion(term)
    return Problem("wrong-type", f"{symbol} needs two values of one type, but {facts[0]} and {facts[1]}", fix)
