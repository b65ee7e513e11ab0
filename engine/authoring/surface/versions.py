"""The versions of a deployed graph, for callers that need nothing else of a review."""

from engine.workspace.versions import versions_of

__all__ = ["versions_of"]
