"""Event Script flows: YAML files that chain functions, called from a graph as `flow://ID`.

A file is read by `loading` into a `definition`, with its rules parsed (`rules`) and compiled (`actions`) once.
`execution` runs it. Both ends are imported at first use, since most workspaces have no flows.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from engine.runtime.flows.definition import Flow

if TYPE_CHECKING:
    from engine.runtime.flows.execution import run_flow
    from engine.runtime.flows.loading import load_flow

__all__ = ["Flow", "load_flow", "run_flow"]

_HOMES = {"load_flow": "engine.runtime.flows.loading", "run_flow": "engine.runtime.flows.execution"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
