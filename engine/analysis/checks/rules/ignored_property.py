"""Another skill's property, or a near miss of the node's own."""

from collections.abc import Iterator

from engine.analysis.checks.clues import one_edit_apart
from engine.analysis.checks.finding import Report
from engine.analysis.checks.registry import node_rule
from engine.analysis.shape import Shape
from engine.base.text_forms import text_form
from engine.language.model import MAPPER, MATH
from engine.language.plan.entry import script_line
from engine.language.plan.node_plan import NodePlan
from engine.language.plan.skills import ROLES, SKILLS

_SKILL_KEYWORDS = frozenset(
    {key for skill in SKILLS.values() for key in skill.by_key} - {"ttl", "precision", "async"} | {"feature"}
)
_ON_ANY_NODE = ("skill", "purpose", "progress")
_INSTEAD = {
    "exception": "Only a call can be caught. Move it to the fetcher, task or extension node, or test first with IF.",
    "feature": "Move it to the Provider node.",
    "for_each": "Only graph.math and the calling skills repeat. Use skill=graph.math with MAPPING: statements.",
}


def _has_other_keys(node: Shape) -> bool:
    return node.has_dotted_keys or not {*node.by_key, *_ON_ANY_NODE}.issuperset(node.properties)


@node_rule("ignored-property", when=lambda node: node.role in ROLES and _has_other_keys(node))
def ignored_property(plan: NodePlan) -> Iterator[Report]:
    own = plan.declaration.properties_in(plan.dialect)
    for key, value in plan.node.properties.items():
        if key in own or key in _ON_ANY_NODE:
            continue
        texts = plan.node.lines(key) or [text_form(value)]
        if key in _SKILL_KEYWORDS and plan.node.skill:
            fix, replacement = _other_skills_key(plan, key, texts[0])
        elif meant := next((word for word in own if not own[word].ours and one_edit_apart(key.lower(), word)), None):
            fix, replacement = f"Did you mean {meant}?", script_line(meant, texts[0], own[meant].listed)
        elif plan.node.skill and plan.dialect.progress_events and one_edit_apart(key.lower(), "progress"):
            fix, replacement = "Did you mean progress?", script_line("progress", texts[0], listed=False)
        else:
            continue
        line = script_line(key, texts[0], type(value) is list)
        message = f"{plan.role} does not read the property '{key}', so it has no effect"
        yield Report("ignored-property", plan.alias, message, fix, line, replacement if len(texts) == 1 else None)


def _other_skills_key(plan: NodePlan, key: str, text: str) -> tuple[str, str | None]:
    if "->" in text and key in ("mapping", "input", "output"):
        if plan.role == MATH:
            return "Write it as statement[]=MAPPING: SOURCE -> TARGET, before any IF that jumps.", None
        if plan.role == MAPPER:
            return "A mapper has one list: write it as mapping[].", script_line("mapping", text)
        if "output" in plan.declaration.by_key:
            after = text.rpartition("->")[2].strip().startswith(("output.", "model.")) and text.startswith("result")
            fix = "Write input[] for what the call is sent, and output[] for what is kept of its result."
            return fix, script_line("output", text) if after else None
    readers = " or ".join(name for name, skill in SKILLS.items() if key in skill.by_key)
    return _INSTEAD.get(key, f"Move it to a node with skill {readers}, or remove it."), None
