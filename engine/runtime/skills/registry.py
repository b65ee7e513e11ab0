"""From a node's `skill` to its compiler."""

from __future__ import annotations

from importlib import import_module

from engine.base.errors import Problem, clip
from engine.base.suggest import did_you_mean
from engine.language import model
from engine.language.plan.graph_plan import GraphPlan
from engine.language.plan.node_plan import NodePlan
from engine.runtime.program import Skill
from engine.runtime.walk import SkillCompiler

# Imported at first use: start-up needs none of them.
_COMPILERS = {
    model.MAPPER: ("mapper", "compile_mapper"),
    model.MATH: ("math", "compile_math"),
    model.FETCHER: ("fetcher", "compile_fetcher"),
    model.TASK: ("task", "compile_task"),
    model.EXTENSION: ("extension", "compile_extension"),
    model.JOIN: ("join", "compile_join"),
    model.ISLAND: ("join", "compile_island"),
    model.SUSPEND: ("suspension", "compile_suspend"),
    model.RESUME: ("suspension", "compile_resume"),
}


def compile_skill(plan: NodePlan, graph_plan: GraphPlan) -> Skill:
    name = plan.node.skill or ""
    if name == model.JS:
        fix = "Use graph.math for formulas and decisions, or graph.task for a Python function."
        raise Problem("graph-js", "graph.js is not supported", fix, line=f"skill={name}")
    if name not in _COMPILERS:
        fix = did_you_mean(name, _COMPILERS, f"The skills are {', '.join(_COMPILERS)}.")
        raise Problem("unknown-skill", f"There is no skill named '{clip(name)}'", fix, line=f"skill={name}")
    module, function = _COMPILERS[name]
    compiler: SkillCompiler = getattr(import_module(f"{__package__}.{module}"), function)
    return compiler(plan, graph_plan)
