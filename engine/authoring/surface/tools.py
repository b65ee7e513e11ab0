"""Deployed graphs as typed tools."""

from engine.analysis.sampled_types import filled_in, sampled_types
from engine.analysis.tool_marks import with_mark
from engine.analysis.tool_schemas import body_schema
from engine.base.json_schemas import violations

__all__ = ["body_schema", "filled_in", "sampled_types", "violations", "with_mark"]
