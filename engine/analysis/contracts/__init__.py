"""What a graph takes, gives and does to the world, worked out from its text. Nothing here raises on a faulty graph."""

from engine.analysis.contracts.contract import Contract, Field, contract_of
from engine.analysis.contracts.effects import Effects, NodeEffect, effects_of
from engine.analysis.contracts.needs import Callees
from engine.analysis.contracts.ranking import rank
from engine.analysis.contracts.writes import Write, is_write
from engine.language.graph.effect_classes import effect_problems

__all__ = [
    "Callees",
    "Contract",
    "Effects",
    "Field",
    "NodeEffect",
    "Write",
    "contract_of",
    "effect_problems",
    "effects_of",
    "is_write",
    "rank",
]
