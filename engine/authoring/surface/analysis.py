"""Findings, contracts and effects."""

from engine.analysis.checks import Environment, Finding, check_graph
from engine.analysis.contracts import Contract, contract_of, effects_of, rank
from engine.runtime.flows.loading import load_flow

__all__ = ["Contract", "Environment", "Finding", "check_graph", "contract_of", "effects_of", "load_flow", "rank"]
