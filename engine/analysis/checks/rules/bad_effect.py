"""An effect that is none of the known classes."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report
from engine.analysis.checks.registry import node_rule
from engine.base.suggest import nearest
from engine.language.graph.effect_classes import EFFECTS, effect_problem
from engine.language.plan.entry import script_line
from engine.language.plan.node_plan import PROVIDER, NodePlan


@node_rule("bad-effect", when=lambda node: node.role == PROVIDER)
def bad_effect(plan: NodePlan) -> Iterator[Report]:
    if plan.role == PROVIDER and (problem := effect_problem(plan.node)):
        line = script_line("effect", plan.node.text("effect"), listed=False)
        meant = nearest(plan.node.text("effect"), EFFECTS)
        replacement = script_line("effect", meant[0], listed=False) if meant else None
        yield Report("bad-effect", plan.alias, problem.message, problem.fix, line, replacement)
