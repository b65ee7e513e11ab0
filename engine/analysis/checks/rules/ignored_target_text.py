"""Text after the target of a jump."""

from collections.abc import Iterator

from engine.analysis.checks.finding import Report, report_line
from engine.analysis.checks.registry import node_rule
from engine.base.errors import clip
from engine.language.plan.entry import Entry
from engine.language.plan.node_plan import NodePlan
from engine.language.statements import If, Next, if_target, next_target
from engine.language.templates import Template


@node_rule("ignored-target-text", when=lambda node: If in node.kinds or Next in node.kinds)
def ignored_target_text(plan: NodePlan) -> Iterator[Report]:
    for entry in plan.statements:
        statement = entry.statement
        if type(statement) is If:
            for target in (statement.then, statement.otherwise):
                if " " in target.text:
                    yield from _text_after(if_target(target.text), target, entry)
        elif type(statement) is Next and (" " in statement.target.text or "," in statement.target.text):
            yield from _text_after(next_target(statement.target.text), statement.target, entry)


def _text_after(name: str, target: Template, entry: Entry) -> Iterator[Report]:
    if name and target.is_fixed and (rest := target.text.partition(name)[2].strip(" ,\t\r\n")):
        message = f"The target is {clip(name)}, and the text after it is ignored: {clip(rest)}"
        fix = "Name one node, and write anything else as a statement of its own. To start several, connect them."
        yield report_line(entry, "ignored-target-text", message, fix)
