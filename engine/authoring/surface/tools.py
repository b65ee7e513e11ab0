"""Deployed graphs as typed tools."""

from engine.analysis.tool_marks import with_mark
from engine.analysis.tool_schemas import body_schema, violations
from engine.authoring.published_tools import published_graphs

__all__ = ["body_schema", "published_graphs", "violations", "with_mark"]
