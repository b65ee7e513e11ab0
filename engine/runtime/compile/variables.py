"""Variables in expressions. A value is bound as one operand or as part of one, and is never read as syntax."""

import math
from collections.abc import Callable
from decimal import Decimal

from engine.base.errors import Problem, clip
from engine.base.text_forms import positional, quoted, shortest_digits, variable_form
from engine.base.values import Value, kind_of
from engine.language import decimals
from engine.language.digits import EXACT_UP_TO
from engine.language.expressions import parse_expression
from engine.language.expressions.hints import NULL_TEST
from engine.language.expressions.modes import unfit_literal
from engine.language.expressions.tokens import arithmetic_text, checked_text, is_word, numeric_text
from engine.language.expressions.tree import Alone, Binding, Joined, Position, String
from engine.language.paths import parse_path
from engine.language.sources import PathRead, parse_key
from engine.language.state import State
from engine.language.templates import Variable
from engine.runtime.compile.lost_digits import check_operand
from engine.runtime.compile.operands import BOOLEAN, NUMBER, TEXT, Evaluator, Operand, Scope, constant, quoted_text
from engine.runtime.compile.sources import Filler, Reader, compile_source, join_pieces

Check = Callable[[State], None]

_NUMBER_OR_BOOLEAN = NUMBER | BOOLEAN
_ANY = _NUMBER_OR_BOOLEAN | TEXT


def compile_alone(term: Alone, scope: Scope) -> Operand:
    if scope.expression.exact:
        return _alone_in_decimal(term, scope)
    read, logical = _reader(term.variable, scope), scope.expression.logical
    read_text = _checked_double if scope.dialect.checked_text_variables else arithmetic_text

    def bind(state: State) -> Value:
        value = read(state)
        kind = type(value)
        if kind is bool:
            return value
        if kind is str or kind is bytes:
            text = variable_form(value)
            bound = text if logical else read_text(text)
            if type(bound) is float and abs(bound) >= EXACT_UP_TO:
                check_operand(state, scope, term, text, bound)
            if bound is not None:
                return bound
        elif kind is int:
            check_operand(state, scope, term, value, float(value))
            return float(value)
        elif kind is float and math.isfinite(value):
            return value
        elif isinstance(value, float) and math.isfinite(value):
            return float(shortest_digits(value))
        raise _unusable(term.variable, value, scope)

    kinds = _ANY if logical else _NUMBER_OR_BOOLEAN
    keys = _map_keys(term.variable)
    as_number = _numbers_first(keys, scope.number(Operand(term, bind, kinds)))
    return Operand(term, _numbers_first(keys, bind), kinds, as_number=as_number)


def _checked_double(text: str) -> float | bool | None:
    spelling = checked_text(text)
    value = arithmetic_text(spelling) if spelling else None
    # The sign of -1e999 is an operator, and has to give a finite number like any other.
    return None if spelling and spelling[0] in "+-" and value and math.isinf(value) else value


def _alone_in_decimal(term: Alone, scope: Scope) -> Operand:
    read = _reader(term.variable, scope)

    def bind(state: State) -> Value:
        value = read(state)
        if type(value) is bool:
            return value
        if (number := decimals.decimal_of(value)) is not None:
            return number
        spelling = checked_text(variable_form(value)) if type(value) in (str, bytes) else None
        if spelling is None or spelling == "null":
            raise _unusable(term.variable, value, scope)
        return spelling == "true" if spelling in ("true", "false") else _decimal_literal(spelling)

    return Operand(term, bind, _NUMBER_OR_BOOLEAN)


def _decimal_literal(spelling: str) -> Decimal:
    number = decimals.literal(spelling)
    if number is None:
        raise unfit_literal(spelling)
    return number


def compile_joined(term: Joined, scope: Scope) -> Operand:
    join = join_pieces([part if isinstance(part, str) else _in_run(part, scope) for part in term.parts])
    exact = scope.expression.exact

    def joined(state: State) -> Value:
        text = join(state)
        number = numeric_text(text)
        if number is None:
            message = f"The pieces of {scope.source(term)} touch, and join into {quoted_text(text)}: not a number"
            raise Problem("wrong-type", message, "Keep the whole path inside the braces, and operators between values.")
        if not exact and abs(number) >= EXACT_UP_TO:
            check_operand(state, scope, term, text, number)
        return _decimal_literal(text) if exact else number

    return Operand(term, joined, NUMBER)


