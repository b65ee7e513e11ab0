"""What it takes to run a graph on a real Mercury."""

from engine.authoring.on_mercury import portability_of

__all__ = ["portability_of"]
