"""A skill that we do not have."""

from collections.abc import Iterator

from engine.analysis.checks.clues import skill_for
from engine.analysis.checks.finding import Report
from engine.analysis.checks.registry import node_rule
from engine.base.errors import clip
from engine.base.suggest import nearest
from engine.language.model import JS, MATH, RESUME, SUSPEND
from engine.language.plan.entry import script_line
from engine.language.plan.node_plan import NodePlan
from engine.language.plan.skills import ROLES, SKILLS


@node_rule(
    "unknown-skill", "graph-js", when=lambda node: node.role not in ROLES, hides_the_walk=["unknown-skill", "graph-js"]
)
def unknown_skill(plan: NodePlan) -> Iterator[Report]:
    skill = plan.node.skill
    if skill is None or plan.role in SKILLS:
        return
    line = script_line("skill", skill, listed=False)
    if skill == JS:
        fix = "Use graph.math, which takes the same statements, or move the code into a task and use graph.task."
        message = "graph.js is not supported, so the run fails when it gets here"
        yield Report("graph-js", plan.alias, message, fix, line, f"skill={MATH}")
        return
    endings = {known.rpartition(".")[2]: known for known in SKILLS}
    near = [endings[word] for word in nearest(skill.rpartition(".")[2], endings)]
    stores = [known for known in near if known in (SUSPEND, RESUME)]  # these have a task too
    meant = next(iter(stores), None) or skill_for(plan) or next(iter(near), None)
    fix = (
        f"Did you mean {meant}?" if meant else f"Use one of {', '.join(SKILLS)}. A function is called with graph.task."
    )
    message = f"There is no skill named '{clip(skill)}', so the run fails when it gets here"
    yield Report("unknown-skill", plan.alias, message, fix, line, meant and f"skill={meant}")
