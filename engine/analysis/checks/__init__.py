"""The static checker: the mistakes that a graph shows before it runs."""

from engine.analysis.checks.checker import check_graph, new_findings
from engine.analysis.checks.environment import Environment
from engine.analysis.checks.finding import Finding

__all__ = ["Environment", "Finding", "check_graph", "new_findings"]
