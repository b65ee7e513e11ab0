"""Findings, contracts and effects."""

from engine.analysis.checks import Environment, Finding, check_graph
from engine.analysis.checks.dialect_reports import flow_findings
from engine.analysis.checks.upgrade import Upgrade, flow_upgrade, graph_upgrade
from engine.analysis.contracts import Contract, contract_of, effects_of, rank
from engine.analysis.contracts.signatures import signature_facts
from engine.authoring.graph_documents import api_document
from engine.runtime.flows import Flow
from engine.runtime.flows.loading import load_flow

__all__ = [
    "Contract",
    "Environment",
    "Finding",
    "Flow",
    "Upgrade",
    "api_document",
    "check_graph",
    "contract_of",
    "effects_of",
    "flow_findings",
    "flow_upgrade",
    "graph_upgrade",
    "load_flow",
    "rank",
    "signature_facts",
]