def compile_string(term: String, scope: Scope, *, quotes_expected: bool = False) -> Operand:
    """quotes_expected: apostrophes around a variable's text cannot surprise here."""
    if all(isinstance(part, str) for part in term.parts):
        return constant(term, "".join(map(str, term.parts)))
    pieces = [part if isinstance(part, str) else _in_string(part, term, scope, quotes_expected) for part in term.parts]
    return Operand(term, join_pieces(pieces), TEXT)


def compile_skipped(binding: Binding, scope: Scope) -> Check:
    """What is left to do for a variable that is not evaluated.

    The language reads every variable up front. Nothing can change meanwhile, so we read each where it is needed,
    and the others when it turns out that they are not.
    """
    variable, alone = binding.variable, binding.position == "alone"
    read = _checked_reader(variable, binding.position, scope)
    pasted_bare = alone and not scope.expression.logical and not scope.dialect.checked_text_variables

    def check(state: State) -> None:
        value = read(state)
        kind = type(value)
        if alone and (kind is list or kind is dict):
            raise _unusable(variable, value, scope)
        if pasted_bare and kind is str and arithmetic_text(value) is None and not _parses(value):
            message = f"{{{variable.key}}} is the text {quoted_text(value)}, on which Mercury fails even if unused"
            state.host.warn("not-portable", scope.site, message, "Choose with an IF, so that it is not reached.")

    return check


def _parses(text: str) -> bool:
    try:
        parse_expression(text)
    except Problem:
        return False
    return True


def _reader(variable: Variable, scope: Scope, *, optional: bool = True) -> Reader:
    return compile_source(parse_key(variable.key), scope.site, optional=optional, borrowed=True)


def _checked_reader(variable: Variable, position: Position, scope: Scope, *, optional: bool = True) -> Reader:
    """A reader that refuses what the dialect refuses in this position before anything is evaluated."""
    expression, required = scope.expression, scope.dialect.required_variables
    read = _reader(variable, scope, optional=optional or required)
    checks_text = scope.dialect.checked_text_variables and position != "string"
    if not (required or checks_text):
        return read
    beside_dot = _is_beside_dot(variable, expression.text)

    def checked(state: State) -> Value:
        value = read(state)
        if value is None and required:
            raise _unusable(variable, value, scope)
        if checks_text and type(value) in (str, bytes):
            return checked_piece(variable_form(value))
        if checks_text and expression.exact and isinstance(value, float):
            if not math.isfinite(value):
                raise _unusable(variable, value, scope)
            return positional(value)
        return value

    def checked_piece(text: str) -> str:
        if beside_dot and not is_word(text):
            message = f"{{{clip(variable.key)}}} is the text {quoted_text(text)}, and beside a dot it must be one word"
            raise Problem("wrong-type", message, "Give it only A-Z, a-z, 0-9 and _, or keep the dot inside the value.")
        if beside_dot or expression.logical:
            return text
        spelling = checked_text(text)
        if spelling is None:
            raise _unusable(variable, text, scope)
        if expression.exact and position == "alone" and not spelling.isalpha():
            _decimal_literal(spelling)
        return spelling

    return checked


def _is_beside_dot(variable: Variable, text: str) -> bool:
    return text.endswith(".", 0, variable.start) or text.startswith(".", variable.end)


def _map_keys(variable: Variable) -> list[str]:
    """The variable's path if it goes through maps only, else nothing."""
    is_plain = isinstance(parse_key(variable.key), PathRead) and "[" not in variable.key
    path = parse_path(variable.key) if is_plain else None
    return path.text.split(".") if path else []


