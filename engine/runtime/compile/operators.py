"""Arithmetic on doubles as closures. Operands known to be numbers get ones that check nothing."""

import math
from collections.abc import Callable, Sequence

from engine.base.values import Value
from engine.language.expressions.tree import Alone, Chain, Joined
from engine.language.state import State
from engine.runtime.compile.arithmetic import OPERATIONS, concatenation_text, divide, power, remainder
from engine.runtime.compile.lost_digits import watched_dividend
from engine.runtime.compile.operands import NUMBER, TEXT, Evaluator, Operand, Scope, is_numeric, shown

_LONGEST_NESTED = 3  # longer chains become a loop, so that the stack stays shallow

_ON_NUMBERS: dict[str, Callable[[Evaluator, Evaluator], Evaluator]] = {
    "+": lambda left, right: lambda state: left(state) + right(state),
    "-": lambda left, right: lambda state: left(state) - right(state),
    "*": lambda left, right: lambda state: left(state) * right(state),
    "/": lambda left, right: lambda state: divide(left(state), right(state)),
    "%": lambda left, right: lambda state: remainder(left(state), right(state)),
}
_ON_A_CONSTANT: dict[str, Callable[[Evaluator, float], Evaluator]] = {
    "+": lambda left, right: lambda state: left(state) + right,
    "-": lambda left, right: lambda state: left(state) - right,
    "*": lambda left, right: lambda state: left(state) * right,
    "/": lambda left, right: lambda state: left(state) / right,
    "%": lambda left, right: lambda state: remainder(left(state), right),
}


def compile_operations(chain: Chain, operands: Sequence[Operand], scope: Scope) -> Operand:
    """A chain of `+ -`, of `* / %` or of `**`."""
    if chain.operators[0] == "**":
        return Operand(chain, _powers(chain, operands, scope), NUMBER)
    if "+" in chain.operators and any(str in operand.kinds for operand in operands):
        return Operand(chain, _sum_or_text(chain, operands, scope), NUMBER | TEXT)
    return scope.calculated(chain, _on_numbers(chain, operands, scope))


def _on_numbers(chain: Chain, operands: Sequence[Operand], scope: Scope) -> Evaluator:
    """NaN and the infinities last to the end of the chain, unless they divide. So one test there does for all."""
    first = operands[0].unchecked or scope.number(operands[0])
    rest = list(zip(chain.operators, operands[1:], strict=True))
    if len(rest) <= _LONGEST_NESTED:
        for count, (symbol, right) in enumerate(rest):
            if symbol == "%" and (count or isinstance(operands[0].term, Chain)):
                first = watched_dividend(first, chain, count, scope)
            if type(right.constant) is float and right.constant:
                first = _ON_A_CONSTANT[symbol](first, right.constant)
            elif symbol == "/" and scope.dialect.finite_arithmetic:
                first = _quotient(first, _right_side(symbol, right, scope))
            else:
                first = _ON_NUMBERS[symbol](first, _right_side(symbol, right, scope))
        return first
    steps = [(OPERATIONS[symbol], _right_side(symbol, right, scope)) for symbol, right in rest]

    def fold(state: State) -> Value:
        total = first(state)
        for apply, right in steps:
            total = apply(total, right(state))
        return total

    return fold


def _quotient(dividend: Evaluator, nonzero: Evaluator) -> Evaluator:
    return lambda state: dividend(state) / nonzero(state)


def _right_side(symbol: str, operand: Operand, scope: Scope) -> Evaluator:
    number = scope.number(operand)
    if symbol not in "/%" or not scope.dialect.finite_arithmetic:
        return operand.unchecked or number

    def nonzero(state: State) -> Value:
        if divisor := number(state):
            return divisor
        raise scope.zero_divisor(operand.term)

    return nonzero


def _powers(chain: Chain, operands: Sequence[Operand], scope: Scope) -> Evaluator:
    numbers = [*(power_base(operand, scope) for operand in operands[:-1]), scope.number(operands[-1])]
    finite = scope.dialect.finite_arithmetic

    def raise_from_the_right(state: State) -> Value:
        *bases, exponent = [number(state) for number in numbers]
        for base in reversed(bases):
            exponent = power(base, exponent)
            if finite and exponent - exponent:
                raise scope.not_finite(chain, exponent)
        return exponent

    return raise_from_the_right


def power_base(operand: Operand, scope: Scope) -> Evaluator:
    term, number = operand.term, scope.number(operand)
    if not (isinstance(term, Alone | Joined) and scope.expression.text[term.end :].lstrip().startswith("**")):
        return number

    def unbracketed(state: State) -> Value:
        base = number(state)
        if math.copysign(1, base) < 0:
            message = f"{scope.describe(term, base)}, and Mercury fails on a negative value directly before **"
            state.host.warn("not-portable", scope.site, message, f"Put it in parentheses: ({scope.source(term)}) ** …")
        return base

    return unbracketed


def _sum_or_text(chain: Chain, operands: Sequence[Operand], scope: Scope) -> Evaluator:
    """Adds until text turns up, and concatenates from there."""
    first = operands[0].evaluate
    steps = [(index, symbol == "+", operands[index].evaluate) for index, symbol in enumerate(chain.operators, 1)]
    strict, finite = scope.dialect.strict_booleans, scope.dialect.finite_arithmetic

    def add(state: State) -> Value:
        total = first(state)
        for index, adds, right in steps:
            value = right(state)
            if type(total) is str or type(value) is str:
                return concatenate(state, total, value, index)
            if type(total) is bool or type(value) is bool:
                if strict:
                    term, flag = (operands[0].term, total) if type(total) is bool else (operands[index].term, value)
                    raise scope.not_a_number(term, flag)
                total = float(total)
            total = total + value if adds else total - value
            if finite and total - total:
                raise scope.not_finite(chain, total)
        return total

    def concatenate(state: State, left: Value, right: Value, index: int) -> str:
        term, text = (operands[0].term, left) if type(left) is str else (operands[index].term, right)
        if "-" in chain.operators[index - 1 :]:
            raise scope.not_a_number(term, text)
        if isinstance(term, Alone) and is_numeric(left) and is_numeric(right):
            scope.warn_of_text(state, term, text, f"so {shown(left)} + {shown(right)} joins them instead of adding")
        texts = [concatenation_text(left), concatenation_text(right)]
        length = len(texts[0]) + len(texts[1])
        for operand in operands[index + 1 :]:
            texts.append(concatenation_text(operand.evaluate(state)))
            length += len(texts[-1])
            if length > state.limits.state_bytes:
                break
        if length > state.limits.state_bytes:
            raise state.limits.exceeded("state_bytes", "The text has grown too large")
        return "".join(texts)

    return add
