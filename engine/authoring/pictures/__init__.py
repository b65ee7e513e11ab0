"""Pictures of a graph. One model feeds Mermaid, the SVG and the Playground's page."""

from engine.authoring.pictures.mermaid import to_mermaid

__all__ = ["to_mermaid"]
