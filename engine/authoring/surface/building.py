"""Building a graph with no commands."""

from engine.authoring.node_adding import with_copy, with_template
from engine.authoring.node_templates import TEMPLATES
from engine.authoring.pictures.styles import STYLES

__all__ = ["STYLES", "TEMPLATES", "with_copy", "with_template"]
