"""Deployed graphs as typed tools."""

from engine.analysis.tool_marks import with_mark
from engine.analysis.tool_schemas import body_schema
from engine.authoring.published_tools import published_graphs
from engine.base.json_schemas import violations

__all__ = ["body_schema", "published_graphs", "violations", "with_mark"]
