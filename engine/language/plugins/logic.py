"""Plugins that test and choose."""

from engine.base.text_forms import plain_form
from engine.base.values import Value, equal
from engine.language.plugins.arguments import as_boolean, as_modifier
from engine.language.plugins.declaration import implements
from engine.language.state import State


@implements("not")
def negate(state: State, value: Value) -> bool:
    return not as_boolean("not", 1, value)


@implements("and")
def all_true(state: State, *values: Value) -> bool:
    return all(as_boolean("and", position, value) for position, value in enumerate(values, 1))


@implements("or")
def any_true(state: State, *values: Value) -> bool:
    return any(as_boolean("or", position, value) for position, value in enumerate(values, 1))


@implements("isNull")
def is_null(state: State, value: Value) -> bool:
    return value is None


@implements("notNull")
def not_null(state: State, value: Value) -> bool:
    return value is not None


@implements("eq")
def all_equal(state: State, first: Value, second: Value, *more: Value) -> bool:
    return equal(first, second) and (not more or all(equal(first, other) for other in more))


@implements("ne")
def any_differs(state: State, first: Value, second: Value, *more: Value) -> bool:
    return not all_equal(state, first, second, *more)


@implements("eq", changed_in="4.12")
def are_equal(state: State, first: Value, second: Value, *modifiers: Value) -> bool:
    return _equal_with("eq", first, second, modifiers) if modifiers else equal(first, second)


@implements("ne", changed_in="4.12")
def differ(state: State, first: Value, second: Value, *modifiers: Value) -> bool:
    return not (_equal_with("ne", first, second, modifiers) if modifiers else equal(first, second))


def _equal_with(plugin: str, first: Value, second: Value, modifiers: tuple[Value, ...]) -> bool:
    given = [as_modifier(plugin, position, modifier) for position, modifier in enumerate(modifiers, 3)]
    if "ignoreType" in given:
        first, second = plain_form(first), plain_form(second)
    if "ignoreCase" in given and type(first) is str and type(second) is str:
        return first.lower() == second.lower()
    return equal(first, second)


@implements("ternary")
def ternary(state: State, condition: Value, if_true: Value, if_false: Value) -> Value:
    return if_true if as_boolean("ternary", 1, condition) else if_false


@implements("defaultValue")
def default_value(state: State, value: Value = None, default: Value = None, *ignored: Value) -> Value:
    return default if value is None else value
