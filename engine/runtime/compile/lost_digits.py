"""Warnings for an expression whose doubles lose digits. All but a range test happens only once digits are at risk."""

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from functools import reduce

from engine.base.errors import Site, clip
from engine.base.values import Value
from engine.language.digits import EXACT_UP_TO, USE_DECIMAL, changed_whole, meant, misrounding, spelt_whole
from engine.language.expressions.tree import Alone, Chain, Expression, Number, Term, Unary
from engine.language.paths import find
from engine.language.state import State
from engine.runtime.compile.operands import Evaluator, Scope

# How far each function moves a number that it only just sent the wrong way.
ROUNDINGS = {"floor": 0.9999, "ceil": 0.9999, "round": 0.4999}

_EXACT_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_MOST_BITS = 1_000
_FOR_IDS = f"Compare ids with f:eq, f:gt or f:lt, which keep all 64 bits. {USE_DECIMAL}"


def check_operand(state: State, scope: Scope, term: Term, value: Value, double: float) -> None:
    """`double` is what the expression made of a whole number, or of text."""
    whole = spelt_whole(value)
    if whole is not None and whole != double:
        state.host.warn("digits-lost", scope.site, f"{scope.source(term)} is {changed_whole(whole, double)}", _FOR_IDS)


def check_result(state: State, site: Site, expression: Expression, name: str, result: float) -> None:
    """For a result too large for every whole number near it to be a double."""
    whole = _exact(expression.root, expression, state)
    if whole is not None and whole != result:
        state.host.warn("digits-lost", site, f"{clip(name)} should be {changed_whole(whole, result)}", USE_DECIMAL)


def watched_dividend(evaluate: Evaluator, chain: Chain, count: int, scope: Scope) -> Evaluator:
    """For what stands before the chain's operator at `count`, a %. A remainder is small, and would hide the loss."""
    dividend = replace(chain, operators=chain.operators[:count], operands=chain.operands[: count + 1])

    def checked(state: State) -> Value:
        value = evaluate(state)
        if not -9e15 < value < 9e15 and math.isfinite(value):
            check_result(state, scope.site, replace(scope.expression, root=dividend), "The number before %", value)
        return value

    return checked


def check_near_miss(state: State, site: Site, left: float, right: float) -> None:
    if meant(left) == meant(right):
        message = f"{left!r} and {right!r} count as different, though only binary arithmetic keeps them apart"
        state.host.warn("digits-lost", site, message, USE_DECIMAL)


def watched_rounding(name: str, function: Callable[[float], float], argument: Evaluator, site: Site) -> Evaluator:
    far = ROUNDINGS[name]

    def rounded(state: State) -> float:
        number = argument(state)
        result = function(number)
        if abs(number - result) > far and (message := misrounding(name, number, result, function)):
            state.host.warn("digits-lost", site, message, USE_DECIMAL)
        return result

    return rounded


def _exact(term: Term, expression: Expression, state: State) -> int | None:
    """The term's value if it is made only of whole numbers, + - * and **."""
    match term:
        case Number():
            return spelt_whole(expression.source(term))
        case Alone():
            value = find(state.root, term.variable.key)
            is_whole_double = type(value) is float and value.is_integer() and abs(value) <= EXACT_UP_TO
            return int(value) if is_whole_double else spelt_whole(value)
        case Unary() if "!" not in term.operators:
            inner = _exact(term.operand, expression, state)
            return inner and (-inner if term.operators.count("-") % 2 else inner)
        case Chain() if term.operators[:2] != ("**", "**"):  # several powers go from the right
            operands = [_exact(operand, expression, state) for operand in term.operands]
            return reduce(_combined, zip(term.operators, operands[1:], strict=True), operands[0])
    return None


def _combined(left: int | None, step: tuple[str, int | None]) -> int | None:
    symbol, right = step
    if left is None or right is None or left.bit_length() > _MOST_BITS:
        return None
    if symbol == "**":
        return int(left**right) if right >= 0 and right * math.log2(abs(left) or 1) < _MOST_BITS else None
    return int(_EXACT_OPERATIONS[symbol](left, right)) if symbol in _EXACT_OPERATIONS else None
