"""Serving callers who are not authors."""

from engine.runs.callers_view import callers_answer, callers_refusal, callers_report
from engine.runs.health import check_store
from engine.runs.run_ids import graph_of, is_background
from engine.workspace.production_config import faults_at_start

__all__ = [
    "callers_answer",
    "callers_refusal",
    "callers_report",
    "check_store",
    "faults_at_start",
    "graph_of",
    "is_background",
]
