"""Building and trying a graph with no commands."""

from engine.authoring.node_adding import with_copy, with_template
from engine.authoring.node_templates import TEMPLATES
from engine.authoring.pauses import inputs_awaited, pause_point
from engine.authoring.pictures.styles import STYLES
from engine.authoring.session.rehearsal import rehearse
from engine.language.graph.differences import differences_between
from engine.language.plan.graph_plan import GraphPlan
from engine.runs.deployed_runs import callers_credentials
from engine.runtime.mocks import Mock
from engine.workspace.versions import digest_of

__all__ = [
    "STYLES",
    "TEMPLATES",
    "GraphPlan",
    "Mock",
    "callers_credentials",
    "differences_between",
    "digest_of",
    "inputs_awaited",
    "pause_point",
    "rehearse",
    "with_copy",
    "with_template",
]
