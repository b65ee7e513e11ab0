"""Serving callers who are not authors."""

from engine.runs.callers_view import callers_answer, callers_refusal, callers_report
from engine.runs.health import check_configuration, check_store

__all__ = ["callers_answer", "callers_refusal", "callers_report", "check_configuration", "check_store"]
