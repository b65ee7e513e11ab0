"""What it takes to run a graph on a real Mercury."""

from engine.authoring.on_mercury import portability_of, warnings_for_mercury

__all__ = ["portability_of", "warnings_for_mercury"]
