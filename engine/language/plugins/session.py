"""Plugins that only pass a request on to the run's host."""

from engine.base.text_forms import text_form
from engine.base.values import Value
from engine.language.plugins.declaration import implements
from engine.language.state import State


@implements("uuid")
def uuid(state: State, *ignored: Value) -> str:
    return state.host.uuid()


@implements("setConfig")
def set_config(state: State, key: Value = None, value: Value = None, *more: Value) -> bool:
    if more or value is None or type(key) is not str or not key.strip():
        return False
    state.host.set_setting(key, text_form(value))
    return True