def _numbers_first(keys: list[str], otherwise: Evaluator) -> Evaluator:
    """Most variables are finite numbers two or three map keys down. Those take one call and no conversions.

    A whole number below 9e15 is sure to keep its digits as a double.
    """
    if len(keys) not in (2, 3):
        return otherwise
    a, b, c = keys[0], keys[1], keys[-1]

    def read_two(state: State) -> Value:
        try:
            value = state.root[a][b]
        except (KeyError, TypeError):
            return otherwise(state)
        if type(value) is float and value - value == 0.0:
            return value
        if type(value) is int and -9e15 < (value := value + 0.0) < 9e15:
            return value
        return otherwise(state)

    def read_three(state: State) -> Value:
        try:
            value = state.root[a][b][c]
        except (KeyError, TypeError):
            return otherwise(state)
        if type(value) is float and value - value == 0.0:
            return value
        if type(value) is int and -9e15 < (value := value + 0.0) < 9e15:
            return value
        return otherwise(state)

    return read_two if len(keys) == 2 else read_three


def _in_run(variable: Variable, scope: Scope) -> Filler:
    read = _checked_reader(variable, "joined", scope, optional=False)
    wrapped = scope.expression.logical and not _is_beside_dot(variable, scope.expression.text)

    def text(state: State) -> str:
        value = read(state)
        return f"'{variable_form(value)}'" if wrapped and type(value) in (str, bytes) else variable_form(value)

    return text


def _in_string(variable: Variable, term: String, scope: Scope, quotes_expected: bool) -> Filler:
    # Where a variable may be missing, "{a}" is how one tests for that.
    read = _checked_reader(variable, "string", scope, optional=len(term.parts) == 1)
    if scope.dialect.bare_text_in_strings:
        return lambda state: variable_form(read(state))
    name = f"{{{clip(variable.key)}}}"
    bare = f"Write {name} with no quotes around it, and join text with +."

    def text(state: State) -> str:
        value = read(state)
        form = variable_form(value)
        if variable.wrapped and type(value) in (str, bytes):
            if term.quote == "'":
                state.host.warn("not-portable", scope.site, f"Mercury fails on {name} inside '…' when it is text", bare)
                return form
            if not quotes_expected:
                message = f"{name} is text inside double quotes, so it gains apostrophes: \"'{clip(form)}'\""
                state.host.warn("quoted-variable", scope.site, message, bare)
            return f"'{form}'"
        if type(value) in (list, dict) and term.quote in form:
            message = f"{name} is {kind_of(value)} whose JSON has quotes, on which Mercury fails inside a string"
            state.host.warn("not-portable", scope.site, message, f"To test for a value, write {NULL_TEST}.")
        return form

    return text


def _unusable(variable: Variable, value: Value, scope: Scope) -> Problem:
    key = clip(variable.key)
    if value is None:
        fix = f"If it is optional, give it a default first: MAPPING: f:defaultValue({key}, int(0)) -> model.value."
        fix += " For a flag use boolean(false) there, and for text, text(none)."
        if scope.dialect.required_variables:
            fix += f" To test for it: {NULL_TEST.replace('PATH', key)}."
        if key != key.strip():
            fix = "Remove the spaces inside the braces."
        return Problem("no-value", f"{{{key}}} has no value", fix, variable=key)
    if isinstance(value, float):
        message = f"{{{key}}} is {quoted(value)}, and only a finite number can be an operand"
        return Problem("not-finite", message, "Guard the division or function that made it with an IF.")
    if type(value) in (str, bytes):
        wanted = "a number" if scope.dialect.strict_booleans else "a number, true or false"
        message = f"{{{key}}} is the text {quoted_text(variable_form(value))}, which is not {wanted}"
        written = f"'{{{key}}}'" if scope.dialect.bare_text_in_strings else f"{{{key}}}"
        return Problem("wrong-type", message, f"Give it a number, or compare it as text: {written} == 'text'.")
    inside = f"{key}[0]" if type(value) is list else f"{key}.{clip(next(iter(value), 'KEY'))}"
    message = f"{{{key}}} is {kind_of(value)}, {quoted(value)}, and cannot be an operand"
    return Problem("wrong-type", message, f"Name one value in it, such as {{{inside}}}, or use a plugin in a MAPPING.")
