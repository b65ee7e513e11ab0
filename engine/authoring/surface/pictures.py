"""Pictures of a graph."""

from engine.authoring.pictures import to_mermaid
from engine.authoring.pictures.drawing import draw
from engine.authoring.pictures.model import picture_of
from engine.authoring.pictures.styles import DARK, LIGHT
from engine.authoring.pictures.svg import to_svg

__all__ = ["DARK", "LIGHT", "draw", "picture_of", "to_mermaid", "to_svg"]
