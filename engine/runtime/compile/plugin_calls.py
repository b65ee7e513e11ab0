"""Applying a plugin to its compiled arguments, and passing on what it has noticed."""

from collections.abc import Callable

from engine.base.budgets import Budget
from engine.base.errors import Site
from engine.base.values import Value
from engine.language.plugins import Plugin
from engine.language.plugins.validation import InvalidValue
from engine.language.state import State

Reader = Callable[[State], Value]

_FEW_ARGUMENTS = 4  # each is within the limit by itself; more than these are weighed together


def validating_request(validate: Reader) -> Reader:
    """For f:validate of the input, whose refusal a caller may be told even in production."""

    def read(state: State) -> Value:
        try:
            return validate(state)
        except InvalidValue as refusal:
            refusal.is_of_request = True
            raise

    return read


def compile_application(plugin: Plugin, readers: list[Reader], choices: list[Reader], site: Site) -> Reader:
    """`choices` report the absence of the arguments among which it chooses. That matters only if it gives null."""
    apply = plugin.apply

    def reported(state: State, result: Value) -> Value:
        while state.notices:
            code, message, fix = state.notices.pop(0)
            state.host.warn(code, site, message, fix)
        for read in choices if result is None else ():
            read(state)
        return result

    def apply_to_one(state: State) -> Value:
        result = apply(state, first(state))
        return reported(state, result) if state.notices else result

    def apply_to_two(state: State) -> Value:
        result = apply(state, first(state), second(state))
        return reported(state, result) if result is None or state.notices else result

    def apply_to_few(state: State) -> Value:
        result = apply(state, *[read(state) for read in readers])
        return reported(state, result) if result is None or state.notices else result

    def apply_to_many(state: State) -> Value:
        keep = Budget(state.limits, f"The arguments of f:{plugin.name}").keep
        return reported(state, apply(state, *[keep(read(state)) for read in readers]))

    if len(readers) in (1, 2):
        first, second = readers[0], readers[-1]
        return apply_to_one if len(readers) == 1 else apply_to_two
    return apply_to_few if len(readers) <= _FEW_ARGUMENTS else apply_to_many
