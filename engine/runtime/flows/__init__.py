"""Event Script flows: YAML files that chain functions, called from a graph as `flow://ID`.

A file is read by `loading` into a `definition`, with its rules parsed (`rules`) and compiled (`actions`) once.
`execution` runs it. Import those two only when they are needed, since most workspaces have no flows.
"""

from engine.runtime.flows.definition import Flow

__all__ = ["Flow"]
