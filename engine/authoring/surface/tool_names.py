"""Which graphs are published as tools. It is apart from `tools`, since every start needs it and few need schemas."""

from engine.authoring.published_tools import ToolNames

__all__ = ["ToolNames"]
