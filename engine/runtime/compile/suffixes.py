"""A `:type` suffix that was not rewritten. It is applied when read, and passes through what it cannot convert."""

from collections.abc import Callable

from engine.base.budgets import Budget
from engine.base.errors import Problem
from engine.base.text_forms import plain_form
from engine.base.values import Value
from engine.language.dialects import MERCURY_4_11
from engine.language.numbers import read_whole
from engine.language.plugins import plugins_of
from engine.language.state import State
from engine.language.suffixes import boolean_test
from engine.runtime.compile.constants import CONSTANTS

Pieces = list[tuple[str, Callable[[State], Value]]]  # each bracketed piece as written, and its reader

_PLUGINS = plugins_of(MERCURY_4_11)  # those that have a suffix are the same in every dialect


def apply_suffix(state: State, value: Value, name: str, argument: str | None, pieces: Pieces) -> Value:
    if argument is None:
        return _convert(state, value, name)
    if name == "boolean":
        wanted, holds = boolean_test(argument)
        return holds == (plain_form(value) == wanted)
    if name in ("and", "or") and len(pieces) == 1 and pieces[0][0].startswith("model."):
        both = (plain_form(value) == "true", plain_form(pieces[0][1](state)) == "true")
        return all(both) if name == "and" else any(both)
    if name == "concat":
        keep = Budget(state.limits, "The pieces of :concat").keep
        added = [keep(plain_form(read(state))) for text, read in pieces if text.startswith(("model.", "text("))]
        return _PLUGINS["concat"].apply(state, plain_form(value), "", *added)
    if name == "substring" and type(value) is str and len(pieces) in (1, 2):
        start, end, *_ = [*(read_whole(index, 32) for index in argument.split(",")), len(value)]
        return value[start:end] if 0 <= start < end <= len(value) else value
    return value


def _convert(state: State, value: Value, name: str) -> Value:
    if name in ("text", "binary", "length", "b64", "uuid"):
        try:
            return _PLUGINS[name].apply(state, value)
        except Problem:
            return value
    if name in ("boolean", "!"):  # unlike the constant, these do not trim
        return (plain_form(value).lower() == "true") == (name == "boolean")
    convert = CONSTANTS.get(name)
    return convert(plain_form(value)) if convert else value
