"""Variables in expressions. A value is bound as one operand or as part of one, and is never read as syntax."""

import math
from collections.abc import Callable

from engine.base.errors import Problem, clip
from engine.base.text_forms import quoted, shortest_digits, variable_form
from engine.base.values import Value, kind_of
from engine.language.expressions import parse_expression
from engine.language.expressions.hints import NULL_TEST
from engine.language.expressions.tokens import arithmetic_text, numeric_text
from engine.language.expressions.tree import Alone, Binding, Joined, String
from engine.language.paths import parse_path
from engine.language.sources import PathRead, parse_key
from engine.language.state import State
from engine.language.templates import Variable
from engine.runtime.compile.operands import BOOLEAN, NUMBER, TEXT, Evaluator, Operand, Scope, constant, quoted_text
from engine.runtime.compile.sources import Filler, Reader, compile_source, join_pieces

Check = Callable[[State], None]

_NUMBER_OR_BOOLEAN = NUMBER | BOOLEAN
_ANY = _NUMBER_OR_BOOLEAN | TEXT


def compile_alone(term: Alone, scope: Scope) -> Operand:
    read, logical = _reader(term.variable, scope), scope.expression.logical

    def bind(state: State) -> Value:
        value = read(state)
        kind = type(value)
        if kind is bool:
            return value
        if kind is str or kind is bytes:
            text = variable_form(value)
            bound = text if logical else arithmetic_text(text)
            if bound is not None:
                return bound
        elif kind is int or (kind is float and math.isfinite(value)):
            return float(value)
        elif isinstance(value, float) and math.isfinite(value):
            return float(shortest_digits(value))
        raise _unusable(term.variable, value)

    kinds = _ANY if logical else _NUMBER_OR_BOOLEAN
    keys = _map_keys(term.variable)
    as_number = _numbers_first(keys, scope.number(Operand(term, bind, kinds)))
    return Operand(term, _numbers_first(keys, bind), kinds, as_number=as_number)


def compile_joined(term: Joined, scope: Scope) -> Operand:
    join = join_pieces([part if isinstance(part, str) else _in_run(part, scope) for part in term.parts])

    def joined(state: State) -> float:
        text = join(state)
        number = numeric_text(text)
        if number is None:
            message = f"The pieces of {scope.source(term)} touch, and join into {quoted_text(text)}: not a number"
            raise Problem("wrong-type", message, "Keep the whole path inside the braces, and operators between values.")
        return number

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
    read = _reader(variable, scope)
    pasted_bare = alone and not scope.expression.logical

    def check(state: State) -> None:
        value = read(state)
        kind = type(value)
        if alone and (kind is list or kind is dict):
            raise _unusable(variable, value)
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


def _map_keys(variable: Variable) -> list[str]:
    """The variable's path if it goes through maps only, else nothing."""
    is_plain = isinstance(parse_key(variable.key), PathRead) and "[" not in variable.key
    path = parse_path(variable.key) if is_plain else None
    return path.text.split(".") if path else []


def _numbers_first(keys: list[str], otherwise: Evaluator) -> Evaluator:
    """Most variables are finite numbers two or three map keys down. Those take one call and no conversions."""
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
        return value + 0.0 if type(value) is int else otherwise(state)

    def read_three(state: State) -> Value:
        try:
            value = state.root[a][b][c]
        except (KeyError, TypeError):
            return otherwise(state)
        if type(value) is float and value - value == 0.0:
            return value
        return value + 0.0 if type(value) is int else otherwise(state)

    return read_two if len(keys) == 2 else read_three


def _in_run(variable: Variable, scope: Scope) -> Filler:
    read = _reader(variable, scope, optional=False)

    def text(state: State) -> str:
        value = read(state)
        return f"'{variable_form(value)}'" if variable.wrapped and type(value) in (str, bytes) else variable_form(value)

    return text


def _in_string(variable: Variable, term: String, scope: Scope, quotes_expected: bool) -> Filler:
    read = _reader(variable, scope, optional=len(term.parts) == 1)  # "{a}" is how one tests for a missing value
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


def _unusable(variable: Variable, value: Value) -> Problem:
    key = clip(variable.key)
    if value is None:
        fix = f"If it is optional, give it a default first: MAPPING: f:defaultValue({key}, int(0)) -> model.value."
        if key != key.strip():
            fix = "Remove the spaces inside the braces."
        return Problem("no-value", f"{{{key}}} has no value", fix, variable=key)
    if isinstance(value, float):
        message = f"{{{key}}} is {quoted(value)}, and only a finite number can be an operand"
        return Problem("not-finite", message, "Guard the division or function that made it with an IF.")
    if type(value) in (str, bytes):
        message = f"{{{key}}} is the text {quoted_text(variable_form(value))}, which is not a number, true or false"
        return Problem("wrong-type", message, f"Give it a number, or compare it as text: {{{key}}} == 'text'.")
    inside = f"{key}[0]" if type(value) is list else f"{key}.{clip(next(iter(value), 'KEY'))}"
    message = f"{{{key}}} is {kind_of(value)}, {quoted(value)}, and cannot be an operand"
    return Problem("wrong-type", message, f"Name one value in it, such as {{{inside}}}, or use a plugin in a MAPPING.")
